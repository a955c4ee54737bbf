//! The rule `duplicate-name`.

use std::collections::HashSet;

use super::{McpHost, Rule, RuleCheck};
use crate::tools::audit::definitions::Offer;
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "duplicate-name",
    finds: "Two tools or two prompts with one name.",
    why: "A call can reach only one of them, and a person may have approved the other.",
    example: "Two modules that each register `search`.",
    sources: &[("MCP", "https://modelcontextprotocol.io/specification/2025-11-25/server/tools#tool-names")],
    check: RuleCheck::Offer(check),
};

fn check(offer: &Offer, _: &[McpHost]) -> Vec<Symptom> {
    let mut symptoms: Vec<Symptom> = Vec::new();
    for list in [&offer.tools, &offer.prompts] {
        let (mut seen, mut reported) = (HashSet::new(), HashSet::new());
        for (name, _) in list.named_by("name") {
            if !seen.insert(name) && reported.insert(name) {
                symptoms.push(
                    Symptom::error(format!("several of the {} have this name", list.capability)).about(name),
                );
            }
        }
    }
    symptoms
}
