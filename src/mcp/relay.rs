//! Passing frames between a host on stdio and any server, unchanged.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::future::{AbortHandle, Abortable, abortable};
use futures::stream::{FuturesUnordered, StreamExt};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use super::host::{HostInput, send_to_host};
use super::launch::LaunchedServer;
use super::message::Message;
use super::transport::{self, Transport};
use super::wire::{Listener, Observer, Wire};
use super::{Direction, Endpoint, HttpEndpoint, McpError, McpErrorKind, RpcError};
use crate::base::output_tail::OutputTail;
use crate::base::secrets::mask;

/// How long running calls have to finish after the host has closed stdin.
const FINISH_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Relay {
    endpoint: Endpoint,
    wire: Arc<Wire>,
    transport: Arc<dyn Transport>,
    from_server: mpsc::UnboundedReceiver<ServerEvent>,
    /// The host's requests that have no reply yet, by their ids. A handle stops the sending of its request.
    pending: HashMap<String, AbortHandle>,
    _launched: Option<LaunchedServer>,
}

enum ServerEvent {
    Message(Message),
    /// No more messages will come, for this reason.
    Closed(String),
}

struct ChannelListener(mpsc::UnboundedSender<ServerEvent>);

impl Listener for ChannelListener {
    fn on_message(&self, message: Message, _in_response_to: Option<&Message>) -> Option<Message> {
        self.0.send(ServerEvent::Message(message)).ok();
        None
    }

    fn on_close(&self, reason: String) {
        self.0.send(ServerEvent::Closed(reason)).ok();
    }
}

impl Relay {
    pub async fn open(endpoint: &Endpoint, observer: &Observer) -> Result<Self, McpError> {
        let _launched = LaunchedServer::start(endpoint, observer, &OutputTail::default()).await?;
        let (sender, from_server) = mpsc::unbounded_channel();
        let wire = Wire::new(observer.clone(), Arc::new(ChannelListener(sender)));
        let transport = transport::open(endpoint, &wire, &OutputTail::default()).await?.into();
        Ok(Self {
            endpoint: endpoint.clone(),
            wire,
            transport,
            from_server,
            pending: HashMap::new(),
            _launched,
        })
    }

    /// Runs until the host leaves or `stop` completes. `on_message` sees each message before the other side does.
    pub async fn run(
        mut self,
        mut on_message: impl FnMut(Direction, &Message),
        stop: impl Future<Output = ()>,
    ) -> Result<(), McpError> {
        let mut host = HostInput::start();
        let mut stop = std::pin::pin!(stop);
        let mut sending = FuturesUnordered::new();
        // It is set when the host has closed stdin.
        let mut deadline = None;
        let result = loop {
            tokio::select! {
                biased;
                Some(event) = self.from_server.recv() => match event {
                    ServerEvent::Message(message) => {
                        on_message(Direction::Received, &message);
                        self.pass_to_host(&message);
                    }
                    ServerEvent::Closed(reason) => break Err(McpError::closed(reason)),
                },
                Some(sent) = sending.next() => {
                    if let Ok((request, Err(error))) = sent {
                        self.reply_with_error(&request, &error);
                    }
                }
                () = std::future::ready(()), if deadline.is_some() && self.pending.is_empty() => break Ok(()),
                () = sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() => break Ok(()),
                () = &mut stop => break Ok(()),
                message = host.next(), if deadline.is_none() => {
                    let Some(message) = message else {
                        deadline = Some(Instant::now() + FINISH_TIMEOUT);
                        continue;
                    };
                    on_message(Direction::Sent, &message);
                    if message.method() == Some("notifications/cancelled") {
                        self.cancel_request(message);
                    } else if message.is_request() && message.method() != Some("initialize") {
                        sending.push(self.start_request(message));
                    } else {
                        // Later messages depend on this one, so they wait for it.
                        tokio::select! {
                            () = self.send_and_wait(&message) => {}
                            () = &mut stop => break Ok(()),
                        }
                    }
                }
            }
        };
        drop(sending);
        self.transport.close().await;
        result
    }

    fn pass_to_host(&mut self, message: &Message) {
        if let (None, Some(id)) = (message.method(), message.id()) {
            self.pending.remove(&*id.text());
        }
        send_to_host(message);
    }

    /// Returns the future that sends the request. Over HTTP that lasts until the reply has come.
    fn start_request(
        &mut self,
        request: Message,
    ) -> Abortable<impl Future<Output = (Message, Result<(), McpError>)> + use<>> {
        let id = request.id().map(|id| id.text().into_owned()).unwrap_or_default();
        let transport = self.transport.clone();
        let (send, handle) = abortable(async move {
            let result = transport.send(&request).await;
            (request, result)
        });
        self.pending.insert(id, handle);
        send
    }

    fn cancel_request(&mut self, notification: Message) {
        if let Some(id) = notification.params().get("requestId")
            && let Some(request) = self.pending.remove(&*id.text())
        {
            request.abort();
        }
        self.transport.send_in_background(notification);
    }

    async fn send_and_wait(&mut self, message: &Message) {
        let mut result = self.transport.send(message).await;
        // A server that rejects `initialize` in this way may use the older HTTP+SSE transport.
        if let Err(McpError { kind: McpErrorKind::HttpStatus(400 | 404 | 405), .. }) = &result
            && message.method() == Some("initialize")
            && let Some(legacy) = self.open_legacy_transport().await
        {
            self.transport = legacy.into();
            result = self.transport.send(message).await;
        }
        if let Err(error) = result {
            self.reply_with_error(message, &error);
        }
    }

    async fn open_legacy_transport(&self) -> Option<Box<dyn Transport>> {
        let Endpoint::Http(endpoint) = &self.endpoint else { return None };
        let legacy = Endpoint::Http(Box::new(HttpEndpoint { is_legacy_sse: true, ..*endpoint.clone() }));
        transport::open(&legacy, &self.wire, &OutputTail::default()).await.ok()
    }

    /// Tells the host why its request could not be sent. That is not the server's reply, so `on_message`
    /// does not see it.
    fn reply_with_error(&mut self, request: &Message, error: &McpError) {
        let (Some(method), Some(id)) = (request.method(), request.id()) else { return };
        // A host tries `server/discover` to find out the server's revision, so a refusal is expected.
        let is_refused_probe =
            method == "server/discover" && matches!(error.kind, McpErrorKind::HttpStatus(_));
        if !is_refused_probe {
            self.wire.warn(format!("did not get a request: {}", error.message_with_notes()));
        }
        let code = if is_refused_probe { RpcError::METHOD_NOT_FOUND } else { RpcError::INTERNAL };
        self.pass_to_host(&Message::error(id.clone(), code, &mask(&error.message_with_notes())));
    }
}
