//! The headers in which 2026-07-28 repeats parts of a request, for gateways that read no bodies.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value as Json;

use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::value::{Value, ValueKind};
use crate::mcp::message::Message;

const MARK: &str = "x-mcp-header";

/// An argument that goes in a header too.
pub struct HeaderParameter {
    path: Vec<String>,
    header: HeaderName,
}

/// Those of each tool that has any, as last listed.
#[derive(Default)]
pub struct Mirrors(HashMap<String, Vec<HeaderParameter>>);

impl Mirrors {
    pub fn learn(&mut self, list: &Value) {
        for tool in list.get("tools").and_then(|tools| tools.elements()).unwrap_or_default() {
            let Some(name) = tool.get_string("name") else { continue };
            let schema = tool.get("inputSchema").filter(|schema| schema.json().contains(MARK));
            match schema.and_then(|schema| header_parameters(&schema.to_tree().ok()?).ok()) {
                Some(parameters) => self.0.insert(name, parameters),
                None => self.0.remove(&name),
            };
        }
    }

    pub fn headers_for(&self, request: &Message) -> HeaderMap {
        let (method, params) = (request.method().unwrap_or_default(), request.params());
        let name = match method.split_once('/') {
            Some(("tools", "call") | ("prompts", "get")) => params.get_string("name"),
            Some(("resources", _)) => params.get_string("uri"),
            Some(("tasks", _)) => params.get_string("taskId"),
            _ => None,
        };
        let mut headers = HeaderMap::new();
        headers.insert("mcp-method", encoded(method));
        let Some(name) = name else { return headers };
        headers.insert("mcp-name", encoded(&name));
        for HeaderParameter { path, header } in
            self.0.get(&name).filter(|_| method == "tools/call").into_iter().flatten()
        {
            let argument = path.iter().fold(params.get("arguments"), |value, key| value?.get(key));
            let text = argument.and_then(|value| match value.kind() {
                ValueKind::String => Some(value.text().into_owned()),
                ValueKind::Number | ValueKind::Boolean => Some(value.json().into_owned()),
                ValueKind::Null | ValueKind::List | ValueKind::Map => None,
            });
            headers.extend(text.map(|text| (header.clone(), encoded(&text))));
        }
        headers
    }
}

/// The error says why the protocol forbids calling a tool with this schema.
pub fn header_parameters(schema: &Json) -> Result<Vec<HeaderParameter>, Diagnostic> {
    let mut found: Vec<HeaderParameter> = Vec::new();
    let mut unvisited = vec![(Vec::new(), schema)];
    while let Some((path, schema)) = unvisited.pop() {
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            unvisited.push(([path.as_slice(), std::slice::from_ref(name)].concat(), property));
        }
        let Some(mark) = schema.get(MARK) else { continue };
        let fault = |why: &str| {
            Diagnostic::error(Code::ProtocolError, format!("`{MARK}: {mark}` on `{}` {why}", path.join(".")))
        };
        let header = mark.as_str().filter(|name| !name.is_empty()).map(|name| format!("mcp-param-{name}"));
        let header = header
            .and_then(|name| HeaderName::try_from(name).ok())
            .ok_or_else(|| fault("is no header name"))?;
        if !matches!(schema["type"].as_str(), Some("string" | "integer" | "boolean")) {
            return Err(fault("needs the type string, integer or boolean"));
        }
        if found.iter().any(|other| other.header == header) {
            return Err(fault("is there twice"));
        }
        found.push(HeaderParameter { path, header });
    }
    Ok(found)
}

fn encoded(text: &str) -> HeaderValue {
    let is_plain = text.trim() == text
        && text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        && !(text.starts_with("=?base64?") && text.ends_with("?="));
    let text =
        if is_plain { text.to_owned() } else { format!("=?base64?{}?=", BASE64_STANDARD.encode(text)) };
    HeaderValue::try_from(text).expect("it is printable ASCII")
}
