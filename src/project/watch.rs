//! Noticing changes for `--watch`. It polls, which also works on a folder that is mounted into a
//! container, and however an editor goes about saving.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::{LoadedRondo, files};
use crate::plugin::PluginLocation;

const INTERVAL: Duration = Duration::from_millis(200);

type Stamps = BTreeMap<PathBuf, Option<(SystemTime, u64)>>;

pub struct Watch {
    /// Where new rondos may appear.
    paths: Vec<PathBuf>,
    places: Vec<PluginLocation>,
    files: Vec<PathBuf>,
    stamps: Stamps,
}

impl Watch {
    /// Started before anything is read, so that no edit falls between two runs.
    pub fn new(paths: &[PathBuf], files: Vec<PathBuf>) -> Self {
        let mut watch = Self { paths: paths.to_vec(), places: Vec::new(), files, stamps: Stamps::new() };
        watch.stamps = watch.look();
        watch
    }

    pub fn add(&mut self, scores: &[LoadedRondo]) {
        for score in scores {
            self.files.extend(score.motifs.iter().chain(&score.plugin_files).cloned());
            self.places.extend(PluginLocation::search_path(score.path.parent().unwrap_or(&score.path)));
        }
        self.stamps = self.look().into_iter().chain(std::mem::take(&mut self.stamps)).collect();
    }

    fn look(&self) -> Stamps {
        let rondos = files::at(&self.paths, &mut Vec::new()).map(|file| file.path);
        let plugins = self.places.iter().flat_map(|place| place.files().unwrap_or_default());
        let stamp = |path: PathBuf| {
            let stamp = path.metadata().ok().and_then(|about| Some((about.modified().ok()?, about.len())));
            (path, stamp)
        };
        rondos.chain(plugins).chain(self.files.iter().cloned()).map(stamp).collect()
    }

    /// It ends once something has changed and then stayed the same for a moment.
    pub async fn change(&self) {
        let mut last = self.stamps.clone();
        loop {
            tokio::time::sleep(INTERVAL).await;
            let now = self.look();
            if now == last && now != self.stamps {
                return;
            }
            last = now;
        }
    }
}
