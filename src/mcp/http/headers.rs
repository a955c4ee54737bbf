//! The headers in which 2026-07-28 repeats parts of a request, for gateways that read no bodies.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value as Json;

use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::value::{Value, ValueKind};
use crate::mcp::message::Message;

/// The keyword in a tool's schema that names the header for an argument.
const HEADER_KEYWORD: &str = "x-mcp-header";

/// An argument that goes in a header too.
pub struct HeaderParameter {
    /// The keys that lead to the argument.
    path: Vec<String>,
    header: HeaderName,
}

/// The header parameters of each tool that has any, from the latest list of tools.
#[derive(Default)]
pub struct MirroredHeaders(HashMap<String, Vec<HeaderParameter>>);

impl MirroredHeaders {
    pub fn update_from_tool_list(&mut self, list: &Value) {
        for tool in list.get("tools").and_then(|tools| tools.elements()).unwrap_or_default() {
            let Some(name) = tool.get_string("name") else { continue };
            let schema = tool.get("inputSchema").filter(|schema| schema.json().contains(HEADER_KEYWORD));
            match schema.and_then(|schema| header_parameters(&schema.to_tree().ok()?).ok()) {
                Some(parameters) => self.0.insert(name, parameters),
                None => self.0.remove(&name),
            };
        }
    }

    pub fn headers_for(&self, request: &Message) -> HeaderMap {
        let method = request.method().unwrap_or_default();
        let params = request.params();
        let name = match method.split_once('/') {
            Some(("tools", "call") | ("prompts", "get")) => params.get_string("name"),
            Some(("resources", _)) => params.get_string("uri"),
            Some(("tasks", _)) => params.get_string("taskId"),
            _ => None,
        };
        let mut headers = HeaderMap::new();
        headers.insert("mcp-method", header_value(method));
        let Some(name) = name else { return headers };
        headers.insert("mcp-name", header_value(&name));
        if method == "tools/call"
            && let Some(parameters) = self.0.get(&name)
        {
            for parameter in parameters {
                if let Some(text) = parameter.text_in(&params) {
                    headers.insert(parameter.header.clone(), header_value(&text));
                }
            }
        }
        headers
    }
}

impl HeaderParameter {
    /// The argument's text, if the params of a call have it and it is a scalar.
    fn text_in(&self, params: &Value) -> Option<String> {
        let mut value = params.get("arguments")?;
        for key in &self.path {
            value = value.get(key)?;
        }
        match value.kind() {
            ValueKind::String => Some(value.text().into_owned()),
            ValueKind::Number | ValueKind::Boolean => Some(value.json().into_owned()),
            ValueKind::Null | ValueKind::List | ValueKind::Map => None,
        }
    }
}

/// The error says why the protocol forbids calling a tool with this schema.
pub fn header_parameters(schema: &Json) -> Result<Vec<HeaderParameter>, Diagnostic> {
    let mut parameters: Vec<HeaderParameter> = Vec::new();
    let mut unvisited = vec![(Vec::new(), schema)];
    while let Some((path, schema)) = unvisited.pop() {
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            unvisited.push(([path.as_slice(), std::slice::from_ref(name)].concat(), property));
        }
        let Some(written_name) = schema.get(HEADER_KEYWORD) else { continue };
        let error = |why: &str| {
            Diagnostic::error(
                Code::ProtocolError,
                format!("`{HEADER_KEYWORD}: {written_name}` on `{}` {why}", path.join(".")),
            )
        };
        let header =
            written_name.as_str().filter(|name| !name.is_empty()).map(|name| format!("mcp-param-{name}"));
        let header = header
            .and_then(|name| HeaderName::try_from(name).ok())
            .ok_or_else(|| error("is no header name"))?;
        if !matches!(schema["type"].as_str(), Some("string" | "integer" | "boolean")) {
            return Err(error("needs the type string, integer or boolean"));
        }
        if parameters.iter().any(|other| other.header == header) {
            return Err(error("is there twice"));
        }
        parameters.push(HeaderParameter { path, header });
    }
    Ok(parameters)
}

/// Text that a header cannot hold as it is goes in base64.
fn header_value(text: &str) -> HeaderValue {
    let is_plain = text.trim() == text
        && text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        && !(text.starts_with("=?base64?") && text.ends_with("?="));
    let text =
        if is_plain { text.to_owned() } else { format!("=?base64?{}?=", BASE64_STANDARD.encode(text)) };
    HeaderValue::try_from(text).expect("it is printable ASCII")
}
