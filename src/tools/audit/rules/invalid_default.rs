//! The rule `invalid-default`.

use serde_json::{Value as Json, json};

use super::{Rule, RuleCheck, ToolDefinition, place_name};
use crate::base::value::Value;
use crate::schema::{SchemaValidator, array_or_empty, subschemas};
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "invalid-default",
    finds: "A default or an example that its own schema rejects. A default of null is only a warning.",
    why: "A model or a form copies the value, and the call is refused.",
    example: r#"`{"type": "integer", "minimum": 1, "default": 0}`"#,
    sources: &[("JSON Schema", "https://json-schema.org/draft/2020-12/json-schema-validation")],
    check: RuleCheck::Tool(check),
};

/// Each check compiles a schema.
const MAX_CHECKED_SCHEMAS: usize = 200;

fn check(definition: &ToolDefinition) -> Option<Symptom> {
    let root = &definition.tool["inputSchema"];
    let mut symptoms = Vec::new();
    let with_values = subschemas(root)
        .into_iter()
        .filter(|(_, schema)| schema.get("default").or(schema.get("examples")).is_some());
    for (pointer, schema) in with_values.take(MAX_CHECKED_SCHEMAS) {
        let Ok(validator) = SchemaValidator::compile(&standing_alone(schema, root)) else { continue };
        let examples = array_or_empty(&schema["examples"]).iter().map(|example| ("example", example));
        for (kind, value) in
            schema.get("default").map(|default| ("default", default)).into_iter().chain(examples)
        {
            if !validator.is_valid(value) {
                let message = format!(
                    "the {kind} {} {} breaks its own schema",
                    Value::from(value.clone()).brief(),
                    place_name(&pointer)
                );
                symptoms.push(if value.is_null() {
                    Symptom::warning(message)
                } else {
                    Symptom::error(message)
                });
            }
        }
    }
    symptoms.into_iter().min_by_key(|symptom| symptom.severity)
}

/// The part of a schema, with what its references need from the root.
fn standing_alone(part: &Json, root: &Json) -> Json {
    let mut schema = json!({ "allOf": [part] });
    for keyword in ["$schema", "$defs", "definitions"] {
        if let Some(value) = root.get(keyword) {
            schema[keyword] = value.clone();
        }
    }
    schema
}
