//! The rule `large-schema`.

use super::{McpHost, Rule, RuleCheck, ToolDefinition};
use crate::schema::{object_entries, subschemas};
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "large-schema",
    finds: "An input schema of more than 5,000 bytes, not counting the keywords that Codex drops.",
    why: "Codex removes its descriptions, and then its definitions and nested parts, until it fits.",
    example: "An `enum` of every time zone.",
    sources: &[(
        "Codex",
        "https://github.com/openai/codex/blob/main/codex-rs/tools/src/json_schema/compaction.rs",
    )],
    check: RuleCheck::Tool(check),
};

const MAX_BYTES: usize = 5000;
/// The keywords that Codex keeps, and whose values are no schemas.
const KEPT_KEYWORDS: [&str; 7] = ["$ref", "type", "description", "enum", "const", "minItems", "required"];

fn check(definition: &ToolDefinition) -> Option<Symptom> {
    // A key takes two quotes, a colon and a comma.
    let key_bytes = |key: &str| key.len() + 4;
    let mut bytes = 0;
    for (_, schema) in subschemas(&definition.tool["inputSchema"]) {
        bytes += object_entries(&schema["properties"]).map(|(name, _)| key_bytes(name)).sum::<usize>();
        bytes += KEPT_KEYWORDS
            .iter()
            .filter_map(|keyword| Some(key_bytes(keyword) + schema.get(keyword)?.to_string().len()))
            .sum::<usize>();
    }
    (bytes > MAX_BYTES && definition.is_for(McpHost::Codex))
        .then(|| Symptom::warning(format!("its `inputSchema` has over {bytes} bytes, so Codex compacts it")))
}
