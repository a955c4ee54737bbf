//! Streamable HTTP: each message is a POST, answered with JSON or with a stream of events.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use reqwest::header::ACCEPT;
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::client::{Answered, Client, EVENT_STREAM, TIME_TO_PART, header, is_event_stream};
use super::events::SseEvents;
use super::headers::Mirrors;
use crate::base::sync::lock;
use crate::base::value::{Fields, Value};
use crate::mcp::message::Message;
use crate::mcp::revision::REVISION_KEY;
use crate::mcp::transport::Transport;
use crate::mcp::wire::Wire;
use crate::mcp::{HttpEndpoint, McpError};

const SESSION_ID: &str = "mcp-session-id";
const REVISION: &str = "mcp-protocol-version";
const INITIALIZED: &str = "notifications/initialized";
/// In a row, with no new event between them.
const MOST_RECONNECTS: usize = 3;
const USUAL_RETRY: Duration = Duration::from_millis(500);
/// Some servers send the head of a stream only with its first event.
const TIME_TO_LISTEN: Duration = Duration::from_secs(1);

pub struct StreamableTransport(Arc<Link>);

struct Link {
    client: Client,
    state: Mutex<State>,
}

/// Of these 2026-07-28 has only the mirrors.
#[derive(Default)]
struct State {
    /// Kept for when the session has to be started anew.
    initialize: Option<Message>,
    revision: Option<String>,
    session: Option<String>,
    /// Reads what the server says outside any request.
    listener: Option<AbortOnDropHandle<()>>,
    mirrors: Mirrors,
}

enum Posted {
    Accepted,
    Replied(Message),
    /// The server no longer knows the session, and has done nothing.
    Expired(McpError),
}

impl StreamableTransport {
    pub fn new(endpoint: &HttpEndpoint, wire: &Arc<Wire>) -> Result<Self, McpError> {
        Ok(Self(Arc::new(Link { client: Client::new(endpoint, wire)?, state: Mutex::default() })))
    }
}

#[async_trait]
impl Transport for StreamableTransport {
    async fn send(&self, message: &Message) -> Result<(), McpError> {
        let mut posted = self.0.post(message).await?;
        if matches!(posted, Posted::Expired(_)) && message.is_request() {
            self.0.renew_session().await?;
            posted = self.0.post(message).await?;
        }
        match posted {
            Posted::Accepted => {}
            Posted::Replied(reply) => self.0.pass_on(reply, Some(message)),
            Posted::Expired(error) => return Err(error),
        }
        Ok(())
    }

    fn send_in_background(&self, message: Message) {
        // With no handshake, closing a request's stream is what cancels it.
        if message.is_request() || lock(&self.0.state).initialize.is_some() {
            self.0.post_in_passing(message);
        }
    }

    async fn close(&self) {
        let link = &self.0;
        link.client.finish_errands().await;
        if lock(&link.state).session.is_some() {
            let farewell = link.in_session(link.client.request(Method::DELETE, &link.client.url));
            timeout(TIME_TO_PART, link.client.send(farewell)).await.ok();
        }
    }
}

impl Drop for StreamableTransport {
    fn drop(&mut self) {
        lock(&self.0.state).listener = None;
    }
}

impl Link {
    fn in_session(&self, request: RequestBuilder) -> RequestBuilder {
        let state = lock(&self.state);
        let headers = [(SESSION_ID, &state.session), (REVISION, &state.revision)];
        let headers = headers.into_iter().filter_map(|(name, value)| Some((name, value.as_ref()?)));
        headers.fold(request, |request, (name, value)| request.header(name, value))
    }

    fn compose(&self, message: &Message) -> RequestBuilder {
        let request = self
            .client
            .post(&self.client.url, message)
            .header(ACCEPT, format!("application/json, {EVENT_STREAM}"));
        match message.params().get("_meta").and_then(|meta| meta.get_string(REVISION_KEY)) {
            Some(revision) => {
                request.header(REVISION, revision).headers(lock(&self.state).mirrors.headers_for(message))
            }
            None if message.method() == Some("initialize") => request,
            None => self.in_session(request),
        }
    }

    async fn post(self: &Arc<Self>, message: &Message) -> Result<Posted, McpError> {
        let response = self.client.send(self.compose(message)).await?;
        if !response.status().is_success() {
            return self.refusal(message, self.client.read(response).await);
        }
        if message.method() == Some("initialize") {
            let mut state = lock(&self.state);
            (state.initialize, state.session) = (Some(message.clone()), header(&response, SESSION_ID));
        }
        if !message.is_request() {
            if message.method() == Some(INITIALIZED) {
                self.listen().await;
            }
            return Ok(Posted::Accepted);
        }
        let reply = if is_event_stream(&response) {
            self.reply_among(SseEvents::of(response), message).await?
        } else {
            self.reply_in(self.client.read(response).await, message)?
        };
        match (message.method(), reply.outcome()) {
            (Some("initialize"), Ok(result)) => {
                lock(&self.state).revision = result.get_string("protocolVersion")
            }
            (Some("tools/list"), Ok(result)) => lock(&self.state).mirrors.learn(&result),
            _ => {}
        }
        Ok(Posted::Replied(reply))
    }

    fn post_in_passing(self: &Arc<Self>, message: Message) {
        let link = self.clone();
        self.client.run_errand(async move { drop(link.client.send(link.compose(&message)).await) });
    }

    fn pass_on(self: &Arc<Self>, message: Message, request: Option<&Message>) {
        if let Some(answer) = self.client.wire.listener.on_message(message, request) {
            self.post_in_passing(answer);
        }
    }

