//! The requests of Streamable HTTP. rmcp's transport keeps the session, makes the protocol's
//! headers and resumes streams; its own client is not used because it never shows a raw frame.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::stream::{BoxStream, StreamExt};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderName, HeaderValue, LOCATION};
use reqwest::redirect::Policy;
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode};
use rmcp::model::{ClientJsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::common::client_side_sse::ExponentialBackoff;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClient, StreamableHttpClientTransportConfig, StreamableHttpError,
    StreamableHttpPostResponse as Posted,
};
use sse_stream::{Sse, SseStream};

use super::wire::{Activity, Direction, Wire};
use super::{Error, LARGEST_FRAME, RpcError, Web};
use crate::value::{Value, shorten};
use crate::web::{self, root_cause};

const SESSION_ID: &str = "mcp-session-id";
const EVENT_STREAM: &str = "text/event-stream";
const MOST_REDIRECTS: usize = 5;
const MOST_RECONNECTS: usize = 3;

type Headers = HashMap<HeaderName, HeaderValue>;
type Events = BoxStream<'static, Result<Sse, sse_stream::Error>>;
type Failure = StreamableHttpError<Error>;

#[derive(Clone)]
pub struct HttpClient {
    client: Client,
    web: Arc<Web>,
    wire: Arc<Wire>,
}

