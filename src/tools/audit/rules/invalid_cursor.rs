//! The rule `invalid-cursor`.

use serde_json::json;

use super::{JudgedCall, Rule, RuleCheck};
use crate::mcp::RpcError;
use crate::tools::audit::call::Intent;
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "invalid-cursor",
    finds: "A list that takes a cursor which the server never gave.",
    why: "A client with a stale cursor gets the first page again, and may loop for ever.",
    example: r#"`tools/list` with `"cursor": "no such cursor"` succeeds."#,
    sources: &[(
        "MCP",
        "https://modelcontextprotocol.io/specification/2025-11-25/server/utilities/pagination#error-handling",
    )],
    check: RuleCheck::Call(check),
};

fn check(judged: &JudgedCall) -> Option<Symptom> {
    let JudgedCall { call, observation, .. } = judged;
    if call.intent != Intent::Unknown || call.arguments.get("cursor").is_none() {
        return None;
    }
    let answer = match observation.rpc_code() {
        None if observation.has_succeeded() => "a success".to_owned(),
        Some(code) if code == RpcError::INTERNAL => format!("the error {code}"),
        _ => return None,
    };
    let message = format!(
        "an invalid cursor for `{}` gets {answer}, where the error {} is due",
        call.operation.name(),
        RpcError::INVALID_PARAMS
    );
    Some(Symptom {
        is_certain: true,
        ..Symptom::warning(message).expecting(json!({ "error_code": RpcError::INVALID_PARAMS }))
    })
}
