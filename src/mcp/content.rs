//! From the results of MCP requests to the text and data that a rondo sees.

use super::McpError;
use crate::base::value::{Fields, Value, ValueKind};

pub struct ToolResult {
    blocks: Vec<Value>,
    pub structured: Option<Value>,
    pub is_error: bool,
}

impl ToolResult {
    pub fn read(result: &Value) -> Result<Self, McpError> {
        let malformed =
            || McpError::protocol(format!("the server's reply is not a tool result: {}", result.brief()));
        let has_content = |fields: &Fields| {
            ["content", "structuredContent", "isError"].iter().any(|key| fields.contains_key(*key))
        };
        let mut fields = result.fields().filter(has_content).ok_or_else(malformed)?;
        let mut take = |key: &str| fields.swap_remove(key).filter(|value| value.kind() != ValueKind::Null);
        Ok(Self {
            blocks: take("content")
                .map_or(Some(Vec::new()), |content| content.elements())
                .ok_or_else(malformed)?,
            structured: take("structuredContent"),
            is_error: take("isError").is_some_and(|flag| flag.text() == "true"),
        })
    }

    /// All content blocks, joined by newlines.
    pub fn text(&self) -> Value {
        joined(self.blocks.iter().map(block_text).collect())
    }

    /// The structured content if there is any, seen through the two common wrappers.
    pub fn output(&self) -> Value {
        let Some(structured) = self.structured.clone().filter(|_| !self.is_error || self.blocks.is_empty())
        else {
            return self.text().into_output();
        };
        let fields = structured.fields().filter(|fields| fields.len() == 1).unwrap_or_default();
        let Some((key, lone)) = fields.first().filter(|(_, lone)| lone.kind() == ValueKind::String) else {
            return structured.into_output();
        };
        let is_json = |text: &str| text.trim_start().starts_with(['{', '[']) && Value::parse(text).is_ok();
        if key == "result" && is_json(&lone.text()) {
            lone.clone().into_output()
        } else if lone.text() == self.text().text() {
            structured.with_text(lone.text().into_owned())
        } else {
            structured
        }
    }
}

/// The text of a `resources/read` result.
pub fn resource_text(result: &Value) -> Result<Value, McpError> {
    let contents = result.get("contents").and_then(|contents| contents.elements());
    let contents = contents.ok_or_else(|| {
        McpError::protocol(format!("the server's reply has no `contents`: {}", result.brief()))
    })?;
    Ok(joined(contents.iter().map(contents_text).collect()).into_output())
}

fn joined(mut parts: Vec<Value>) -> Value {
    match parts.len() {
        1 => parts.remove(0),
        _ => Value::string(parts.iter().map(Value::text).collect::<Vec<_>>().join("\n")),
    }
}

fn block_text(block: &Value) -> Value {
    let fields = block.fields().unwrap_or_default();
    let kind = fields.get("type").and_then(Value::as_str).unwrap_or("unknown");
    match (kind, fields.get("text"), fields.get("resource")) {
        ("text", Some(text), _) => text.clone(),
        ("resource", _, Some(resource)) => contents_text(resource),
        _ => note(kind, &fields),
    }
}

fn contents_text(contents: &Value) -> Value {
    let fields = contents.fields().unwrap_or_default();
    fields
        .get("text")
        .filter(|text| text.kind() == ValueKind::String)
        .cloned()
        .unwrap_or_else(|| note("blob", &fields))
}

/// Such as `[image image/png, 12 bytes]`.
fn note(kind: &str, fields: &Fields) -> Value {
    let field = |key: &str| fields.get(key).and_then(Value::as_str);
    let decoded_length = |base64: &str| {
        base64.bytes().filter(|byte| *byte != b'=' && !byte.is_ascii_whitespace()).count() * 3 / 4
    };
    let details = match field("data").or(field("blob")) {
        Some(base64) => {
            [field("mimeType").map(str::to_owned), Some(format!("{} bytes", decoded_length(base64)))]
        }
        None => [field("uri").map(str::to_owned), None],
    };
    let details: Vec<String> = details.into_iter().flatten().collect();
    Value::string(format!("[{}]", format!("{kind} {}", details.join(", ")).trim_end()))
}
