//! The rule `unknown-name`.

use serde_json::json;

use super::{JudgedCall, Rule, RuleCheck};
use crate::mcp::RpcError;
use crate::tools::audit::call::{Intent, Operation};
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "unknown-name",
    finds: "A method, tool, resource or prompt that does not exist, and gets a success. The wrong error code is a warning.",
    why: "A client cannot tell its own mistake from a result, or from a fault of the server.",
    example: r#"An unknown method gets `{"result": {}}`."#,
    sources: &[
        ("JSON-RPC", "https://www.jsonrpc.org/specification#error_object"),
        ("MCP", "https://modelcontextprotocol.io/specification/2025-11-25/server/tools#error-handling"),
    ],
    check: RuleCheck::Call(check),
};

fn check(judged: &JudgedCall) -> Option<Symptom> {
    let JudgedCall { call, observation, .. } = judged;
    if call.intent != Intent::Unknown || call.arguments.get("cursor").is_some() {
        return None;
    }
    let (kind, due_code) = match call.operation {
        Operation::Request(_) => ("method", RpcError::METHOD_NOT_FOUND),
        Operation::Resource(_) if judged.revision.has_handshake() => {
            ("resource", RpcError::RESOURCE_NOT_FOUND)
        }
        Operation::Resource(_) => ("resource", RpcError::INVALID_PARAMS),
        Operation::Tool(_) => ("tool", RpcError::INVALID_PARAMS),
        Operation::Prompt(_) => ("prompt", RpcError::INVALID_PARAMS),
    };
    let symptom = match observation.rpc_code() {
        None if observation.has_succeeded() => Symptom::error(format!("an unknown {kind} gets a success")),
        Some(code) if code != due_code && (kind == "method" || code == RpcError::INTERNAL) => {
            Symptom::warning(format!("an unknown {kind} gets the error {code}, where {due_code} is due"))
        }
        _ => return None,
    };
    let checks = if observation.has_succeeded() {
        json!({ "is_error": true })
    } else {
        json!({ "error_code": due_code })
    };
    Some(Symptom { cause: kind.to_owned(), is_certain: true, ..symptom.expecting(checks) })
}
