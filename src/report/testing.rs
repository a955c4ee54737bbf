//! Sample data for the unit tests of the reports.

use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use super::transcript::{RunRecord, StepRecord, StepVerdict, Transcript};
use crate::base::diagnostic::{Code, Diagnostic, Position, Source, Span};
use crate::engine::{FailureHandling, RunName, RunStatus, RunSummary, StepInfo};

const RONDO: &str = "- tool: add\n- tool: wait\n- tool: count\n- tool: close\n";

/// The text without ANSI styles.
pub fn unstyled(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

/// The word `tool` on a line of the sample rondo, `tasks.yaml`.
pub fn span_on_line(line: u32) -> Span {
    Span {
        source: Some(Source::new(Path::new("tasks.yaml"), RONDO.to_owned())),
        start: Position { line, column: 2 },
        end: Position { line, column: 6 },
    }
}

/// One run with four steps of 10 ms each: one passed, one ignored, one failed and one skipped.
/// It starts one second after the Unix epoch.
pub fn sample_transcript() -> Transcript {
    let started = UNIX_EPOCH + Duration::from_secs(1);
    let step_duration = Duration::from_millis(10);
    let step = |line: u32, name: &str, verdict| StepRecord {
        step: StepInfo { name: name.to_owned(), span: span_on_line(line), ..StepInfo::default() },
        verdict,
        started: started + step_duration * (line - 1),
        duration: step_duration,
        attempts: 1,
        details: None,
    };
    let timeout = Diagnostic::error(Code::Timeout, "too slow");
    let ignored = StepVerdict::Failed { diagnostics: vec![timeout], handled: Some(FailureHandling::Ignored) };
    let mismatch = Diagnostic::error(Code::AssertionFailed, "expected 2").note("received", "3");
    let failed = StepVerdict::Failed { diagnostics: vec![mismatch.at(&span_on_line(3))], handled: None };
    let mut steps = vec![
        step(1, "add", StepVerdict::Passed),
        step(2, "wait", ignored),
        step(3, "count <all>", failed),
        step(4, "close", StepVerdict::Skipped { reason: "an earlier step failed".to_owned() }),
    ];
    steps[0].step.server = Some("default".to_owned());
    steps[0].step.tool = Some("add".to_owned());

    let summary = RunSummary {
        passed: 1,
        failed: 1,
        handled: 1,
        skipped: 1,
        flaky: 0,
        duration: step_duration * 4,
        status: RunStatus::Failed,
    };
    let run = RunRecord {
        name: RunName { title: "Tasks".to_owned(), ..RunName::default() },
        description: None,
        file: "tasks.yaml".to_owned(),
        attempt: 1,
        earlier_failures: Vec::new(),
        returned: None,
        started,
        steps,
        summary: summary.clone(),
    };
    Transcript { runs: vec![run], summary, ..Transcript::default() }
}
