//! The report for programs: one document, at the end.

use serde::Serialize;
use serde_json::value::RawValue;

use super::{Console, Report};
use crate::diagnostic::{Diagnostic, Note};
use crate::engine::{Ending, Event, Handling, Outcome, StepReport, Summary};
use crate::value::shorten;

pub struct JsonReport {
    with_output: bool,
    output: Option<Box<RawValue>>,
    mistakes: Vec<String>,
    steps: Vec<Step>,
}

#[derive(Serialize)]
struct Document<'a> {
    ok: bool,
    total: usize,
    passed: usize,
    failed: usize,
    handled: usize,
    skipped: usize,
    duration_ms: u128,
    failures: Vec<String>,
    steps: &'a [Step],
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<&'a RawValue>,
}

/// A field that does not apply is empty and not missing, so that a reader needs no test for it.
#[derive(Serialize)]
struct Step {
    name: String,
    server: String,
    tool: String,
    resource: String,
    status: Status,
    message: String,
    duration_ms: u128,
    file: String,
    line: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    handled: Option<Handling>,
}

#[derive(PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Ok,
    Failed,
    Skipped,
}

impl JsonReport {
    pub fn new(with_output: bool) -> Self {
        Self { with_output, output: None, mistakes: Vec::new(), steps: Vec::new() }
    }

    fn step(&mut self, report: &StepReport) {
        let (status, message, handled) = match &report.outcome {
            Outcome::Passed { output } => {
                let output = output.as_ref().filter(|_| self.with_output);
                self.output =
                    output.and_then(|output| RawValue::from_string(output.compact_json().into_owned()).ok());
                (Status::Ok, String::new(), None)
            }
            Outcome::Failed { diagnostics, handled, .. } => {
                (Status::Failed, diagnostics.iter().map(message).collect::<Vec<_>>().join("\n"), *handled)
            }
            Outcome::Skipped(reason) => (Status::Skipped, reason.to_string(), None),
        };
        self.steps.push(Step {
            name: report.step.name.clone(),
            server: report.step.server.clone().unwrap_or_default(),
            tool: report.step.tool.clone().unwrap_or_default(),
            resource: report.step.resource.clone().unwrap_or_default(),
            status,
            message,
            duration_ms: report.effort.duration.as_millis(),
            file: report.step.span.path().map(|path| path.display().to_string()).unwrap_or_default(),
            line: report.step.span.start.line,
            handled,
        });
    }

    fn document(&self, summary: &Summary) -> Document<'_> {
        let standing =
            self.steps.iter().filter(|step| step.status == Status::Failed && step.handled.is_none());
        let failures = standing.map(|step| format!("{}: {}", step.name, step.message));
        Document {
            ok: summary.ending == Ending::Held,
            total: summary.total(),
            passed: summary.passed,
            failed: summary.failed,
            handled: summary.handled,
            skipped: summary.skipped,
            duration_ms: summary.duration.as_millis(),
            failures: self.mistakes.iter().cloned().chain(failures).collect(),
            steps: &self.steps,
            output: self.output.as_deref(),
        }
    }
}

impl Report for JsonReport {
    fn read(&mut self, event: &Event, console: &Console) {
        match event {
            Event::Diagnostic(mistake) if mistake.is_error() => {
                let place = mistake.span.source.as_ref().map(|_| mistake.span.place() + ": ");
                self.mistakes.push(place.unwrap_or_default() + &message(mistake));
            }
            Event::StepFinished(report) => self.step(report),
            Event::Handled { steps, how } => steps.iter().for_each(|id| self.steps[*id].handled = Some(*how)),
            Event::Ended(summary) => console.json(&self.document(summary)),
            _ => {}
        }
    }
}

/// A reader of this report may see no other, so the notes come too.
fn message(diagnostic: &Diagnostic) -> String {
    const MOST_NOTE_CHARACTERS: usize = 2000;
    let note = |note: &Note| format!("\n{}: {}", note.label, shorten(&note.text, MOST_NOTE_CHARACTERS));
    std::iter::once(diagnostic.message.clone()).chain(diagnostic.notes.iter().map(note)).collect()
}

pub fn diagnostic_json(diagnostic: &Diagnostic) -> serde_json::Value {
    let span = &diagnostic.span;
    serde_json::json!({
        "severity": if diagnostic.is_error() { "error" } else { "warning" },
        "message": message(diagnostic),
        "file": span.path().map(|path| path.display().to_string()).unwrap_or_default(),
        "line": span.start.line,
        "column": span.source.as_ref().map_or(0, |_| span.start.column + 1),
    })
}
