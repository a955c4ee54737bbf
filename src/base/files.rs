//! Writing files atomically, so that a reader sees the old content or the new, and never a part.
//!
//! Files that the user asked for go through [`save`], [`save_new`] and [`replace`], which fail with a
//! diagnostic. Ocarina's own files go through [`write_atomically`] and [`write_privately`].

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use tempfile::NamedTempFile;

use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::sync::lock;

/// Unix permissions that let everyone read a file.
const PUBLIC_MODE: u32 = 0o644;
/// Unix permissions that let only the owner read a file.
const PRIVATE_MODE: u32 = 0o600;

/// This lock is held for as long as a temporary file exists. See [`stop_writing`].
static TEMPORARY_FILE_LOCK: Mutex<()> = Mutex::new(());

/// Creates or overwrites a file that the user asked for.
pub fn save(path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    let written =
        if is_special_file(path) { std::fs::write(path, bytes) } else { write_atomically(path, &[bytes]) };
    written.map_err(|error| cannot_write(path, error))
}

/// Creates a file that the user asked for. An existing file is an error, even one that has only just appeared.
pub fn save_new(path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    with_temporary_file(path, &[bytes], PUBLIC_MODE, |file| {
        file.persist_noclobber(path)?;
        Ok(())
    })
    .map_err(|error| cannot_write(path, error))
}

/// Gives new content to one of the user's own files. The file keeps its permissions, and symbolic links
/// to it still work.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    replace_link_target(path, bytes).map_err(|error| cannot_write(path, error))
}

fn replace_link_target(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let target = path.canonicalize()?;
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

/// Checks early that `path` can be written, so that a long run does not end with nowhere to put its output.
///
/// `paths_in_use` are the files that the command reads or writes for other purposes.
pub fn ensure_writable(path: &Path, paths_in_use: &[&Path]) -> Result<(), Diagnostic> {
    if path.is_dir() {
        return Err(cannot_write(path, "it is a folder"));
    }
    if paths_in_use.iter().any(|other| absolute(other) == absolute(path)) {
        return Err(cannot_write(path, "this command uses it for something else"));
    }
    if is_special_file(path) {
        return Ok(());
    }
    with_temporary_file(path, &[], PUBLIC_MODE, NamedTempFile::close)
        .map_err(|error| cannot_write(path, error))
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
    let folder = Path::new(".").join(path.parent().unwrap_or(Path::new("")));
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

/// Whether `path` exists and is not a regular file. A pipe or `/dev/stdout` must not be renamed over.
fn is_special_file(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file())
}

/// The path in a form that can be compared, whether or not the file exists.
fn absolute(path: &Path) -> Option<PathBuf> {
    path.canonicalize().or_else(|_| std::path::absolute(path)).ok()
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
            ensure_writable(&path, &[&path]).unwrap_err().message,
            format!("cannot write {}: this command uses it for something else", path.display())
        );
        assert_eq!(ensure_writable(&path, &[]), Ok(()));
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
