//! The revisions of MCP, which are named by their dates.

use std::fmt;

use serde_json::json;

use super::{Capabilities, RpcError};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::value::{Fields, Value, fields};

/// In a revision with no handshake, each request names the revision under this key of its `_meta`.
pub const REVISION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
/// There, a request also names the least level of the log messages that it wants.
pub const LOG_LEVEL_KEY: &str = "io.modelcontextprotocol/logLevel";

/// A revision of the protocol that Ocarina speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Revision(&'static str);

impl Revision {
    pub const ALL: [Self; 5] = [
        Self("2024-11-05"),
        Self("2025-03-26"),
        Self("2025-06-18"),
        Self::NEWEST_WITH_HANDSHAKE,
        Self::NEWEST,
    ];
    pub(super) const NEWEST_WITH_HANDSHAKE: Self = Self("2025-11-25");
    pub(super) const NEWEST: Self = Self("2026-07-28");

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|revision| revision.0 == name)
    }

    /// Reads a server's `protocol`. It returns `None` for `auto`.
    pub fn pin(text: &str) -> Result<Option<Self>, Diagnostic> {
        if text == "auto" {
            return Ok(None);
        }
        if let Some(revision) = Self::named(text) {
            return Ok(Some(revision));
        }
        let error = Diagnostic::error(Code::InvalidServer, format!("unknown protocol revision `{text}`"));
        Err(error.note("known", format!("auto, {}", Self::ALL.map(Self::as_str).join(", "))))
    }

    /// The JSON-RPC error for a client that asks for this revision, unless Ocarina speaks it.
    pub fn unsupported_error(requested: &str) -> Option<Value> {
        if Self::named(requested).is_some() {
            return None;
        }
        let data = json!({ "supported": Self::ALL.map(Self::as_str), "requested": requested });
        let code = RpcError::UNSUPPORTED_REVISION;
        Some(json!({ "code": code, "message": "unsupported protocol version", "data": data }).into())
    }

    pub fn as_str(self) -> &'static str {
        self.0
    }

    pub fn has_structured_content(self) -> bool {
        self >= Self("2025-06-18")
    }

    pub fn has_handshake(self) -> bool {
        self <= Self::NEWEST_WITH_HANDSHAKE
    }

    /// In a revision with no handshake, each request describes the client in its `_meta`.
    pub(super) fn request_meta(self, capabilities: &Capabilities) -> Fields {
        if self.has_handshake() {
            return Fields::new();
        }
        fields([
            (REVISION_KEY, self.0.into()),
            ("io.modelcontextprotocol/clientInfo", client_info()),
            ("io.modelcontextprotocol/clientCapabilities", capabilities.declaration(self)),
            // The older revisions send log messages unasked.
            (LOG_LEVEL_KEY, "debug".into()),
        ])
    }
}

pub fn client_info() -> Value {
    Value::map([("name", "ocarina".into()), ("version", env!("CARGO_PKG_VERSION").into())])
}

impl fmt::Display for Revision {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.0)
    }
}
