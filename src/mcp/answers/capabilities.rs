//! Which questions a rondo can answer on one server, and how that is declared to the server.

use std::sync::Arc;

use serde_json::json;

use crate::base::value::{Fields, Value};
use crate::mcp::Revision;

/// The client's capabilities. Ocarina declares only what the rondo has answers for.
#[derive(Clone, Default, PartialEq)]
pub struct Capabilities {
    /// Whether some step has an `accept`, `decline` or `cancel` answer.
    pub elicitation: bool,
    /// Whether some step has a `sample` answer.
    pub sampling: bool,
    pub rounds: Arc<[SamplingRound]>,
    pub roots: Option<Arc<[Root]>>,
}

/// One entry under `llm`: the response for a sampling request with this prompt.
#[derive(Clone, PartialEq)]
pub struct SamplingRound {
    pub prompt: String,
    pub response: String,
    pub model: Option<String>,
}

/// One entry of the answer to `roots/list`.
#[derive(PartialEq)]
pub struct Root {
    pub uri: String,
    pub name: Option<String>,
}

impl Capabilities {
    /// Adds what another rondo can answer, for a server that both use.
    pub fn add(&mut self, other: &Self) {
        self.elicitation |= other.elicitation;
        self.sampling |= other.sampling;
        let new_rounds = other.rounds.iter().filter(|round| !self.rounds.contains(round));
        self.rounds = self.rounds.iter().chain(new_rounds).cloned().collect();
    }

    /// The `capabilities` object that a server of this revision is sent.
    pub(in crate::mcp) fn declaration(&self, revision: Revision) -> Value {
        let mut declared = Fields::new();
        if self.elicitation {
            let has_modes = revision >= Revision::NEWEST_WITH_HANDSHAKE;
            let modes = if has_modes { json!({ "form": {}, "url": {} }) } else { json!({}) };
            declared.insert("elicitation".into(), modes.into());
        }
        if self.sampling || !self.rounds.is_empty() {
            declared.insert("sampling".into(), json!({}).into());
        }
        if self.roots.is_some() {
            declared.insert("roots".into(), json!({}).into());
        }
        if !revision.has_handshake() {
            declared.insert("extensions".into(), json!({ "io.modelcontextprotocol/tasks": {} }).into());
        }
        declared.into()
    }
}
