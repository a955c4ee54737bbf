use std::sync::{Arc, Mutex};

use super::printable::printable;
use super::{Console, Report, Verbosity, snippet};
use crate::engine::{Event, Outcome, StepReport};
use crate::lock;
use crate::value::Value;

/// The whole output on stdout, for a pipe to take, and a failure on stderr.
pub struct HumReport {
    pub verbosity: Verbosity,
}

impl Report for HumReport {
    fn read(&mut self, event: &Event, console: &Console) {
        let Event::StepFinished(StepReport { outcome, .. }) = event else { return };
        match outcome {
            Outcome::Passed { output: Some(output) } => {
                let text = output.text();
                console.out(&format!("{}{}", printable(&text), if text.ends_with('\n') { "" } else { "\n" }));
            }
            Outcome::Failed { diagnostics, .. } => {
                diagnostics.iter().for_each(|failure| console.err(&snippet::render(failure, self.verbosity)));
            }
            Outcome::Passed { output: None } | Outcome::Skipped(_) => {}
        }
    }
}

/// Keeps the output instead, for the JSON report.
#[derive(Clone, Default)]
pub struct LastOutput(pub Arc<Mutex<Option<Value>>>);

impl Report for LastOutput {
    fn read(&mut self, event: &Event, _: &Console) {
        if let Event::StepFinished(StepReport { outcome: Outcome::Passed { output }, .. }) = event {
            lock(&self.0).clone_from(output);
        }
    }
}
