//! The rule `unreadable-resource`.

use super::{JudgedCall, Rule, RuleCheck};
use crate::tools::audit::call::{Intent, Operation};
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "unreadable-resource",
    finds: "A listed resource that cannot be read.",
    why: "The user picks it from a list, and gets an error.",
    example: "A resource for a file that was never shipped.",
    sources: &[(
        "MCP",
        "https://modelcontextprotocol.io/specification/2025-11-25/server/resources#reading-resources",
    )],
    check: RuleCheck::Call(check),
};

fn check(judged: &JudgedCall) -> Option<Symptom> {
    let is_listed =
        matches!(judged.call.operation, Operation::Resource(_)) && judged.call.intent == Intent::MustSucceed;
    is_listed.then(|| judged.failure_to_succeed("it is listed, and cannot be read"))?
}
