use std::sync::Arc;

use bytestring::ByteString;

use super::McpError;
use crate::base::value::{Fields, Value, ValueKind};

/// One JSON-RPC message, with the text that it came in or is to go out as.
#[derive(Clone)]
pub struct Message {
    text: ByteString,
    fields: Arc<Fields>,
}

impl Message {
    pub fn request(id: Value, method: &str, params: Value) -> Self {
        Self::new([("id", id), ("method", method.into()), ("params", params)])
    }

    pub fn notification(method: &str, params: Value) -> Self {
        Self::new([("method", method.into()), ("params", params)])
    }

    pub fn result(id: Value, result: Value) -> Self {
        Self::new([("id", id), ("result", result)])
    }

    pub fn error(id: Value, code: i64, message: &str) -> Self {
        Self::refusal(id, serde_json::json!({ "code": code, "message": message }).into())
    }

    pub fn refusal(id: Value, error: Value) -> Self {
        Self::new([("id", id), ("error", error)])
    }

    fn new<const N: usize>(entries: [(&str, Value); N]) -> Self {
        let is_said = |(key, value): &(&str, Value)| *key != "params" || value.kind() != ValueKind::Null;
        let entries = [("jsonrpc", "2.0".into())].into_iter().chain(entries).filter(is_said);
        let fields: Fields = entries.map(|(key, value)| (key.to_owned(), value)).collect();
        let fields = Arc::new(fields);
        Self { text: Value::from(fields.clone()).json().into_owned().into(), fields }
    }

    /// The message in a frame, or those of a batch. There are none if it is not JSON-RPC.
    pub fn all_in(frame: ByteString) -> Vec<Self> {
        if !frame.starts_with('[') {
            return Self::parse(frame).into_iter().collect();
        }
        let batch = Value::parse(frame).ok().and_then(|batch| batch.elements()).unwrap_or_default();
        batch.iter().filter_map(|message| Self::parse(message.json().into_owned().into())).collect()
    }

    /// What is not JSON-RPC comes as one message with no fields, for the other side to refuse.
    pub fn parse_lenient(frame: &str) -> Vec<Self> {
        let all = Self::all_in(frame.into());
        if all.is_empty() { vec![Self { text: frame.into(), fields: Arc::default() }] } else { all }
    }

    pub fn is_json_rpc(&self) -> bool {
        !self.fields.is_empty()
    }

    /// A line break in JSON is only ever white space.
    pub fn on_one_line(&self) -> String {
        self.text.replace(['\r', '\n'], " ")
    }

    fn parse(text: ByteString) -> Option<Self> {
        let fields = Value::fields_in(&text)?;
        let has = |key: &str| fields.contains_key(key);
        let is_reply = has("id") && (has("result") || has("error"));
        (has("jsonrpc") || is_reply).then(|| Self { text, fields: fields.into() })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn to_value(&self) -> Value {
        self.fields.clone().into()
    }

    fn field(&self, key: &str) -> Option<&Value> {
        self.fields.get(key).filter(|value| value.kind() != ValueKind::Null)
    }

    pub fn id(&self) -> Option<&Value> {
        self.field("id")
    }

    /// A reply has none.
    pub fn method(&self) -> Option<&str> {
        self.field("method")?.as_str()
    }

    pub fn params(&self) -> Value {
        self.field("params").cloned().unwrap_or(Value::NULL)
    }

    pub fn is_request(&self) -> bool {
        self.method().and(self.id()).is_some()
    }

    /// Ids are compared as text, since some servers send a number back as a string.
    pub fn answers(&self, request: &Self) -> bool {
        self.method().is_none()
            && self.id().zip(request.id()).is_some_and(|(ours, its)| ours.text() == its.text())
    }

    /// The same reply with the id of `request`, where a server has left that out.
    pub fn addressed_to(&self, request: &Self) -> Self {
        let id = request.id().cloned().unwrap_or(Value::NULL);
        let key = if self.field("error").is_some() { "error" } else { "result" };
        Self::new([("id", id), (key, self.fields.get(key).cloned().unwrap_or(Value::NULL))])
    }

    /// What a reply says.
    pub fn outcome(&self) -> Result<Value, McpError> {
        match (self.field("error"), self.fields.get("result")) {
            (Some(error), _) => Err(McpError::rpc(error.clone())),
            (None, Some(result)) => Ok(result.clone()),
            (None, None) => Err(McpError::protocol("the server's reply has neither a result nor an error")),
        }
    }
}

pub fn is_handshake_method(method: &str) -> bool {
    matches!(method, "initialize" | "server/discover")
}

pub fn non_null_field(object: &Value, key: &str) -> Option<Value> {
    object.get(key).filter(|value| value.kind() != ValueKind::Null)
}
