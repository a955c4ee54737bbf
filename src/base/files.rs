//! Reading files, and writing them atomically, so that a reader sees the old content or the new.
//!
//! Files that the user asked for go through [`save`], [`save_new`] and [`replace`], which fail with a
//! diagnostic. Ocarina's own files go through [`write_atomically`] and [`write_privately`].

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use tempfile::NamedTempFile;

use crate::base::buffers;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::digest::sha256_hex;
use crate::base::sync::lock;

/// Unix permissions that let everyone read a file.
const PUBLIC_MODE: u32 = 0o644;
/// Unix permissions that let only the owner read a file.
const PRIVATE_MODE: u32 = 0o600;

/// Linux follows no more symbolic links in a row than this.
const MAX_LINKS: usize = 40;

/// This lock is held for as long as a temporary file exists. See [`stop_writing`].
static TEMPORARY_FILE_LOCK: Mutex<()> = Mutex::new(());

pub fn read_within(path: &Path, max_bytes: usize) -> Result<Vec<u8>, Diagnostic> {
    let length = path.metadata().map_or(0, |metadata| metadata.len().min(max_bytes as u64));
    let mut bytes = Vec::with_capacity(length as usize);
    open_within(path, max_bytes)?.read_to_end(&mut bytes).map_err(|error| cannot_read(path, error))?;
    if bytes.len() > max_bytes { Err(too_large(path, max_bytes)) } else { Ok(bytes) }
}

/// Refuses a file that is too large. A pipe has no length, so it gives one byte more if it goes on past the limit.
pub fn open_within(path: &Path, max_bytes: usize) -> Result<Box<dyn Read>, Diagnostic> {
    if let Some(text) = buffers::get(path) {
        return Ok(Box::new(io::Cursor::new(text)));
    }
    // A language server must not wait for a pipe, or read its own stdin.
    if buffers::is_any_open() && path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Err(cannot_read(path, "it is not a regular file"));
    }
    let file = File::open(path).map_err(|error| cannot_read(path, error))?;
    if file.metadata().map_err(|error| cannot_read(path, error))?.len() > max_bytes as u64 {
        return Err(too_large(path, max_bytes));
    }
    Ok(Box::new(file.take(max_bytes as u64 + 1)))
}

pub fn cannot_read(path: &Path, cause: impl Display) -> Diagnostic {
    Diagnostic::error(Code::UnreadableFile, format!("cannot read {}: {cause}", path.display()))
}

pub fn too_large(path: &Path, max_bytes: usize) -> Diagnostic {
    let message = format!("{} is larger than the limit of {} MiB", path.display(), max_bytes >> 20);
    Diagnostic::error(Code::LimitExceeded, message)
}

/// Creates or overwrites a file that the user asked for. A file keeps its permissions, and symbolic links
/// to it still work. A device or a pipe is written to.
pub fn save(path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    let written = match regular_file_at(path) {
        Some(file) => save_regular_file(&file, bytes),
        // Appending keeps what has been printed, if this is `/dev/stdout` and that goes to a file.
        None => File::options().append(true).open(path).and_then(|mut stream| stream.write_all(bytes)),
    };
    written.map_err(|error| cannot_write(path, error))
}

fn save_regular_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let Ok(metadata) = path.metadata() else { return write_atomically(path, &[bytes]) };
    with_temporary_file(path, &[bytes], PRIVATE_MODE, |file| {
        file.as_file().set_permissions(metadata.permissions())?;
        persist(file, path)
    })
}

/// Creates a file that the user asked for. An existing file is an error, even one that has only just appeared.
pub fn save_new(path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    with_temporary_file(path, &[bytes], PUBLIC_MODE, |file| {
        file.persist_noclobber(path)?;
        Ok(())
    })
    .map_err(|error| cannot_write(path, error))
}

/// Gives new content to a file that the user wrote, and waits until that is on the disk.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    replace_link_target(path, bytes).map_err(|error| cannot_write(path, error))
}

fn replace_link_target(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let target = regular_file_at(path).ok_or_else(|| io::Error::other("it is not a regular file"))?;
    let permissions = target.metadata()?.permissions();
    if permissions.readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    with_temporary_file(&target, &[bytes], PRIVATE_MODE, |file| {
        file.as_file().set_permissions(permissions)?;
        file.as_file().sync_all()?;
        persist(file, &target)
    })
}

/// Makes other Ocarina processes wait, while this one reads a file and then writes it. The lock ends when
/// the result is dropped. There is none on a system that cannot lock a folder.
///
/// The folder is locked, because writing puts another file in the place of this one.
#[must_use]
pub fn lock_for_update(path: &Path) -> Option<File> {
    lock_folder(&folder_of(&regular_file_at(path)?))
}

#[must_use]
pub fn lock_folder(folder: &Path) -> Option<File> {
    let handle = if cfg!(windows) {
        // Windows cannot lock a folder, so a file that is named after it stands in.
        let name = path_hash(folder);
        File::options()
            .write(true)
            .create(true)
            .truncate(false)
            .open(std::env::temp_dir().join(format!("ocarina-{name}.lock")))
    } else {
        File::open(folder)
    };
    let handle = handle.ok()?;
    if handle.lock().is_ok() { Some(handle) } else { None }
}

