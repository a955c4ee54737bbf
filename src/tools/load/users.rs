//! The virtual users of a load test.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use futures::StreamExt;
use futures::future::{join, join_all};
use futures::stream::FuturesUnordered;
use tokio::sync::Barrier;
use tokio::time::{Instant, sleep, sleep_until};

use super::stats::{LoadStats, StatsCollector};
use super::{LoadOptions, Schedule};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::secrets;
use crate::base::sync::{core_count, lock};
use crate::base::value::Fields;
use crate::engine::{Cancellation, FilePlay, PreparedRondo, RunContext, RunStatus, ServerLease};
use crate::project::{on_own_thread, stack_bytes_for};
use crate::report::{self, Console, OutputOptions, Verbosity};

/// How long iterations may go on after the duration, unless twice the slowest so far is longer.
const MIN_GRACE: Duration = Duration::from_secs(10);

pub struct VirtualUsers {
    rondo: Arc<PreparedRondo>,
    user_count: usize,
    /// The users are spread over the cores, so that they do not wait for each other and count that as latency.
    thread_count: usize,
    schedule: Schedule,
    output: OutputOptions,
    console: Arc<Console>,
    stats: Arc<Mutex<LoadStats>>,
    /// It ends the iterations that go on long after the test.
    overtime: Cancellation,
    /// Every thread and the timekeeper meet here before the first iteration, and after the last.
    barrier: Barrier,
    /// That of all users' `setup`.
    start_status: Mutex<RunStatus>,
    started: OnceLock<Instant>,
    next_iteration: AtomicU64,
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

impl VirtualUsers {
    pub fn new(
        rondo: &Arc<PreparedRondo>,
        options: &LoadOptions,
        console: &Arc<Console>,
        stats: &Arc<Mutex<LoadStats>>,
    ) -> Arc<Self> {
        // A shared server's tasks would end with the thread that happened to start it.
        let has_shared_server = rondo.rondo().with_project().any(|file| file.has_shared_server());
        let cores = if has_shared_server { 1 } else { core_count() };
        let thread_count = cores.min(options.users);
        let cancellation = &rondo.context.cancellation;
        Arc::new(Self {
            rondo: rondo.clone(),
            user_count: options.users,
            thread_count,
            schedule: options.schedule,
            output: options.output,
            console: console.clone(),
            stats: stats.clone(),
            overtime: Cancellation {
                interrupt: cancellation.interrupt.child_token(),
                stop: cancellation.stop.child_token(),
            },
            barrier: Barrier::new(thread_count + 1),
            start_status: Mutex::new(RunStatus::Passed),
            started: OnceLock::new(),
            next_iteration: AtomicU64::new(0),
        })
    }

    /// Each user has servers and a `setup` of its own, which come before the clock starts.
    ///
    /// Returns the status of the hooks. It is the error if no iteration could be played.
    pub async fn run(self: Arc<Self>) -> Result<RunStatus, RunStatus> {
        let threads = (0..self.thread_count).map(|thread| self.run_thread(thread));
        let (end_statuses, ()) = join(join_all(threads), self.keep_time()).await;
        match *lock(&self.start_status) {
            status @ (RunStatus::Passed | RunStatus::Interrupted) => {
                Ok(end_statuses.into_iter().flatten().max().unwrap_or(status))
            }
            status => Err(status),
        }
    }

    /// The first thread is the current one. It also takes the users of one that cannot be started.
    async fn run_thread(self: &Arc<Self>, thread: usize) -> Option<RunStatus> {
        let user_count = (thread..self.user_count).step_by(self.thread_count).count();
        if thread > 0 {
            let users = self.clone();
            let stack_bytes = stack_bytes_for(&self.rondo.program.steps);
            if let Ok(status) =
                on_own_thread(stack_bytes, None, async move || users.run_users(user_count).await).await
            {
                return status;
            }
        }
        self.run_users(user_count).await
    }

    /// Returns the status of their hooks, unless none could start.
    async fn run_users(&self, count: usize) -> Option<RunStatus> {
        let contexts: Vec<UserContexts> = (0..count).map(|_| self.user_contexts()).collect();
        let mut users = Vec::new();
        for user in join_all(contexts.iter().map(|contexts| self.start_user(contexts))).await {
            let mut status = lock(&self.start_status);
            *status = status.max(user.as_ref().map_or_else(|status| *status, |user| user.status));
            users.extend(user.ok());
        }
        if let Some(started) = self.wait_for_start().await {
            // Unlike `join_all`, this polls only the user that is woken.
            let mut playing: FuturesUnordered<_> =
                users.iter_mut().map(|user| self.run_user(user, started)).collect();
            while playing.next().await.is_some() {}
            self.barrier.wait().await;
        }
        join_all(users.into_iter().map(VirtualUser::finish)).await.into_iter().max()
    }