    /// Passes on the messages of a frame, but for the reply to `request`, which it returns.
    fn sift(self: &Arc<Self>, frame: String, request: &Message) -> Option<Message> {
        let is_reply = |message: &Message| {
            message.is_reply_to(request) || message.method().is_none() && message.id().is_none()
        };
        let (replies, others): (Vec<_>, Vec<_>) =
            self.client.wire.incoming(frame).into_iter().partition(is_reply);
        others.into_iter().for_each(|message| self.pass_on(message, Some(request)));
        replies.into_iter().next()
    }

    fn reply_in(self: &Arc<Self>, mut answered: Answered, request: &Message) -> Result<Message, McpError> {
        let unexpected = answered.unexpected();
        let body = std::mem::take(answered.body.as_mut().map_err(|error| error.clone())?);
        let is_json = body.trim_start_matches('\u{feff}').trim_start().starts_with(['{', '[']);
        is_json.then(|| self.sift(body, request)).flatten().ok_or(unexpected)
    }

    async fn reply_among(
        self: &Arc<Self>,
        mut events: SseEvents,
        request: &Message,
    ) -> Result<Message, McpError> {
        let (mut resumed_from, mut reconnects) = (None, 0);
        loop {
            let cause = match events.next("message").await {
                Ok(Some(frame)) => match self.sift(frame, request) {
                    Some(reply) => {
                        // A connection can be used again only once its stream has been read to the end.
                        tokio::spawn(timeout(TIME_TO_PART, async move { events.next("").await }));
                        return Ok(reply);
                    }
                    None => continue,
                },
                Ok(None) => McpError::protocol("the server's event stream ended before the server replied"),
                Err(error) => error,
            };
            reconnects = if events.last_id == resumed_from { reconnects + 1 } else { 0 };
            resumed_from.clone_from(&events.last_id);
            if resumed_from.is_none() || reconnects == MOST_RECONNECTS {
                return Err(cause);
            }
            events = self.reopen(events).await.ok_or(cause)?;
        }
    }

    fn refusal(&self, message: &Message, answered: Answered) -> Result<Posted, McpError> {
        let body = answered.body.as_deref().unwrap_or_default().trim();
        let reply = Message::parse_all(body.into())
            .into_iter()
            .find(|reply| reply.outcome().is_err_and(|error| error.as_rpc().is_some()));
        let is_answer = reply.as_ref().is_some_and(|reply| reply.is_reply_to(message));
        // The reference servers say 400 where the protocol says 404. A 404 that answers this very
        // request came from its handler, so the request must not be sent again.
        let is_expired = match answered.status {
            StatusCode::NOT_FOUND => !is_answer || body.to_lowercase().contains("session"),
            StatusCode::BAD_REQUEST => !is_answer && body.to_lowercase().contains("session"),
            _ => false,
        };
        if is_expired && lock(&self.state).session.is_some() {
            return Ok(Posted::Expired(answered.unexpected()));
        }
        // A refusal of the caller says nothing about the call, so no negative test may pass on it.
        let is_about_caller = matches!(answered.status.as_u16(), 407 | 429);
        let is_readable = is_answer || message.method() != Some("initialize");
        match reply.filter(|_| is_readable && !is_about_caller && message.is_request()) {
            Some(reply) => {
                self.client.wire.incoming(body.to_owned());
                Ok(Posted::Replied(reply.with_id_of(message)))
            }
            None => Err(answered.unexpected()),
        }
    }

    async fn renew_session(self: &Arc<Self>) -> Result<(), McpError> {
        let wire = &self.client.wire;
        wire.warn("ended its session; a new one is started, and what the old one held may be gone".into());
        let initialize = lock(&self.state).initialize.clone().expect("a session starts with it");
        let start = async {
            match self.post(&initialize).await? {
                Posted::Replied(reply) => {
                    drop(reply.outcome().map_err(|refusal| McpError::protocol(refusal.message))?)
                }
                Posted::Expired(error) => return Err(error),
                Posted::Accepted => {}
            }
            self.post(&Message::notification(INITIALIZED, Fields::new().into())).await
        };
        start.await.map(drop).map_err(|error| error.context("cannot start a new session"))
    }

    async fn get(&self, last_event: Option<&str>) -> Option<Response> {
        let request =
            self.in_session(self.client.request(Method::GET, &self.client.url)).header(ACCEPT, EVENT_STREAM);
        let request = last_event.into_iter().fold(request, |request, id| request.header("last-event-id", id));
        self.client.send(request).await.ok().filter(is_event_stream)
    }

    async fn reopen(&self, events: SseEvents) -> Option<SseEvents> {
        sleep(events.retry.unwrap_or(USUAL_RETRY)).await;
        let response = self.get(events.last_id.as_deref()).await?;
        Some(events.continued_by(response))
    }

    /// A question sent before this stream is open is lost, so it is waited for if one may come.
    async fn listen(self: &Arc<Self>) {
        let (link, (opened, is_open)) = (self.clone(), oneshot::channel::<()>());
        let listener = AbortOnDropHandle::new(tokio::spawn(async move {
            let mut stream = link.get(None).await.map(SseEvents::of);
            drop(opened);
            while let Some(mut events) = stream {
                while let Ok(Some(frame)) = events.next("message").await {
                    link.client
                        .wire
                        .incoming(frame)
                        .into_iter()
                        .for_each(|message| link.pass_on(message, None));
                }
                stream = link.reopen(events).await;
            }
        }));
        let declared = {
            let mut state = lock(&self.state);
            state.listener = Some(listener);
            state.initialize.as_ref().and_then(|initialize| initialize.params().get("capabilities"))
        };
        if declared.as_ref().and_then(Value::fields).is_some_and(|declared| !declared.is_empty()) {
            timeout(TIME_TO_LISTEN, is_open).await.ok();
        }
    }
}
