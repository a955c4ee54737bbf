use std::time::Instant;

use super::event::{
    Event, EventSink, FailureHandling, RunStatus, RunSummary, StepExecution, StepInfo, StepOutcome,
    StepReport,
};

/// Counts the steps, and knows which failures still stand.
pub struct ResultTracker<'a> {
    events: &'a EventSink,
    started: Instant,
    counts: RunSummary,
    /// The id of each, and whether it is that of a server that could not be reached.
    standing_failures: Vec<(usize, bool)>,
}

/// A point in the run, from which later failures can be handled.
#[derive(Clone, Copy)]
pub struct Mark(usize);

impl<'a> ResultTracker<'a> {
    pub fn new(events: &'a EventSink) -> Self {
        Self { events, started: Instant::now(), counts: RunSummary::default(), standing_failures: Vec::new() }
    }

    pub fn record(&mut self, step: StepInfo, outcome: StepOutcome, execution: StepExecution) {
        let id = self.counts.total() + self.standing_failures.len();
        match outcome {
            StepOutcome::Passed { .. } => self.counts.passed += 1,
            StepOutcome::Skipped(_) => self.counts.skipped += 1,
            StepOutcome::Failed { handled: Some(_), .. } => self.counts.handled += 1,
            StepOutcome::Failed { handled: None, is_unreachable, .. } => {
                self.standing_failures.push((id, is_unreachable))
            }
        }
        (self.events)(&Event::StepFinished(&StepReport { id, step, outcome, execution }));
    }

    pub fn steps_run(&self) -> usize {
        self.counts.passed + self.counts.handled + self.standing_failures.len()
    }

    pub fn mark(&self) -> Mark {
        Mark(self.standing_failures.len())
    }

    pub fn handle_since(&mut self, mark: Mark, how: FailureHandling) {
        let steps: Vec<usize> = self.standing_failures.drain(mark.0..).map(|(id, _)| id).collect();
        self.counts.handled += steps.len();
        if !steps.is_empty() {
            (self.events)(&Event::FailuresHandled { steps: &steps, how });
        }
    }

    pub fn close(self, was_interrupted: bool) -> RunSummary {
        let status = match self.standing_failures.as_slice() {
            _ if was_interrupted => RunStatus::Interrupted,
            [] => RunStatus::Passed,
            failures if failures.iter().any(|(_, is_unreachable)| *is_unreachable) => RunStatus::Unreachable,
            _ => RunStatus::Failed,
        };
        RunSummary {
            failed: self.standing_failures.len(),
            duration: self.started.elapsed(),
            status,
            ..self.counts
        }
    }
}
