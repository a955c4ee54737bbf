use std::time::Instant;

use super::event::{Effort, Ending, Event, Events, Handling, Identity, Outcome, StepReport, Summary};

/// Counts the steps, and knows which failures still stand.
pub struct Ledger<'a> {
    events: &'a Events,
    started: Instant,
    counts: Summary,
    /// The id of each, and whether it is that of a server that could not be reached.
    standing_failures: Vec<(usize, bool)>,
}

/// A point in the run, from which later failures can be handled.
#[derive(Clone, Copy)]
pub struct Mark(usize);

impl<'a> Ledger<'a> {
    pub fn new(events: &'a Events) -> Self {
        Self { events, started: Instant::now(), counts: Summary::default(), standing_failures: Vec::new() }
    }

    pub fn record(&mut self, step: Identity, outcome: Outcome, effort: Effort) {
        let id = self.counts.total() + self.standing_failures.len();
        match outcome {
            Outcome::Passed { .. } => self.counts.passed += 1,
            Outcome::Skipped(_) => self.counts.skipped += 1,
            Outcome::Failed { handled: Some(_), .. } => self.counts.handled += 1,
            Outcome::Failed { handled: None, is_unreachable, .. } => {
                self.standing_failures.push((id, is_unreachable))
            }
        }
        (self.events)(&Event::StepFinished(&StepReport { id, step, outcome, effort }));
    }

    pub fn steps_run(&self) -> usize {
        self.counts.passed + self.counts.handled + self.standing_failures.len()
    }

    pub fn mark(&self) -> Mark {
        Mark(self.standing_failures.len())
    }

    pub fn handle_since(&mut self, mark: Mark, how: Handling) {
        let steps: Vec<usize> = self.standing_failures.drain(mark.0..).map(|(id, _)| id).collect();
        self.counts.handled += steps.len();
        if !steps.is_empty() {
            (self.events)(&Event::Handled { steps: &steps, how });
        }
    }

    pub fn close(self, was_interrupted: bool) -> Summary {
        let ending = match self.standing_failures.as_slice() {
            _ if was_interrupted => Ending::Interrupted,
            [] => Ending::Held,
            failures if failures.iter().any(|(_, is_unreachable)| *is_unreachable) => Ending::Unreachable,
            _ => Ending::Failed,
        };
        Summary {
            failed: self.standing_failures.len(),
            duration: self.started.elapsed(),
            ending,
            ..self.counts
        }
    }
}
