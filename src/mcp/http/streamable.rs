//! The Streamable HTTP transport: each message is a POST, answered with JSON or with a stream of events.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use bytestring::ByteString;
use reqwest::header::{ACCEPT, HeaderValue};
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::client::{CLOSE_TIMEOUT, EVENT_STREAM, HttpClient, ReadResponse, header, is_event_stream};
use super::error_response::ErrorResponse;
use super::events::{ENDPOINT_EVENT, MESSAGE_EVENT, SseEvents};
use super::headers::MirroredHeaders;
use super::probe::probe;
use crate::base::diagnostic::Code;
use crate::base::sync::lock;
use crate::base::value::Fields;
use crate::mcp::message::Message;
use crate::mcp::revision::REVISION_KEY;
use crate::mcp::transport::{HttpFacts, Transport};
use crate::mcp::wire::Wire;
use crate::mcp::{HttpEndpoint, McpError, McpErrorKind};

pub(super) const SESSION_HEADER: &str = "mcp-session-id";
pub(super) const REVISION_HEADER: &str = "mcp-protocol-version";
const INITIALIZED: &str = "notifications/initialized";
/// A stream is given up after this many attempts in a row that do not reach the server at all.
const MAX_FAILED_CONNECTIONS: usize = 10;
const DEFAULT_RECONNECT_DELAY: Duration = Duration::from_millis(500);
/// A server may ask for no delay at all, and then end every stream at once.
const MIN_RECONNECT_DELAY: Duration = Duration::from_millis(10);
const RESUBSCRIBE_DELAY: Duration = Duration::from_secs(1);
/// How long to wait for the GET stream to open. Some servers send its headers only with its first event.
const LISTEN_TIMEOUT: Duration = Duration::from_secs(1);

pub struct StreamableTransport(Arc<StreamableClient>);

/// The part of the transport that its background tasks share.
struct StreamableClient {
    http: HttpClient,
    state: Mutex<HttpSessionState>,
}

/// 2026-07-28 has no sessions, and uses only `subscriptions` and `mirrored_headers`.
#[derive(Default)]
struct HttpSessionState {
    /// It is sent again if the session expires.
    initialize: Option<Message>,
    revision: Option<String>,
    session_id: Option<String>,
    /// The task that reads the stream that has what the server sends outside any request.
    listener: Option<AbortOnDropHandle<()>>,
    /// Tells when the listener's stream is open, if nothing has waited for that yet.
    listener_opened: Option<oneshot::Receiver<()>>,
    /// The task that reads each subscription's stream, by the id of its request.
    subscriptions: HashMap<u64, AbortOnDropHandle<()>>,
    mirrored_headers: MirroredHeaders,
}

enum PostOutcome {
    /// The message was not a request, so there is no reply.
    Accepted,
    Replied(Message),
    /// The server no longer knows the session, and has done nothing.
    SessionExpired(McpError),
}

impl StreamableTransport {
    pub fn new(endpoint: &HttpEndpoint, wire: &Arc<Wire>) -> Result<Self, McpError> {
        Ok(Self(Arc::new(StreamableClient {
            http: HttpClient::new(endpoint, wire)?,
            state: Mutex::default(),
        })))
    }
}

#[async_trait]
impl Transport for StreamableTransport {
    async fn send(&self, message: &Message) -> Result<(), McpError> {
        let client = &self.0;
        let mut outcome = client.post(message).await?;
        if matches!(outcome, PostOutcome::SessionExpired(_)) && message.is_request() {
            client.http.wire.warn(
                "ended its session; a new one is started, and what the old one held may be gone".into(),
            );
            Box::pin(client.renew_session())
                .await
                .map_err(|error| error.context("cannot start a new session"))?;
            outcome = Box::pin(client.post(message)).await?;
        }
        match outcome {
            PostOutcome::Accepted => {}
            PostOutcome::Replied(reply) => client.deliver(reply, Some(message)),
            PostOutcome::SessionExpired(error) => return Err(error),
        }
        Ok(())
    }

