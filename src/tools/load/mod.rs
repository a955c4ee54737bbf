//! Virtual users who play one rondo over and over.

mod html;
mod results;
mod stats;
mod threshold;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::try_join_all;
use tokio::time::{Instant, sleep_until};

pub use self::html::html_report;
pub use self::results::LoadResults;
pub use self::stats::LoadStats;
use self::stats::StatsCollector;
pub use self::threshold::Threshold;
use crate::base::diagnostic::Diagnostic;
use crate::base::secrets;
use crate::base::sync::lock;
use crate::base::value::Fields;
use crate::engine::{Engine, Given, RunStatus, Stage};
use crate::plugin::Sandbox;
use crate::report::{self, Console, OutputOptions, Verbosity};

pub struct Load<'a> {
    pub users: usize,
    pub duration: Option<Duration>,
    /// For all users together.
    pub iterations: Option<u64>,
    /// Iterations a second, which are due at fixed times however the server fares.
    pub rate: Option<f64>,
    pub console: &'a Arc<Console>,
    pub detail: OutputOptions,
    pub stats: Arc<Mutex<LoadStats>>,
}

impl Load<'_> {
    /// Each user has servers of its own, which start before the clock does.
    pub async fn run(&self, pattern: &Engine<'_>) -> Result<(), Diagnostic> {
        let start_servers = async |_| {
            let servers = pattern.twin().await?;
            servers.warm_up().await.map(|()| servers)
        };
        let started = pattern
            .stage
            .interrupt
            .run_until_cancelled(try_join_all((0..self.users).map(start_servers)))
            .await;
        let Some(users) = started.transpose()? else { return Ok(()) };
        let (started, taken) = (Instant::now(), AtomicU64::new(0));
        lock(&self.stats).start(self.rate);
        let users =
            try_join_all(users.into_iter().map(|servers| self.user(servers, started, &taken))).await?;
        let due = self.rate.zip(self.duration).map(|(rate, duration)| {
            ((rate * duration.as_secs_f64()).ceil() as u64).min(self.iterations.unwrap_or(u64::MAX))
        });
        // At a fixed rate the last iteration has its whole turn, however soon it ends.
        let turns =
            self.rate.map(|rate| Duration::from_secs_f64(lock(&self.stats).iterations.count() as f64 / rate));
        let least = turns.unwrap_or_default().min(self.duration.unwrap_or(Duration::MAX));
        lock(&self.stats).end(least, due.filter(|_| !pattern.stage.interrupt.is_cancelled()));
        futures::future::join_all(users.into_iter().map(Engine::close)).await;
        Ok(())
    }

    async fn user<'e>(
        &self,
        mut servers: Engine<'e>,
        started: Instant,
        taken: &AtomicU64,
    ) -> Result<Engine<'e>, Diagnostic> {
        // Otherwise each step would take the place of the progress line.
        let verbosity =
            if self.detail.verbosity == Verbosity::Verbose { Verbosity::Verbose } else { Verbosity::Quiet };
        let (detail, lateness) = (OutputOptions { verbosity, ..self.detail }, Arc::default());
        let listener = StatsCollector::new(&self.stats, &lateness);
        let (events, sandbox) =
            (report::event_sink(self.console, detail, vec![Box::new(listener)]), Sandbox::new(|_| {}));
        let stage = Stage { events: &events, sandbox: &sandbox, ..servers.stage };
        let end = self.duration.map(|duration| started + duration);
        loop {
            let number = taken.fetch_add(1, Ordering::Relaxed);
            let due = self
                .rate
                .map_or_else(Instant::now, |rate| started + Duration::from_secs_f64(number as f64 / rate));
            let is_over = self.iterations.is_some_and(|most| number >= most)
                || end.is_some_and(|end| due.max(Instant::now()) >= end);
            // A user who is late starts at once, and the wait counts: a caller would have had to wait too.
            let late = Instant::now().saturating_duration_since(due);
            let turn = async {
                if self.rate.is_some() && late.is_zero() {
                    sleep_until(due).await
                } else {
                    tokio::task::yield_now().await
                }
            };
            if is_over || stage.interrupt.run_until_cancelled(turn).await.is_none() {
                return Ok(servers);
            }
            *lock(&lateness) = if self.rate.is_some() { late } else { Duration::ZERO };
            if !servers.is_sound() {
                servers = servers.twin().await?;
            }
            let given = Given { values: &Fields::new(), are_cells: false };
            let summary = secrets::with_run_scope(servers.play_again(stage, given, || None)).await.summary;
            if summary.status != RunStatus::Interrupted {
                lock(&self.stats).add_iteration(
                    summary.duration + if self.rate.is_some() { late } else { Duration::ZERO },
                    summary.status != RunStatus::Passed,
                );
            }
        }
    }
}
