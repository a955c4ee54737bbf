//! Everything that happened in a suite, kept for the reports that are written when it ends.

use std::fmt::Write;
use std::time::{Duration, SystemTime};

use crate::base::diagnostic::Diagnostic;
use crate::base::secrets;
use crate::base::value::{Value, shorten};
use crate::engine::{Coverage, FailureHandling, RunName, RunStatus, RunSummary, StepInfo};

/// How much of each note [`message_with_notes`] includes.
const MAX_NOTE_CHARACTERS: usize = 2000;

#[derive(Default)]
pub struct Transcript {
    pub runs: Vec<RunRecord>,
    /// Errors that belong to no step, such as those that make a rondo invalid.
    pub diagnostics: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    pub server_starts: Vec<ServerStart>,
    pub coverage: Option<Coverage>,
    /// The totals of all runs.
    pub summary: RunSummary,
}

pub struct ServerStart {
    pub key: String,
    /// The file whose step it started for.
    pub file: String,
    pub duration: Duration,
}

/// The last attempt at a hook, a test, a data row, or a rondo that has none of those.
pub struct RunRecord {
    pub name: RunName,
    pub description: Option<String>,
    pub file: String,
    pub started: SystemTime,
    pub steps: Vec<StepRecord>,
    pub summary: RunSummary,
    /// Counted from 1.
    pub attempt: u32,
    /// The steps that failed in the attempts before.
    pub earlier_failures: Vec<StepRecord>,
    pub returned: Option<Value>,
}

pub struct StepRecord {
    pub step: StepInfo,
    pub verdict: StepVerdict,
    pub started: SystemTime,
    pub duration: Duration,
    pub attempts: u32,
    /// Kept only for the HTML report.
    pub details: Option<Box<StepDetails>>,
}

pub enum StepVerdict {
    Passed,
    Failed { diagnostics: Vec<Diagnostic>, handled: Option<FailureHandling> },
    Skipped { reason: String },
}

/// What a step sent, received and logged, shortened for display.
pub struct StepDetails {
    pub sent: Option<String>,
    pub received: Option<String>,
    pub log: String,
    pub images: Vec<InlineImage>,
}

/// An image from a server's reply.
#[derive(Debug, PartialEq, Eq)]
pub struct InlineImage {
    pub media_type: String,
    pub base64: String,
}

impl Transcript {
    /// Adds the runs and the diagnostics of `other`. The summary and the coverage do not change.
    pub fn append(&mut self, mut other: Self) {
        self.runs.append(&mut other.runs);
        self.diagnostics.append(&mut other.diagnostics);
        self.warnings.append(&mut other.warnings);
        self.server_starts.append(&mut other.server_starts);
    }

    /// Masks every step once more. A value may have become a secret only after a step showed it.
    pub fn mask_again(&mut self) {
        if !secrets::any() {
            return;
        }
        for run in &mut self.runs {
            run.returned = run.returned.as_ref().map(Value::masked);
            for record in run.steps.iter_mut().chain(&mut run.earlier_failures) {
                record.mask();
            }
        }
        for warning in &mut self.warnings {
            *warning = warning.masked();
        }
    }

    /// The steps that failed and were neither ignored nor rescued.
    pub fn failures(&self) -> impl Iterator<Item = (&RunRecord, &StepRecord)> {
        let steps = self.runs.iter().flat_map(|run| run.steps.iter().map(move |step| (run, step)));
        steps.filter(|(_, step)| !step.unhandled_errors().is_empty())
    }

    /// The failures that a later attempt has made good.
    pub fn flaky_failures(&self) -> impl Iterator<Item = (&RunRecord, &StepRecord)> {
        let flaky_runs = self.runs.iter().filter(|run| run.is_flaky());
        flaky_runs.flat_map(|run| run.earlier_failures.iter().map(move |step| (run, step)))
    }

    /// The runs that did not pass, then the flaky ones, and then the rest.
    pub fn runs_with_failed_first(&self) -> Vec<&RunRecord> {
        let mut runs: Vec<&RunRecord> = self.runs.iter().collect();
        runs.sort_by_key(|run| (run.summary.status == RunStatus::Passed, !run.is_flaky()));
        runs
    }
}

impl RunRecord {
    pub fn is_flaky(&self) -> bool {
        self.summary.flaky > 0
    }
}

impl StepRecord {
    /// The step's errors, unless its failure was ignored or rescued.
    pub fn unhandled_errors(&self) -> &[Diagnostic] {
        match &self.verdict {
            StepVerdict::Failed { diagnostics, handled: None } => diagnostics,
            _ => &[],
        }
    }

    /// Why the step failed or was skipped. It is empty for a step that passed.
    pub fn message(&self) -> String {
        match &self.verdict {
            StepVerdict::Passed => String::new(),
            StepVerdict::Failed { diagnostics, .. } => {
                diagnostics.iter().map(message_with_notes).collect::<Vec<_>>().join("\n")
            }
            StepVerdict::Skipped { reason } => reason.clone(),
        }
    }

    fn mask(&mut self) {
        mask_in_place(&mut self.step.name);
        if let StepVerdict::Failed { diagnostics, .. } = &mut self.verdict {
            for diagnostic in diagnostics {
                *diagnostic = diagnostic.masked();
            }
        }
        let Some(details) = &mut self.details else { return };
        if let Some(sent) = &mut details.sent {
            mask_in_place(sent);
        }
        if let Some(received) = &mut details.received {
            mask_in_place(received);
        }
        mask_in_place(&mut details.log);
    }
}

fn mask_in_place(text: &mut String) {
    *text = secrets::mask(text).into_owned();
}

/// A diagnostic as plain text, after its file and line if it has them.
pub fn message_with_location(diagnostic: &Diagnostic) -> String {
    let message = message_with_notes(diagnostic);
    if diagnostic.span.source.is_some() {
        format!("{}: {message}", diagnostic.span.location())
    } else {
        message
    }
}

/// A diagnostic as plain text. The notes are included because a report's reader may not see the terminal.
pub fn message_with_notes(diagnostic: &Diagnostic) -> String {
    let mut text = diagnostic.message.clone();
    for note in &diagnostic.notes {
        write!(text, "\n{}: {}", note.label, shorten(&note.text, MAX_NOTE_CHARACTERS)).ok();
    }
    text
}

#[cfg(test)]
mod tests {
    use crate::report::testing::sample_transcript;

    #[test]
    fn failures_leave_out_steps_that_were_handled() {
        let transcript = sample_transcript();
        let names: Vec<&str> = transcript.failures().map(|(_, record)| record.step.name.as_str()).collect();
        assert_eq!(names, ["count <all>"]);
    }

    #[test]
    fn a_steps_message_says_why_it_did_not_pass() {
        let messages: Vec<String> =
            sample_transcript().runs[0].steps.iter().map(|step| step.message()).collect();
        assert_eq!(messages, ["", "too slow", "expected 2\nreceived: 3", "an earlier step failed"]);
    }
}