    fn send_in_background(&self, message: Message) {
        // With no handshake there are no notifications to send: closing a request's stream cancels it.
        if message.is_request() || lock(&self.0.state).initialize.is_some() {
            self.0.post_in_background(message);
        }
    }

    async fn subscribe(&self, id: u64, request: Message) -> Result<(), McpError> {
        let (opened_sender, opened) = oneshot::channel();
        let listener = tokio::spawn(self.0.clone().listen_to_subscription(request, opened_sender));
        lock(&self.0.state).subscriptions.insert(id, AbortOnDropHandle::new(listener));
        match timeout(LISTEN_TIMEOUT, opened).await {
            Ok(Ok(outcome)) => outcome,
            _ => Ok(()),
        }
    }

    fn unsubscribe(&self, id: u64) {
        lock(&self.0.state).subscriptions.remove(&id);
    }

    async fn wait_until_listening(&self) {
        self.0.wait_until_listening().await;
    }

    async fn probe_http(&self, request: &Message) -> Option<HttpFacts> {
        let client = &self.0;
        let end_session = client.with_session_headers(client.http.request(Method::DELETE, &client.http.url));
        let facts = probe(&client.http, client.build_post(request), end_session).await;
        if facts.as_ref().is_some_and(|facts| facts.with_ended_session.is_some()) {
            lock(&client.state).session_id = None;
        }
        facts
    }

    async fn close(&self) {
        let client = &self.0;
        client.http.finish_background_tasks().await;
        if lock(&client.state).session_id.is_some() {
            let end_session =
                client.with_session_headers(client.http.request(Method::DELETE, &client.http.url));
            timeout(CLOSE_TIMEOUT, client.http.send(end_session)).await.ok();
        }
    }
}

impl Drop for StreamableTransport {
    /// The tasks that read streams hold the client alive, so they have to be stopped here.
    fn drop(&mut self) {
        let mut state = lock(&self.0.state);
        state.listener = None;
        state.subscriptions.clear();
    }
}

impl StreamableClient {
    fn with_session_headers(&self, mut request: RequestBuilder) -> RequestBuilder {
        let state = lock(&self.state);
        if let Some(session_id) = &state.session_id {
            request = request.header(SESSION_HEADER, session_id);
        }
        if let Some(revision) = &state.revision {
            request = request.header(REVISION_HEADER, revision);
        }
        request
    }

