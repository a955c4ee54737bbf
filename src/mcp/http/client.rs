//! What the requests of both transports share: credentials, redirects, and saying what went wrong.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytestring::ByteString;
use reqwest::cookie::Jar;
use reqwest::header::{
    ACCEPT_ENCODING, AUTHORIZATION, AsHeaderName, CONTENT_TYPE, COOKIE, HeaderValue, LOCATION,
    WWW_AUTHENTICATE,
};
use reqwest::redirect::Policy;
use reqwest::{Method, RequestBuilder, Response, StatusCode, Url};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;

use super::cookies::SessionCookies;
use crate::base::diagnostic::Code;
use crate::base::sync::lock;
use crate::base::value::shorten;
use crate::base::web::{self, root_cause};
use crate::mcp::auth::{AccessToken, Challenge, DpopKey, NONCE_HEADER, PROOF_HEADER, TokenSource};
use crate::mcp::message::Message;
use crate::mcp::wire::Wire;
use crate::mcp::{HttpEndpoint, MAX_FRAME_BYTES, MAX_UNREAD_BYTES, McpError, McpErrorKind};

pub const EVENT_STREAM: &str = "text/event-stream";
/// How long a last cancellation, or the request that ends a session, may take.
pub const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_REDIRECTS: usize = 5;
/// The first, one after a redirect, and one with a new nonce.
const MAX_PROOFS: usize = 3;
/// What a request in the background counts as besides its body, since it holds a connection.
const BYTES_PER_CONNECTION: usize = 256 << 10;

pub struct HttpClient {
    pub wire: Arc<Wire>,
    pub url: Url,
    http: reqwest::Client,
    tokens: TokenSource,
    /// The server's latest nonce for DPoP proofs.
    dpop_nonce: Mutex<Option<String>>,
    background_tasks: Mutex<JoinSet<()>>,
    /// One permit for each byte that the background tasks may still hold.
    background_bytes: Arc<Semaphore>,
}

impl HttpClient {
    pub fn new(endpoint: &HttpEndpoint, wire: &Arc<Wire>) -> Result<Self, McpError> {
        let origin = endpoint.url.origin();
        // The headers may hold any sort of credential, so they follow no redirect to another origin.
        let redirects = Policy::custom(move |attempt| {
            let keeps_method =
                matches!(attempt.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
            let is_safe =
                keeps_method && attempt.url().origin() == origin && attempt.previous().len() <= MAX_REDIRECTS;
            if is_safe { attempt.follow() } else { attempt.stop() }
        });
        let mut headers = endpoint.headers.clone();
        let cookies = SessionCookies { configured: headers.remove(COOKIE), received: Jar::default() };
        // Compression can hold back a stream's events. A reply that is compressed anyway is decoded.
        headers.entry(ACCEPT_ENCODING).or_insert(HeaderValue::from_static("identity"));
        let builder = web::client_for(&endpoint.url)
            .redirect(redirects)
            .default_headers(headers)
            .cookie_provider(Arc::new(cookies));
        let http = builder.build().map_err(|error| {
            McpError::closed(root_cause(&error))
                .note("help", "see whether SSL_CERT_FILE or SSL_CERT_DIR names what it should")
        })?;
        Ok(Self {
            wire: wire.clone(),
            url: endpoint.url.clone(),
            http,
            tokens: TokenSource::of(endpoint)?,
            dpop_nonce: Mutex::default(),
            background_tasks: Mutex::default(),
            background_bytes: Arc::new(Semaphore::new(MAX_UNREAD_BYTES)),
        })
    }

    pub fn request(&self, method: Method, url: &Url) -> RequestBuilder {
        self.http.request(method, url.clone())
    }

    pub fn post(&self, url: &Url, message: &Message) -> RequestBuilder {
        let body = self.wire.outgoing(message).to_owned();
        self.request(Method::POST, url)
            .header(CONTENT_TYPE, HeaderValue::from_static("application/json"))
            .body(body)
    }

    /// A request that gets a 401 has had no effect, so it is sent once more with a new token.
    pub async fn send(&self, request: RequestBuilder) -> Result<Response, McpError> {
        let token = self.tokens.token().await?;
        // The copy is for a second try with a new token, so it is made only if there can be one.
        let spare = if token.is_some() || self.tokens.has_credentials() { request.try_clone() } else { None };
        let mut response = self.send_with_token(request, token.as_ref()).await?;
        if response.status() == StatusCode::UNAUTHORIZED
            && let Some(request) = spare
        {
            let challenge = header(&response, WWW_AUTHENTICATE);
            let rejected = token.as_ref().map(|token| token.text.as_str());
            if let Some(renewed) = Box::pin(self.tokens.renew(rejected, challenge.as_deref())).await? {
                response = self.send_with_token(request, Some(&renewed)).await?;
            }
        }
        match response.status() {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                Err(Box::pin(self.unauthorized_error(response)).await)
            }
            _ => Ok(response),
        }
    }

