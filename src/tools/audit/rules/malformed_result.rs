//! The rule `malformed-result`.

use std::sync::LazyLock;

use serde_json::{Value as Json, json};

use super::{JudgedCall, Rule, RuleCheck};
use crate::schema::SchemaValidator;
use crate::tools::audit::call::{Intent, Operation};
use crate::tools::audit::finding::{RondoCheck, Symptom};

pub static RULE: Rule = Rule {
    name: "malformed-result",
    finds: "A result that does not have the shape which the protocol gives it.",
    why: "Typed clients throw the whole reply away.",
    example: "A text block whose `text` is null.",
    sources: &[("MCP", "https://modelcontextprotocol.io/specification/2025-11-25/schema#calltoolresult")],
    check: RuleCheck::Call(check),
};

struct ResultShape {
    schema: Json,
    validator: SchemaValidator,
}

static OF_TOOL: LazyLock<ResultShape> = LazyLock::new(|| {
    let properties =
        json!({ "content": { "type": "array", "items": content_block() }, "isError": { "type": "boolean" } });
    ResultShape::new(
        json!({ "properties": properties, "anyOf": [{ "required": ["content"] }, { "required": ["structuredContent"] }] }),
    )
});
static OF_RESOURCE: LazyLock<ResultShape> = LazyLock::new(|| {
    let contents =
        json!({ "type": "object", "required": ["uri"], "anyOf": [with_text("text"), with_text("blob")] });
    ResultShape::new(
        json!({ "required": ["contents"], "properties": { "contents": { "type": "array", "items": contents } } }),
    )
});
static OF_PROMPT: LazyLock<ResultShape> = LazyLock::new(|| {
    let message = json!({ "type": "object", "required": ["role", "content"], "properties": { "role": { "enum": ["user", "assistant"] }, "content": content_block() } });
    ResultShape::new(
        json!({ "required": ["messages"], "properties": { "messages": { "type": "array", "items": message } } }),
    )
});

impl ResultShape {
    fn new(schema: Json) -> Self {
        Self { validator: SchemaValidator::compile(&schema).expect("the schema is valid"), schema }
    }
}

fn with_text(field: &str) -> Json {
    json!({ "required": [field], "properties": { field: { "type": "string" } } })
}

fn content_block() -> Json {
    let for_types = |types: &[&str], then: Json| json!({ "if": { "properties": { "type": { "enum": types } } }, "then": then });
    let media = json!({ "required": ["data", "mimeType"], "properties": { "data": { "type": "string", "pattern": r"^[A-Za-z0-9+/=\s]*$" } } });
    json!({
        "type": "object",
        "required": ["type"],
        "properties": { "type": { "enum": ["text", "image", "audio", "resource", "resource_link"] } },
        "allOf": [for_types(&["text"], with_text("text")), for_types(&["image", "audio"], media)],
    })
}

fn check(judged: &JudgedCall) -> Option<Symptom> {
    let shape = match judged.call.operation {
        _ if matches!(judged.call.intent, Intent::Invalid { .. } | Intent::Unknown) => return None,
        Operation::Tool(_) => &OF_TOOL,
        Operation::Resource(_) => &OF_RESOURCE,
        Operation::Prompt(_) => &OF_PROMPT,
        Operation::Request(_) => return None,
    };
    let result = judged.observation.result()?;
    if shape.validator.is_valid(&result.to_tree().ok()?) {
        return None;
    }
    let problem = shape.validator.first_error(&result.masked().to_tree().ok()?)?;
    let check = RondoCheck::ExpectOfRaw(json!({ "replies": true, "schema": shape.schema }));
    Some(Symptom {
        check: Some(check),
        is_certain: true,
        ..Symptom::error(format!("its result is malformed: {problem}"))
    })
}
