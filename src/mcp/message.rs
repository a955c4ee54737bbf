//! JSON-RPC messages.

use std::sync::Arc;

use bytestring::ByteString;

use super::McpError;
use crate::base::value::{Value, ValueKind};

/// One JSON-RPC message. It keeps its exact text, which is what traces and cassettes show.
#[derive(Clone)]
pub struct Message {
    text: ByteString,
    /// It is `None` for a frame that is not JSON-RPC.
    envelope: Option<Arc<Envelope>>,
}

/// The fields that JSON-RPC defines.
#[derive(Default)]
struct Envelope {
    id: Option<Value>,
    method: Option<Value>,
    params: Option<Value>,
    result: Option<Value>,
    error: Option<Value>,
}

impl Message {
    pub fn request(id: Value, method: &str, params: Value) -> Self {
        Self::new(Envelope {
            id: Some(id),
            method: Some(method.into()),
            params: Some(params),
            ..Envelope::default()
        })
    }

    pub fn notification(method: &str, params: Value) -> Self {
        Self::new(Envelope { method: Some(method.into()), params: Some(params), ..Envelope::default() })
    }

    pub fn result(id: Value, result: Value) -> Self {
        Self::new(Envelope { id: Some(id), result: Some(result), ..Envelope::default() })
    }

    pub fn error(id: Value, code: i64, message: &str) -> Self {
        Self::raw_error(id, serde_json::json!({ "code": code, "message": message }).into())
    }

    /// An error reply with a whole error object.
    pub fn raw_error(id: Value, error: Value) -> Self {
        Self::new(Envelope { id: Some(id), error: Some(error), ..Envelope::default() })
    }

    fn new(envelope: Envelope) -> Self {
        let Envelope { id, method, params, result, error } = &envelope;
        // JSON-RPC does not allow `"params": null`.
        let fields = [
            (r#","id":"#, id.as_ref()),
            (r#","method":"#, method.as_ref()),
            (r#","params":"#, non_null(params)),
            (r#","result":"#, result.as_ref()),
            (r#","error":"#, error.as_ref()),
        ];
        let mut text = String::with_capacity(256);
        text.push_str(r#"{"jsonrpc":"2.0""#);
        for (key, value) in fields {
            if let Some(value) = value {
                text.push_str(key);
                value.write_json(&mut text);
            }
        }
        text.push('}');
        Self { text: text.into(), envelope: Some(Arc::new(envelope)) }
    }

    /// Parses a frame, which is one message or a batch. Anything that is not JSON-RPC is left out.
    pub fn parse_all(frame: ByteString) -> Vec<Self> {
        if !frame.starts_with('[') {
            return Self::parse(frame).into_iter().collect();
        }
        let batch = Value::parse_repaired(&frame).and_then(|batch| batch.elements()).unwrap_or_default();
        batch.iter().filter_map(|message| Self::parse(message.json().into_owned().into())).collect()
    }

    /// Like `parse_all`, but a frame that is not JSON-RPC becomes one message with no fields, so that it
    /// can be passed on or rejected.
    pub fn parse_lenient(frame: &str) -> Vec<Self> {
        let all = Self::parse_all(frame.into());
        if all.is_empty() { vec![Self { text: frame.into(), envelope: None }] } else { all }
    }

    pub fn is_json_rpc(&self) -> bool {
        self.envelope.is_some()
    }

    /// A line break in JSON is only ever white space.
    pub fn on_one_line(&self) -> String {
        self.text.replace(['\r', '\n'], " ")
    }

    fn parse(text: ByteString) -> Option<Self> {
        let [version, id, method, params, result, error] =
            Value::pick_repaired(&text, ["jsonrpc", "id", "method", "params", "result", "error"])?;
        let is_reply = id.is_some() && (result.is_some() || error.is_some());
        // Some servers leave `jsonrpc` out of their replies.
        if version.is_none() && !is_reply {
            return None;
        }
        Some(Self { text, envelope: Some(Arc::new(Envelope { id, method, params, result, error })) })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn to_value(&self) -> Value {
        Value::repaired_fields_in(&self.text).unwrap_or_default().into()
    }

    pub fn id(&self) -> Option<&Value> {
        non_null(&self.envelope.as_ref()?.id)
    }

    /// A reply has no method.
    pub fn method(&self) -> Option<&str> {
        self.envelope.as_ref()?.method.as_ref()?.as_str()
    }

    pub fn params(&self) -> Value {
        self.envelope.as_ref().and_then(|envelope| envelope.params.clone()).unwrap_or(Value::NULL)
    }

    /// Unlike the other fields, it counts even if it is null.
    fn result_field(&self) -> Option<&Value> {
        self.envelope.as_ref()?.result.as_ref()
    }

    fn error_field(&self) -> Option<&Value> {
        non_null(&self.envelope.as_ref()?.error)
    }

    /// `_meta` has what differs between runs, such as the id of a subscription.
    pub fn params_without_meta(&self) -> Value {
        let mut params = self.params().fields().unwrap_or_default();
        params.shift_remove("_meta");
        params.into()
    }

    pub fn is_request(&self) -> bool {
        self.method().is_some() && self.id().is_some()
    }

    /// Ids are compared as text, since some servers send a number back as a string.
    pub fn is_reply_to(&self, request: &Self) -> bool {
        self.method().is_none()
            && self.id().zip(request.id()).is_some_and(|(own, requested)| own.text() == requested.text())
    }

    /// The same reply with the id of `request`, for a server that has left the id out.
    pub fn with_id_of(&self, request: &Self) -> Self {
        let id = request.id().cloned().unwrap_or(Value::NULL);
        match self.error_field() {
            Some(error) => Self::raw_error(id, error.clone()),
            None => Self::result(id, self.result_field().cloned().unwrap_or(Value::NULL)),
        }
    }

    /// A reply's result or error.
    pub fn outcome(&self) -> Result<Value, McpError> {
        match (self.error_field(), self.result_field()) {
            (Some(error), _) => Err(McpError::rpc(error.clone())),
            (None, Some(result)) => Ok(result.clone()),
            (None, None) => Err(McpError::protocol("the server's reply has neither a result nor an error")),
        }
    }
}

fn non_null(field: &Option<Value>) -> Option<&Value> {
    field.as_ref().filter(|value| value.kind() != ValueKind::Null)
}

pub fn is_handshake_method(method: &str) -> bool {
    matches!(method, "initialize" | "server/discover")
}

pub fn non_null_field(object: &Value, key: &str) -> Option<Value> {
    object.get(key).filter(|value| value.kind() != ValueKind::Null)
}
