//! The line that sums up a run, such as "3 passed, 1 failed in 12 ms".

use std::fmt::Write;
use std::time::Duration;

use super::style::{BOLD, DIM, GREEN, RED, YELLOW, format_duration};
use crate::engine::{RunStatus, RunSummary};
use crate::syntax::ServerSpec;

/// The summary with colours.
pub fn summary_line(summary: &RunSummary) -> String {
    let mut line = String::new();
    if summary.status == RunStatus::Interrupted {
        write!(line, "{RED}interrupted{RED:#}: ").ok();
    }
    let style = if summary.status == RunStatus::Passed { GREEN } else { BOLD };
    write!(line, "{style}{} passed{style:#}", summary.passed).ok();
    for (count, word, style) in [
        (summary.failed, "failed", RED),
        (summary.handled, "handled", YELLOW),
        (summary.skipped, "skipped", DIM),
        (summary.flaky, if summary.flaky == 1 { "flaky run" } else { "flaky runs" }, YELLOW),
    ] {
        if count > 0 {
            write!(line, ", {style}{count} {word}{style:#}").ok();
        }
    }
    write!(line, " {DIM}in {}{DIM:#}", format_duration(summary.duration)).ok();
    line
}

/// What a dry run has in the place of a summary.
pub fn dry_run_line() -> String {
    format!("{BOLD}dry run{BOLD:#}: nothing was started or called\n")
}

/// Such as "the server `db` started in 1.2 s".
pub fn server_start_line(key: &str, duration: Duration) -> String {
    format!("{} started in {}", ServerSpec::describe(key), format_duration(duration))
}

/// The summary without colours.
pub fn plain_summary_line(summary: &RunSummary) -> String {
    anstream::adapter::strip_str(&summary_line(summary)).to_string()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn counts_of_zero_are_left_out_except_for_passed() {
        let duration = Duration::from_millis(12);
        let summary = RunSummary { failed: 1, skipped: 2, duration, ..RunSummary::of(RunStatus::Failed) };
        assert_eq!(plain_summary_line(&summary), "0 passed, 1 failed, 2 skipped in 12 ms");
    }

    #[test]
    fn an_interrupted_run_says_so_first() {
        let summary = RunSummary { passed: 3, handled: 1, ..RunSummary::of(RunStatus::Interrupted) };
        assert_eq!(plain_summary_line(&summary), "interrupted: 3 passed, 1 handled in <1 ms");
    }
}
