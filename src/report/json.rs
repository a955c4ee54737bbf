//! The JSON report, for programs. It is one document, written when the run has ended.

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value as Json, json};

use super::printable::printable;
use super::transcript::{
    RunRecord, StepRecord, StepVerdict, Transcript, message_with_location, message_with_notes,
};
use crate::base::diagnostic::Diagnostic;
use crate::base::value::Value;
use crate::engine::{Coverage, CoverageLevel, CoveredTools, FailureHandling, RunStatus, RunSummary};

#[derive(Serialize)]
struct JsonReport<'a> {
    #[serde(flatten)]
    counts: JsonCounts,
    failures: Vec<String>,
    warnings: Vec<String>,
    steps: Vec<JsonStep<'a>>,
    runs: Vec<JsonRun<'a>>,
    servers: Vec<JsonServerStart<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    coverage: Option<Vec<JsonCoverage<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<Box<RawValue>>,
}

#[derive(Serialize)]
struct JsonCounts {
    ok: bool,
    total: usize,
    passed: usize,
    failed: usize,
    handled: usize,
    skipped: usize,
    duration_ms: u64,
}

#[derive(Serialize)]
struct JsonRun<'a> {
    name: String,
    file: &'a str,
    #[serde(flatten)]
    counts: JsonCounts,
    attempts: u32,
    flaky: bool,
    /// What went wrong in the attempts before the last.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    earlier_failures: Vec<String>,
    #[serde(rename = "return")]
    returned: Option<Box<RawValue>>,
}

#[derive(Serialize)]
struct JsonServerStart<'a> {
    server: &'a str,
    file: &'a str,
    startup_ms: u128,
}

/// A text field that does not apply is empty rather than missing, so that readers need not test for it.
#[derive(Serialize)]
struct JsonStep<'a> {
    name: String,
    server: &'a str,
    tool: &'a str,
    resource: &'a str,
    status: &'static str,
    message: String,
    duration_ms: u128,
    attempts: u32,
    file: String,
    line: u32,
    /// An index into the report's `runs`.
    run: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    handled: Option<FailureHandling>,
}

/// The coverage of one server.
#[derive(Serialize)]
struct JsonCoverage<'a> {
    server: &'a str,
    total: usize,
    called: usize,
    checked: usize,
    tools: &'a CoveredTools,
}

/// Formats the report. Only `hum` passes an `output`, which is that of its one call.
pub fn json_report(transcript: &Transcript, output: Option<&Value>) -> String {
    let mut steps = Vec::new();
    let mut runs = Vec::new();
    for (run_index, run) in transcript.runs.iter().enumerate() {
        steps.extend(run.steps.iter().map(|record| step_entry(record, run, run_index)));
        runs.push(run_entry(run));
    }
    let server_starts = transcript.server_starts.iter().map(|start| JsonServerStart {
        server: &start.key,
        file: &start.file,
        startup_ms: start.duration.as_millis(),
    });
    let report = JsonReport {
        counts: counts(&transcript.summary),
        failures: failure_messages(transcript),
        warnings: transcript.warnings.iter().map(message_with_location).collect(),
        steps,
        runs,
        servers: server_starts.collect(),
        coverage: transcript.coverage.as_ref().map(coverage_entries),
        output: output.and_then(raw_json),
    };
    let json = serde_json::to_string_pretty(&report).expect("all keys in a report are strings");
    format!("{}\n", printable(&json))
}

/// A diagnostic as JSON, with its secrets masked. The line and the column are 0 if it has no place.
pub fn diagnostic_json(diagnostic: &Diagnostic) -> Json {
    let span = &diagnostic.span;
    json!({
        "severity": if diagnostic.is_error() { "error" } else { "warning" },
        "code": diagnostic.code,
        "message": message_with_notes(&diagnostic.masked()),
        "file": span.file(),
        "line": span.start.line,
        "column": if span.source.is_some() { span.start.column + 1 } else { 0 },
    })
}

/// The errors outside any step, and then the failed steps.
fn failure_messages(transcript: &Transcript) -> Vec<String> {
    let of_steps = transcript.failures().map(|(run, record)| failure_message(run, record));
    transcript.diagnostics.iter().map(message_with_location).chain(of_steps).collect()
}

