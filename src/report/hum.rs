use std::sync::{Arc, Mutex};

use super::printable::printable;
use super::{Console, Report, Verbosity, snippet};
use crate::base::sync::lock;
use crate::base::value::Value;
use crate::engine::{Event, StepOutcome, StepReport};

/// The whole output on stdout, for a pipe to take, and a failure on stderr.
pub struct HumReport {
    pub verbosity: Verbosity,
}

impl Report for HumReport {
    fn on_event(&mut self, event: &Event, console: &Console) {
        let Event::StepFinished(StepReport { outcome, .. }) = event else { return };
        match outcome {
            StepOutcome::Passed { output: Some(output) } => {
                let text = output.text();
                console.out(&format!("{}{}", printable(&text), if text.ends_with('\n') { "" } else { "\n" }));
            }
            StepOutcome::Failed { diagnostics, .. } => {
                diagnostics.iter().for_each(|failure| console.err(&snippet::render(failure, self.verbosity)));
            }
            StepOutcome::Passed { output: None } | StepOutcome::Skipped(_) => {}
        }
    }
}

/// Keeps the output instead, for the JSON report.
#[derive(Clone, Default)]
pub struct LastOutput(pub Arc<Mutex<Option<Value>>>);

impl Report for LastOutput {
    fn on_event(&mut self, event: &Event, _: &Console) {
        if let Event::StepFinished(StepReport { outcome: StepOutcome::Passed { output }, .. }) = event {
            lock(&self.0).clone_from(output);
        }
    }
}
