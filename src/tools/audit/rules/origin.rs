//! The rule `origin`.

use super::{Rule, RuleCheck};
use crate::mcp::{Revision, TransportFacts};
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "origin",
    finds: "An HTTP server that answers a request from a foreign `Origin`. It is a warning for a server on another machine, or one that needs credentials.",
    why: "Any web page that the user opens can call its tools, by DNS rebinding.",
    example: "`Origin: http://example.invalid` gets HTTP 200.",
    sources: &[(
        "MCP",
        "https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#security-warning",
    )],
    check: RuleCheck::Transport(check),
};

fn check(facts: &TransportFacts, _: Revision) -> Option<Symptom> {
    let status = facts.http.as_ref()?.with_foreign_origin.filter(|status| *status < 300)?;
    let message = format!("it answers HTTP {status} to a request from a foreign `Origin`, where 403 is due");
    Some(if facts.is_open_to_local_pages { Symptom::error(message) } else { Symptom::warning(message) })
}
