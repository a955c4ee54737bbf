//! What a load run has measured, in memory that does not grow with its length.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use hdrhistogram::Histogram;
use indexmap::IndexMap;

use crate::base::diagnostic::Span;
use crate::base::secrets::mask;
use crate::base::sync::lock;
use crate::base::value::shorten;
use crate::engine::{Event, StepOutcome, StepReport};
use crate::report::{Console, Report};
use crate::syntax::{Action, Rondo};

const MOST_SLICES: usize = 120;
const FIRST_SLICE: Duration = Duration::from_millis(100);
const MOST_MESSAGES: usize = 10;

/// Times are in microseconds.
pub struct Samples {
    pub times: Histogram<u64>,
    pub errors: u64,
}

pub struct StepStats {
    pub name: String,
    /// It talks to a server, where a `sleep` or a `set` does not.
    pub is_call: bool,
    pub tally: Samples,
}

pub struct LoadStats {
    started: Option<Instant>,
    pub elapsed: Duration,
    pub iterations: Samples,
    /// Whether the rondo has any, be they run or not.
    pub has_calls: bool,
    /// Iterations that were due at the given rate, and for which no user was free in time.
    pub missed: u64,
    /// In the order of the rondo. The items of a loop count as one step.
    pub steps: IndexMap<Span, StepStats>,
    /// The iterations that ended in each stretch of time. When there are too many, each two become one.
    pub slices: Vec<Samples>,
    pub slice: Duration,
    /// The first few different failures, with how often each came.
    pub messages: IndexMap<String, u64>,
}

impl Samples {
    fn new(significant_figures: u8) -> Self {
        Self { times: Histogram::new(significant_figures).expect("it takes up to five"), errors: 0 }
    }

    fn add(&mut self, time: Duration, has_failed: bool) {
        self.times.record(time.as_micros() as u64).expect("the histogram grows to fit");
        self.errors += u64::from(has_failed);
    }

    pub fn count(&self) -> u64 {
        self.times.len()
    }

    /// In milliseconds.
    pub fn percentile(&self, percent: f64) -> f64 {
        self.times.value_at_percentile(percent) as f64 / 1000.0
    }
}

impl LoadStats {
    pub fn of(rondo: &Rondo) -> Self {
        let steps = rondo.all_steps().into_iter().map(|placed| {
            let action = match &placed.step.action {
                Action::Call(call) => Some(call.target.written_text())
                    .filter(|name| !name.is_empty())
                    .unwrap_or_else(|| call.kind.key().to_owned()),
                Action::Plugin(used) => used.name.value.clone(),
                Action::Block(_) => "block".to_owned(),
                Action::Motif(motif) => motif.path.clone(),
            };
            let name =
                mask(&placed.step.name.as_ref().map_or(action, |name| name.written_text())).into_owned();
            (placed.step.span.clone(), StepStats { name, is_call: false, tally: Samples::new(3) })
        });
        Self {
            started: None,
            elapsed: Duration::ZERO,
            iterations: Samples::new(3),
            has_calls: rondo.all_steps().iter().any(|placed| matches!(placed.step.action, Action::Call(_))),
            missed: 0,
            steps: steps.collect(),
            slices: Vec::new(),
            slice: FIRST_SLICE,
            messages: IndexMap::new(),
        }
    }

    pub(super) fn start(&mut self, rate: Option<f64>) {
        // A stretch that is shorter than a turn would show the throughput as spikes.
        self.slice = rate.map_or(FIRST_SLICE, |rate| {
            Duration::from_secs_f64((FIRST_SLICE.as_secs_f64() * rate).ceil() / rate)
        });
        self.started = Some(Instant::now());
    }

    pub fn running_for(&self) -> Option<Duration> {
        self.started.map(|started| started.elapsed())
    }

    pub(super) fn end(&mut self, least: Duration, due: Option<u64>) {
        self.elapsed = self.running_for().unwrap_or_default().max(least);
        self.missed = due.unwrap_or(0).saturating_sub(self.iterations.count());
        self.steps.retain(|_, step| !step.tally.times.is_empty());
    }

    pub fn per_second(&self, tally: &Samples) -> f64 {
        tally.count() as f64 / self.elapsed.as_secs_f64().max(1e-6)
    }

    pub(super) fn add_iteration(&mut self, time: Duration, has_failed: bool) {
        self.iterations.add(time, has_failed);
        let now = self.running_for().unwrap_or_default();
        while now >= self.slice * MOST_SLICES as u32 {
            let mut slices = std::mem::take(&mut self.slices).into_iter();
            while let Some(mut first) = slices.next() {
                if let Some(second) = slices.next() {
                    first.times.add(second.times).expect("the histogram grows to fit");
                    first.errors += second.errors;
                }
                self.slices.push(first);
            }
            self.slice *= 2;
        }
        let index = now.div_duration_f64(self.slice) as usize;
        self.slices.resize_with(self.slices.len().max(index + 1), || Samples::new(2));
        self.slices[index].add(time, has_failed);
    }

    fn add_step(&mut self, report: &StepReport, lateness: Duration) {
        let Some(step) = self.steps.get_mut(&report.step.span) else { return };
        step.is_call |= report.step.server.is_some();
        step.tally.add(report.execution.duration + lateness, false);
    }

    fn add_failure(&mut self, step: &Span, message: &str) {
        let Some(step) = self.steps.get_mut(step) else { return };
        step.tally.errors += 1;
        let message = format!("{}: {}", step.name, shorten(message, 300));
        if self.messages.len() < MOST_MESSAGES || self.messages.contains_key(&message) {
            *self.messages.entry(message).or_default() += 1;
        }
    }
}

/// Hears one user's steps.
pub(super) struct StatsCollector {
    stats: Arc<Mutex<LoadStats>>,
    /// How long after its due time the iteration began. Its first call bears that.
    lateness: Arc<Mutex<Duration>>,
    /// A failure counts once the iteration has ended and nothing has rescued it.
    failures: IndexMap<usize, (Span, String)>,
}

impl StatsCollector {
    pub fn new(stats: &Arc<Mutex<LoadStats>>, lateness: &Arc<Mutex<Duration>>) -> Self {
        Self { stats: stats.clone(), lateness: lateness.clone(), failures: IndexMap::new() }
    }
}

impl Report for StatsCollector {
    fn on_event(&mut self, event: &Event, _: &Console) {
        match event {
            Event::StepFinished(StepReport { outcome: StepOutcome::Skipped(_), .. }) => {}
            Event::StepFinished(report) => {
                let lateness =
                    report.step.server.as_ref().map(|_| std::mem::take(&mut *lock(&self.lateness)));
                lock(&self.stats).add_step(report, lateness.unwrap_or_default());
                if let StepOutcome::Failed { diagnostics, handled: None, .. } = &report.outcome {
                    let message = diagnostics.first().map(|first| first.message.clone()).unwrap_or_default();
                    self.failures.insert(report.id, (report.step.span.clone(), message));
                }
            }
            Event::FailuresHandled { steps, .. } => self.failures.retain(|id, _| !steps.contains(id)),
            Event::RunFinished(summary) => {
                let failures = self
                    .failures
                    .drain(..)
                    .filter(|_| summary.status != crate::engine::RunStatus::Interrupted);
                failures.for_each(|(_, (step, message))| lock(&self.stats).add_failure(&step, &message));
            }
            _ => {}
        }
    }

    /// What thousands of iterations print is of use to no one.
    fn shows_logs(&self) -> bool {
        true
    }
}
