//! The rule `secret-leak`.

use serde_json::json;

use super::{JudgedCall, Rule, RuleCheck};
use crate::base::secrets;
use crate::mcp::Endpoint;
use crate::tools::audit::call::CallOutcome;
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "secret-leak",
    finds: "A credential from the server's environment or headers in a reply.",
    why: "It goes to the model's maker, into logs, and to whoever can steer the model.",
    example: "An error message that quotes a URL with its API key.",
    sources: &[(
        "MCP",
        "https://modelcontextprotocol.io/specification/2025-11-25/server/tools#security-considerations",
    )],
    check: RuleCheck::Call(check),
};

/// A shorter value may be in a reply by chance.
const MIN_SECRET_BYTES: usize = 8;

/// The names and values of the credentials that the server has. They are masked from now on.
pub fn secrets_of(endpoint: &Endpoint) -> Vec<(String, String)> {
    let mut credentials = endpoint.credentials();
    credentials.retain(|(_, value)| value.len() >= MIN_SECRET_BYTES && !secrets::masks_ordinary_words(value));
    for (_, value) in &credentials {
        secrets::add(value);
    }
    credentials
}

fn check(judged: &JudgedCall) -> Option<Symptom> {
    let reply = match &judged.observation.outcome {
        CallOutcome::Result(result) => result.json(),
        CallOutcome::RpcError(error) => error.raw.json(),
        _ => return None,
    };
    let is_leaked = |value: &str| reply.contains(value) && !judged.call.arguments.to_string().contains(value);
    let (name, _) = judged.secrets.iter().find(|(_, value)| is_leaked(value))?;
    let symptom =
        Symptom { is_certain: true, ..Symptom::error(format!("its reply has the value of {name}")) };
    Some(symptom.expecting(json!({ "replies": true, "rule": "!response.has_secret" })))
}
