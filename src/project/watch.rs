//! Noticing changes for `--watch`.
//!
//! It polls, because that also works on a folder that is mounted into a container, and with every way
//! in which editors save a file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::LoadedSuite;
use super::files::find_yaml_files;
use crate::base::locations::PROJECT_FILE;
use crate::plugin::PluginLocation;

const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// The modification time and the size of each file. It is `None` for a file that does not exist.
type FileVersions = BTreeMap<PathBuf, Option<(SystemTime, u64)>>;

pub struct Watcher {
    /// The paths on the command line. New rondos may appear under them.
    rondo_paths: Vec<PathBuf>,
    plugin_locations: Vec<PluginLocation>,
    other_files: Vec<PathBuf>,
    versions_before_run: FileVersions,
}

impl Watcher {
    /// It has to be made before the files are read, so that an edit during the run is noticed.
    pub fn new(rondo_paths: &[PathBuf], other_files: Vec<PathBuf>) -> Self {
        let mut watcher = Self {
            rondo_paths: rondo_paths.to_vec(),
            plugin_locations: Vec::new(),
            other_files,
            versions_before_run: FileVersions::new(),
        };
        watcher.versions_before_run = watcher.current_versions();
        watcher
    }

    /// Also watches what the suite's projects list, and the files that its rondos use.
    pub fn add_dependencies(&mut self, suite: &LoadedSuite) {
        self.rondo_paths.extend_from_slice(&suite.paths);
        self.other_files.extend_from_slice(&suite.project_files);
        self.other_files.push(PROJECT_FILE.into());
        for loaded in &suite.rondos {
            self.other_files.extend(loaded.dependencies());
            self.plugin_locations
                .extend(PluginLocation::search_path(loaded.path.parent().unwrap_or(&loaded.path)));
        }
        for (path, version) in self.current_versions() {
            self.versions_before_run.entry(path).or_insert(version);
        }
    }

    /// Returns when something has changed and then stayed the same for one interval, so that a file is
    /// not read while it is being written.
    pub async fn wait_for_change(&self) {
        let mut previous = self.versions_before_run.clone();
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            let current = self.current_versions();
            if current == previous && current != self.versions_before_run {
                return;
            }
            previous = current;
        }
    }

    fn current_versions(&self) -> FileVersions {
        let rondos = find_yaml_files(&self.rondo_paths, &mut Vec::new()).into_iter().map(|file| file.path);
        let plugins = self.plugin_locations.iter().flat_map(|location| location.files().unwrap_or_default());
        let mut versions = FileVersions::new();
        for path in rondos.chain(plugins).chain(self.other_files.iter().cloned()) {
            let version = version_of(&path);
            versions.insert(path, version);
        }
        versions
    }
}

fn version_of(path: &Path) -> Option<(SystemTime, u64)> {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}
