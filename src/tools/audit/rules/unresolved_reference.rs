//! The rule `unresolved-reference`.

use percent_encoding::percent_decode_str;

use super::{Rule, RuleCheck, ToolDefinition};
use crate::schema::subschemas;
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "unresolved-reference",
    finds: "A `$ref` that leads nowhere.",
    why: "A client cannot validate against the schema, and a model cannot tell what the field is.",
    example: r##"`"$ref": "#/$defs/Address"` with no `$defs`."##,
    sources: &[
        ("JSON Schema", "https://json-schema.org/draft/2020-12/json-schema-core"),
        ("TypeScript client", "https://github.com/modelcontextprotocol/typescript-sdk"),
    ],
    check: RuleCheck::Tool(check),
};

fn check(definition: &ToolDefinition) -> Option<Symptom> {
    for (field, root) in definition.schemas() {
        let all = subschemas(root);
        // Below an `$id`, a reference starts at that part and not at the root.
        if all.iter().skip(1).any(|(_, schema)| schema.get("$id").is_some()) {
            continue;
        }
        for reference in all.iter().filter_map(|(_, schema)| schema["$ref"].as_str()) {
            let Some(fragment) = reference.strip_prefix('#') else {
                return Some(Symptom::warning(format!(
                    "its `{field}` refers to another document, which clients do not fetch: {reference}"
                )));
            };
            let is_anchor = all.iter().any(|(_, schema)| schema["$anchor"] == fragment);
            if !is_anchor && root.pointer(&percent_decode_str(fragment).decode_utf8_lossy()).is_none() {
                return Some(Symptom::error(format!(
                    "in its `{field}`, the `$ref` {reference} leads nowhere"
                )));
            }
        }
    }
    None
}
