//! The report for programs: one document, at the end.

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value as Json, json};

use super::printable::printable;
use super::transcript::{Run, StepRecord, Transcript, Verdict, with_notes};
use crate::base::diagnostic::Diagnostic;
use crate::base::value::Value;
use crate::engine::{CoverageLevel, FailureHandling, RunStatus, RunSummary};

#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    counts: Counts,
    failures: Vec<String>,
    steps: Vec<Step<'a>>,
    runs: Vec<RunEntry<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    coverage: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<Box<RawValue>>,
}

#[derive(Serialize)]
struct Counts {
    ok: bool,
    total: usize,
    passed: usize,
    failed: usize,
    handled: usize,
    skipped: usize,
    duration_ms: u64,
}

#[derive(Serialize)]
struct RunEntry<'a> {
    name: String,
    file: &'a str,
    #[serde(flatten)]
    counts: Counts,
}

/// A field that does not apply is empty and not missing, so that a reader needs no test for it.
#[derive(Serialize)]
struct Step<'a> {
    name: String,
    server: &'a str,
    tool: &'a str,
    resource: &'a str,
    status: &'static str,
    message: String,
    duration_ms: u128,
    file: String,
    line: u32,
    run: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    handled: Option<FailureHandling>,
}

/// `output` is that of `hum`'s one call.
pub fn json_report(transcript: &Transcript, output: Option<&Value>) -> String {
    let mistake = |mistake: &Diagnostic| {
        mistake.span.source.as_ref().map(|_| mistake.span.location() + ": ").unwrap_or_default()
            + &with_notes(mistake)
    };
    let failure = |(run, record): (&Run, &StepRecord)| {
        format!("{}: {}", run.labelled(&record.step.name), record.message())
    };
    let runs = || transcript.runs.iter().enumerate();
    let coverage = transcript.coverage.as_ref().map(|coverage| {
        let server = |(name, tools): (&String, &crate::engine::CoveredTools)| {
            let (called, checked) = (tools.at_least(CoverageLevel::Called), tools.at_least(CoverageLevel::Checked));
            json!({ "server": name, "total": tools.0.len(), "called": called, "checked": checked, "tools": tools })
        };
        coverage.iter().map(server).collect()
    });
    let document = Document {
        counts: counts(&transcript.summary),
        failures: transcript
            .diagnostics
            .iter()
            .map(mistake)
            .chain(transcript.failures().map(failure))
            .collect(),
        steps: runs()
            .flat_map(|(index, run)| run.steps.iter().map(move |record| step(index, run, record)))
            .collect(),
        runs: runs()
            .map(|(_, run)| RunEntry { name: run.name(), file: &run.file, counts: counts(&run.summary) })
            .collect(),
        coverage,
        output: output.and_then(|output| RawValue::from_string(output.compact_json().into_owned()).ok()),
    };
    format!("{}\n", printable(&serde_json::to_string_pretty(&document).expect("it has only text for keys")))
}

fn counts(summary: &RunSummary) -> Counts {
    let RunSummary { passed, failed, handled, skipped, duration, status } = *summary;
    Counts {
        ok: status == RunStatus::Passed,
        total: summary.total(),
        passed,
        failed,
        handled,
        skipped,
        duration_ms: duration.as_millis() as u64,
    }
}

fn step<'a>(index: usize, run: &Run, record: &'a StepRecord) -> Step<'a> {
    let (status, handled) = match record.verdict {
        Verdict::Passed => ("ok", None),
        Verdict::Failed(_, handled) => ("failed", handled),
        Verdict::Skipped(_) => ("skipped", None),
    };
    let step = &record.step;
    Step {
        name: run.labelled(&step.name),
        server: step.server.as_deref().unwrap_or_default(),
        tool: step.tool.as_deref().unwrap_or_default(),
        resource: step.resource.as_deref().unwrap_or_default(),
        status,
        message: record.message(),
        duration_ms: record.duration.as_millis(),
        file: step.span.file(),
        line: step.span.start.line,
        run: index,
        handled,
    }
}

pub fn diagnostic_json(diagnostic: &Diagnostic) -> Json {
    let span = &diagnostic.span;
    json!({
        "severity": if diagnostic.is_error() { "error" } else { "warning" },
        "code": diagnostic.code,
        "message": with_notes(&diagnostic.masked()),
        "file": span.file(),
        "line": span.start.line,
        "column": span.source.as_ref().map_or(0, |_| span.start.column + 1),
    })
}
