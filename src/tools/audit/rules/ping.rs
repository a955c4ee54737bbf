//! The rule `ping`.

use super::{JudgedCall, Rule, RuleCheck};
use crate::tools::audit::call::Operation;
use crate::tools::audit::finding::{RondoCheck, Symptom};

pub static RULE: Rule = Rule {
    name: "ping",
    finds: "A `ping` that does not get an empty result, in the revisions that have it.",
    why: "Clients take the server for dead, and disconnect.",
    example: r#"`ping` gets "method not found"."#,
    sources: &[("MCP", "https://modelcontextprotocol.io/specification/2025-11-25/basic/utilities/ping")],
    check: RuleCheck::Call(check),
};

fn check(judged: &JudgedCall) -> Option<Symptom> {
    if judged.call.operation != Operation::Request("ping") {
        return None;
    }
    let message = format!("`ping` fails: {}", judged.observation.error_text()?);
    Some(Symptom { check: Some(RondoCheck::Succeeds), is_certain: true, ..Symptom::error(message) })
}
