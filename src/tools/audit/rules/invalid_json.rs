//! The rule `invalid-json`.

use serde_json::json;

use super::{JudgedCall, Rule, RuleCheck, last_lines};
use crate::base::value::shorten;
use crate::tools::audit::call::CallOutcome;
use crate::tools::audit::finding::{RondoCheck, Symptom};

pub static RULE: Rule = Rule {
    name: "invalid-json",
    finds: "A reply that is not valid JSON, or an HTTP error in the place of a reply.",
    why: "Most clients drop it, and the call never ends.",
    example: "`NaN` from Python's `json.dumps`.",
    sources: &[
        ("JSON", "https://www.rfc-editor.org/rfc/rfc8259#section-6"),
        ("MCP", "https://modelcontextprotocol.io/specification/2025-11-25/basic"),
    ],
    check: RuleCheck::Call(check),
};

fn check(judged: &JudgedCall) -> Option<Symptom> {
    let observation = judged.observation;
    if let Some(frame) =
        observation.bad_frames.iter().find(|frame| frame.starts_with('{') && frame.contains("\"jsonrpc\""))
    {
        let symptom = Symptom {
            evidence: Some(shorten(frame, 300).into_owned()),
            ..Symptom::error("its reply is not valid JSON-RPC")
        };
        return Some(Symptom { check: Some(RondoCheck::Strict), is_certain: true, ..symptom });
    }
    let CallOutcome::Broken(reason) = &observation.outcome else { return None };
    Some(
        Symptom {
            cause: "transport".to_owned(),
            evidence: last_lines(&observation.stderr),
            ..Symptom::error(reason)
        }
        .expecting(json!({ "replies": true })),
    )
}
