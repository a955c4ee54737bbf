//! The rule `unmarked-error`.

use serde_json::json;

use super::{JudgedCall, Rule, RuleCheck};
use crate::base::value::shorten;
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "unmarked-error",
    finds: "A result that reads as an error, and has no `isError`.",
    why: "Hosts, and the programs that use them, take it for a success.",
    example: r#"`{"content": [{"type": "text", "text": "Error: no such table"}]}`"#,
    sources: &[(
        "MCP",
        "https://modelcontextprotocol.io/specification/2025-11-25/server/tools#error-handling",
    )],
    check: RuleCheck::Call(check),
};

fn check(judged: &JudgedCall) -> Option<Symptom> {
    let message =
        format!("its result has no `isError`, and says: {}", shorten(&judged.unmarked_error()?, 200));
    Some(Symptom { is_certain: true, ..Symptom::warning(message).expecting(json!({ "is_error": true })) })
}
