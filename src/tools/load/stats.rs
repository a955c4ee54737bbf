//! What a load run has measured, in memory that does not grow with its length.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use hdrhistogram::Histogram;
use indexmap::IndexMap;

use crate::analysis::Program;
use crate::base::diagnostic::Span;
use crate::base::secrets::mask;
use crate::base::sync::lock;
use crate::base::value::shorten;
use crate::engine::{Event, RunStatus, StepOutcome, StepReport};
use crate::report::{Console, Report};
use crate::syntax::Action;

const MAX_INTERVALS: usize = 120;
const INITIAL_INTERVAL: Duration = Duration::from_millis(100);
const MAX_MESSAGES: usize = 10;

/// The durations of a step or of whole iterations, and how many of them failed.
pub struct Samples {
    /// In microseconds.
    pub times: Histogram<u64>,
    pub errors: u64,
}

pub struct StepStats {
    pub name: String,
    /// Whether it talks to a server, which a `sleep` or a `set` does not.
    pub is_call: bool,
    pub samples: Samples,
}

pub struct LoadStats {
    started: Option<Instant>,
    pub elapsed: Duration,
    pub iterations: Samples,
    /// Whether the rondo has a call, even one that never ran.
    pub has_calls: bool,
    /// Iterations that were due at the given rate, and for which no user was free in time.
    pub missed: u64,
    /// In the order of the rondo. The items of a loop count as one step.
    pub steps: IndexMap<Span, StepStats>,
    /// The iterations that ended in each interval of time. When there are too many, they are merged in pairs.
    pub intervals: Vec<Samples>,
    pub interval_length: Duration,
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

    pub fn percentile_ms(&self, percent: f64) -> f64 {
        self.times.value_at_percentile(percent) as f64 / 1000.0
    }
}

impl LoadStats {
    pub fn of(program: &Program) -> Self {
        let mut steps = IndexMap::new();
        let mut has_calls = false;
        for step in program.all_steps() {
            let name = mask(&step.syntax.written_name()).into_owned();
            steps.insert(
                step.syntax.span.clone(),
                StepStats { name, is_call: false, samples: Samples::new(3) },
            );
            has_calls |= matches!(step.syntax.action, Action::Call(_));
        }
        Self {
            started: None,
            elapsed: Duration::ZERO,
            iterations: Samples::new(3),
            has_calls,
            missed: 0,
            steps,
            intervals: Vec::new(),
            interval_length: INITIAL_INTERVAL,
            messages: IndexMap::new(),
        }
    }

    pub(super) fn start(&mut self, rate: Option<f64>) {
        // An interval that is no multiple of the time between iterations would show the throughput as spikes.
        self.interval_length = rate.map_or(INITIAL_INTERVAL, |rate| {
            Duration::from_secs_f64((INITIAL_INTERVAL.as_secs_f64() * rate).ceil() / rate)
        });
        self.started = Some(Instant::now());
    }

    pub fn running_for(&self) -> Option<Duration> {
        self.started.map(|started| started.elapsed())
    }

    pub(super) fn end(&mut self, minimum_length: Duration, expected_iterations: Option<u64>) {
        self.elapsed = self.running_for().unwrap_or_default().max(minimum_length);
        self.missed = expected_iterations.unwrap_or(0).saturating_sub(self.iterations.count());
        self.steps.retain(|_, step| !step.samples.times.is_empty());
    }

    pub fn per_second(&self, samples: &Samples) -> f64 {
        samples.count() as f64 / self.elapsed.as_secs_f64().max(1e-6)
    }

    pub(super) fn add_iteration(&mut self, time: Duration, has_failed: bool) {
        self.iterations.add(time, has_failed);
        let now = self.running_for().unwrap_or_default();
        while now >= self.interval_length * MAX_INTERVALS as u32 {
            self.double_interval_length();
        }
        let index = now.div_duration_f64(self.interval_length) as usize;
        self.intervals.resize_with(self.intervals.len().max(index + 1), || Samples::new(2));
        self.intervals[index].add(time, has_failed);
    }

    fn double_interval_length(&mut self) {
        let mut intervals = std::mem::take(&mut self.intervals).into_iter();
        while let Some(mut first) = intervals.next() {
            if let Some(second) = intervals.next() {
                first.times.add(second.times).expect("the histogram grows to fit");
                first.errors += second.errors;
            }
            self.intervals.push(first);
        }
        self.interval_length *= 2;
    }

    fn add_step(&mut self, report: &StepReport, start_delay: Duration) {
        let Some(step) = self.steps.get_mut(&report.step.span) else { return };
        step.is_call |= report.step.server.is_some();
        step.samples.add(report.execution.duration + start_delay, false);
    }

    fn add_failure(&mut self, step: &Span, message: &str) {
        let Some(step) = self.steps.get_mut(step) else { return };
        step.samples.errors += 1;
        let message = format!("{}: {}", step.name, shorten(message, 300));
        if self.messages.len() < MAX_MESSAGES || self.messages.contains_key(&message) {
            *self.messages.entry(message).or_default() += 1;
        }
    }
}

/// Adds the steps of one user to the statistics.
pub(super) struct StatsCollector {
    stats: Arc<Mutex<LoadStats>>,
    /// How long after its due time the iteration began. It is added to the duration of the first call.
    start_delay: Arc<Mutex<Duration>>,
    /// A failure counts once the iteration has ended and nothing has rescued it.
    failures: IndexMap<usize, (Span, String)>,
}

impl StatsCollector {
    pub fn new(stats: &Arc<Mutex<LoadStats>>, start_delay: &Arc<Mutex<Duration>>) -> Self {
        Self { stats: stats.clone(), start_delay: start_delay.clone(), failures: IndexMap::new() }
    }
}

impl Report for StatsCollector {
    fn on_event(&mut self, event: &Event, _: &Console) {
        match event {
            Event::StepFinished(StepReport { outcome: StepOutcome::Skipped(_), .. }) => {}
            Event::StepFinished(report) => {
                let is_call = report.step.server.is_some();
                let start_delay =
                    if is_call { std::mem::take(&mut *lock(&self.start_delay)) } else { Duration::ZERO };
                lock(&self.stats).add_step(report, start_delay);
                if let StepOutcome::Failed { diagnostics, handled: None, .. } = &report.outcome {
                    let message = diagnostics.first().map(|first| first.message.clone()).unwrap_or_default();
                    self.failures.insert(report.id, (report.step.span.clone(), message));
                }
            }
            Event::FailuresHandled { steps, .. } => self.failures.retain(|id, _| !steps.contains(id)),
            Event::RunFinished(summary) if summary.status == RunStatus::Interrupted => self.failures.clear(),
            Event::RunFinished(_) => {
                for (_, (step, message)) in self.failures.drain(..) {
                    lock(&self.stats).add_failure(&step, &message);
                }
            }
            _ => {}
        }
    }

    /// This drops the logs, since nobody could read those of thousands of iterations.
    fn shows_logs(&self) -> bool {
        true
    }
}
