//! The virtual users of a load test.

use std::convert::Infallible;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::join_all;
use tokio::time::{Instant, sleep, sleep_until};

use super::LoadOptions;
use super::stats::{LoadStats, StatsCollector};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::secrets;
use crate::base::sync::lock;
use crate::base::value::Fields;
use crate::engine::{Cancellation, FilePlay, PreparedRondo, RunContext, RunStatus, ServerLease};
use crate::report::{self, Console, OutputOptions, Verbosity};

/// How long iterations may go on after the duration, unless twice the slowest so far is longer.
const MIN_GRACE: Duration = Duration::from_secs(10);

pub struct VirtualUsers<'a> {
    pub rondo: &'a PreparedRondo,
    pub options: &'a LoadOptions,
    pub console: &'a Arc<Console>,
    pub stats: &'a Arc<Mutex<LoadStats>>,
}

/// Where one user's steps report to. Those of the hooks are not measured.
struct UserContexts {
    hooks: RunContext,
    iterations: RunContext,
    start_delay: Arc<Mutex<Duration>>,
}

/// A user whose `setup` has been played, and whose `teardown` is due.
struct VirtualUser<'a> {
    contexts: &'a UserContexts,
    play: FilePlay<'a>,
    servers: ServerLease,
    /// That of the hooks so far.
    status: RunStatus,
}

impl VirtualUsers<'_> {
    /// Each user has servers and a `setup` of its own, which come before the clock starts.
    ///
    /// Returns the status of the hooks. It is the error if no iteration could be played.
    pub async fn run(&self) -> Result<RunStatus, RunStatus> {
        let cancellation = &self.rondo.context.cancellation;
        let overtime = Cancellation {
            interrupt: cancellation.interrupt.child_token(),
            stop: cancellation.stop.child_token(),
        };
        let contexts: Vec<UserContexts> =
            (0..self.options.users).map(|_| self.user_contexts(&overtime)).collect();
        let mut users = Vec::new();
        let mut of_start = RunStatus::Passed;
        for user in join_all(contexts.iter().map(|contexts| self.start_user(contexts))).await {
            of_start = of_start.max(user.as_ref().map_or_else(|status| *status, |user| user.status));
            users.extend(user.ok());
        }
        if of_start == RunStatus::Passed {
            self.play_iterations(&mut users, &overtime).await;
        }
        let of_end = join_all(users.into_iter().map(VirtualUser::finish)).await.into_iter().max();
        match of_start {
            RunStatus::Passed | RunStatus::Interrupted => Ok(of_end.unwrap_or(of_start)),
            status => Err(status),
        }
    }

    async fn play_iterations<'u>(&'u self, users: &mut [VirtualUser<'u>], overtime: &Cancellation) {
        let schedule = self.options.schedule;
        let started = Instant::now();
        let next_iteration = AtomicU64::new(0);
        lock(self.stats).start(schedule.rate);
        tokio::select! {
            _ = join_all(users.iter_mut().map(|user| self.run_user(user, started, &next_iteration))) => {}
            never = self.end_hung_iterations(started, overtime) => match never {},
        }
        let played = lock(self.stats).iterations.count();
        let expected =
            if self.rondo.context.is_interrupted() { None } else { schedule.expected_iterations() };
        lock(self.stats).end(schedule.minimum_length(played), expected);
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

    async fn start_user<'u>(&'u self, contexts: &'u UserContexts) -> Result<VirtualUser<'u>, RunStatus> {
        let context = &self.rondo.context;
        let start = async {
            let servers = self.rondo.servers.lease().await?;
            servers.warm_up(context).await?;
            Ok(servers)
        };
        let servers =
            context.cancellation.interrupt.run_until_cancelled(start).await.ok_or(RunStatus::Interrupted)?;
        let servers = servers.map_err(|error: Diagnostic| {
            context.report(&error);
            RunStatus::Unreachable
        })?;
        Ok(VirtualUser::set_up(self.rondo, contexts, servers).await)
    }

    /// Plays iterations until the test is over.
    async fn run_user<'u>(
        &'u self,
        user: &mut VirtualUser<'u>,
        started: Instant,
        next_iteration: &AtomicU64,
    ) {
        let contexts = user.contexts;
        loop {
            let number = next_iteration.fetch_add(1, Ordering::Relaxed);
            let now = started.elapsed();
            let Some(due) = self.options.schedule.due_time(number, now) else { break };
            let wait = async {
                if due > now { sleep_until(started + due).await } else { tokio::task::yield_now().await }
            };
            if contexts.iterations.cancellation.interrupt.run_until_cancelled(wait).await.is_none() {
                break;
            }
            // A late start counts as latency, because a real caller would have had to wait too.
            let delay: Duration = now.saturating_sub(due);
            *lock(&contexts.start_delay) = delay;
            if !user.servers.is_healthy()
                && let Ok(servers) = self.rondo.servers.lease().await
            {
                let replaced =
                    std::mem::replace(user, VirtualUser::set_up(self.rondo, contexts, servers).await);
                user.status = user.status.max(replaced.finish().await);
            }
            user.play.begin_again(&user.servers);
            let summary = secrets::with_run_scope(user.play.play_all(&mut user.servers)).await.summary;
            if summary.status != RunStatus::Interrupted || !self.rondo.context.is_interrupted() {
                lock(self.stats).add_iteration(summary.duration + delay, summary.status != RunStatus::Passed);
            }
        }
    }

    fn user_contexts(&self, overtime: &Cancellation) -> UserContexts {
        let mut output: OutputOptions = self.options.output;
        // Otherwise each step would replace the progress line.
        if output.verbosity == Verbosity::Normal {
            output.verbosity = Verbosity::Quiet;
        }
        let start_delay = Arc::default();
        let collector = StatsCollector::new(self.stats, &start_delay);
        let hooks = self.rondo.context.fork(report::hook_events(self.console, output));
        let events = report::event_sink(self.console, output, vec![Box::new(collector)]);
        UserContexts {
            iterations: RunContext { events, cancellation: overtime.clone(), ..hooks.clone() },
            hooks,
            start_delay,
        }
    }
}

impl<'a> VirtualUser<'a> {
    async fn set_up(rondo: &'a PreparedRondo, contexts: &'a UserContexts, mut servers: ServerLease) -> Self {
        let mut play = FilePlay::repeated(rondo, &servers, &contexts.hooks, &Fields::new());
        let status = play.setup(&mut servers).await.map_or(RunStatus::Passed, |run| run.summary.status);
        play.set_context(&contexts.iterations);
        Self { contexts, play, servers, status }
    }

    async fn finish(mut self) -> RunStatus {
        self.play.set_context(&self.contexts.hooks);
        let teardown = self.play.teardown(&mut self.servers).await;
        self.servers.close().await;
        self.status.max(teardown.map_or(RunStatus::Passed, |run| run.summary.status))
    }
}
