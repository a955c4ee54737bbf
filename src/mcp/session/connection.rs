//! JSON-RPC with one server: a request goes in, and its raw result comes out.

use std::collections::HashMap;
use std::process::ExitStatus;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use futures::future::join;

use super::busy_wait::BusyWait;
use super::inbox::{Inbox, ReplyStatus};
use super::open_calls::CallId;
use super::progress::ProgressToken;
use crate::base::output_tail::OutputTail;
use crate::base::sync::lock;
use crate::base::value::{Fields, Value, fields};
use crate::mcp::transport::{self, Transport};
use crate::mcp::{Capabilities, Endpoint, McpError, Message, Observer, Revision, Wire, is_handshake_method};

pub struct Connection {
    pub inbox: Arc<Inbox>,
    pub capabilities: Capabilities,
    /// Whether what the server sends during a request comes in the response to that request.
    pub has_stream_per_request: bool,
    pub transport: Box<dyn Transport>,
    next_id: AtomicU64,
    busy_wait: BusyWait,
    /// The id of the `subscriptions/listen` request for changes to the lists, once it has been sent.
    list_subscription: OnceLock<u64>,
    /// The id of the `subscriptions/listen` request for each resource, by its URI.
    resource_subscriptions: Mutex<HashMap<String, u64>>,
}

/// A request that has been given its id and is ready to send.
pub struct NumberedRequest {
    pub id: u64,
    progress_token: Option<ProgressToken>,
    pub message: Message,
}

impl Connection {
    pub async fn open(
        endpoint: &Endpoint,
        capabilities: &Capabilities,
        observer: &Observer,
        stderr: &OutputTail,
    ) -> Result<Self, McpError> {
        let inbox = Inbox::new(observer, capabilities);
        let wire = Wire::new(observer.clone(), inbox.clone());
        let transport = transport::open(endpoint, &wire, stderr).await?;
        Ok(Self {
            inbox,
            capabilities: capabilities.clone(),
            has_stream_per_request: matches!(endpoint, Endpoint::Http(http) if !http.is_legacy_sse),
            transport,
            next_id: AtomicU64::new(1),
            busy_wait: BusyWait::new(),
            list_subscription: OnceLock::new(),
            resource_subscriptions: Mutex::default(),
        })
    }

    /// Sends a request of the handshake, which belongs to no call.
    pub async fn request(&self, revision: Revision, method: &str, params: Fields) -> Result<Value, McpError> {
        self.send(self.build_request(revision, method, params), None).await
    }

    /// Sends a request on behalf of `call` and waits for the reply. Dropping the future cancels the request
    /// at the server.
    pub async fn send(&self, request: NumberedRequest, call: Option<CallId>) -> Result<Value, McpError> {
        let NumberedRequest { id, progress_token, message } = request;
        let method = message.method().unwrap_or_default();
        let reply = self.inbox.expect_reply(id, call, progress_token)?;
        let mut guard = RequestGuard { connection: self, id, is_cancellable: !is_handshake_method(method) };
        let sent_at = Instant::now();
        // The busy wait starts second, so that it does not delay the write.
        let send = join(self.transport.send(&message), async { self.busy_wait.start(&self.inbox, sent_at) });
        let outcome = tokio::select! {
            biased;
            outcome = reply => outcome.unwrap_or_else(|_| Err(McpError::closed("the connection was closed"))),
            (Err(error), ()) = send => {
                guard.is_cancellable = false;
                Err(error)
            }
        };
        self.busy_wait.record_reply_time(sent_at.elapsed());
        outcome
    }

    /// Sends a request whose reply nobody waits for, such as one that cancels a task.
    pub fn request_in_background(&self, revision: Revision, method: &str, params: Fields) {
        let request = self.build_request(revision, method, params);
        self.inbox.ignore_reply(request.id);
        self.transport.send_in_background(request.message);
    }

    pub async fn notify(&self, method: &str) -> Result<(), McpError> {
        self.transport.send(&Message::notification(method, Fields::new().into())).await
    }

    /// Opens the subscription to changes of the lists, unless that is open already. A refusal is ignored.
    pub async fn subscribe_to_lists(&self, revision: Revision, filter: Fields) {
        if self.list_subscription.get().is_some() {
            return;
        }
        let request = self.build_subscription(revision, filter);
        self.list_subscription.set(request.id).ok();
        self.inbox.ignore_reply(request.id);
        self.transport.subscribe(request.id, request.message).await.ok();
    }

    /// Opens a subscription in the place of any earlier one to `uri`. Returns what the server acknowledges.
    pub async fn subscribe_to_resource(
        &self,
        revision: Revision,
        uri: &str,
        filter: Fields,
    ) -> Result<Value, McpError> {
        self.unsubscribe_from_resource(uri);
        let NumberedRequest { id, message, .. } = self.build_subscription(revision, filter);
        let acknowledgement = self.inbox.expect_reply(id, None, None)?;
        let _guard = RequestGuard { connection: self, id, is_cancellable: false };
        lock(&self.resource_subscriptions).insert(uri.to_owned(), id);
        self.transport.subscribe(id, message).await?;
        acknowledgement.await.unwrap_or_else(|_| Err(McpError::closed("the connection was closed")))
    }

    pub fn unsubscribe_from_resource(&self, uri: &str) {
        let subscription = lock(&self.resource_subscriptions).remove(uri);
        if let Some(id) = subscription {
            self.cancel(id);
            self.transport.unsubscribe(id);
        }
    }

    fn build_subscription(&self, revision: Revision, filter: Fields) -> NumberedRequest {
        self.build_request(revision, "subscriptions/listen", fields([("notifications", filter.into())]))
    }

    pub fn crash(&self) -> Option<ExitStatus> {
        self.transport.crash()
    }

    fn cancel(&self, id: u64) {
        let params = Value::map([("requestId", id.into()), ("reason", "the client stopped waiting".into())]);
        self.transport.send_in_background(Message::notification("notifications/cancelled", params));
    }

    pub async fn close(&self) {
        let resource_subscriptions = std::mem::take(&mut *lock(&self.resource_subscriptions));
        for id in resource_subscriptions.values().chain(self.list_subscription.get()) {
            self.cancel(*id);
        }
        self.transport.close().await;
    }

    pub fn build_request(&self, revision: Revision, method: &str, mut params: Fields) -> NumberedRequest {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let mut meta = revision.request_meta(&self.capabilities);
        let mut progress_token = None;
        if !is_handshake_method(method) {
            meta.insert("progressToken".into(), id.into());
            progress_token = Some(ProgressToken::Number(id));
        }
        // A `request` step may have a `_meta` of its own, whose entries override Ocarina's.
        if let Some(step_meta) = params.get("_meta").and_then(Value::fields) {
            if let Some(token) = step_meta.get("progressToken") {
                progress_token = Some(ProgressToken::new(token));
            }
            meta.extend(step_meta);
        }
        if !meta.is_empty() {
            params.insert("_meta".into(), meta.into());
        }
        NumberedRequest { id, progress_token, message: Message::request(id.into(), method, params.into()) }
    }
}

/// Unregisters a request when its future ends or is dropped, and cancels it if the server still owes a reply.
struct RequestGuard<'a> {
    connection: &'a Connection,
    id: u64,
    is_cancellable: bool,
}

impl Drop for RequestGuard<'_> {
    fn drop(&mut self) {
        let status = self.connection.inbox.stop_waiting(self.id);
        if status == ReplyStatus::Outstanding && self.is_cancellable {
            self.connection.cancel(self.id);
        }
    }
}
