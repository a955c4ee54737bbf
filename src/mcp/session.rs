use std::sync::{Arc, Mutex};

use super::catalog::Tools;
use super::connection::Connection;
use super::handshake::{self, Agreement};
use super::wire::Observer;
use super::{Answer, Endpoint, McpError, ServerTarget};
use crate::base::output_tail::OutputTail;
use crate::base::value::{Fields, Value};

/// A server that has been reached and has agreed on a revision.
pub struct Session {
    pub(super) connection: Connection,
    pub(super) agreement: Agreement,
    pub(super) is_over_http: bool,
    pub(super) tools: Mutex<Option<Arc<Tools>>>,
}

impl Session {
    pub async fn start(
        target: &ServerTarget,
        observer: &Observer,
        stderr: &OutputTail,
    ) -> Result<Self, McpError> {
        let patience = target.startup_timeout;
        let connected = tokio::time::timeout(patience, handshake::connect(target, observer, stderr)).await;
        let overdue = |_| {
            let tried = match &target.endpoint {
                Endpoint::Stdio(launch) => launch.command.display().to_string(),
                Endpoint::Http(web) => web.address(),
                Endpoint::Replay(_) => "the cassette".to_owned(),
            };
            McpError::closed(format!("it did not answer within its `startup_timeout` of {patience:?}"))
                .note("tried", tried)
                .note("help", "`--trace` shows which request was left without a reply")
        };
        let (connection, agreement) = connected.map_err(overdue)??;
        let is_over_http = matches!(target.endpoint, Endpoint::Http(_));
        Ok(Self { connection, agreement, is_over_http, tools: Mutex::default() })
    }

    /// The server's name, version and protocol revision.
    pub fn identity(&self) -> &Value {
        &self.agreement.identity
    }

    pub fn instructions(&self) -> &str {
        &self.agreement.instructions
    }

    /// Whether the server declares a capability, such as `prompts`.
    pub fn offers(&self, capability: &str) -> bool {
        self.agreement.capabilities.get(capability).is_some_and(|details| details.json() != "null")
    }

    pub fn has_ended(&self) -> bool {
        self.connection.inbox.has_ended()
    }

    /// Those since this was last asked.
    pub fn take_notifications(&self) -> Vec<Value> {
        self.connection.inbox.take_notifications()
    }

    /// Has these answers ready for the server's questions, and returns those that were left.
    pub fn swap_answers(&self, answers: Vec<Answer>) -> Vec<Answer> {
        self.connection.inbox.swap_answers(answers)
    }

    /// One request and its reply, with nothing followed up.
    pub(super) async fn exchange(&self, method: &str, params: Fields) -> Result<Value, McpError> {
        self.connection.request(self.agreement.revision, method, params).await
    }

    pub async fn close(self) {
        self.connection.close().await;
    }
}
