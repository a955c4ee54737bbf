//! The rule `crash`.

use serde_json::json;

use super::{JudgedCall, Rule, RuleCheck, last_lines};
use crate::tools::audit::call::CallOutcome;
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "crash",
    finds: "A call during which the server exits or drops the connection.",
    why: "Every tool is gone for the rest of the conversation.",
    example: "A panic on an empty string.",
    sources: &[(
        "MCP",
        "https://modelcontextprotocol.io/specification/2025-11-25/server/tools#error-handling",
    )],
    check: RuleCheck::Call(check),
};

fn check(judged: &JudgedCall) -> Option<Symptom> {
    let CallOutcome::Died(reason) = &judged.observation.outcome else { return None };
    let symptom = Symptom {
        cause: judged.kind_of_input(),
        evidence: last_lines(&judged.observation.stderr),
        ..Symptom::error(reason)
    };
    Some(symptom.expecting(json!({ "replies": true })))
}
