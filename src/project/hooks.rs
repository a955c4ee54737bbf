//! The `setup` and `teardown` of projects, and the end of their shared servers.

use super::revisions::RevisionPass;
use super::suite_result::SuiteResult;
use crate::base::diagnostic::Diagnostic;
use crate::engine::{FilePlay, PreparedRondo, RunStatus, ServerLease};

/// A project keeps one set of servers, since its rondos see that set's `temp_dir` and `run_id` in its keys.
pub struct PreparedProject {
    pub rondo: PreparedRondo,
    pub servers: ServerLease,
}

impl PreparedProject {
    pub(super) async fn new(rondo: PreparedRondo) -> Result<Self, Diagnostic> {
        let servers = rondo.servers.lease().await?;
        if let Some(state) = &rondo.context.project {
            state.start(&servers, !rondo.rondo().sections.setup.is_empty());
        }
        Ok(Self { rondo, servers })
    }

    pub fn has_shared_server(&self) -> bool {
        self.rondo.rondo().has_shared_server()
    }

    /// Stops the servers, for a command that has played no hook.
    pub async fn close(mut self) {
        FilePlay::new(&self.rondo, &self.servers).shut_down(&mut self.servers).await;
    }
}

/// The projects whose `setup` has begun. [`Self::finish`] has to be called on every way out.
pub struct RunningProjects<'a> {
    started: Vec<(FilePlay<'a>, &'a PreparedRondo, &'a mut ServerLease)>,
    result: SuiteResult,
    /// Whether the rondos can be played.
    pub is_ready: bool,
}

impl<'a> RunningProjects<'a> {
    pub async fn start(projects: &'a mut [PreparedProject]) -> Self {
        Self::start_in(projects, None).await
    }

    /// Plays each project's `setup`, until one fails.
    pub(super) async fn start_in(projects: &'a mut [PreparedProject], pass: Option<&RevisionPass>) -> Self {
        let mut running = Self { started: Vec::new(), result: SuiteResult::passed(), is_ready: true };
        for PreparedProject { rondo, servers } in projects {
            let mut play = FilePlay::new(rondo, servers);
            let is_spoken = match pass {
                Some(pass) => pass.begin(&mut play, rondo, servers).await,
                None => true,
            };
            if !is_spoken || rondo.context.is_interrupted() {
                play.shut_down(servers).await;
                running.is_ready = false;
                break;
            }
            running.result.add_hook(play.setup(servers).await);
            running.started.push((play, rondo, servers));
            if !rondo.context.goes_on_after(running.result.summary.status) {
                running.is_ready = false;
                break;
            }
        }
        running
    }

    /// Plays each `teardown`, the last project's first, and stops the servers. Returns the status of all hooks.
    pub async fn finish(self) -> RunStatus {
        self.finish_with_result().await.summary.status
    }

    pub(super) async fn finish_with_result(mut self) -> SuiteResult {
        for (play, rondo, servers) in self.started.into_iter().rev() {
            self.result.finish_file(&play, rondo, servers).await;
        }
        self.result
    }
}
