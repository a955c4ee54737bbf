//! The rule `team-result`.

use super::{Rule, RuleCheck};

pub static RULE: Rule = Rule {
    name: "team-result",
    finds: "A successful result that fails one of the project's own checks, under `audit.results`.",
    why: "Your team has decided so.",
    example: "`{max_duration: 2s}`",
    sources: &[],
    check: RuleCheck::Elsewhere,
};
