//! The rule `server-info`.

use super::{McpHost, Rule, RuleCheck};
use crate::tools::audit::definitions::Offer;
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "server-info",
    finds: "A handshake without the name or the version of the server.",
    why: "The protocol requires both, and typed clients refuse to connect without them.",
    example: r#"`"serverInfo": {"name": "notes"}`"#,
    sources: &[(
        "MCP",
        "https://modelcontextprotocol.io/specification/2025-11-25/basic/lifecycle#initialization",
    )],
    check: RuleCheck::Offer(check),
};

fn check(offer: &Offer, _: &[McpHost]) -> Vec<Symptom> {
    let missing = ["name", "version"]
        .into_iter()
        .find(|field| !offer.identity[field].is_string() && offer.revision.has_handshake());
    Vec::from_iter(
        missing.map(|field| Symptom::error(format!("its `serverInfo` has no `{field}` that is text"))),
    )
}