    /// Waits until every user has played its `setup`. Returns when the test began, unless one has failed.
    async fn wait_for_start(&self) -> Option<Instant> {
        self.barrier.wait().await;
        if *lock(&self.start_status) != RunStatus::Passed {
            return None;
        }
        Some(*self.started.get_or_init(|| {
            lock(&self.stats).start(self.schedule.rate);
            Instant::now()
        }))
    }

    async fn keep_time(&self) {
        let Some(started) = self.wait_for_start().await else { return };
        tokio::select! {
            _ = self.barrier.wait() => {}
            never = self.end_hung_iterations(started) => match never {},
        }
        let mut stats = lock(&self.stats);
        let played = stats.iterations.count();
        let expected =
            if self.rondo.context.is_interrupted() { None } else { self.schedule.expected_iterations() };
        stats.end(self.schedule.minimum_length(played), expected);
    }

    /// Interrupts the iterations that are still running well after the test's duration, and later stops
    /// their `always` steps too.
    async fn end_hung_iterations(&self, started: Instant) -> Infallible {
        if let Some(duration) = self.schedule.duration {
            sleep(duration.saturating_sub(started.elapsed())).await;
            let slowest_ms = lock(&self.stats).iterations.percentile_ms(100.0);
            let grace = MIN_GRACE.max(Duration::from_secs_f64(2.0 * slowest_ms / 1000.0));
            sleep(grace).await;
            let message = format!(
                "an iteration was still running {} after the test's end, and counts as failed",
                report::format_duration(grace)
            );
            self.rondo.context.report(&Diagnostic::warning(Code::Timeout, message));
            self.overtime.interrupt.cancel();
            sleep(MIN_GRACE).await;
            self.overtime.stop.cancel();
        }
        std::future::pending().await
    }

    async fn start_user<'u>(&'u self, contexts: &'u UserContexts) -> Result<VirtualUser<'u>, RunStatus> {
        let context = &self.rondo.context;
        let start = async {
            let servers = self.rondo.servers.lease().await?;
            servers.warm_up(context).await?;
            contexts.hooks.warm_up_plugins(&self.rondo.needs).await;
            Ok(servers)
        };
        let servers =
            context.cancellation.interrupt.run_until_cancelled(start).await.ok_or(RunStatus::Interrupted)?;
        let servers = servers.map_err(|error: Diagnostic| {
            context.report(&error);
            RunStatus::Unreachable
        })?;
        Ok(VirtualUser::set_up(&self.rondo, contexts, servers).await)
    }

    /// Plays iterations until the test is over.
    async fn run_user<'u>(&'u self, user: &mut VirtualUser<'u>, started: Instant) {
        let contexts = user.contexts;
        loop {
            let number = self.next_iteration.fetch_add(1, Ordering::Relaxed);
            let now = started.elapsed();
            let Some(due) = self.schedule.due_time(number, now) else { break };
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
                let replaced = std::mem::replace(
                    user,
                    Box::pin(VirtualUser::set_up(&self.rondo, contexts, servers)).await,
                );
                user.status = user.status.max(Box::pin(replaced.finish()).await);
            }
            user.play.begin_again(&user.servers);
            let summary = secrets::with_run_scope(pin!(user.play.play_all(&mut user.servers))).await.summary;
            if summary.status != RunStatus::Interrupted || !self.rondo.context.is_interrupted() {
                lock(&self.stats)
                    .add_iteration(summary.duration + delay, summary.status != RunStatus::Passed);
            }
        }
    }

    fn user_contexts(&self) -> UserContexts {
        let mut output = self.output;
        // Otherwise each step would replace the progress line.
        if output.verbosity == Verbosity::Normal {
            output.verbosity = Verbosity::Quiet;
        }
        let start_delay = Arc::default();
        let collector = StatsCollector::new(&self.stats, &start_delay);
        let hooks = self.rondo.context.fork(report::hook_events(&self.console, output));
        let events = report::event_sink(&self.console, output, vec![Box::new(collector)]);
        UserContexts {
            iterations: RunContext { events, cancellation: self.overtime.clone(), ..hooks.clone() },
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
