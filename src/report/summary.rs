//! The line that sums up a run, such as "3 passed, 1 failed in 12 ms".

use std::fmt::Write;

use super::style::{BOLD, DIM, GREEN, RED, YELLOW, format_duration};
use crate::engine::{RunStatus, RunSummary};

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
    ] {
        if count > 0 {
            write!(line, ", {style}{count} {word}{style:#}").ok();
        }
    }
    write!(line, " {DIM}in {}{DIM:#}", format_duration(summary.duration)).ok();
    line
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
