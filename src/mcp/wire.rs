//! The one seam that every raw frame passes, on any transport.
//!
//! rmcp's types drop unknown fields and fail a whole result on one unknown content type. So a
//! reply is kept here as it came, rmcp gets a stand-in with the same id, and the caller collects
//! the real one by that id.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use bytestring::ByteString;
use rmcp::model::{ClientJsonRpcMessage, ErrorData, RequestId, ServerJsonRpcMessage, ServerResult};
use serde_json::json;

use super::{Error, RpcError};
use crate::lock;
use crate::value::{Fields, Value, shorten};

const MOST_NOTIFICATIONS: usize = 10_000;

#[derive(Clone, Copy)]
pub enum Direction {
    Sent,
    Received,
}

/// What a server does beside answering.
pub enum Activity<'a> {
    Frame(Direction, &'a str),
    Stderr(&'a str),
    Warning(String),
}

pub type Observer = Arc<dyn Fn(Activity) + Send + Sync>;

pub struct Wire {
    pub observer: Observer,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The id and method of each request without a reply, the oldest first.
    waiting: Vec<(RequestId, String)>,
    replies: HashMap<RequestId, Result<Value, Error>>,
    notifications: Vec<Value>,
    question: Option<Value>,
    tools_changed: bool,
    warned_of_noise: bool,
    warned_of_encoding: bool,
}

impl Wire {
    pub fn new(observer: Observer) -> Arc<Self> {
        Arc::new(Self { observer, state: Mutex::default() })
    }

    pub fn outgoing(&self, message: &ClientJsonRpcMessage) -> serde_json::Result<String> {
        let frame = serde_json::to_string(message)?;
        if let ClientJsonRpcMessage::Request(request) = message {
            let mut state = lock(&self.state);
            state.waiting.retain(|(id, _)| *id != request.id);
            state.waiting.push((request.id.clone(), request.request.method().to_owned()));
        }
        (self.observer)(Activity::Frame(Direction::Sent, &frame));
        Ok(frame)
    }

    pub fn text(&self, bytes: Vec<u8>) -> String {
        String::from_utf8(bytes).unwrap_or_else(|malformed| {
            if !std::mem::replace(&mut lock(&self.state).warned_of_encoding, true) {
                (self.observer)(Activity::Warning(
                    "sent bytes that are not UTF-8; they read as \u{fffd}".into(),
                ));
            }
            String::from_utf8_lossy(malformed.as_bytes()).into_owned()
        })
    }

    /// What rmcp is to see of this frame, if anything.
    pub fn incoming(&self, frame: String) -> Option<ServerJsonRpcMessage> {
        let whole = ByteString::from(frame);
        let frame = whole.slice_ref(whole.trim().trim_start_matches('\u{feff}'));
        if frame.is_empty() {
            return None;
        }
        (self.observer)(Activity::Frame(Direction::Received, &frame));
        let message = Value::parse(frame.clone()).unwrap_or(Value::NULL);
        match message
            .elements()
            .filter(|batch| batch.first().is_some_and(|first| first.get("jsonrpc").is_some()))
        {
            // 2025-03-26 allows batches. One request is in flight at a time, so one message counts.
            Some(batch) => batch.iter().filter_map(|message| self.message(message, &frame)).last(),
            None => self.message(&message, &frame),
        }
    }

    fn message(&self, message: &Value, frame: &str) -> Option<ServerJsonRpcMessage> {
        let fields = message.fields().unwrap_or_default();
        let is_reply =
            fields.contains_key("id") && (fields.contains_key("result") || fields.contains_key("error"));
        if !fields.contains_key("jsonrpc") && !is_reply {
            return self.noise(frame);
        }
        match fields.get("method").and_then(Value::as_str) {
            Some(method) if fields.contains_key("id") => self.request(method, message),
            Some(method) => self.notification(method, message),
            None => self.reply(&fields),
        }
    }

    fn noise(&self, frame: &str) -> Option<ServerJsonRpcMessage> {
        if !std::mem::replace(&mut lock(&self.state).warned_of_noise, true) {
            let warning = format!(
                "sent a line that is not JSON-RPC, and any such line is dropped: {}",
                shorten(frame, 200)
            );
            (self.observer)(Activity::Warning(warning));
        }
        None
    }

    fn request(&self, method: &str, message: &Value) -> Option<ServerJsonRpcMessage> {
        if matches!(method, "elicitation/create" | "sampling/createMessage") {
            lock(&self.state).question.get_or_insert_with(|| message.clone());
        }
        serde_json::from_str(&message.json()).ok()
    }

    fn notification(&self, method: &str, message: &Value) -> Option<ServerJsonRpcMessage> {
        let mut state = lock(&self.state);
        state.tools_changed |= method == "notifications/tools/list_changed";
        if state.notifications.len() < MOST_NOTIFICATIONS {
            state.notifications.push(message.clone());
        }
        None
    }

    fn reply(&self, fields: &Fields) -> Option<ServerJsonRpcMessage> {
        let present = |key: &str| fields.get(key).filter(|value| value.kind() != crate::value::Kind::Null);
        let outcome = match (present("error"), fields.get("result")) {
            (Some(error), _) => Err(Error::Rpc(RpcError::new(error.clone()))),
            (None, Some(result)) => Ok(result.clone()),
            (None, None) => {
                Err(Error::Exchange("the server's reply has neither a result nor an error".into()))
            }
        };
        let mut state = lock(&self.state);
        let (position, outcome) = match present("id").map(Value::text) {
            // A late or repeated reply is waited for by no one.
            Some(id) => (state.waiting.iter().position(|(waiting, _)| waiting.to_string() == id)?, outcome),
            // A server that could not read a request has no id to answer with.
            None if state.waiting.is_empty() => return None,
            None => (0, outcome.and(Err(Error::Exchange("the server's reply has no id".into())))),
        };
        let (id, method) = state.waiting.remove(position);
        let stand_in = match &outcome {
            Ok(result) => ServerJsonRpcMessage::response(stand_in(&method, result), id.clone()),
            Err(error) => ServerJsonRpcMessage::error(
                ErrorData::internal_error(error.to_string(), None),
                Some(id.clone()),
            ),
        };
        state.replies.insert(id, outcome);
        Some(stand_in)
    }

    /// Ends a request for a reason that the transport knows and rmcp would not pass on.
    pub fn fail(&self, id: &RequestId, error: Error) {
        lock(&self.state).replies.insert(id.clone(), Err(error));
    }

    /// Collects the reply to a request, and stops waiting for one if there is none.
    pub fn settle(&self, id: &RequestId) -> Option<Result<Value, Error>> {
        let mut state = lock(&self.state);
        state.waiting.retain(|(waiting, _)| waiting != id);
        state.replies.remove(id)
    }

    pub fn take_notifications(&self) -> Vec<Value> {
        std::mem::take(&mut lock(&self.state).notifications)
    }

    pub fn take_question(&self) -> Option<Value> {
        lock(&self.state).question.take()
    }

    pub fn take_tools_changed(&self) -> bool {
        std::mem::take(&mut lock(&self.state).tools_changed)
    }
}

/// rmcp's HTTP transport makes its headers from the revision and from the tools' schemas, and
/// reads nothing else of any result.
fn stand_in(method: &str, result: &Value) -> ServerResult {
    let typed = match method {
        "initialize" => serde_json::from_value(json!({
            "protocolVersion": result.get_string("protocolVersion").unwrap_or_default(),
            "capabilities": {},
            "serverInfo": { "name": "", "version": "" },
        }))
        .map(ServerResult::InitializeResult),
        "tools/list" => {
            let tools = result.get("tools").and_then(|tools| tools.elements()).unwrap_or_default();
            let with_headers = |tool: &Value| {
                let schema =
                    tool.get("inputSchema").filter(|schema| schema.json().contains("x-mcp-header"))?;
                Some(json!({ "name": tool.get_string("name")?, "inputSchema": schema.to_tree().ok()? }))
            };
            let tools: Vec<_> = tools.iter().filter_map(with_headers).collect();
            serde_json::from_value(json!({ "tools": tools })).map(ServerResult::ListToolsResult)
        }
        _ => return ServerResult::empty(()),
    };
    typed.unwrap_or_else(|_| ServerResult::empty(()))
}
