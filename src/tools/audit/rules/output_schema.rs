//! The rule `output-schema`.

use serde_json::json;

use super::exception_signs::is_output_rejected_by_sdk;
use super::{JudgedCall, Rule, RuleCheck, pattern_for};
use crate::base::value::shorten;
use crate::mcp::ToolResult;
use crate::tools::audit::call::Intent;
use crate::tools::audit::finding::{RondoCheck, Symptom};

pub static RULE: Rule = Rule {
    name: "output-schema",
    finds: "A successful result whose `structuredContent` breaks the `outputSchema`, or is missing.",
    why: "Clients that check it turn the success into an error.",
    example: r#"`"notes": null` where the schema has an array."#,
    sources: &[(
        "MCP",
        "https://modelcontextprotocol.io/specification/2025-11-25/server/tools#output-schema",
    )],
    check: RuleCheck::Call(check),
};

fn check(judged: &JudgedCall) -> Option<Symptom> {
    let JudgedCall { call, observation, .. } = judged;
    if matches!(call.intent, Intent::Invalid { .. }) || !observation.bad_frames.is_empty() {
        return None;
    }
    let tool = judged.tool?;
    if let Some(text) = observation.error_text() {
        let message = format!("its own SDK rejects its output: {}", shorten(&text.replace('\n', " "), 300));
        let checks = json!({ "replies": true, "not": { "matches": pattern_for(&text, &call.arguments, judged.folder) } });
        return is_output_rejected_by_sdk(&text, &observation.stderr)
            .then(|| Symptom::error(message).expecting(checks));
    }
    let result = ToolResult::read(observation.result()?).ok()?;
    if result.structured.is_none() && !judged.revision.has_structured_content() {
        return None;
    }
    let violation = tool
        .output_violation(result.structured.as_ref())
        .filter(|violation| !violation.contains("no valid JSON Schema"))?;
    Some(Symptom {
        check: Some(RondoCheck::Strict),
        is_certain: true,
        ..Symptom::error(format!("it {violation}"))
    })
}
