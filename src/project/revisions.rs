//! `--protocol all`: playing a suite once in each revision that its servers speak.
//!
//! The first pass lets each server choose, which shows the newest revision and that the server can start.
//! Each later pass asks for one older revision, and leaves out the rondos whose servers refuse it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::base::sync::lock;
use crate::engine::{FilePlay, PreparedRondo, ServerSet};
use crate::mcp::Revision;

#[derive(Clone, Default)]
pub struct RevisionPass {
    /// It is `None` in the first pass.
    pub revision: Option<Revision>,
    /// What the first pass has found. A rondo with no server, or with a `protocol` of its own, has no entry.
    newest_by_rondo: Arc<Mutex<HashMap<PathBuf, Revision>>>,
}

impl RevisionPass {
    /// The passes that follow the first, once that has ended.
    pub fn later_passes(&self) -> Vec<Self> {
        let newest = lock(&self.newest_by_rondo).values().copied().max();
        let older = Revision::ALL.into_iter().rev().filter(|revision| Some(*revision) < newest);
        older.map(|revision| Self { revision: Some(revision), ..self.clone() }).collect()
    }

    pub fn includes(&self, rondo: &Path) -> bool {
        self.revision.is_none() || self.revision < lock(&self.newest_by_rondo).get(rondo).copied()
    }

    /// Starts the servers, and labels the runs with their revision. Returns whether the file is to be played.
    pub async fn begin(
        &self,
        play: &mut FilePlay<'_>,
        rondo: &PreparedRondo,
        servers: &mut ServerSet,
    ) -> bool {
        if let Some(first) = rondo.program.selected_cases().next() {
            // An error is left for the run to report.
            play.resolve_servers_for(servers, first).await.ok();
        }
        let context = &rondo.context;
        let agreed = context
            .cancellation
            .interrupt
            .run_until_cancelled(servers.agreed_revisions(context))
            .await
            .flatten();
        if let Some(revision) = self.revision {
            play.revision_label = Some(revision.to_string());
            return agreed.is_some();
        }
        let agreed = agreed.unwrap_or_default();
        if let Some(newest) = agreed.last() {
            let names: Vec<&str> = agreed.iter().map(|revision| revision.as_str()).collect();
            play.revision_label = Some(names.join(", "));
            let mut targets = servers
                .all()
                .iter()
                .filter(|server| server.is_used)
                .filter_map(|server| server.target().ok());
            if !rondo.rondo().is_project && targets.all(|target| target.pinned.is_none()) {
                lock(&self.newest_by_rondo).insert(rondo.rondo().path().to_owned(), *newest);
            }
        }
        true
    }
}
