//! The rule `invalid-input-accepted`.

use serde_json::json;

use super::{JudgedCall, Rule, RuleCheck};
use crate::tools::audit::call::Intent;
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "invalid-input-accepted",
    finds: "A success for arguments that break the `inputSchema`. An unknown field or a repeated item gets only a warning, since libraries drop those.",
    why: "The tool acts on input that it was not written for, and a model never learns of its mistake.",
    example: "A missing required argument is taken as empty.",
    sources: &[(
        "MCP",
        "https://modelcontextprotocol.io/specification/2025-11-25/server/tools#security-considerations",
    )],
    check: RuleCheck::Call(check),
};

fn check(judged: &JudgedCall) -> Option<Symptom> {
    let Intent::Invalid { breach, is_minor } = &judged.call.intent else { return None };
    if !judged.observation.has_succeeded() || judged.unmarked_error().is_some() {
        return None;
    }
    let message = format!("it succeeds though {breach}");
    let symptom = if *is_minor {
        Symptom { cause: "minor".to_owned(), is_certain: true, ..Symptom::warning(message) }
    } else {
        Symptom::error(message)
    };
    Some(symptom.expecting(json!({ "is_error": true })))
}
