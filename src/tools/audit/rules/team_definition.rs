//! The rule `team-definition`.

use super::{Rule, RuleCheck};

pub static RULE: Rule = Rule {
    name: "team-definition",
    finds: "A definition that fails one of the project's own checks, under `audit.definitions`.",
    why: "Your team has decided so.",
    example: "`{grab: .name, matches: '^[a-z_]+$'}`",
    sources: &[],
    check: RuleCheck::Elsewhere,
};
