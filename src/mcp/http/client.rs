//! What the requests of both transports share: credentials, redirects, and saying what went wrong.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::header::{AsHeaderName, CONTENT_TYPE, LOCATION, WWW_AUTHENTICATE};
use reqwest::redirect::Policy;
use reqwest::{Method, RequestBuilder, Response, StatusCode, Url};
use tokio::task::JoinSet;

use crate::base::sync::lock;
use crate::base::value::shorten;
use crate::base::web::{self, root_cause};
use crate::mcp::auth::Bearer;
use crate::mcp::message::Message;
use crate::mcp::wire::Wire;
use crate::mcp::{HttpEndpoint, MAX_FRAME_BYTES, McpError, McpErrorKind};

pub const EVENT_STREAM: &str = "text/event-stream";
/// For a last cancellation, and for ending a session.
pub const TIME_TO_PART: Duration = Duration::from_secs(1);
const MOST_REDIRECTS: usize = 5;

pub struct Client {
    pub wire: Arc<Wire>,
    pub url: Url,
    http: reqwest::Client,
    bearer: Bearer,
    errands: Mutex<JoinSet<()>>,
}

impl Client {
    pub fn new(endpoint: &HttpEndpoint, wire: &Arc<Wire>) -> Result<Self, McpError> {
        let origin = endpoint.url.origin();
        // The headers may hold any sort of credential, so they follow no redirect to another origin.
        let redirects = Policy::custom(move |attempt| {
            let keeps_method =
                matches!(attempt.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
            let is_safe = keeps_method
                && attempt.url().origin() == origin
                && attempt.previous().len() <= MOST_REDIRECTS;
            if is_safe { attempt.follow() } else { attempt.stop() }
        });
        let builder = endpoint::client_for(&endpoint.url).redirect(redirects).default_headers(endpoint.headers.clone());
        let http = builder.build().map_err(|error| {
            McpError::closed(root_cause(&error))
                .note("help", "see whether SSL_CERT_FILE or SSL_CERT_DIR names what it should")
        })?;
        Ok(Self {
            wire: wire.clone(),
            url: endpoint.url.clone(),
            http,
            bearer: Bearer::of(endpoint)?,
            errands: Mutex::default(),
        })
    }

    pub fn request(&self, method: Method, url: &Url) -> RequestBuilder {
        self.http.request(method, url.clone())
    }

    pub fn post(&self, url: &Url, message: &Message) -> RequestBuilder {
        let body = self.wire.outgoing(message).to_owned();
        self.request(Method::POST, url).header(CONTENT_TYPE, "application/json").body(body)
    }

    /// A request that was turned away at the door has done nothing, so it goes again with a new token.
    pub async fn send(&self, request: RequestBuilder) -> Result<Response, McpError> {
        let attempt = async |token: Option<&str>| {
            let copy = request.try_clone().expect("no body is a stream");
            token
                .into_iter()
                .fold(copy, RequestBuilder::bearer_auth)
                .send()
                .await
                .map_err(|error| self.broken(&error))
        };
        let token = self.bearer.token().await?;
        let mut response = attempt(token.as_deref()).await?;
        let challenge = |response: &Response| header(response, WWW_AUTHENTICATE);
        if response.status() == StatusCode::UNAUTHORIZED
            && let Some(renewed) =
                self.bearer.renew(token.as_deref(), challenge(&response).as_deref()).await?
        {
            response = attempt(Some(&renewed)).await?;
        }
        if !matches!(response.status(), StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
            return Ok(response);
        }
        let (status, challenge) = (response.status(), challenge(&response));
        let advice = self.bearer.advice(status, challenge.as_deref()).await;
        let refusal = McpError {
            kind: McpErrorKind::Unauthorized { challenge },
            code: crate::base::diagnostic::Code::Unauthorized,
            ..self.read(response).await.unexpected()
        };
        Err(advice.into_iter().fold(refusal, |refusal, advice| refusal.note("help", advice)))
    }

    fn broken(&self, error: &reqwest::Error) -> McpError {
        let what = if error.is_connect() { "cannot connect to" } else { "lost the connection to" };
        let cause = root_cause(error);
        let mut broken = McpError::protocol(format!("{what} {}: {cause}", endpoint::address(&self.url)));
        if let Some(proxy) = endpoint::proxy_for(&self.url) {
            broken = broken.note("proxy", format!("{proxy}, from the environment; NO_PROXY exempts a host"));
        }
        if cause.contains("UnknownIssuer") {
            let named = std::env::var("SSL_CERT_FILE")
                .map(|file| format!(", and is now {file:?}"))
                .unwrap_or_default();
            let help = "no trusted authority signed the certificate; SSL_CERT_FILE names a file of your own authorities";
            broken = broken.note("help", format!("{help}{named}"));
        } else if cause.contains("CaUsedAsEndEntity") {
            let help = "the server's own certificate is marked as an authority; issue it with `basicConstraints=CA:FALSE`, and name it in SSL_CERT_FILE";
            broken = broken.note("help", help);
        }
        broken
    }

    pub async fn read(&self, response: Response) -> Answered {
        let (status, address) = (response.status(), endpoint::address(response.url()));
        let (media_type, location) = (header(&response, CONTENT_TYPE), header(&response, LOCATION));
        let body = match endpoint::body_within(response, MAX_FRAME_BYTES).await {
            Ok(body) => body.map(|bytes| self.wire.decode(bytes)).ok_or_else(too_large),
            Err(error) => Err(self.broken(&error)),
        };
        Answered { status, address, media_type: media_type.unwrap_or_default(), location, body }
    }

    /// Work that nobody waits for, but that gets a moment to finish at the end.
    pub fn run_errand(&self, errand: impl Future<Output = ()> + Send + 'static) {
        let mut errands = lock(&self.errands);
        while errands.try_join_next().is_some() {}
        errands.spawn(errand);
    }

    pub async fn finish_errands(&self) {
        let errands = std::mem::take(&mut *lock(&self.errands));
        tokio::time::timeout(TIME_TO_PART, errands.join_all()).await.ok();
    }
}

/// A response that has been read to its end.
pub struct Answered {
    pub status: StatusCode,
    pub body: Result<String, McpError>,
    address: String,
    media_type: String,
    location: Option<String>,
}

impl Answered {
    /// For a response that is not what the protocol calls for.
    pub fn unexpected(&self) -> McpError {
        let Self { status, address, .. } = self;
        let what = match &self.location {
            Some(location) => format!(" to {}", location.split('?').next().unwrap_or_default()),
            None if self.media_type.starts_with("text/html") => " with an HTML page".to_owned(),
            None if status.is_success() => " with no reply to the request".to_owned(),
            None => String::new(),
        };
        let body = shorten(self.body.as_deref().unwrap_or_default(), 2000);
        let words: Vec<&str> = body.split_whitespace().collect();
        let start =
            if words.is_empty() { String::new() } else { format!(": {}", shorten(&words.join(" "), 200)) };
        McpError::new(
            McpErrorKind::HttpStatus(status.as_u16()),
            crate::base::diagnostic::Code::ServerUnreachable,
            format!("{address} answered HTTP {status}{what}{start}"),
        )
    }
}

pub fn header(response: &Response, name: impl AsHeaderName) -> Option<String> {
    let values: Vec<&str> =
        response.headers().get_all(name).iter().filter_map(|value| value.to_str().ok()).collect();
    (!values.is_empty()).then(|| values.join(", "))
}

pub fn is_event_stream(response: &Response) -> bool {
    response.status().is_success()
        && header(response, CONTENT_TYPE).is_some_and(|media| media.starts_with(EVENT_STREAM))
}

pub fn too_large() -> McpError {
    McpError::protocol(format!("the server sent a message of more than {} MiB", MAX_FRAME_BYTES >> 20))
}
