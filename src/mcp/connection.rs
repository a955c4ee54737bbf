//! JSON-RPC with one server: a request in, its raw result out.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::inbox::Inbox;
use super::message::Message;
use super::transport::{self, Transport};
use super::wire::{Observer, Wire};
use super::{Capabilities, Endpoint, McpError, Revision};
use crate::base::output_tail::OutputTail;
use crate::base::value::{Fields, Value};

pub struct Connection {
    pub inbox: Arc<Inbox>,
    pub capabilities: Capabilities,
    transport: Box<dyn Transport>,
    next_id: AtomicU64,
}

impl Connection {
    pub async fn open(
        endpoint: &Endpoint,
        capabilities: &Capabilities,
        observer: &Observer,
        stderr: &OutputTail,
    ) -> Result<Self, McpError> {
        let inbox = Inbox::new(observer, capabilities);
        let transport =
            transport::open(endpoint, &Wire::new(observer.clone(), inbox.clone()), stderr).await?;
        Ok(Self { inbox, capabilities: capabilities.clone(), transport, next_id: AtomicU64::new(1) })
    }

    /// Dropping the future cancels the request at the server.
    pub async fn request(&self, revision: Revision, method: &str, params: Fields) -> Result<Value, McpError> {
        let (id, message) = self.compose(revision, method, params);
        let reply = self.inbox.expect(id)?;
        let mut pending = Pending { connection: self, id, is_cancellable: !is_opening(method) };
        tokio::select! {
            biased;
            outcome = reply => outcome.unwrap_or_else(|_| Err(McpError::closed("the connection was closed"))),
            Err(error) = self.transport.send(&message) => {
                pending.is_cancellable = false;
                Err(error)
            }
        }
    }

    /// Sends a request for which nobody waits, such as one that cancels a task.
    pub fn request_in_passing(&self, revision: Revision, method: &str, params: Fields) {
        self.transport.send_in_passing(self.compose(revision, method, params).1);
    }

    pub async fn notify(&self, method: &str) -> Result<(), McpError> {
        self.transport.send(&Message::notification(method, Fields::new().into())).await
    }

    fn compose(&self, revision: Revision, method: &str, mut params: Fields) -> (u64, Message) {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let mut meta = revision.introduction(&self.capabilities);
        if !is_opening(method) {
            meta.insert("progressToken".into(), id.into());
        }
        // A `request` step may have a `_meta` of its own.
        meta.extend(params.get("_meta").and_then(Value::fields).unwrap_or_default());
        if !meta.is_empty() {
            params.insert("_meta".into(), meta.into());
        }
        (id, Message::request(id.into(), method, params.into()))
    }

    pub async fn close(self) {
        self.transport.close().await;
    }
}

fn is_opening(method: &str) -> bool {
    matches!(method, "initialize" | "server/discover")
}

struct Pending<'a> {
    connection: &'a Connection,
    id: u64,
    is_cancellable: bool,
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        if self.connection.inbox.forget(self.id) && self.is_cancellable {
            let params =
                Value::map([("requestId", self.id.into()), ("reason", "the client stopped waiting".into())]);
            self.connection
                .transport
                .send_in_passing(Message::notification("notifications/cancelled", params));
        }
    }
}
