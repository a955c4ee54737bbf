//! The rule `not-idempotent`.

use super::state_changes::change_after;
use super::{JudgedCall, Rule, RuleCheck};
use crate::tools::audit::call::Intent;
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "not-idempotent",
    finds: "A tool with `idempotentHint` whose second call changes what a read-only tool returns. Timestamps are left out.",
    why: "Clients send such a call again after a broken connection.",
    example: "`add_tag` that adds the same tag twice.",
    sources: &[("MCP", "https://modelcontextprotocol.io/specification/2025-11-25/schema#toolannotations")],
    check: RuleCheck::Call(check),
};

fn check(judged: &JudgedCall) -> Option<Symptom> {
    let Intent::Reread(reread) = &judged.call.intent else { return None };
    reread
        .repeats
        .and_then(|_| change_after(judged, reread, "it is marked idempotent, and its second call changes"))
}
