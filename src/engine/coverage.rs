//! Which of each server's tools a run has called, and which it has checked.

use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CoverageLevel {
    Uncalled,
    Called,
    /// Called by a step with `expect`, `until` or a snapshot.
    Checked,
}

/// The highest level that each tool of one server has reached.
#[derive(Clone, Default, serde::Serialize)]
pub struct CoveredTools(pub BTreeMap<String, CoverageLevel>);

/// The key is the server's name, so that rondos with the same server add up.
pub type Coverage = BTreeMap<String, CoveredTools>;

impl CoveredTools {
    /// Sets the tool's level, unless it is higher already.
    pub fn raise(&mut self, tool: &str, level: CoverageLevel) {
        if self.0.get(tool).is_none_or(|current| *current < level) {
            self.0.insert(tool.to_owned(), level);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for (tool, level) in &other.0 {
            self.raise(tool, *level);
        }
    }

    /// How many tools have this level or a higher one.
    pub fn at_least(&self, minimum: CoverageLevel) -> usize {
        self.0.values().filter(|level| **level >= minimum).count()
    }

    pub fn percent_called(&self) -> f64 {
        if self.0.is_empty() {
            100.0
        } else {
            self.at_least(CoverageLevel::Called) as f64 * 100.0 / self.0.len() as f64
        }
    }
}

pub fn merge_coverage(total: &mut Coverage, addition: Coverage) {
    for (server, tools) in addition {
        total.entry(server).or_default().merge(&tools);
    }
}

#[cfg(test)]
mod tests {
    use super::CoverageLevel::{Called, Checked, Uncalled};
    use super::*;

    fn coverage(tools: &[(&str, CoverageLevel)]) -> Coverage {
        let tools = tools.iter().map(|(name, level)| ((*name).to_owned(), *level)).collect();
        Coverage::from([("server".to_owned(), CoveredTools(tools))])
    }

    #[test]
    fn merging_keeps_the_higher_level_of_each_tool() {
        let mut total = coverage(&[("a", Checked), ("b", Uncalled), ("c", Uncalled)]);
        merge_coverage(&mut total, coverage(&[("a", Called), ("b", Called), ("d", Uncalled)]));
        let levels: Vec<_> = total["server"].0.values().copied().collect();
        assert_eq!(levels, [Checked, Called, Uncalled, Uncalled]);
        assert_eq!(total["server"].percent_called(), 50.0);
    }
}
