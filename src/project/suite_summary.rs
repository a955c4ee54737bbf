//! What `ocarina play` does after the last run: the totals, `--update` and coverage.

use super::PlayOptions;
use super::runner::SuiteResult;
use super::update::{UpdatedFile, write_snapshots};
use crate::analysis::SnapshotMode;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::engine::Coverage;
use crate::report::{self, BOLD, Console, one_line, pluralize};

/// Returns the errors that make the suite fail although its steps may have passed.
pub fn finish_suite(options: &PlayOptions, result: &SuiteResult, console: &Console) -> Vec<Diagnostic> {
    let stdout_is_text = options.reports.stdout_is_text();
    let has_rows = options.data.is_some();
    if stdout_is_text && !options.is_dry_run() && (result.runs > 1 || has_rows) {
        console.out(&totals_line(result, if has_rows { "run" } else { "rondo" }));
    }
    // If stdout has a JSON or JUnit report, nothing else may go there.
    let show = |text: &str| if stdout_is_text { console.out(text) } else { console.err(text) };

    let mut errors = Vec::new();
    if options.program.snapshots == SnapshotMode::Update {
        let updates = write_snapshots(&result.snapshots);
        if updates.is_empty() {
            show("No `result` was changed.\n");
        }
        for update in updates {
            match update {
                Ok(UpdatedFile { path, changed_results }) => {
                    let path = one_line(&path.display().to_string());
                    show(&format!("Recorded {} in {path}\n", pluralize(changed_results, "result")));
                }
                Err(error) => errors.push(error),
            }
        }
    }
    if let Some(minimum) = options.min_coverage {
        show(&report::coverage_text(&result.coverage));
        errors.extend(low_coverage_errors(&result.coverage, minimum));
    }
    errors
}

fn totals_line(result: &SuiteResult, unit: &str) -> String {
    let mut runs = pluralize(result.runs, unit);
    if result.failed_runs > 0 {
        runs = format!("{} of {runs} failed", result.failed_runs);
    }
    format!("\n{BOLD}{runs}{BOLD:#}: {}\n", report::summary_line(&result.summary))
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
