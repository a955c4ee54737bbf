//! Annotations and a job summary for GitHub Actions.

use std::fmt::Write;
use std::path::Path;

use super::coverage::coverage_line;
use super::markdown::{cell, fenced, line};
use super::printable::printable;
use super::snippet;
use super::style::format_duration;
use super::text::plain_summary_line;
use super::transcript::{Transcript, with_notes};
use crate::base::diagnostic::Diagnostic;
use crate::engine::RunStatus;

/// GitHub drops a summary of more than 1 MiB.
const MOST_ROWS: usize = 200;
const MOST_FAILURES: usize = 50;

pub fn annotations(transcript: &Transcript) -> String {
    let unnamed = transcript
        .diagnostics
        .iter()
        .chain(&transcript.warnings)
        .map(|diagnostic| annotation(diagnostic, "Ocarina"));
    let of_steps = transcript.failures().flat_map(|(run, record)| {
        record.standing_failures().iter().map(|failure| annotation(failure, &run.labelled(&record.step.name)))
    });
    unnamed.chain(of_steps).collect()
}

fn annotation(diagnostic: &Diagnostic, title: &str) -> String {
    let data = |text: &str| printable(text).replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let place = diagnostic.span.path().map(|path| {
        let start = diagnostic.span.start;
        format!("file={},line={},col={},", property(&in_repository(path)), start.line, start.column + 1)
    });
    let level = if diagnostic.is_error() { "error" } else { "warning" };
    format!(
        "::{level} {}title={}::{}\n",
        place.unwrap_or_default(),
        property(title),
        data(&with_notes(diagnostic))
    )
}

/// GitHub finds the line by a path from the repository's root, wherever the job is working.
fn in_repository(path: &Path) -> String {
    let root = std::env::var_os("GITHUB_WORKSPACE").and_then(|root| Path::new(&root).canonicalize().ok());
    let from_root = root.and_then(|root| Some(path.canonicalize().ok()?.strip_prefix(root).ok()?.to_owned()));
    from_root.as_deref().unwrap_or(path).display().to_string().replace(std::path::MAIN_SEPARATOR, "/")
}

pub fn job_summary(transcript: &Transcript) -> String {
    let mark = |status| if status == RunStatus::Passed { "✅" } else { "❌" };
    let mut page = format!(
        "## {} Ocarina: {}\n\n",
        mark(transcript.summary.status),
        plain_summary_line(&transcript.summary)
    );
    let mut runs: Vec<_> = transcript.runs.iter().collect();
    runs.sort_by_key(|run| run.summary.status == RunStatus::Passed);
    if !runs.is_empty() {
        page.push_str(
            "| | Rondo | Passed | Failed | Handled | Skipped | Time |\n|---|---|--:|--:|--:|--:|--:|\n",
        );
    }
    for run in runs.iter().take(MOST_ROWS) {
        let counts = [run.summary.passed, run.summary.failed, run.summary.handled, run.summary.skipped]
            .map(|count| count.to_string());
        let (name, time) = (cell(&line(&run.name())), line(&format_duration(run.summary.duration)));
        writeln!(page, "| {} | {name} | {} | {time} |", mark(run.summary.status), counts.join(" | ")).ok();
    }
    for (server, tools) in transcript.coverage.iter().flatten() {
        writeln!(page, "\n{}", line(&coverage_line(server, tools))).ok();
    }
    let diagnostics =
        transcript.diagnostics.iter().map(|mistake| (mistake.message.clone(), std::slice::from_ref(mistake)));
    let failures = transcript
        .failures()
        .map(|(run, record)| (format!("{} › {}", run.name(), record.step.name), record.standing_failures()));
    let all: Vec<_> = diagnostics.chain(failures).collect();
    for (heading, diagnostics) in all.iter().take(MOST_FAILURES) {
        writeln!(
            page,
            "\n### {}\n\n{}",
            line(heading),
            fenced("text", &diagnostics.iter().map(snippet::plain).collect::<String>())
        )
        .ok();
    }
    if runs.len() > MOST_ROWS || all.len() > MOST_FAILURES {
        page.push_str("\nThe log has the rest.\n");
    }
    page
}
