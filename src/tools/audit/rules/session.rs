//! The rule `session`.

use super::{Rule, RuleCheck};
use crate::mcp::{Revision, TransportFacts};
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "session",
    finds: "An HTTP session that still works after it was ended, or whose id is not visible ASCII. A request that is answered without its session gets a warning.",
    why: "A client relies on 404 to know that it has to start anew, and an ended session should be of no use to anyone.",
    example: "After `DELETE`, the same `Mcp-Session-Id` gets HTTP 200.",
    sources: &[(
        "MCP",
        "https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#session-management",
    )],
    check: RuleCheck::Transport(check),
};

fn check(facts: &TransportFacts, _: Revision) -> Option<Symptom> {
    let http = facts.http.as_ref()?;
    if !http.session_id.as_ref()?.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Some(Symptom::error("its session id has a character that is not visible ASCII"));
    }
    match (http.with_ended_session, http.without_session) {
        (Some(status @ ..300), _) => Some(Symptom::error(format!(
            "a session that was ended still gets HTTP {status}, where 404 is due"
        ))),
        (_, Some(status @ ..300)) => Some(Symptom::warning(format!(
            "a request without its session id gets HTTP {status}, where 400 is due"
        ))),
        (Some(status), _) if status != 404 => {
            Some(Symptom::warning(format!("a session that was ended gets HTTP {status}, where 404 is due")))
        }
        _ => None,
    }
}