    async fn send_with_token(
        &self,
        mut request: RequestBuilder,
        token: Option<&AccessToken>,
    ) -> Result<Response, McpError> {
        if let Some(token) = token {
            if let Some(key) = &token.dpop_key {
                return Box::pin(self.send_with_proof(request, &token.text, key)).await;
            }
            request = request.bearer_auth(&token.text);
        }
        request.send().await.map_err(|error| self.connection_error(&error))
    }

    /// A proof names one URL and one nonce. So a request that is refused after a redirect, or for its nonce,
    /// is sent again with a new proof.
    async fn send_with_proof(
        &self,
        request: RequestBuilder,
        token: &str,
        key: &DpopKey,
    ) -> Result<Response, McpError> {
        let request = request.header(AUTHORIZATION, format!("DPoP {token}")).build();
        let mut request = request.map_err(|error| self.connection_error(&error))?;
        let mut proofs_sent = 0;
        loop {
            let nonce = lock(&self.dpop_nonce).clone();
            let proof = key.proof(request.method(), request.url(), Some(token), nonce.as_deref())?;
            let copy = RequestBuilder::from_parts(
                self.http.clone(),
                request.try_clone().expect("no body is a stream"),
            );
            let response = copy
                .header(PROOF_HEADER, proof)
                .send()
                .await
                .map_err(|error| self.connection_error(&error))?;
            proofs_sent += 1;
            if let Some(nonce) = header(&response, NONCE_HEADER) {
                *lock(&self.dpop_nonce) = Some(nonce);
            }
            if response.status() != StatusCode::UNAUTHORIZED || proofs_sent == MAX_PROOFS {
                return Ok(response);
            }
            let challenge = Challenge::parse(&header(&response, WWW_AUTHENTICATE).unwrap_or_default());
            if !challenge.wants_nonce() && response.url() == request.url() {
                return Ok(response);
            }
            *request.url_mut() = response.url().clone();
        }
    }

    async fn unauthorized_error(&self, response: Response) -> McpError {
        let challenge = header(&response, WWW_AUTHENTICATE);
        let advice = self.tokens.advice(response.status(), challenge.as_deref()).await;
        let error = McpError {
            kind: McpErrorKind::Unauthorized { challenge },
            code: Code::Unauthorized,
            ..self.read(response).await.to_error()
        };
        match advice {
            Some(advice) => error.note("help", advice),
            None => error,
        }
    }

    fn connection_error(&self, error: &reqwest::Error) -> McpError {
        let what = if error.is_connect() { "cannot connect to" } else { "lost the connection to" };
        let cause = root_cause(error);
        let mut failure = McpError::protocol(format!("{what} {}: {cause}", web::address(&self.url)));
        if let Some(proxy) = web::proxy_for(&self.url) {
            failure =
                failure.note("proxy", format!("{proxy}, from the environment; NO_PROXY exempts a host"));
        }
        if cause.contains("UnknownIssuer") {
            let named = std::env::var("SSL_CERT_FILE")
                .map(|file| format!(", and is now {file:?}"))
                .unwrap_or_default();
            let help = "no trusted authority signed the certificate; SSL_CERT_FILE names a file of your own authorities";
            failure = failure.note("help", format!("{help}{named}"));
        } else if cause.contains("CaUsedAsEndEntity") {
            let help = "the server's own certificate is marked as an authority; issue it with `basicConstraints=CA:FALSE`, and name it in SSL_CERT_FILE";
            failure = failure.note("help", help);
        }
        failure
    }

