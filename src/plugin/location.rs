//! The locations that plugins come from, and the files in each.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::base::locations;

const PROJECT_FOLDER: &str = ".ocarina/plugins";

/// Where a plugin comes from. When two plugins provide the same word, the earlier location wins.
#[derive(Clone, PartialEq, Eq)]
pub enum PluginLocation {
    /// Given as a file or a URL, in a rondo's `plugins` or on the command line.
    Listed,
    /// Built into Ocarina. It comes before installed plugins, so that only the rondo itself can
    /// change what a word like `contains` means.
    Bundled,
    /// Installed in this `.ocarina/plugins` folder.
    Project(PathBuf),
    /// Installed in this folder, for all of the user's projects.
    User(PathBuf),
}

/// Who a plugin is installed for. `--global` chooses the user.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InstallScope {
    Project,
    User,
}

impl PluginLocation {
    /// The locations of installed plugins for a rondo in `folder`, nearest first.
    pub fn search_path(folder: &Path) -> Vec<Self> {
        let mut locations: Vec<Self> = project_folders(folder).into_iter().map(Self::Project).collect();
        if let Some(folder) = user_folder() {
            locations.push(Self::User(folder));
        }
        locations
    }

    /// Where `plugin add` puts a plugin.
    ///
    /// In a project that is the nearest plugin folder that exists, or else a new one at the project's root.
    pub(super) fn for_installing(scope: InstallScope) -> Option<Self> {
        match scope {
            InstallScope::User => user_folder().map(Self::User),
            InstallScope::Project => {
                let candidates = project_folders(Path::new(""));
                let nearest_existing = candidates.iter().find(|folder| folder.is_dir());
                nearest_existing.or(candidates.last()).cloned().map(Self::Project)
            }
        }
    }

    /// `None` for the locations that plugins are not installed in.
    pub(super) fn scope(&self) -> Option<InstallScope> {
        match self {
            Self::Project(_) => Some(InstallScope::Project),
            Self::User(_) => Some(InstallScope::User),
            Self::Listed | Self::Bundled => None,
        }
    }

    pub fn folder(&self) -> Option<&Path> {
        match self {
            Self::Project(folder) | Self::User(folder) => Some(folder),
            Self::Listed | Self::Bundled => None,
        }
    }

    /// The plugin files that are installed here, sorted. A missing folder has none.
    pub fn files(&self) -> io::Result<Vec<PathBuf>> {
        let Some(folder) = self.folder() else { return Ok(Vec::new()) };
        let entries = match std::fs::read_dir(folder) {
            Ok(entries) => entries,
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(Vec::new());
            }
            Err(error) => return Err(error),
        };
        let mut files = Vec::new();
        for entry in entries {
            let path = entry?.path();
            if is_plugin_file(&path) {
                files.push(path);
            }
        }
        files.sort();
        Ok(files)
    }

    /// What `plugin list` calls this location.
    pub fn label(&self) -> &'static str {
        match self {
            Self::Listed => "rondo",
            Self::Bundled => "bundled",
            Self::Project(_) => "project",
            Self::User(_) => "user",
        }
    }
}

/// The plugin folders that `folder` and its parents may have, nearest first.
fn project_folders(folder: &Path) -> Vec<PathBuf> {
    locations::upward(folder).iter().map(|parent| parent.join(PROJECT_FOLDER)).collect()
}

fn user_folder() -> Option<PathBuf> {
    Some(locations::data()?.join("plugins"))
}

/// Hidden files are skipped, because macOS leaves a `._NAME.wasm` beside each file in an archive.
fn is_plugin_file(path: &Path) -> bool {
    let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    !is_hidden && path.extension().is_some_and(|extension| extension == "wasm")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_visible_wasm_files_are_plugins_and_they_come_sorted() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["b.wasm", "a.wasm", "._a.wasm", "notes.txt"] {
            std::fs::write(folder.path().join(name), "").unwrap();
        }
        let files = PluginLocation::Project(folder.path().to_owned()).files().unwrap();
        assert_eq!(files, [folder.path().join("a.wasm"), folder.path().join("b.wasm")]);
    }

    #[test]
    fn a_missing_folder_has_no_plugins() {
        let folder = tempfile::tempdir().unwrap();
        let files = PluginLocation::User(folder.path().join("missing")).files().unwrap();
        assert_eq!(files, Vec::<PathBuf>::new());
    }
}