fn failure_message(run: &RunRecord, record: &StepRecord) -> String {
    format!("{}: {}", run.name.of_step(&record.step.name), record.message())
}

fn raw_json(value: &Value) -> Option<Box<RawValue>> {
    RawValue::from_string(value.compact_json().into_owned()).ok()
}

fn run_entry(run: &RunRecord) -> JsonRun<'_> {
    JsonRun {
        name: run.name.to_string(),
        file: &run.file,
        counts: counts(&run.summary),
        attempts: run.attempt,
        flaky: run.is_flaky(),
        earlier_failures: run.earlier_failures.iter().map(|record| failure_message(run, record)).collect(),
        returned: run.returned.as_ref().and_then(raw_json),
    }
}

fn counts(summary: &RunSummary) -> JsonCounts {
    JsonCounts {
        ok: summary.status == RunStatus::Passed,
        total: summary.total(),
        passed: summary.passed,
        failed: summary.failed,
        handled: summary.handled,
        skipped: summary.skipped,
        duration_ms: summary.duration.as_millis() as u64,
    }
}

fn step_entry<'a>(record: &'a StepRecord, run: &RunRecord, run_index: usize) -> JsonStep<'a> {
    let (status, handled) = match record.verdict {
        StepVerdict::Passed => ("ok", None),
        StepVerdict::Failed { handled, .. } => ("failed", handled),
        StepVerdict::Skipped { .. } => ("skipped", None),
    };
    let step = &record.step;
    JsonStep {
        name: run.name.with_row_label(&step.name),
        server: step.server.as_deref().unwrap_or_default(),
        tool: step.tool.as_deref().unwrap_or_default(),
        resource: step.resource.as_deref().unwrap_or_default(),
        status,
        message: record.message(),
        duration_ms: record.duration.as_millis(),
        attempts: record.attempts,
        file: step.span.file(),
        line: step.span.start.line,
        run: run_index,
        handled,
    }
}

fn coverage_entries(coverage: &Coverage) -> Vec<JsonCoverage<'_>> {
    let entries = coverage.iter().map(|(server, tools)| JsonCoverage {
        server,
        total: tools.0.len(),
        called: tools.at_least(CoverageLevel::Called),
        checked: tools.at_least(CoverageLevel::Checked),
        tools,
    });
    entries.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::diagnostic::Code;
    use crate::report::testing::{sample_transcript, span_on_line};

    fn parsed_report(transcript: &Transcript) -> Json {
        serde_json::from_str(&json_report(transcript, None)).unwrap()
    }

    #[test]
    fn a_step_has_every_field_even_where_it_does_not_apply() {
        let expected = json!({
            "name": "wait", "server": "", "tool": "", "resource": "", "status": "failed", "message": "too slow",
            "duration_ms": 10, "attempts": 1, "file": "tasks.yaml", "line": 2, "run": 0, "handled": "ignored",
        });
        assert_eq!(parsed_report(&sample_transcript())["steps"][1], expected);
    }

    #[test]
    fn failures_name_their_place_or_their_step_and_row() {
        let mut transcript = sample_transcript();
        transcript.runs[0].name.row = Some("row 1".to_owned());
        transcript.diagnostics = vec![
            Diagnostic::error(Code::UnknownKey, "unknown").at(&span_on_line(2)),
            Diagnostic::error(Code::Usage, "nowhere"),
        ];
        assert_eq!(
            parsed_report(&transcript)["failures"],
            json!(["tasks.yaml:2:3: unknown", "nowhere", "count <all> [row 1]: expected 2\nreceived: 3"])
        );
    }

    #[test]
    fn a_diagnostic_has_a_code_and_a_column_that_counts_from_one() {
        let warning = Diagnostic::warning(Code::UnusedVariable, "unused").help("remove it");
        assert_eq!(diagnostic_json(&warning)["column"], 0);
        let expected = json!({
            "severity": "warning", "code": "unused_variable", "message": "unused\nhelp: remove it",
            "file": "tasks.yaml", "line": 2, "column": 3,
        });
        assert_eq!(diagnostic_json(&warning.at(&span_on_line(2))), expected);
    }
}