    fn build_post(&self, message: &Message) -> RequestBuilder {
        let request = self
            .http
            .post(&self.http.url, message)
            .header(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        if let Some(revision) = message.params().get("_meta").and_then(|meta| meta.get_string(REVISION_KEY)) {
            request
                .header(REVISION_HEADER, revision)
                .headers(lock(&self.state).mirrored_headers.headers_for(message))
        } else if message.method() == Some("initialize") {
            request
        } else {
            self.with_session_headers(request)
        }
    }

    async fn post(self: &Arc<Self>, message: &Message) -> Result<PostOutcome, McpError> {
        let response = self.http.send(self.build_post(message)).await?;
        self.http.wire.listener.on_http_status(message, response.status().as_u16());
        if !response.status().is_success() {
            return self.read_error_response(message, &self.http.read(response).await);
        }
        if message.method() == Some("initialize") {
            let mut state = lock(&self.state);
            state.initialize = Some(message.clone());
            state.session_id = header(&response, SESSION_HEADER);
        }
        if !message.is_request() {
            if message.method() == Some(INITIALIZED) {
                self.start_listening().await;
            }
            return Ok(PostOutcome::Accepted);
        }
        let reply = if is_event_stream(&response) {
            Box::pin(self.reply_from_events(SseEvents::of(response), message)).await?
        } else {
            self.reply_from_body(self.http.read(response).await, message)?
        };
        match (message.method(), reply.outcome()) {
            (Some("initialize"), Ok(result)) => {
                lock(&self.state).revision = result.get_string("protocolVersion")
            }
            (Some("tools/list"), Ok(result)) => {
                lock(&self.state).mirrored_headers.update_from_tool_list(&result)
            }
            _ => {}
        }
        Ok(PostOutcome::Replied(reply))
    }

    fn post_in_background(self: &Arc<Self>, message: Message) {
        let client = self.clone();
        self.http.spawn_background(message.text().len(), async move {
            client.http.send(client.build_post(&message)).await.ok();
        });
    }

    /// Gives a message to the listener, and posts its answer if it has one.
    fn deliver(self: &Arc<Self>, message: Message, in_response_to: Option<&Message>) {
        if let Some(answer) = self.http.wire.listener.on_message(message, in_response_to) {
            self.post_in_background(answer);
        }
    }

    /// Returns the reply to `request` if the frame has it, and delivers the frame's other messages.
    fn take_reply(self: &Arc<Self>, frame: ByteString, request: &Message) -> Option<Message> {
        let mut reply = None;
        for message in self.http.wire.incoming(frame) {
            // A server that could not read the request's id replies without one.
            let is_reply_without_id = message.method().is_none() && message.id().is_none();
            if message.is_reply_to(request) || is_reply_without_id {
                reply.get_or_insert(message);
            } else {
                self.deliver(message, Some(request));
            }
        }
        reply
    }

    fn reply_from_body(
        self: &Arc<Self>,
        response: ReadResponse,
        request: &Message,
    ) -> Result<Message, McpError> {
        let body = response.body.clone()?;
        if !body.trim_start_matches('\u{feff}').trim_start().starts_with(['{', '[']) {
            return Err(response.to_error());
        }
        self.take_reply(body, request).ok_or_else(|| response.to_error())
    }

    /// A stream that breaks before the reply is resumed, if its events have ids. The step's timeout ends that.
    async fn reply_from_events(
        self: &Arc<Self>,
        mut events: SseEvents,
        request: &Message,
    ) -> Result<Message, McpError> {
        loop {
            let error = match events.next().await {
                Ok(Some(event)) if event.event == MESSAGE_EVENT => {
                    let Some(reply) = self.take_reply(event.data.into(), request) else { continue };
                    // A connection can be reused only after its stream has been read to the end.
                    tokio::spawn(timeout(CLOSE_TIMEOUT, async move { events.next_named("").await }));
                    return Ok(reply);
                }
                Ok(Some(event)) if event.event == ENDPOINT_EVENT => {
                    let message = "the server answers a POST with the stream of the HTTP+SSE transport";
                    return Err(McpError::new(McpErrorKind::LegacySseStream, Code::ProtocolError, message));
                }
                Ok(Some(_)) => continue,
                Ok(None) => McpError::protocol("the server's event stream ended before the server replied"),
                // Resuming would bring the same message again.
                Err(error) if error.code == Code::LimitExceeded => return Err(error),
                Err(error) => error,
            };
            if events.last_id().is_none() {
                return Err(error);
            }
            let response = self.reopen(&events).await.ok_or(error)?;
            events.continue_with(response);
        }
    }

    fn read_error_response(
        &self,
        message: &Message,
        response: &ReadResponse,
    ) -> Result<PostOutcome, McpError> {
        let error = ErrorResponse::new(message, response);
        if error.is_expired_session() && lock(&self.state).session_id.is_some() {
            return Ok(PostOutcome::SessionExpired(response.to_error()));
        }
        let reply = error.reply().ok_or_else(|| response.to_error())?;
        // This shows the frame to the observer.
        self.http.wire.incoming(error.body.to_owned());
        Ok(PostOutcome::Replied(reply))
    }

    async fn renew_session(self: &Arc<Self>) -> Result<(), McpError> {
        let initialize = lock(&self.state).initialize.clone().expect("a session starts with it");
        match self.post(&initialize).await? {
            PostOutcome::Replied(reply) => {
                reply.outcome().map_err(|error| McpError::protocol(error.message))?;
            }
            PostOutcome::SessionExpired(error) => return Err(error),
            PostOutcome::Accepted => {}
        }
        self.post(&Message::notification(INITIALIZED, Fields::new().into())).await?;
        Ok(())
    }

    async fn get_stream(&self, last_event_id: Option<&str>) -> Result<Response, McpError> {
        let mut request = self
            .with_session_headers(self.http.request(Method::GET, &self.http.url))
            .header(ACCEPT, EVENT_STREAM);
        if let Some(id) = last_event_id {
            request = request.header("last-event-id", id);
        }
        self.http.send(request).await
    }

    /// Waits for a server that is busy or restarting. Returns `None` if it is gone or offers no stream.
    async fn reopen(&self, events: &SseEvents) -> Option<Response> {
        let mut delay = events.retry.unwrap_or(DEFAULT_RECONNECT_DELAY).max(MIN_RECONNECT_DELAY);
        let mut failed_connections = 0;
        while failed_connections < MAX_FAILED_CONNECTIONS {
            sleep(delay).await;
            delay = delay.max(DEFAULT_RECONNECT_DELAY);
            match self.get_stream(events.last_id()).await {
                Ok(response) if is_event_stream(&response) => return Some(response),
                Ok(response) if is_temporary(response.status()) => failed_connections = 0,
                Err(error) if error.is_transient() => failed_connections += 1,
                _ => return None,
            }
        }
        None
    }

    /// A question that the server sends before the GET stream is open is lost. So if the client has
    /// declared a capability, this waits for the stream.
    async fn start_listening(self: &Arc<Self>) {
        let (opened_sender, opened) = oneshot::channel();
        let listener = AbortOnDropHandle::new(tokio::spawn(self.clone().listen(opened_sender)));
        lock(&self.state).listener = Some(listener);
        lock(&self.state).listener_opened = Some(opened);
        if self.declared_capabilities().is_some_and(|capabilities| !capabilities.is_empty()) {
            self.wait_until_listening().await;
        }
    }

    async fn wait_until_listening(&self) {
        let opened = lock(&self.state).listener_opened.take();
        if let Some(opened) = opened {
            timeout(LISTEN_TIMEOUT, opened).await.ok();
        }
    }

    fn declared_capabilities(&self) -> Option<Fields> {
        lock(&self.state).initialize.as_ref()?.params().get("capabilities")?.fields()
    }

    async fn listen(self: Arc<Self>, opened: oneshot::Sender<()>) {
        let response = self.get_stream(None).await.ok().filter(is_event_stream);
        opened.send(()).ok();
        let Some(mut events) = response.map(SseEvents::of) else { return };
        loop {
            self.deliver_all(&mut events).await;
            let Some(response) = self.reopen(&events).await else { return };
            events.continue_with(response);
        }
    }

    /// In 2026-07-28 a subscription takes the place of the GET stream. It is sent again whenever it ends.
    async fn listen_to_subscription(
        self: Arc<Self>,
        request: Message,
        opened: oneshot::Sender<Result<(), McpError>>,
    ) {
        let mut stream = self.open_subscription(&request).await;
        opened.send(stream.as_ref().map(|_| ()).map_err(McpError::clone)).ok();
        while let Ok(mut events) = stream {
            self.deliver_all(&mut events).await;
            sleep(RESUBSCRIBE_DELAY).await;
            stream = self.open_subscription(&request).await;
        }
    }

    async fn open_subscription(&self, request: &Message) -> Result<SseEvents, McpError> {
        let response = self.http.send(self.build_post(request)).await?;
        if is_event_stream(&response) {
            return Ok(SseEvents::of(response));
        }
        let response = self.http.read(response).await;
        let refusal = ErrorResponse::new(request, &response).reply().and_then(|reply| reply.outcome().err());
        Err(refusal.unwrap_or_else(|| response.to_error()))
    }

    async fn deliver_all(self: &Arc<Self>, events: &mut SseEvents) {
        while let Ok(Some(frame)) = events.next_named(MESSAGE_EVENT).await {
            for message in self.http.wire.incoming(frame) {
                self.deliver(message, None);
            }
        }
    }
}

/// Whether the same request may succeed later.
fn is_temporary(status: StatusCode) -> bool {
    (status.is_server_error() && status != StatusCode::NOT_IMPLEMENTED)
        || matches!(status, StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS)
}
