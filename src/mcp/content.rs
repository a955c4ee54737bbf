//! From the results of MCP requests to the text and data that a rondo sees.

use super::McpError;
use crate::base::memory;
use crate::base::value::{Fields, Value, ValueKind};

const LARGE_RESULT_BYTES: usize = 8 << 20;

pub struct ToolResult {
    blocks: Vec<Value>,
    pub structured: Option<Value>,
    pub is_error: bool,
}

impl ToolResult {
    pub fn read(result: &Value) -> Result<Self, McpError> {
        let malformed =
            || McpError::protocol(format!("the server's reply is not a tool result: {}", result.brief()));
        let fields = result.pick(["content", "structuredContent", "isError"]);
        let fields = fields.filter(|fields| fields.iter().any(Option::is_some)).ok_or_else(malformed)?;
        let [content, structured, is_error] =
            fields.map(|field| field.filter(|value| value.kind() != ValueKind::Null));
        let blocks = match content {
            Some(content) => content.elements().ok_or_else(malformed)?,
            None => Vec::new(),
        };
        Ok(Self { blocks, structured, is_error: is_error.is_some_and(|flag| flag.text() == "true") })
    }

    /// All content blocks, joined by newlines.
    pub fn text(&self) -> Value {
        joined(self.blocks.iter().map(block_text).collect())
    }

    /// A list with an element for each content block. A block's JSON becomes data.
    pub fn block_list(&self) -> Value {
        self.blocks.iter().map(|block| block_text(block).into_output()).collect()
    }

    /// Whether the server has sent a list as one JSON object in each block, which [`Self::output`] gives as text.
    pub fn has_object_in_each_block(&self) -> bool {
        let is_object = |block| block_text(block).into_output().fields().is_some();
        self.structured.is_none() && self.blocks.len() > 1 && self.blocks.iter().all(is_object)
    }

    /// What a step gets by default: the structured content if there is any, and otherwise the text.
    pub fn output(&self) -> Value {
        // An error is explained in its text.
        let has_error_text = self.is_error && !self.blocks.is_empty();
        match &self.structured {
            Some(structured) if !has_error_text => self.unwrap_structured(structured.clone()),
            _ => self.text().into_output(),
        }
    }

    /// SDKs wrap a tool's plain text in a map with one field, and this sees through that.
    fn unwrap_structured(&self, structured: Value) -> Value {
        let fields = structured.fields().unwrap_or_default();
        let (key, text) = match fields.first() {
            Some((key, value)) if fields.len() == 1 && value.kind() == ValueKind::String => (key, value),
            _ => return structured.into_output(),
        };
        let is_json = |text: &str| {
            text.trim_start().starts_with(['{', '[']) && Value::parse_repaired(&text.into()).is_some()
        };
        if key == "result" && is_json(&text.text()) {
            text.clone().into_output()
        } else if text.text() == self.text().text() {
            structured.with_text(text.text().into_owned())
        } else {
            structured
        }
    }
}

/// An equal result that does not keep its frame in memory, if it is a large one with one block.
///
/// A text with escapes is read into a copy, and a plugin gets another. The frame would be a third.
pub fn without_frame(result: Value) -> Value {
    if result.json().len() < LARGE_RESULT_BYTES {
        return result;
    }
    // The frame's buffer has left smaller ones behind as it grew.
    memory::release_freed();
    let Some(copy) = copy_of_one_block(&result) else { return result };
    drop(result);
    memory::release_freed();
    copy
}

fn copy_of_one_block(result: &Value) -> Option<Value> {
    let mut fields = result.fields()?;
    let [block] = <[Value; 1]>::try_from(fields.get("content")?.elements()?).ok()?;
    let mut block = block.fields().filter(|block| block.contains_key("text"))?;
    let others_in_block = block.iter_mut().filter(|(key, _)| *key != "text");
    for (_, value) in fields.iter_mut().filter(|(key, _)| *key != "content").chain(others_in_block) {
        *value = Value::parse(value.json().into_owned()).ok()?;
    }
    fields["content"] = Value::from_iter([block.into()]);
    Some(fields.into())
}

