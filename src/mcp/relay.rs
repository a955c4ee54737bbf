//! Passing frames between a host on stdio and any server, unchanged.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::future::{AbortHandle, abortable};
use futures::stream::{FuturesUnordered, StreamExt};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use super::host::{HostInput, send_to_host};
use super::message::Message;
use super::transport::{self, Transport};
use super::wire::{Listener, Observer, Wire};
use super::{Direction, Endpoint, HttpEndpoint, McpError, McpErrorKind, RpcError};
use crate::base::output_tail::OutputTail;

/// How long the calls that are under way have, once the host has closed its end.
const TIME_TO_FINISH: Duration = Duration::from_secs(5);

pub struct Relay {
    endpoint: Endpoint,
    wire: Arc<Wire>,
    transport: Arc<dyn Transport>,
    /// Each message of the server's, and at last the reason why there are no more.
    heard: mpsc::UnboundedReceiver<Result<Message, String>>,
}

struct Forward(mpsc::UnboundedSender<Result<Message, String>>);

impl Listener for Forward {
    fn on_message(&self, message: Message, _in_response_to: Option<&Message>) -> Option<Message> {
        self.0.send(Ok(message)).ok();
        None
    }

    fn on_close(&self, reason: String) {
        self.0.send(Err(reason)).ok();
    }
}

impl Relay {
    pub async fn open(endpoint: &Endpoint, observer: &Observer) -> Result<Self, McpError> {
        let (sender, heard) = mpsc::unbounded_channel();
        let wire = Wire::new(observer.clone(), Arc::new(Forward(sender)));
        let transport = transport::open(endpoint, &wire, &OutputTail::default()).await?.into();
        Ok(Self { endpoint: endpoint.clone(), wire, transport, heard })
    }

    /// Until the host leaves or `stop` comes. `note` sees each message before the other side does.
    pub async fn run(
        mut self,
        mut note: impl FnMut(Direction, &Message),
        stop: impl Future<Output = ()>,
    ) -> Result<(), McpError> {
        let (mut host, mut stop) = (HostInput::start(), std::pin::pin!(stop));
        let mut sending = FuturesUnordered::new();
        let mut unanswered: HashMap<String, AbortHandle> = HashMap::new();
        let mut deadline = None;
        let outcome = loop {
            tokio::select! {
                biased;
                Some(heard) = self.heard.recv() => {
                    let message = match heard {
                        Ok(message) => message,
                        Err(reason) => break Err(McpError::closed(reason)),
                    };
                    if let (None, Some(id)) = (message.method(), message.id()) {
                        unanswered.remove(&*id.text());
                    }
                    note(Direction::Received, &message);
                    send_to_host(&message);
                }
                Some(sent) = sending.next() => {
                    if let Ok((request, Err(error))) = sent {
                        self.give_up(&request, &error).inspect(|id| drop(unanswered.remove(id)));
                    }
                }
                () = std::future::ready(()), if deadline.is_some() && unanswered.is_empty() => break Ok(()),
                () = sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() => break Ok(()),
                () = &mut stop => break Ok(()),
                message = host.next(), if deadline.is_none() => {
                    let Some(message) = message else {
                        deadline = Some(Instant::now() + TIME_TO_FINISH);
                        continue;
                    };
                    note(Direction::Sent, &message);
                    match (message.method(), message.id().map(|id| id.text().into_owned())) {
                        (Some("notifications/cancelled"), _) => {
                            let cancelled = message.params().get("requestId").and_then(|id| unanswered.remove(&*id.text()));
                            cancelled.inspect(|sending| sending.abort());
                            self.transport.send_in_background(message);
                        }
                        (Some(method), Some(id)) if method != "initialize" => {
                            let transport = self.transport.clone();
                            let (send, handle) = abortable(async move { (message.clone(), transport.send(&message).await) });
                            sending.push(send);
                            unanswered.insert(id, handle);
                        }
                        // What follows these depends on them.
                        _ => tokio::select! {
                            () = self.send_in_turn(&message) => {}
                            () = &mut stop => break Ok(()),
                        },
                    }
                }
            }
        };
        drop(sending);
        self.transport.close().await;
        outcome
    }

    async fn send_in_turn(&mut self, message: &Message) {
        let mut sent = self.transport.send(message).await;
        if let (Endpoint::Http(web), Err(McpError { kind: McpErrorKind::HttpStatus(400 | 404 | 405), .. })) =
            (&self.endpoint, &sent)
            && message.method() == Some("initialize")
            && let Ok(old) = transport::open(
                &Endpoint::Http(Box::new(HttpEndpoint { is_old_sse: true, ..*web.clone() })),
                &self.wire,
                &OutputTail::default(),
            )
            .await
        {
            self.transport = old.into();
            sent = self.transport.send(message).await;
        }
        sent.err().and_then(|error| self.give_up(message, &error));
    }

    /// The host hears why its request got nowhere. That is no reply of the server's, so it is not noted.
    fn give_up(&self, request: &Message, error: &McpError) -> Option<String> {
        let id = request.id().filter(|_| request.is_request())?;
        let is_probe =
            request.method() == Some("server/discover") && matches!(error.kind, McpErrorKind::HttpStatus(_));
        if !is_probe {
            self.wire.warn(format!("did not get a request: {}", error.message_with_notes()));
        }
        let code = if is_probe { RpcError::METHOD_NOT_FOUND } else { RpcError::INTERNAL };
        send_to_host(&Message::error(
            id.clone(),
            code,
            &crate::base::secrets::mask(&error.message_with_notes()),
        ));
        Some(id.text().into_owned())
    }
}
