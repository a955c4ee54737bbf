use super::printable::one_line;
use super::style::{BOLD, DIM};
use crate::engine::{Coverage, CoverageLevel, CoveredTools};

pub fn coverage_line(server: &str, tools: &CoveredTools) -> String {
    let (called, checked) = (tools.at_least(CoverageLevel::Called), tools.at_least(CoverageLevel::Checked));
    format!(
        "coverage of {server}: {called} of {} tools called ({}%), {checked} checked",
        tools.0.len(),
        tools.percent_called().floor()
    )
}

pub fn coverage_text(coverage: &Coverage) -> String {
    let mut text = String::new();
    for (server, tools) in coverage {
        text += &format!("\n{BOLD}{}{BOLD:#}\n", one_line(&coverage_line(server, tools)));
        for (level, label) in [
            (CoverageLevel::Checked, "checked:"),
            (CoverageLevel::Called, "only called:"),
            (CoverageLevel::Uncalled, "not called:"),
        ] {
            let names: Vec<&str> = tools
                .0
                .iter()
                .filter(|(_, covered)| **covered == level)
                .map(|(name, _)| name.as_str())
                .collect();
            if !names.is_empty() {
                text += &format!("  {DIM}{label:12}{DIM:#} {}\n", one_line(&names.join(", ")));
            }
        }
    }
    text
}
