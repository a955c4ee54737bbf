//! The HTTP+SSE transport of 2024-11-05.
//!
//! One long GET brings every message from the server. Its first event says where the client is to POST.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use reqwest::header::ACCEPT;
use reqwest::{Method, Url};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::client::{EVENT_STREAM, HttpClient, is_event_stream};
use super::events::{ENDPOINT_EVENT, MESSAGE_EVENT, SseEvents};
use crate::base::diagnostic::Code;
use crate::base::web::address;
use crate::mcp::message::Message;
use crate::mcp::transport::Transport;
use crate::mcp::wire::Wire;
use crate::mcp::{HttpEndpoint, McpError};

const ENDPOINT_EVENT_TIMEOUT: Duration = Duration::from_secs(20);

pub struct LegacySseTransport {
    poster: Arc<MessagePoster>,
    _reader: AbortOnDropHandle<()>,
}

struct MessagePoster {
    client: HttpClient,
    url: Url,
}

impl LegacySseTransport {
    pub async fn open(endpoint: &HttpEndpoint, wire: &Arc<Wire>) -> Result<Self, McpError> {
        let client = HttpClient::new(endpoint, wire)?;
        let response =
            client.send(client.request(Method::GET, &endpoint.url).header(ACCEPT, EVENT_STREAM)).await?;
        if !is_event_stream(&response) {
            return Err(client.read(response).await.to_error());
        }
        let mut events = SseEvents::of(response);
        let event =
            timeout(ENDPOINT_EVENT_TIMEOUT, events.next_named(ENDPOINT_EVENT)).await.unwrap_or(Ok(None))?;
        let Some(url) = event.and_then(|text| endpoint.url.join(text.trim()).ok()) else {
            return Err(McpError::closed(format!(
                "the event stream of {} names no endpoint to POST to",
                endpoint.address()
            )));
        };
        // The headers may hold credentials, which are only for the server's own origin.
        if url.origin() != endpoint.url.origin() {
            let message = format!(
                "{} wants its messages at {}, which is another origin",
                endpoint.address(),
                address(&url)
            );
            return Err(McpError::permanent(Code::ProtocolError, message));
        }
        let poster = Arc::new(MessagePoster { client, url });
        Ok(Self { _reader: AbortOnDropHandle::new(tokio::spawn(poster.clone().read_events(events))), poster })
    }
}

impl MessagePoster {
    async fn post(&self, message: &Message) -> Result<(), McpError> {
        let response = self.client.send(self.client.post(&self.url, message)).await?;
        let response = self.client.read(response).await;
        if response.status.is_success() { Ok(()) } else { Err(response.to_error()) }
    }

    fn post_in_background(self: &Arc<Self>, message: Message) {
        let poster = self.clone();
        self.client.spawn_background(message.text().len(), async move {
            poster.post(&message).await.ok();
        });
    }

    async fn read_events(self: Arc<Self>, mut events: SseEvents) {
        let wire = &self.client.wire;
        let reason = loop {
            match events.next_named(MESSAGE_EVENT).await {
                Ok(Some(frame)) => {
                    for message in wire.incoming(frame) {
                        if let Some(reply) = wire.listener.on_message(message, None) {
                            self.post_in_background(reply);
                        }
                    }
                }
                Ok(None) => break "the server ended its event stream".to_owned(),
                Err(error) => break error.message,
            }
        };
        wire.listener.on_close(reason);
    }
}

#[async_trait]
impl Transport for LegacySseTransport {
    async fn send(&self, message: &Message) -> Result<(), McpError> {
        self.poster.post(message).await
    }

    fn send_in_background(&self, message: Message) {
        self.poster.post_in_background(message);
    }

    async fn close(&self) {
        self.poster.client.finish_background_tasks().await;
    }
}
