//! Listening on HTTP, with or without TLS.

use std::convert::Infallible;
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::{Request, Response, StatusCode};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_util::either::Either;

use super::guard::{AccessGuard, MAX_BODY_BYTES, Refusal};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::{secrets, web};

pub const TOKEN_VARIABLE: &str = "OCARINA_TOKEN";

const TLS_HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const DRAIN_TIMEOUT: Duration = Duration::from_secs(2);
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(50);

pub type HttpResponse = Response<BoxBody<Bytes, Infallible>>;

pub struct HttpOptions {
    pub address: ListenAddress,
    /// The bearer token from the command line.
    pub token: Option<String>,
    pub tls: Option<TlsFiles>,
}

#[derive(Clone, Copy)]
pub struct ListenAddress(SocketAddr);

impl FromStr for ListenAddress {
    type Err = &'static str;

    /// A port alone means loopback. For a name with several addresses, IPv4 is preferred.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Ok(port) = text.strip_prefix(':').unwrap_or(text).parse::<u16>() {
            return Ok(Self(([127, 0, 0, 1], port).into()));
        }
        let address =
            text.to_socket_addrs().ok().and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
        address.map(Self).ok_or("expected :PORT for loopback, or HOST:PORT")
    }
}

pub struct TlsFiles {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

pub struct HttpListener {
    listener: TcpListener,
    tls: Option<TlsAcceptor>,
    guard: Arc<AccessGuard>,
    pub url: String,
}

impl HttpListener {
    /// Returns `None` if there are no `options`, which means stdio.
    pub async fn bind_if_wanted(
        options: Option<HttpOptions>,
        environment_token: Option<String>,
    ) -> Result<Option<Self>, Diagnostic> {
        if let Some(token) = &environment_token {
            secrets::add(token);
        }
        let Some(mut options) = options else { return Ok(None) };
        options.token = options.token.or(environment_token).map(|token| token.trim().to_owned());
        Self::bind(options).await.map(Some)
    }

    async fn bind(
        HttpOptions { address: ListenAddress(address), token, tls }: HttpOptions,
    ) -> Result<Self, Diagnostic> {
        let is_on_loopback = address.ip().is_loopback();
        match token.as_deref() {
            Some("") => return Err(Diagnostic::error(Code::Usage, "the token is empty")),
            Some(token) => secrets::add(token),
            None if is_on_loopback => {}
            None => {
                let message =
                    format!("{address} is open to other machines, so it needs `--token` or {TOKEN_VARIABLE}");
                return Err(Diagnostic::error(Code::Usage, message));
            }
        }
        let tls = tls.map(|files| files.acceptor()).transpose()?;
        let cannot_listen =
            |error| Diagnostic::error(Code::Usage, format!("cannot listen on {address}: {error}"));
        let listener = TcpListener::bind(address).await.map_err(cannot_listen)?;
        let scheme = if tls.is_some() { "https" } else { "http" };
        let url = format!("{scheme}://{}/mcp", listener.local_addr().map_err(cannot_listen)?);
        Ok(Self { listener, tls, guard: Arc::new(AccessGuard { token, is_on_loopback }), url })
    }

    /// Dropping the future stops new connections. Open ones are still served.
    pub async fn serve<F>(
        self,
        handle: impl Fn(Request<Incoming>) -> F + Clone + Send + Sync + 'static,
    ) -> Infallible
    where
        F: Future<Output = HttpResponse> + Send + 'static,
    {
        loop {
            match self.listener.accept().await {
                Ok((stream, _)) => {
                    tokio::spawn(serve_connection(
                        stream,
                        self.tls.clone(),
                        self.guard.clone(),
                        handle.clone(),
                    ));
                }
                // This happens when the process has run out of file descriptors, which may pass.
                Err(_) => tokio::time::sleep(ACCEPT_RETRY_DELAY).await,
            }
        }
    }
}

/// A connection that fails is dropped without a message, since any client can cause that.
async fn serve_connection<F>(
    stream: TcpStream,
    tls: Option<TlsAcceptor>,
    guard: Arc<AccessGuard>,
    handle: impl Fn(Request<Incoming>) -> F,
) where
    F: Future<Output = HttpResponse> + Send + 'static,
{
    stream.set_nodelay(true).ok();
    let stream = match tls {
        Some(tls) => match timeout(TLS_HANDSHAKE_TIMEOUT, tls.accept(stream)).await {
            Ok(Ok(stream)) => Either::Left(stream),
            _ => return,
        },
        None => Either::Right(stream),
    };
    let service = hyper::service::service_fn(|request: Request<Incoming>| {
        let response = match admit(&guard, &request) {
            Ok(()) => Either::Left(handle(request)),
            Err(refusal) => Either::Right(refuse(request, refusal)),
        };
        async { Ok::<_, Infallible>(response.await) }
    });
    http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service).await.ok();
}

fn admit(guard: &AccessGuard, request: &Request<Incoming>) -> Result<(), Refusal> {
    guard.check(request.headers())?;
    match request.uri().path() {
        "/" | "/mcp" | "/mcp/" => Ok(()),
        _ => Err((StatusCode::NOT_FOUND, "the server is at /mcp")),
    }
}

/// The body is read first. A client that is still sending would otherwise see a reset connection and no reply.
async fn refuse(request: Request<Incoming>, (status, text): Refusal) -> HttpResponse {
    let mut body = Limited::new(request.into_body(), 16 * MAX_BODY_BYTES);
    let drain = async { while let Some(Ok(_)) = body.frame().await {} };
    timeout(DRAIN_TIMEOUT, drain).await.ok();
    text_response(status, text)
}

/// The guard sees only a declared length, so this limits a body that comes in chunks.
pub async fn read_body(body: Incoming) -> Result<Bytes, HttpResponse> {
    match Limited::new(body, MAX_BODY_BYTES).collect().await {
        Ok(body) => Ok(body.to_bytes()),
        Err(_) => Err(text_response(StatusCode::PAYLOAD_TOO_LARGE, "the body is larger than 4 MiB")),
    }
}

pub fn ok_response(media_type: &str, text: String) -> HttpResponse {
    let response = Response::builder().header("content-type", media_type);
    response.body(Full::from(text).boxed()).expect("its headers are valid")
}

pub fn text_response(status: StatusCode, text: &str) -> HttpResponse {
    let mut response = Response::builder().status(status).header("content-type", "text/plain");
    if status == StatusCode::UNAUTHORIZED {
        response = response.header("www-authenticate", "Bearer");
    }
    response.body(Full::from(text.to_owned()).boxed()).expect("its headers are valid")
}

impl TlsFiles {
    fn acceptor(&self) -> Result<TlsAcceptor, Diagnostic> {
        let unreadable = |message: String| Diagnostic::error(Code::UnreadableFile, message);
        let certificate_path = self.certificate.display();
        let chain: Vec<_> =
            CertificateDer::pem_file_iter(&self.certificate).and_then(Iterator::collect).map_err(
                |error| unreadable(format!("cannot read the certificate in {certificate_path}: {error}")),
            )?;
        if chain.is_empty() {
            return Err(unreadable(format!("{certificate_path} has no certificate in PEM")));
        }
        let key = PrivateKeyDer::from_pem_file(&self.key).map_err(|error| {
            unreadable(format!("cannot read the private key in {}: {error}", self.key.display()))
        })?;
        let config = rustls::ServerConfig::builder_with_provider(web::crypto_provider().into())
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
            .map_err(|error| {
                Diagnostic::error(
                    Code::Usage,
                    format!("the certificate and the key cannot be used together: {error}"),
                )
            })?;
        Ok(Arc::new(config).into())
    }
}
