//! Text that says which of a server's tools a suite has called and checked.

use std::fmt::Write;

use super::printable::one_line;
use super::style::{BOLD, DIM};
use crate::engine::{Coverage, CoverageLevel, CoveredTools};

/// Such as "coverage of demo: 2 of 3 tools called (66%), 1 checked".
pub fn coverage_line(server: &str, tools: &CoveredTools) -> String {
    let total = tools.0.len();
    let called = tools.at_least(CoverageLevel::Called);
    let checked = tools.at_least(CoverageLevel::Checked);
    let percent = tools.percent_called().floor();
    format!("coverage of {server}: {called} of {total} tools called ({percent}%), {checked} checked")
}

/// For each server, its [`coverage_line`] and the names of its tools, grouped by level.
pub fn coverage_text(coverage: &Coverage) -> String {
    let mut text = String::new();
    for (server, tools) in coverage {
        writeln!(text, "\n{BOLD}{}{BOLD:#}", one_line(&coverage_line(server, tools))).ok();
        for (level, label) in [
            (CoverageLevel::Checked, "checked:"),
            (CoverageLevel::Called, "only called:"),
            (CoverageLevel::Uncalled, "not called:"),
        ] {
            let names = tools_at_level(tools, level);
            if !names.is_empty() {
                writeln!(text, "  {DIM}{label:12}{DIM:#} {}", one_line(&names.join(", "))).ok();
            }
        }
    }
    text
}

fn tools_at_level(tools: &CoveredTools, wanted: CoverageLevel) -> Vec<&str> {
    tools.0.iter().filter(|(_, level)| **level == wanted).map(|(name, _)| name.as_str()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::testing::unstyled;

    #[test]
    fn the_percentage_is_rounded_down_and_empty_groups_are_left_out() {
        let mut tools = CoveredTools::default();
        tools.raise("add", CoverageLevel::Checked);
        tools.raise("list", CoverageLevel::Checked);
        tools.raise("remove", CoverageLevel::Uncalled);
        assert_eq!(
            unstyled(&coverage_text(&Coverage::from([("demo".to_owned(), tools)]))),
            "\ncoverage of demo: 2 of 3 tools called (66%), 2 checked\n  checked:     add, list\n  not called:  remove\n"
        );
    }
}
