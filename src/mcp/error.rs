use crate::base::diagnostic::{Code, Diagnostic, Note};
use crate::base::value::Value;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct McpError {
    pub kind: McpErrorKind,
    pub message: String,
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug)]
pub enum McpErrorKind {
    /// The server understood, and said no.
    Rpc(Box<RpcError>),
    /// The server is gone for the rest of the run.
    Closed,
    /// An HTTP status other than success, with no JSON-RPC error to go with it.
    Status(u16),
    /// The server does not accept the caller. The challenge is its `WWW-Authenticate`.
    Unauthorized { challenge: Option<String> },
    /// This exchange failed, but the next may not.
    Exchange,
    /// The rondo or the server has to change before this can work.
    Mismatch,
}

#[derive(Clone, Debug)]
pub struct RpcError {
    pub code: i64,
    pub message: String,
    /// As it was sent.
    pub whole: Value,
}

impl RpcError {
    pub const UNREADABLE: i64 = -32700;
    pub const INTERNAL: i64 = -32603;
    pub const METHOD_NOT_FOUND: i64 = -32601;
    pub const MISSING_CAPABILITY: i64 = -32021;
    pub const UNSUPPORTED_REVISION: i64 = -32022;
}

impl McpError {
    pub fn new(kind: McpErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), notes: Vec::new() }
    }

    pub fn closed(message: impl Into<String>) -> Self {
        Self::new(McpErrorKind::Closed, message)
    }

    pub fn exchange(message: impl Into<String>) -> Self {
        Self::new(McpErrorKind::Exchange, message)
    }

    pub fn mismatch(message: impl Into<String>) -> Self {
        Self::new(McpErrorKind::Mismatch, message)
    }

    /// From the `error` of a reply.
    pub fn rpc(whole: Value) -> Self {
        let code = whole.get("code").and_then(|code| code.text().parse().ok()).unwrap_or_default();
        let message = whole.get("message").unwrap_or_else(|| whole.clone()).text().into_owned();
        let described = format!("{message} (JSON-RPC error {code})");
        Self::new(McpErrorKind::Rpc(Box::new(RpcError { code, message, whole })), described)
    }

    pub fn note(mut self, label: &'static str, text: impl Into<String>) -> Self {
        self.notes.push(Note { label, text: text.into() });
        self
    }

    /// With its notes, for where there is room for one text only.
    pub fn in_full(&self) -> String {
        self.notes
            .iter()
            .fold(self.message.clone(), |text, note| format!("{text}; {}: {}", note.label, note.text))
    }

    pub fn as_rpc(&self) -> Option<&RpcError> {
        match &self.kind {
            McpErrorKind::Rpc(error) => Some(error),
            _ => None,
        }
    }

    pub fn is_rpc(&self, code: i64) -> bool {
        self.as_rpc().is_some_and(|error| error.code == code)
    }

    pub fn is_closed(&self) -> bool {
        matches!(self.kind, McpErrorKind::Closed)
    }

    /// Such as "cannot start the server: …".
    pub fn within(self, what_failed: &str) -> Self {
        Self { message: format!("{what_failed}: {}", self.message), ..self }
    }
}

impl From<McpError> for Diagnostic {
    fn from(error: McpError) -> Self {
        Self { notes: error.notes, ..Self::error(Code::ProtocolError, error.message) }
    }
}
