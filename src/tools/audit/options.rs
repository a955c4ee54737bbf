//! What the command line of `ocarina audit` asks for.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use regex::Regex;

use super::rules::{RULES, Rule};
use super::{AuditReports, McpHost};
use crate::base::diagnostic::nearest;
use crate::project::CommandInputs;
use crate::report::OutputOptions;

pub struct AuditOptions {
    /// A rondo, or a server as for `docs`. None means the project's first server.
    pub target: Vec<String>,
    pub inputs: CommandInputs,
    pub calls: CallScope,
    /// Names or globs.
    pub tools: Vec<String>,
    pub skipped_tools: Vec<String>,
    pub seed: u64,
    /// How many random cases each tool gets.
    pub runs: usize,
    pub timeout: Duration,
    /// None means all.
    pub hosts: Vec<McpHost>,
    pub ignored: Vec<IgnoredFinding>,
    pub is_strict: bool,
    /// The folder for the reproducers.
    pub out: Option<PathBuf>,
    pub reports: AuditReports,
    pub output: OutputOptions,
}

/// Which tools are called.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum CallScope {
    None,
    ReadOnly,
    All,
}

/// One `--ignore RULE[:TARGET]`.
#[derive(Clone)]
pub struct IgnoredFinding {
    rule: &'static Rule,
    /// A name or a glob.
    target: Option<String>,
}

impl AuditOptions {
    pub(super) fn selects_tool(&self, name: &str) -> bool {
        let matches = |globs: &[String]| globs.iter().any(|glob| glob_matches(glob, name));
        (self.tools.is_empty() || matches(&self.tools)) && !matches(&self.skipped_tools)
    }

    pub(super) fn ignores(&self, rule: &Rule, target: &str) -> bool {
        let covers =
            |ignored: &IgnoredFinding| ignored.target.as_ref().is_none_or(|glob| glob_matches(glob, target));
        self.ignored.iter().any(|ignored| ignored.rule.name == rule.name && covers(ignored))
    }
}

impl FromStr for IgnoredFinding {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, target) =
            text.split_once(':').map_or((text, None), |(name, target)| (name, Some(target.to_owned())));
        match RULES.iter().find(|rule| rule.name == name) {
            Some(rule) => Ok(Self { rule, target }),
            None => Err(match nearest(name, RULES.iter().map(|rule| rule.name)) {
                Some(nearest) => format!("there is no such rule; did you mean `{nearest}`?"),
                None => "there is no such rule; `ocarina audit --rules` lists them".to_owned(),
            }),
        }
    }
}

/// `*` stands for any text, and `?` for one character.
pub(super) fn glob_matches(glob: &str, name: &str) -> bool {
    let pattern = regex::escape(glob).replace(r"\*", ".*").replace(r"\?", ".");
    Regex::new(&format!("(?s)^{pattern}$")).is_ok_and(|pattern| pattern.is_match(name))
}

#[cfg(test)]
mod tests {
    use super::glob_matches;

    #[test]
    fn a_glob_has_only_two_special_characters() {
        assert!(glob_matches("get_*", "get_note") && glob_matches("a.?", "a.b"));
        assert!(!glob_matches("get", "get_note") && !glob_matches("a.b", "axb"));
    }
}
