//! The rule `unknown-required`.

use super::{Rule, RuleCheck, ToolDefinition, place_name};
use crate::schema::{Shape, array_or_empty, subschemas};
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "unknown-required",
    finds: "A name under `required` that is not among the `properties`.",
    why: "A model is told to send a field and not what it is, so every call may fail.",
    example: r#"`{"properties": {"id": {}}, "required": ["note_id"]}`"#,
    sources: &[
        ("JSON Schema", "https://json-schema.org/draft/2020-12/json-schema-validation"),
        (
            "VS Code",
            "https://github.com/microsoft/vscode-copilot-chat/blob/main/src/extension/tools/common/toolSchemaNormalizer.ts",
        ),
    ],
    check: RuleCheck::Tool(check),
};

fn check(definition: &ToolDefinition) -> Option<Symptom> {
    for (field, root) in definition.schemas() {
        for (pointer, schema) in subschemas(root) {
            // A branch may require what the schema round it declares.
            let is_branch = pointer.rsplit('/').take(2).any(|part| {
                ["allOf", "anyOf", "oneOf", "if", "then", "else", "not", "dependentSchemas"].contains(&part)
            });
            if is_branch || !schema["properties"].is_object() || schema.get("patternProperties").is_some() {
                continue;
            }
            let declared = Shape::of_subschema(root, schema).properties();
            let mut required = array_or_empty(&schema["required"]).iter().filter_map(|name| name.as_str());
            if let Some(name) = required.find(|name| !declared.contains_key(name)) {
                return Some(Symptom::error(format!(
                    "its `{field}` requires `{name}` {}, and has no such property",
                    place_name(&pointer)
                )));
            }
        }
    }
    None
}
