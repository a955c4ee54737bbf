//! The rule `never-succeeded`.

use super::{Rule, RuleCheck};
use crate::tools::audit::finding::{AuditFinding, Symptom};

pub static RULE: Rule = Rule {
    name: "never-succeeded",
    finds: "A tool for which no generated call succeeded.",
    why: "The audit has tried only its first checks. Give it a rondo that calls the tool once.",
    example: "A tool that needs a login.",
    sources: &[],
    check: RuleCheck::Elsewhere,
};

pub fn never_succeeded(tool: &str, first_refusal: Option<&str>) -> AuditFinding {
    let message = "no call succeeded; to get further, give a rondo that calls it: `ocarina audit RONDO`";
    AuditFinding::new(
        &RULE,
        tool,
        Symptom { evidence: first_refusal.map(str::to_owned), ..Symptom::warning(message) },
    )
}