pub fn start(web: &Web, wire: &Arc<Wire>) -> Result<StreamableHttpClientTransport<HttpClient>, String> {
    let origin = web.url.origin();
    // The headers may hold any sort of credential, so they follow no redirect to another origin.
    let redirects = Policy::custom(move |attempt| {
        let keeps_method =
            matches!(attempt.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
        let is_safe =
            keeps_method && attempt.url().origin() == origin && attempt.previous().len() <= MOST_REDIRECTS;
        if is_safe { attempt.follow() } else { attempt.stop() }
    });
    let mut builder = web::client().redirect(redirects);
    if web.url.scheme() == "http" {
        // Reading the system's certificates takes longer than a whole local run.
        builder = builder.tls_certs_only([]);
    }
    let client = builder.default_headers(web.headers.clone()).build().map_err(|error| root_cause(&error))?;

    let mut reconnects = ExponentialBackoff::default();
    reconnects.max_times = Some(MOST_RECONNECTS);
    let mut config = StreamableHttpClientTransportConfig::with_uri(web.url.as_str());
    config.retry_config = Arc::new(reconnects);
    Ok(StreamableHttpClientTransport::with_client(
        HttpClient { client, web: Arc::new(web.clone()), wire: wire.clone() },
        config,
    ))
}

impl HttpClient {
    fn request(&self, method: Method, session: Option<&str>, headers: Headers) -> RequestBuilder {
        let request =
            self.client.request(method, self.web.url.clone()).headers(headers.into_iter().collect());
        let request = request.header(ACCEPT, format!("application/json, {EVENT_STREAM}"));
        session.into_iter().fold(request, |request, session| request.header(SESSION_ID, session))
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response, Error> {
        request.send().await.map_err(|error| self.broken(&error))
    }

    fn broken(&self, error: &reqwest::Error) -> Error {
        let what = if error.is_connect() { "cannot connect to" } else { "lost the connection to" };
        Error::Exchange(format!("{what} {}: {}", self.web.address(), root_cause(error)))
    }

    async fn body(&self, response: Response) -> Result<String, Error> {
        let body = web::body_within(response, LARGEST_FRAME).await.map_err(|error| self.broken(&error))?;
        Ok(self.wire.text(body.ok_or_else(too_large)?))
    }

    async fn answer(&self, response: Response, id: Option<&RequestId>) -> Result<Posted, Error> {
        let session = header(&response, SESSION_ID);
        let (status, media_type) =
            (response.status(), header(&response, CONTENT_TYPE.as_str()).unwrap_or_default());
        if !status.is_success() {
            return Err(self.refusal(response).await);
        }
        if id.is_none() {
            return Ok(Posted::Accepted);
        }
        if media_type.starts_with(EVENT_STREAM) {
            return Ok(Posted::Sse(self.events(response, id.cloned()), session));
        }
        let body = self.body(response).await?;
        let start = excerpt(&body);
        let is_json = body.trim_start_matches('\u{feff}').trim_start().starts_with(['{', '[']);
        match is_json.then(|| self.wire.incoming(body)) {
            Some(Some(reply @ (ServerJsonRpcMessage::Response(_) | ServerJsonRpcMessage::Error(_)))) => {
                Ok(Posted::Json(reply, session))
            }
            _ => Err(Error::Exchange(format!(
                "{} answered HTTP {status} with no reply to the request{start}",
                self.web.address()
            ))),
        }
    }

    /// A 404 that answers this very request came from its handler, so the request must not be sent
    /// again. Any other means that the session is gone, and rmcp starts a new one.
    async fn refusal_of(&self, response: Response, id: Option<&RequestId>) -> Option<Error> {
        let body = Value::parse(self.body(response).await.unwrap_or_default()).unwrap_or(Value::NULL);
        let is_answer =
            body.get("id").zip(id).is_some_and(|(answered, id)| answered.text() == id.to_string());
        let error = body
            .get("error")
            .filter(|_| is_answer)
            .map(RpcError::new)
            .filter(|error| !error.message.to_lowercase().contains("session"));
        if error.is_none() {
            (self.wire.observer)(Activity::Warning(
                "ended its session; a new one is started, and what the old one held may be gone".into(),
            ));
        }
        error.map(Error::Rpc)
    }

    async fn refusal(&self, response: Response) -> Error {
        let status = response.status();
        let moved = header(&response, LOCATION.as_str())
            .map(|location| format!(" to {location}"))
            .unwrap_or_default();
        let body = self.body(response).await.unwrap_or_default();
        // A refusal of the caller says nothing about the call, so no negative test may pass on it.
        let is_about_caller = matches!(status.as_u16(), 401 | 403 | 407 | 429);
        let error =
            Value::parse(body.as_str()).ok().and_then(|body| body.get("jsonrpc").and(body.get("error")));
        match error.filter(|_| !is_about_caller) {
            Some(error) => {
                (self.wire.observer)(Activity::Frame(Direction::Received, body.trim()));
                Error::Rpc(RpcError::new(error))
            }
            None => Error::Status {
                status: status.as_u16(),
                description: format!(
                    "{} answered HTTP {status}{moved}{}",
                    self.web.address(),
                    excerpt(&body)
                ),
            },
        }
    }

    fn events(&self, response: Response, id: Option<RequestId>) -> Events {
        let pending_bytes = Arc::new(AtomicUsize::new(0));
        let counted = pending_bytes.clone();
        let chunks = response.bytes_stream().map(move |chunk| {
            let chunk = chunk.map_err(|error| Error::Exchange(root_cause(&error)))?;
            if counted.fetch_add(chunk.len(), Ordering::Relaxed) > LARGEST_FRAME {
                Err(too_large())
            } else {
                Ok(chunk)
            }
        });
        let wire = self.wire.clone();
        // rmcp would only say that the stream closed. A reply on a resumed one replaces this.
        let note_cause = move |error: &sse_stream::Error| {
            if let Some(id) = &id {
                wire.fail(
                    id,
                    Error::Exchange(format!("the server's event stream broke: {}", root_cause(error))),
                );
            }
        };
        let wire = self.wire.clone();
        let through_wire = move |mut event: Sse| {
            pending_bytes.store(0, Ordering::Relaxed);
            if matches!(event.event.as_deref(), None | Some("" | "message")) {
                let message = event.data.take().and_then(|frame| wire.incoming(frame));
                event.data = message.and_then(|message| serde_json::to_string(&message).ok());
            } else {
                event.data = None;
            }
            event
        };
        SseStream::from_bytes_stream(chunks)
            .map(move |event| event.map(&through_wire).inspect_err(&note_cause))
            .boxed()
    }
}

impl StreamableHttpClient for HttpClient {
    type Error = Error;

    async fn post_message(
        &self,
        _url: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _token: Option<String>,
        headers: Headers,
    ) -> Result<Posted, Failure> {
        let id = match &message {
            ClientJsonRpcMessage::Request(request) => Some(&request.id),
            _ => None,
        };
        let request =
            self.request(Method::POST, session.as_deref(), headers).header(CONTENT_TYPE, "application/json");
        let answer = match self.send(request.body(self.wire.outgoing(&message)?)).await {
            Ok(response) if response.status() == StatusCode::NOT_FOUND && session.is_some() => {
                match self.refusal_of(response, id).await {
                    Some(refusal) => Err(refusal),
                    None => return Err(Failure::SessionExpired),
                }
            }
            Ok(response) => self.answer(response, id).await,
            Err(error) => Err(error),
        };
        answer.map_err(|error| {
            if let Some(id) = id {
                self.wire.fail(id, error.clone());
            }
            Failure::Client(error)
        })
    }

    async fn get_stream(
        &self,
        _url: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _token: Option<String>,
        headers: Headers,
    ) -> Result<Events, Failure> {
        let request = self.request(Method::GET, session.as_deref(), headers);
        let request =
            last_event.into_iter().fold(request, |request, event| request.header("last-event-id", event));
        let response = self.send(request).await.map_err(Failure::Client)?;
        let is_stream =
            header(&response, CONTENT_TYPE.as_str()).is_some_and(|media| media.starts_with(EVENT_STREAM));
        if response.status().is_success() && is_stream {
            Ok(self.events(response, None))
        } else {
            Err(Failure::ServerDoesNotSupportSse)
        }
    }

    async fn delete_session(
        &self,
        _url: Arc<str>,
        session: Arc<str>,
        _token: Option<String>,
        headers: Headers,
    ) -> Result<(), Failure> {
        self.send(self.request(Method::DELETE, Some(&session), headers))
            .await
            .map(drop)
            .map_err(Failure::Client)
    }
}

fn header(response: &Response, name: &str) -> Option<String> {
    response.headers().get(name)?.to_str().ok().map(str::to_owned)
}

fn too_large() -> Error {
    Error::Exchange(format!("the server sent a message of more than {} MiB", LARGEST_FRAME >> 20))
}

fn excerpt(body: &str) -> String {
    let words: Vec<&str> = body.split_whitespace().take(100).collect();
    if words.is_empty() { String::new() } else { format!(": {}", shorten(&words.join(" "), 200)) }
}
