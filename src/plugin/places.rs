use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::base::folders;

const PROJECT_FOLDER: &str = ".ocarina/plugins";

/// Where a plugin comes from. An earlier place takes a name from a later one.
#[derive(Clone, PartialEq, Eq)]
pub enum PluginLocation {
    /// Named by a rondo's `plugins`, or on the command line.
    Listed,
    /// Ahead of what is installed, so that only the rondo itself can change what `contains` means.
    Bundled,
    Project(PathBuf),
    User(PathBuf),
}

impl PluginLocation {
    /// The folders that plugins are installed in, for a rondo in `folder`, the nearest first.
    pub fn search_path(folder: &Path) -> Vec<Self> {
        let project =
            folders::upward(folder).into_iter().map(|folder| Self::Project(folder.join(PROJECT_FOLDER)));
        project.chain(Self::user()).collect()
    }

    fn user() -> Option<Self> {
        Some(Self::User(folders::data()?.join("plugins")))
    }

    /// Where `plugin add` puts a plugin: the nearest folder that has some, or else the project's root.
    pub fn for_installing(global: bool) -> Option<Self> {
        if global {
            return Self::user();
        }
        let mut project: Vec<Self> = Self::search_path(Path::new(""))
            .into_iter()
            .filter(|place| matches!(place, Self::Project(_)))
            .collect();
        project
            .iter()
            .find(|place| place.folder().is_some_and(Path::is_dir))
            .cloned()
            .or_else(|| project.pop())
    }

    pub fn folder(&self) -> Option<&Path> {
        match self {
            Self::Project(folder) | Self::User(folder) => Some(folder),
            Self::Listed | Self::Bundled => None,
        }
    }

    pub fn files(&self) -> io::Result<Vec<PathBuf>> {
        let entries = match self.folder().map(std::fs::read_dir) {
            Some(Err(error)) if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Err(error);
            }
            Some(Ok(entries)) => entries,
            _ => return Ok(Vec::new()),
        };
        let mut files = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        // macOS leaves a `._NAME.wasm` beside each file in an archive.
        let is_hidden =
            |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        files
            .retain(|path| path.extension().is_some_and(|extension| extension == "wasm") && !is_hidden(path));
        files.sort();
        Ok(files)
    }

    pub fn word(&self) -> &'static str {
        match self {
            Self::Listed => "rondo",
            Self::Bundled => "bundled",
            Self::Project(_) => "project",
            Self::User(_) => "user",
        }
    }
}