/// Checks early that `path` can be written, so that a long run does not end with nowhere to put its output.
///
/// `paths_in_use` are the files that the command reads or writes for other purposes.
pub fn ensure_writable(path: &Path, paths_in_use: &[PathBuf]) -> Result<(), Diagnostic> {
    if path.is_dir() {
        return Err(cannot_write(path, "it is a folder"));
    }
    let Some(file) = regular_file_at(path) else { return Ok(()) };
    ensure_not_in_use(path, paths_in_use)?;
    with_temporary_file(&file, &[], PUBLIC_MODE, NamedTempFile::close)
        .map_err(|error| cannot_write(path, error))
}

/// Checks that writing `path` would not replace one of `paths_in_use`.
pub fn ensure_not_in_use(path: &Path, paths_in_use: &[PathBuf]) -> Result<(), Diagnostic> {
    let own = canonical(path);
    if paths_in_use.iter().any(|other| canonical(other) == own) {
        return Err(cannot_write(path, "this command uses it for something else"));
    }
    Ok(())
}

/// The error for a file that the user asked for and that cannot be written.
pub fn cannot_write(path: &Path, cause: impl Display) -> Diagnostic {
    Diagnostic::error(Code::UnwritableFile, format!("cannot write {}: {cause}", path.display()))
}

/// Writes `parts` one after another as the file's content, creating its folder if necessary.
pub fn write_atomically(path: &Path, parts: &[&[u8]]) -> io::Result<()> {
    with_temporary_file(path, parts, PUBLIC_MODE, |file| persist(file, path))
}

/// Writes a file that no other user can read at any moment.
pub fn write_privately(path: &Path, bytes: &[u8]) -> io::Result<()> {
    with_temporary_file(path, &[bytes], PRIVATE_MODE, |file| persist(file, path))
}

/// Waits for the write in progress and blocks all later ones for good.
///
/// Call this just before the process exits, so that no other thread leaves a temporary file behind.
pub fn stop_writing() {
    std::mem::forget(lock(&TEMPORARY_FILE_LOCK));
}

/// Writes `parts` to a temporary file in the folder of `path`, and passes that file to `finish`.
fn with_temporary_file(
    path: &Path,
    parts: &[&[u8]],
    #[cfg_attr(windows, expect(unused))] mode: u32,
    finish: impl FnOnce(NamedTempFile) -> io::Result<()>,
) -> io::Result<()> {
    let _guard = lock(&TEMPORARY_FILE_LOCK);
    let folder = folder_of(path);
    let mut folder_builder = std::fs::DirBuilder::new();
    #[cfg_attr(windows, expect(unused_mut))]
    let mut file_builder = tempfile::Builder::new();
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
        // Whoever may read the file may also enter its folder, so each read bit adds an execute bit.
        folder_builder.mode(mode | ((mode & 0o444) >> 2));
        file_builder.permissions(PermissionsExt::from_mode(mode));
    }
    folder_builder.recursive(true).create(&folder)?;
    // Only the kind of the error is passed on. Its text names the temporary file, which means nothing to users.
    let mut file = file_builder.tempfile_in(folder).map_err(|error| error.kind())?;
    for part in parts {
        file.as_file_mut().write_all(part)?;
    }
    finish(file)
}

fn persist(file: NamedTempFile, path: &Path) -> io::Result<()> {
    file.persist(path)?;
    Ok(())
}

/// The regular file that `path` leads to through symbolic links, whether or not it exists yet.
/// It is `None` for a device, a pipe or an open descriptor, which must not be renamed over.
pub fn regular_file_at(path: &Path) -> Option<PathBuf> {
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return None;
    }
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let folder = folder_of(&path);
        // `/dev/stdout` leads into one of these, even when stdout goes to a regular file.
        if ["/dev/fd", "/proc"].iter().any(|descriptors| canonical(&folder).starts_with(descriptors)) {
            return None;
        }
        let Ok(target) = path.read_link() else { return Some(path) };
        path = folder.join(target);
    }
    None
}

fn folder_of(path: &Path) -> PathBuf {
    Path::new(".").join(path.parent().unwrap_or(Path::new("")))
}

/// A file name that stands for this path, however the path is spelt.
pub fn path_hash(path: &Path) -> String {
    sha256_hex(canonical(path).as_os_str().as_encoded_bytes())
}

/// The path in a form that can be compared, whether or not the file exists.
pub fn canonical(path: &Path) -> PathBuf {
    dunce::canonicalize(path).or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn save_creates_the_folder_and_overwrites() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/report.txt");
        save(&path, b"first").unwrap();
        save(&path, b"second").unwrap();
        assert_eq!(std::fs::read(&path).unwrap(), b"second");
    }

    #[test]
    fn save_new_leaves_an_existing_file_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("rondo.yaml");
        save_new(&path, b"first").unwrap();
        assert_eq!(save_new(&path, b"second").unwrap_err().code, Code::UnwritableFile);
        assert_eq!(std::fs::read(&path).unwrap(), b"first");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }

    #[test]
    fn ensure_writable_rejects_a_folder_and_a_file_in_use() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out.json");
        assert_eq!(
            ensure_writable(folder.path(), &[]).unwrap_err().message,
            format!("cannot write {}: it is a folder", folder.path().display())
        );
        assert_eq!(
            ensure_writable(&path, std::slice::from_ref(&path)).unwrap_err().message,
            format!("cannot write {}: this command uses it for something else", path.display())
        );
        assert_eq!(ensure_writable(&path, &[]), Ok(()));
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
