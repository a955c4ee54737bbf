//! The reports of `ocarina hum`, which makes a single call.

use std::sync::{Arc, Mutex};

use super::printable::printable;
use super::{Console, Report, Verbosity, snippet};
use crate::base::sync::lock;
use crate::base::value::Value;
use crate::engine::{Event, StepOutcome};

/// Prints the call's whole output on stdout, so that it can be piped. A failure goes to stderr.
pub struct HumReport {
    pub verbosity: Verbosity,
}

impl Report for HumReport {
    fn on_event(&mut self, event: &Event, console: &Console) {
        let Event::StepFinished(report) = event else { return };
        match &report.outcome {
            StepOutcome::Passed { output: Some(output) } => {
                let text = output.text();
                let line_end = if text.ends_with('\n') { "" } else { "\n" };
                console.out(&format!("{}{line_end}", printable(&text)));
            }
            StepOutcome::Failed { diagnostics, .. } => {
                for diagnostic in diagnostics {
                    console.err(&snippet::render(diagnostic, self.verbosity));
                }
            }
            StepOutcome::Passed { output: None } | StepOutcome::Skipped(_) => {}
        }
    }
}

/// Keeps the output of the last step that passed, for the JSON report.
#[derive(Clone, Default)]
pub struct LastOutput(pub Arc<Mutex<Option<Value>>>);

impl Report for LastOutput {
    fn on_event(&mut self, event: &Event, _: &Console) {
        if let Event::StepFinished(report) = event
            && let StepOutcome::Passed { output } = &report.outcome
        {
            lock(&self.0).clone_from(output);
        }
    }
}
