//! The virtual users of a load test.

use std::convert::Infallible;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::{join_all, try_join_all};
use tokio::time::{Instant, sleep, sleep_until};

use super::LoadOptions;
use super::stats::{LoadStats, StatsCollector};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::secrets;
use crate::base::sync::lock;
use crate::engine::{Cancellation, PreparedRondo, RunContext, RunInputs, RunStatus, ServerLease};
use crate::report::{self, Console, OutputOptions, Verbosity};

/// How long iterations may go on after the duration, unless twice the slowest so far is longer.
const MIN_GRACE: Duration = Duration::from_secs(10);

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
        let overtime = Cancellation {
            interrupt: context.cancellation.interrupt.child_token(),
            stop: context.cancellation.stop.child_token(),
        };
        let users =
            leases.into_iter().map(|servers| self.run_user(servers, started, &next_iteration, &overtime));
        let leases = tokio::select! {
            leases = try_join_all(users) => leases?,
            never = self.end_hung_iterations(started, &overtime) => match never {},
        };

        let played = lock(self.stats).iterations.count();
        let expected = if context.is_interrupted() { None } else { schedule.expected_iterations() };
        lock(self.stats).end(schedule.minimum_length(played), expected);
        join_all(leases.into_iter().map(ServerLease::close)).await;
        Ok(())
    }

    /// Interrupts the iterations that are still running well after the test's duration, and later stops
    /// their `always` steps too.
    async fn end_hung_iterations(&self, started: Instant, overtime: &Cancellation) -> Infallible {
        if let Some(duration) = self.options.schedule.duration {
            sleep(duration.saturating_sub(started.elapsed())).await;
            let slowest_ms = lock(self.stats).iterations.percentile_ms(100.0);
            let grace = MIN_GRACE.max(Duration::from_secs_f64(2.0 * slowest_ms / 1000.0));
            sleep(grace).await;
            let message = format!(
                "an iteration was still running {} after the test's end, and counts as failed",
                report::format_duration(grace)
            );
            self.rondo.context.report(&Diagnostic::warning(Code::Timeout, message));
            overtime.interrupt.cancel();
            sleep(MIN_GRACE).await;
            overtime.stop.cancel();
        }
        std::future::pending().await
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
        overtime: &Cancellation,
    ) -> Result<ServerLease, Diagnostic> {
        let start_delay = Arc::default();
        let context = self.user_context(StatsCollector::new(self.stats, &start_delay));
        let context = RunContext { cancellation: overtime.clone(), ..context };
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
            if summary.status != RunStatus::Interrupted || !self.rondo.context.is_interrupted() {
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