    pub async fn read(&self, response: Response) -> ReadResponse {
        let status = response.status();
        let url = response.url().clone();
        let is_html = has_media_type(&response, "text/html");
        let location = header(&response, LOCATION);
        let body = match web::body_within(response, MAX_FRAME_BYTES).await {
            Ok(body) => body.map(|bytes| self.wire.decode(bytes).into()).ok_or_else(too_large),
            Err(error) => Err(self.connection_error(&error)),
        };
        ReadResponse { status, url, is_html, location, body }
    }

    /// Starts a POST that nobody waits for. It gets a moment to finish when the transport is closed.
    pub fn spawn_background(&self, body_bytes: usize, post: impl Future<Output = ()> + Send + 'static) {
        let bytes = (body_bytes + BYTES_PER_CONNECTION).min(MAX_UNREAD_BYTES) as u32;
        let Ok(permit) = self.background_bytes.clone().try_acquire_many_owned(bytes) else {
            self.wire.warn("sends requests faster than it takes the answers, so some get none".into());
            return;
        };
        let mut background_tasks = lock(&self.background_tasks);
        // Finished tasks are removed, so that the set does not grow.
        while background_tasks.try_join_next().is_some() {}
        background_tasks.spawn(async move {
            post.await;
            drop(permit);
        });
    }

    pub async fn finish_background_tasks(&self) {
        let background_tasks = std::mem::take(&mut *lock(&self.background_tasks));
        tokio::time::timeout(CLOSE_TIMEOUT, background_tasks.join_all()).await.ok();
    }
}

/// A response that has been read to its end.
pub struct ReadResponse {
    pub status: StatusCode,
    pub body: Result<ByteString, McpError>,
    url: Url,
    is_html: bool,
    location: Option<String>,
}

impl ReadResponse {
    /// The error for a response that the protocol does not allow here.
    pub fn to_error(&self) -> McpError {
        let status = self.status;
        let address = web::address(&self.url);
        let what = match &self.location {
            Some(location) => format!(" to {}", location.split('?').next().unwrap_or_default()),
            None if self.is_html => " with an HTML page".to_owned(),
            None if status.is_success() => " with no reply to the request".to_owned(),
            None => String::new(),
        };
        let body = shorten(self.body.as_deref().unwrap_or_default(), 2000);
        let words: Vec<&str> = body.split_whitespace().collect();
        let start =
            if words.is_empty() { String::new() } else { format!(": {}", shorten(&words.join(" "), 200)) };
        McpError::new(
            McpErrorKind::HttpStatus(status.as_u16()),
            Code::ServerUnreachable,
            format!("{address} answered HTTP {status}{what}{start}"),
        )
    }
}

/// All values of a header, joined by commas.
pub fn header(response: &Response, name: impl AsHeaderName) -> Option<String> {
    let values: Vec<&str> =
        response.headers().get_all(name).iter().filter_map(|value| value.to_str().ok()).collect();
    if values.is_empty() { None } else { Some(values.join(", ")) }
}

pub fn is_event_stream(response: &Response) -> bool {
    response.status().is_success() && has_media_type(response, EVENT_STREAM)
}

fn has_media_type(response: &Response, media_type: &str) -> bool {
    response
        .headers()
        .get(CONTENT_TYPE)
        .is_some_and(|value| value.as_bytes().starts_with(media_type.as_bytes()))
}

pub fn too_large() -> McpError {
    let message = format!("the server sent a message of more than {} MiB", MAX_FRAME_BYTES >> 20);
    McpError::transient(Code::LimitExceeded, message)
}
