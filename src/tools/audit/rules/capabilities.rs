//! The rule `capabilities`.

use super::{McpHost, Rule, RuleCheck};
use crate::tools::audit::definitions::Offer;
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "capabilities",
    finds: "A list that is declared and cannot be read, or that has entries and is not declared.",
    why: "Clients ask only for what is declared, and give up on a server whose list fails.",
    example: "`resources` is declared, and `resources/list` is an unknown method.",
    sources: &[(
        "MCP",
        "https://modelcontextprotocol.io/specification/2025-11-25/basic/lifecycle#capability-negotiation",
    )],
    check: RuleCheck::Offer(check),
};

fn check(offer: &Offer, _: &[McpHost]) -> Vec<Symptom> {
    let mut symptoms = Vec::new();
    for list in offer.lists() {
        let (method, capability) = (list.method, list.capability);
        let id_field = match method {
            "resources/list" => "uri",
            "resources/templates/list" => "uriTemplate",
            _ => "name",
        };
        let message = match &list.error {
            // A server may have resources and no templates, or the other way round.
            Some(_)
                if list.is_unknown_method()
                    && capability == "resources"
                    && !(offer.resources.is_unknown_method()
                        && offer.templates.is_unknown_method()
                        && id_field == "uri") =>
            {
                continue;
            }
            Some(error) if list.is_declared => {
                format!("it declares `{capability}`, and `{method}` fails: {error}")
            }
            None if !list.is_declared && !list.entries.is_empty() => {
                format!("`{method}` has entries, and it does not declare `{capability}`")
            }
            None if list.named_by(id_field).count() < list.entries.len() => {
                format!("an entry of `{method}` has no `{id_field}`")
            }
            _ => continue,
        };
        symptoms.push(Symptom::error(message));
    }
    symptoms
}
