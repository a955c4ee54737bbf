//! A test suite for each run, and a test case for each step.

use std::fmt::Write;

use super::markup::Escaped;
use super::snippet;
use super::transcript::{Run, StepRecord, Transcript, Verdict};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::engine::RunStatus;

pub fn junit_report(transcript: &Transcript) -> String {
    let summary = &transcript.summary;
    // A run that went wrong outside any step must not look green.
    let interrupted = (summary.status == RunStatus::Interrupted)
        .then(|| Diagnostic::error(Code::ProtocolError, "the run was interrupted"));
    let errors: Vec<&Diagnostic> = transcript.diagnostics.iter().chain(&interrupted).collect();
    let mut xml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
         <testsuites name=\"ocarina\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" time=\"{:.3}\">\n",
        summary.total() + errors.len(),
        summary.failed,
        errors.len(),
        summary.skipped,
        summary.duration.as_secs_f64(),
    );
    transcript.runs.iter().for_each(|run| xml.push_str(&suite(run)));
    if !errors.is_empty() {
        writeln!(
            xml,
            r#"  <testsuite name="ocarina" tests="{0}" failures="0" errors="{0}" skipped="0" time="0">"#,
            errors.len()
        )
        .ok();
        for error in errors {
            let (message, text) = (Escaped(&error.message), Escaped(snippet::plain(error)));
            writeln!(xml, r#"    <testcase name="{message}" classname="ocarina"><error message="{message}">{text}</error></testcase>"#).ok();
        }
        xml.push_str("  </testsuite>\n");
    }
    xml + "</testsuites>\n"
}

fn suite(run: &Run) -> String {
    let summary = &run.summary;
    let cases: String = run.steps.iter().map(|record| case(run, record)).collect();
    format!(
        "  <testsuite name=\"{}\" file=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\" time=\"{:.3}\" timestamp=\"{}\">\n\
         {cases}  </testsuite>\n",
        Escaped(run.name()),
        Escaped(&run.file),
        summary.total(),
        summary.failed,
        summary.skipped,
        summary.duration.as_secs_f64(),
        humantime::format_rfc3339_seconds(run.started).to_string().trim_end_matches('Z'),
    )
}

fn case(run: &Run, record: &StepRecord) -> String {
    let explained =
        |diagnostics: &[Diagnostic]| Escaped(diagnostics.iter().map(snippet::plain).collect::<String>());
    let inside = match &record.verdict {
        Verdict::Passed => String::new(),
        Verdict::Skipped(reason) => format!(r#"<skipped message="{}"/>"#, Escaped(reason)),
        Verdict::Failed(diagnostics, Some(how)) => {
            format!("<system-out>This failure was {how}.\n{}</system-out>", explained(diagnostics))
        }
        Verdict::Failed(diagnostics, None) => {
            let first = diagnostics.first().map_or("", |first| &first.message);
            format!(r#"<failure message="{}">{}</failure>"#, Escaped(first), explained(diagnostics))
        }
    };
    format!(
        "    <testcase name=\"{}\" classname=\"{}\" file=\"{}\" line=\"{}\" time=\"{:.3}\">{inside}</testcase>\n",
        Escaped(run.labelled(&record.step.name)),
        Escaped(&run.title),
        Escaped(record.step.span.file()),
        record.step.span.start.line,
        record.duration.as_secs_f64(),
    )
}
