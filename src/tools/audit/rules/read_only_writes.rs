//! The rule `read-only-writes`.

use super::state_changes::change_after;
use super::{JudgedCall, Rule, RuleCheck};
use crate::tools::audit::call::Intent;
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "read-only-writes",
    finds: "A tool with `readOnlyHint` that changes what a read-only tool returns. What also differs between two reads with nothing between them is left out.",
    why: "Hosts run such tools without asking, and may run them twice.",
    example: "`get_note` that removes the note from a queue.",
    sources: &[("MCP", "https://modelcontextprotocol.io/specification/2025-11-25/schema#toolannotations")],
    check: RuleCheck::Call(check),
};

fn check(judged: &JudgedCall) -> Option<Symptom> {
    let Intent::Reread(reread) = &judged.call.intent else { return None };
    reread.repeats.is_none().then(|| change_after(judged, reread, "it is marked read-only, and changes"))?
}
