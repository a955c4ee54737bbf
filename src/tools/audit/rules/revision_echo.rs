//! The rule `revision-echo`.

use super::{Rule, RuleCheck};
use crate::mcp::{Revision, TransportFacts};
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "revision-echo",
    finds: "A server that agrees to a revision of the protocol that does not exist.",
    why: "A future client will believe it, and send what the server cannot understand.",
    example: "It copies `protocolVersion` from the request into the reply.",
    sources: &[(
        "MCP",
        "https://modelcontextprotocol.io/specification/2025-11-25/basic/lifecycle#version-negotiation",
    )],
    check: RuleCheck::Transport(check),
};

fn check(facts: &TransportFacts, _: Revision) -> Option<Symptom> {
    if facts.accepts_unknown_revision {
        return Some(Symptom::error(format!(
            "it agrees to the revision {}, which does not exist",
            TransportFacts::UNKNOWN_REVISION
        )));
    }
    let status = facts.http.as_ref()?.with_unknown_revision.filter(|status| *status < 300)?;
    Some(Symptom::warning(format!(
        "it answers HTTP {status} to an `MCP-Protocol-Version` that does not exist, where 400 is due"
    )))
}
