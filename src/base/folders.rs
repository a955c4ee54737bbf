//! Where Ocarina looks for things, and where it keeps them.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Context;
use etcetera::BaseStrategy;
use tempfile::NamedTempFile;

use crate::base::sync::lock;

/// Held for as long as there is a draft.
static DRAFTING: Mutex<()> = Mutex::new(());

/// Never inside a project, since native code is run from it.
pub fn cache() -> Option<PathBuf> {
    let chosen = std::env::var_os("OCARINA_CACHE_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    chosen.or_else(|| Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("ocarina")))
}

pub fn data() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.data_dir().join("ocarina"))
}

/// `folder` and those above it, as far as the repository's root. Outside a repository the
/// working directory stands in for that, as nothing says that a folder further up is the user's.
pub fn upward(folder: &Path) -> Vec<PathBuf> {
    let resolve = |folder: &Path| Path::new(".").join(folder).canonicalize().unwrap_or_default();
    let (start, working) = (resolve(folder), resolve(Path::new("")));
    let repository = start.ancestors().position(|folder| folder.join(".git").exists());
    let levels = repository.or_else(|| start.ancestors().position(|folder| folder == working)).unwrap_or(0);
    let from_here = |folder: &Path| folder.strip_prefix(&working).unwrap_or(folder).to_owned();
    start.ancestors().take(levels + 1).map(from_here).collect()
}

/// A reader sees the old file or the new one, and never a part.
pub fn write_atomically(path: &Path, parts: &[&[u8]]) -> io::Result<()> {
    with_draft(path, parts, 0o644, |draft| Ok(draft.persist(path).map(drop)?))
}

/// For a file that nobody else may read at any moment.
pub fn write_privately(path: &Path, bytes: &[u8]) -> io::Result<()> {
    with_draft(path, &[bytes], 0o600, |draft| Ok(draft.persist(path).map(drop)?))
}

/// For the way out of the process, so that no other thread leaves a draft behind.
pub fn stop_writing() {
    std::mem::forget(lock(&DRAFTING));
}

/// `finish` gets a whole file beside `path`, under a name of its own.
fn with_draft(
    path: &Path,
    parts: &[&[u8]],
    #[cfg_attr(windows, expect(unused))] mode: u32,
    finish: impl FnOnce(NamedTempFile) -> io::Result<()>,
) -> io::Result<()> {
    let _drafting = lock(&DRAFTING);
    let folder = Path::new(".").join(path.parent().unwrap_or(Path::new("")));
    let (mut folders, mut files) = (std::fs::DirBuilder::new(), tempfile::Builder::new());
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
        // Whoever may read the file may enter its folder.
        folders.mode(mode | ((mode & 0o444) >> 2));
        files.permissions(PermissionsExt::from_mode(mode));
    }
    folders.recursive(true).create(&folder)?;
    // tempfile's errors name the draft, which means nothing to the user.
    let mut draft = files.tempfile_in(folder).map_err(|error| error.kind())?;
    parts.iter().try_for_each(|part| draft.as_file_mut().write_all(part))?;
    finish(draft)
}

/// For a file that the user asked for, where a failure is theirs to know.
pub fn save(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    // Such as /dev/stdout, or a pipe.
    let is_special = path.metadata().is_ok_and(|about| !about.is_file());
    let saved = if is_special { std::fs::write(path, bytes) } else { write_atomically(path, &[bytes]) };
    saved.with_context(|| format!("cannot write {}", path.display()))
}

/// For a file of the user's own, which keeps its permissions and the links to it.
pub fn replace(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    let replace = || -> anyhow::Result<()> {
        let real = path.canonicalize()?;
        let permissions = real.metadata()?.permissions();
        anyhow::ensure!(!permissions.readonly(), "it is read-only");
        Ok(with_draft(&real, &[bytes], 0o600, |draft| {
            draft.as_file().set_permissions(permissions)?;
            draft.as_file().sync_all()?;
            Ok(draft.persist(&real).map(drop)?)
        })?)
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

/// For a file that is written only after a long time. It may not be one of the `others`.
pub fn refuse_unwritable(path: &Path, others: &[&Path]) -> anyhow::Result<()> {
    let identity = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    let try_out = || -> anyhow::Result<()> {
        anyhow::ensure!(!path.is_dir(), "it is a folder");
        anyhow::ensure!(
            others.iter().all(|other| identity(other) != identity(path)),
            "this command uses it for something else"
        );
        if !path.metadata().is_ok_and(|about| !about.is_file()) {
            with_draft(path, &[], 0o644, NamedTempFile::close)?;
        }
        Ok(())
    };
    try_out().with_context(|| format!("cannot write {}", path.display()))
}

/// It fails if there is such a file, even one that has only just appeared.
pub fn save_new(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    with_draft(path, &[bytes], 0o644, |draft| Ok(draft.persist_noclobber(path).map(drop)?))
        .with_context(|| format!("cannot write {}", path.display()))
}