/// The base64 of the first picture, sound or blob in the result of a tool, a resource or a prompt.
pub fn first_binary_content(result: &Value) -> Option<String> {
    content_blocks(result)
        .iter()
        .find_map(|block| block.get_string("data").or_else(|| block.get_string("blob")))
}

/// The blocks in a tool's `content`, a resource's `contents` or a prompt's `messages`.
pub fn content_blocks(result: &Value) -> Vec<Value> {
    let lists = ["content", "contents", "messages"].into_iter().filter_map(|key| result.get(key)?.elements());
    let unwrap = |block: Value| {
        // A prompt's message wraps its block in `content`, and an embedded resource wraps its data in `resource`.
        let block = block.get("content").unwrap_or(block);
        block.get("resource").unwrap_or(block)
    };
    lists.flatten().map(unwrap).collect()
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
    let [kind, text, resource] = block.pick(["type", "text", "resource"]).unwrap_or_default();
    let kind = kind.as_ref().and_then(Value::as_str).unwrap_or("unknown");
    match (kind, text, resource) {
        ("text", Some(text), _) => text,
        ("resource", _, Some(resource)) => contents_text(&resource),
        _ => describe_block(kind, &block.fields().unwrap_or_default()),
    }
}

fn contents_text(contents: &Value) -> Value {
    let fields = contents.fields().unwrap_or_default();
    fields
        .get("text")
        .filter(|text| text.kind() == ValueKind::String)
        .cloned()
        .unwrap_or_else(|| describe_block("blob", &fields))
}

/// A short text for content that is not text, such as `[image image/png, 12 bytes]`.
fn describe_block(kind: &str, fields: &Fields) -> Value {
    let field = |key: &str| fields.get(key).and_then(Value::as_str);
    let mut details = Vec::new();
    if let Some(base64) = field("data").or(field("blob")) {
        let digits = base64.bytes().filter(|byte| *byte != b'=' && !byte.is_ascii_whitespace()).count();
        details.extend(field("mimeType").map(str::to_owned));
        details.push(format!("{} bytes", digits * 3 / 4));
    } else if let Some(uri) = field("uri") {
        details.push(uri.to_owned());
    }
    Value::string(format!("[{}]", format!("{kind} {}", details.join(", ")).trim_end()))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;

    fn output(result: Json) -> Value {
        ToolResult::read(&result.into()).unwrap().output()
    }

    #[test]
    fn content_that_is_not_text_is_described() {
        let image = json!({"type": "image", "mimeType": "image/png", "data": "AAAAAA=="});
        let link = json!({"type": "resource_link", "uri": "file:///a"});
        let text = output(json!({"content": [image, link, {"type": "new"}]})).text().into_owned();
        assert_eq!(text, "[image image/png, 4 bytes]\n[resource_link file:///a]\n[new]");
    }

    #[test]
    fn json_that_an_sdk_has_wrapped_is_unwrapped() {
        let wrapped = output(json!({"content": [], "structuredContent": {"result": "{\"id\": 7}"}}));
        assert_eq!(wrapped.get("id").unwrap().json(), "7");
    }

    #[test]
    fn an_error_is_its_text_even_beside_structured_content() {
        let content = json!([{"type": "text", "text": "no such task"}]);
        let error = output(json!({"content": content, "structuredContent": {"code": 4}, "isError": true}));
        assert_eq!(error.text(), "no such task");
    }

    #[test]
    fn a_large_result_without_its_frame_is_equal_and_shares_no_memory_with_it() {
        let block =
            format!(r#"{{"type": "text", "text": "{}"}}"#, r"a word\n".repeat(LARGE_RESULT_BYTES / 8));
        let result =
            Value::parse(format!(r#"{{"_meta": {{"n": 1.50}}, "content": [{block}], "id": "x"}}"#)).unwrap();
        let copy = without_frame(result.clone());
        assert!(copy.compact_json() == result.compact_json());
        let frame = result.json().as_bytes().as_ptr_range();
        let block = copy.get("content").unwrap().get("0").unwrap();
        for part in [copy.get("id"), block.get("type"), block.get("text")] {
            assert!(!frame.contains(&part.unwrap().as_str().unwrap().as_ptr()));
        }
    }
}
