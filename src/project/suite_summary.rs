//! What `ocarina play` prints in place of the runs or after them: the list, the totals, `--update` and coverage.

use std::sync::Arc;

use serde_json::json;

use super::PlayOptions;
use super::selection::SelectedRondo;
use super::suite_result::SuiteResult;
use super::update::{UpdatedFile, write_snapshot_file, write_snapshots};
use crate::analysis::SnapshotMode;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::secrets::mask;
use crate::engine::{Coverage, RunContext, RunStatus};
use crate::report::{self, BOLD, Console, DIM, one_line, pluralize};

/// `--list`: a line for each run, or under `--output json` an entry.
pub async fn list_runs(
    rondos: &[Arc<SelectedRondo>],
    options: &PlayOptions,
    context: &RunContext,
    console: &Console,
) -> RunStatus {
    let mut text = String::new();
    let mut entries = Vec::new();
    for selected in rondos {
        let file = selected.rondo.rondo().path().display().to_string();
        let Ok(names) = selected.run_names().await.map_err(|error| context.report(&error)) else {
            return RunStatus::Invalid;
        };
        for name in names {
            let shown = mask(&name.to_string()).into_owned();
            let location = if name.title == file {
                String::new()
            } else {
                format!(" {DIM}({}){DIM:#}", one_line(&file))
            };
            text += &format!("{}{location}\n", one_line(&shown));
            entries.push(json!({ "name": shown, "file": file }));
        }
    }
    if options.reports.prints_json() {
        console.json(&json!({ "runs": entries }));
    } else {
        console.out(&text);
    }
    RunStatus::Passed
}

/// Returns the errors that make the suite fail although its steps may have passed.
pub fn finish_suite(options: &PlayOptions, result: &SuiteResult, console: &Console) -> Vec<Diagnostic> {
    let shows_text = options.reports.shows_text();
    if shows_text
        && !options.is_dry_run()
        && (result.runs + result.left_out_runs > 1 || result.has_partial_runs)
    {
        console.out(&totals_line(result));
    } else if shows_text && result.has_partial_runs && result.summary.status == RunStatus::Passed {
        console.out(&format!("\n{}", report::dry_run_line()));
    }
    // If stdout has a JSON or JUnit report, nothing else may go there.
    let show = |text: &str| if shows_text { console.out(text) } else { console.err(text) };

    let mut errors = Vec::new();
    if options.program.snapshots == SnapshotMode::Update {
        let mut updates = write_snapshots(&result.snapshots);
        updates.extend(result.snapshot_files.iter().map(write_snapshot_file));
        if updates.is_empty() {
            show("No `result` was changed.\n");
        }
        for update in updates {
            match update {
                Ok(updated) => show(&update_line(&updated)),
                Err(error) => errors.push(error),
            }
        }
    }
    if options.reports.prints_value() && result.runs_without_return > 0 {
        let runs = pluralize(result.runs_without_return, "run");
        errors.push(Diagnostic::error(
            Code::UndefinedVariable,
            format!("{runs} ended without setting the variable under `return`"),
        ));
    }
    if let Some(minimum) = options.min_coverage {
        show(&report::coverage_text(&result.coverage));
        errors.extend(low_coverage_errors(&result.coverage, minimum));
    }
    errors
}

fn totals_line(result: &SuiteResult) -> String {
    let mut runs = pluralize(result.runs, if result.has_partial_runs { "run" } else { "rondo" });
    if result.failed_runs > 0 {
        runs = format!("{} of {runs} failed", result.failed_runs);
    }
    if result.left_out_runs > 0 {
        runs += &format!(", {} not played", result.left_out_runs);
    }
    format!("\n{BOLD}{runs}{BOLD:#}: {}\n", report::summary_line(&result.summary))
}

fn update_line(updated: &UpdatedFile) -> String {
    let path = one_line(&updated.path.display().to_string());
    let changed = pluralize(updated.changed_results, "result");
    match (updated.changed_results, updated.removed_results) {
        (_, 0) => format!("Recorded {changed} in {path}\n"),
        (0, removed) => format!("Removed {} from {path}\n", pluralize(removed, "result")),
        (_, removed) => format!("Recorded {changed} in {path}, and removed {removed}\n"),
    }
}

fn low_coverage_errors(coverage: &Coverage, minimum: f64) -> Vec<Diagnostic> {
    let error = |problem: &str| {
        Diagnostic::error(Code::LowCoverage, format!("{problem}, and `--min-coverage` is {minimum}%"))
    };
    if coverage.is_empty() && minimum > 0.0 {
        return vec![error("no server was started")];
    }
    let mut errors = Vec::new();
    for (server, tools) in coverage {
        if tools.percent_called() < minimum {
            // Rounding up could show the very minimum that was missed.
            let percent = (tools.percent_called() * 10.0).floor() / 10.0;
            errors.push(error(&format!("the coverage of {server} is {percent}%")));
        }
    }
    errors
}
