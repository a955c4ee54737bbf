//! The virtual users of a load test.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::{join_all, try_join_all};
use tokio::time::{Instant, sleep_until};

use super::LoadOptions;
use super::stats::{LoadStats, StatsCollector};
use crate::base::diagnostic::Diagnostic;
use crate::base::secrets;
use crate::base::sync::lock;
use crate::engine::{PreparedRondo, RunContext, RunInputs, RunStatus, ServerLease};
use crate::report::{self, Console, OutputOptions, Verbosity};

pub struct VirtualUsers<'a> {
    pub rondo: &'a PreparedRondo,
    pub options: &'a LoadOptions,
    pub console: &'a Arc<Console>,
    pub stats: &'a Arc<Mutex<LoadStats>>,
}

impl VirtualUsers<'_> {
    /// Each user has servers of its own, which start before the clock does.
    pub async fn run(&self) -> Result<(), Diagnostic> {
        let context = &self.rondo.context;
        let schedule = self.options.schedule;
        let start_all = try_join_all((0..self.options.users).map(|_| self.start_servers()));
        let Some(leases) = context.cancellation.interrupt.run_until_cancelled(start_all).await.transpose()?
        else {
            return Ok(());
        };

        let started = Instant::now();
        let next_iteration = AtomicU64::new(0);
        lock(self.stats).start(schedule.rate);
        let users = leases.into_iter().map(|servers| self.run_user(servers, started, &next_iteration));
        let leases = try_join_all(users).await?;

        let played = lock(self.stats).iterations.count();
        let expected = if context.is_interrupted() { None } else { schedule.expected_iterations() };
        lock(self.stats).end(schedule.minimum_length(played), expected);
        join_all(leases.into_iter().map(ServerLease::close)).await;
        Ok(())
    }

    async fn start_servers(&self) -> Result<ServerLease, Diagnostic> {
        let servers = self.rondo.servers.lease().await?;
        servers.warm_up(&self.rondo.context).await?;
        Ok(servers)
    }

    /// Plays iterations until the test is over, and returns the user's servers.
    async fn run_user(
        &self,
        mut servers: ServerLease,
        started: Instant,
        next_iteration: &AtomicU64,
    ) -> Result<ServerLease, Diagnostic> {
        let start_delay = Arc::default();
        let context = self.user_context(StatsCollector::new(self.stats, &start_delay));
        loop {
            let number = next_iteration.fetch_add(1, Ordering::Relaxed);
            let now = started.elapsed();
            let Some(due) = self.options.schedule.due_time(number, now) else { break };
            let wait = async {
                if due > now { sleep_until(started + due).await } else { tokio::task::yield_now().await }
            };
            if context.cancellation.interrupt.run_until_cancelled(wait).await.is_none() {
                break;
            }
            // A late start counts as latency, because a real caller would have had to wait too.
            let delay: Duration = now.saturating_sub(due);
            *lock(&start_delay) = delay;
            if !servers.is_healthy() {
                servers = self.rondo.servers.lease().await?;
            }
            let run = self.rondo.play_with(&servers, &context, RunInputs::None, || None);
            let summary = secrets::with_run_scope(run).await.summary;
            if summary.status != RunStatus::Interrupted {
                lock(self.stats).add_iteration(summary.duration + delay, summary.status != RunStatus::Passed);
            }
        }
        Ok(servers)
    }

    fn user_context(&self, collector: StatsCollector) -> RunContext {
        let mut output: OutputOptions = self.options.output;
        // Otherwise each step would replace the progress line.
        if output.verbosity == Verbosity::Normal {
            output.verbosity = Verbosity::Quiet;
        }
        self.rondo.context.fork(report::event_sink(self.console, output, vec![Box::new(collector)]))
    }
}
