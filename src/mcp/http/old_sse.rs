//! HTTP+SSE, from 2024-11-05: one long GET brings every message, and first says where to POST.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use reqwest::header::ACCEPT;
use reqwest::{Method, Url};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::client::{Client, EVENT_STREAM, is_event_stream};
use super::events::SseEvents;
use crate::base::web::address;
use crate::mcp::message::Message;
use crate::mcp::transport::Transport;
use crate::mcp::wire::Wire;
use crate::mcp::{HttpEndpoint, McpError};

const TIME_TO_NAME_ENDPOINT: Duration = Duration::from_secs(20);

pub struct EventTransport {
    postbox: Arc<Postbox>,
    _reader: AbortOnDropHandle<()>,
}

struct Postbox {
    client: Client,
    url: Url,
}

impl EventTransport {
    pub async fn open(endpoint: &HttpEndpoint, wire: &Arc<Wire>) -> Result<Self, McpError> {
        let client = Client::new(endpoint, wire)?;
        let response =
            client.send(client.request(Method::GET, &endpoint.url).header(ACCEPT, EVENT_STREAM)).await?;
        if !is_event_stream(&response) {
            return Err(client.read(response).await.unexpected());
        }
        let mut events = SseEvents::of(response);
        let endpoint = timeout(TIME_TO_NAME_ENDPOINT, events.next("endpoint")).await.unwrap_or(Ok(None))?;
        let unnamed = || {
            McpError::closed(format!("the event stream of {} names no endpoint to POST to", endpoint.address()))
        };
        let url = endpoint.and_then(|endpoint| endpoint.url.join(endpoint.trim()).ok()).ok_or_else(unnamed)?;
        if url.origin() != endpoint.url.origin() {
            let (asked, own) = (address(&url), endpoint.address());
            return Err(McpError::permanent(
                crate::base::diagnostic::Code::InvalidServer,
                format!("{own} wants its messages at {asked}, which is another origin"),
            ));
        }
        let postbox = Arc::new(Postbox { client, url });
        Ok(Self { _reader: AbortOnDropHandle::new(tokio::spawn(postbox.clone().read(events))), postbox })
    }
}

impl Postbox {
    async fn post(&self, message: &Message) -> Result<(), McpError> {
        let answered = self.client.read(self.client.send(self.client.post(&self.url, message)).await?).await;
        if answered.status.is_success() { Ok(()) } else { Err(answered.unexpected()) }
    }

    fn post_in_passing(self: &Arc<Self>, message: Message) {
        let postbox = self.clone();
        self.client.run_errand(async move { drop(postbox.post(&message).await) });
    }

    async fn read(self: Arc<Self>, mut events: SseEvents) {
        let wire = &self.client.wire;
        let reason = loop {
            match events.next("message").await {
                Ok(Some(frame)) => {
                    let replies = wire
                        .incoming(frame)
                        .into_iter()
                        .filter_map(|message| wire.listener.on_message(message, None));
                    replies.for_each(|reply| self.post_in_passing(reply));
                }
                Ok(None) => break "the server ended its event stream".to_owned(),
                Err(error) => break error.message,
            }
        };
        wire.listener.on_close(reason);
    }
}

#[async_trait]
impl Transport for EventTransport {
    async fn send(&self, message: &Message) -> Result<(), McpError> {
        self.postbox.post(message).await
    }

    fn send_in_background(&self, message: Message) {
        self.postbox.post_in_passing(message);
    }

    async fn close(&self) {
        self.postbox.client.finish_errands().await;
    }
}
