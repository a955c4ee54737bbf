//! The error type of everything that talks to a server.

use crate::base::diagnostic::{Code, Diagnostic, Note};
use crate::base::value::Value;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct McpError {
    /// What callers match on to decide what to do next.
    pub kind: McpErrorKind,
    /// The code that the error has once it becomes a [`Diagnostic`].
    pub code: Code,
    pub message: String,
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug)]
pub enum McpErrorKind {
    /// The server replied with a JSON-RPC error.
    Rpc(Box<RpcError>),
    /// The server is gone for the rest of the run.
    Closed,
    /// The HTTP response had this status, and no JSON-RPC reply in it.
    HttpStatus(u16),
    /// The server answered a POST by opening the stream of the HTTP+SSE transport.
    LegacySseStream,
    /// The server does not accept the caller. The challenge is its `WWW-Authenticate` header.
    Unauthorized { challenge: Option<String> },
    /// This request failed, but the next may succeed.
    Transient,
    /// The rondo or the server has to change before the request can succeed.
    Permanent,
}

/// The `error` of a JSON-RPC reply.
#[derive(Clone, Debug)]
pub struct RpcError {
    pub code: i64,
    pub message: String,
    /// The whole error object, as the server sent it.
    pub raw: Value,
}

impl RpcError {
    pub const PARSE_ERROR: i64 = -32700;
    pub const INTERNAL: i64 = -32603;
    pub const METHOD_NOT_FOUND: i64 = -32601;
    pub const INVALID_PARAMS: i64 = -32602;
    pub const RESOURCE_NOT_FOUND: i64 = -32002;
    pub const HEADER_MISMATCH: i64 = -32020;
    pub const MISSING_CAPABILITY: i64 = -32021;
    pub const UNSUPPORTED_REVISION: i64 = -32022;
}

impl McpError {
    pub fn new(kind: McpErrorKind, code: Code, message: impl Into<String>) -> Self {
        Self { kind, code, message: message.into(), notes: Vec::new() }
    }

    pub fn closed(message: impl Into<String>) -> Self {
        Self::new(McpErrorKind::Closed, Code::ServerUnreachable, message)
    }

    pub fn transient(code: Code, message: impl Into<String>) -> Self {
        Self::new(McpErrorKind::Transient, code, message)
    }

    pub fn permanent(code: Code, message: impl Into<String>) -> Self {
        Self::new(McpErrorKind::Permanent, code, message)
    }

    /// The server broke the protocol. The error is transient, because its next reply may be valid.
    pub fn protocol(message: impl Into<String>) -> Self {
        Self::transient(Code::ProtocolError, message)
    }

    /// Reads the `error` object of a reply.
    pub fn rpc(raw: Value) -> Self {
        let code = raw.get("code").and_then(|code| code.text().parse().ok()).unwrap_or_default();
        let message = raw.get("message").unwrap_or_else(|| raw.clone()).text().into_owned();
        let description = format!("{message} (JSON-RPC error {code})");
        let error = Box::new(RpcError { code, message, raw });
        Self::new(McpErrorKind::Rpc(error), Code::ServerError, description)
    }

    pub fn note(mut self, label: &'static str, text: impl Into<String>) -> Self {
        self.notes.push(Note { label, text: text.into() });
        self
    }

    pub fn help(self, text: impl Into<String>) -> Self {
        self.note("help", text)
    }

    /// Puts what failed before the message, as in "cannot start the server: …".
    pub fn context(self, what_failed: &str) -> Self {
        Self { message: format!("{what_failed}: {}", self.message), ..self }
    }

    /// The message and the notes on one line, for places that take a single text.
    pub fn message_with_notes(&self) -> String {
        let mut text = self.message.clone();
        for note in &self.notes {
            text.push_str(&format!("; {}: {}", note.label, note.text));
        }
        text
    }

    pub fn as_rpc(&self) -> Option<&RpcError> {
        match &self.kind {
            McpErrorKind::Rpc(error) => Some(error),
            _ => None,
        }
    }

    pub fn is_rpc(&self) -> bool {
        self.as_rpc().is_some()
    }

    pub fn is_closed(&self) -> bool {
        matches!(self.kind, McpErrorKind::Closed)
    }

    pub fn is_unauthorized(&self) -> bool {
        matches!(self.kind, McpErrorKind::Unauthorized { .. })
    }

    pub fn is_http_status(&self) -> bool {
        matches!(self.kind, McpErrorKind::HttpStatus(_))
    }

    /// Whether the request got no valid reply, but may get one if it is sent again.
    /// A JSON-RPC error is a valid reply, so it does not count: see [`Self::as_rpc`].
    pub fn is_transient(&self) -> bool {
        matches!(self.kind, McpErrorKind::HttpStatus(_) | McpErrorKind::Transient)
    }
}

impl From<McpError> for Diagnostic {
    fn from(error: McpError) -> Self {
        Self { notes: error.notes, ..Self::error(error.code, error.message) }
    }
}
