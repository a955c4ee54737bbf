//! Listening on HTTP, with or without TLS.

use std::convert::Infallible;
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use bytes::Bytes;
use http::{Request, Response, StatusCode};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_util::either::Either;

use super::guard::{Guard, MAX_BODY_BYTES};

const TIME_FOR_TLS: Duration = Duration::from_secs(10);
const TIME_TO_DRAIN: Duration = Duration::from_secs(2);

pub type HttpResponse = Response<BoxBody<Bytes, Infallible>>;

#[derive(Clone, Copy)]
pub struct ListenAddress(SocketAddr);

impl FromStr for ListenAddress {
    type Err = &'static str;

    /// A port alone is on loopback.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let port = text.strip_prefix(':').unwrap_or(text).parse::<u16>();
        let addresses = port
            .map_or_else(|_| text.to_socket_addrs(), |port| format!("127.0.0.1:{port}").to_socket_addrs());
        let address = addresses.ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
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
    guard: Arc<Guard>,
    pub url: String,
}

impl HttpListener {
    pub async fn bind(
        ListenAddress(address): ListenAddress,
        token: Option<String>,
        tls: Option<TlsFiles>,
    ) -> anyhow::Result<Self> {
        let is_on_loopback = address.ip().is_loopback();
        anyhow::ensure!(
            is_on_loopback || token.is_some(),
            "{address} is open to other machines, so it needs `--token` or OCARINA_TOKEN"
        );
        let tls = tls.map(|tls| tls.acceptor()).transpose()?;
        let listener =
            TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
        let url = format!("http{}://{}/mcp", if tls.is_some() { "s" } else { "" }, listener.local_addr()?);
        Ok(Self { listener, tls, guard: Arc::new(Guard { token, is_on_loopback }), url })
    }

    /// Dropping the future stops new connections, and leaves those that there are.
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
                    drop(tokio::spawn(visit(stream, self.tls.clone(), self.guard.clone(), handle.clone())))
                }
                // Such as when there are no more file descriptors.
                Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
            }
        }
    }
}

async fn visit<F>(
    stream: TcpStream,
    tls: Option<TlsAcceptor>,
    guard: Arc<Guard>,
    handle: impl Fn(Request<Incoming>) -> F,
) -> Option<()>
where
    F: Future<Output = HttpResponse> + Send + 'static,
{
    stream.set_nodelay(true).ok();
    let stream = match tls {
        Some(tls) => Either::Left(timeout(TIME_FOR_TLS, tls.accept(stream)).await.ok()?.ok()?),
        None => Either::Right(stream),
    };
    let service = hyper::service::service_fn(|request: Request<Incoming>| {
        let is_elsewhere = !matches!(request.uri().path(), "/" | "/mcp" | "/mcp/");
        let objection = guard
            .objection(request.headers())
            .or(is_elsewhere.then_some((StatusCode::NOT_FOUND, "the server is at /mcp")));
        let admitted = match objection {
            None => Ok(handle(request)),
            Some(objection) => Err((objection, request.into_body())),
        };
        async move {
            Ok::<_, Infallible>(match admitted {
                Ok(reply) => reply.await,
                Err(((status, why), body)) => {
                    timeout(TIME_TO_DRAIN, drain(body)).await.ok();
                    plain(status, why)
                }
            })
        }
    });
    http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service).await.ok()
}

/// A client that is still sending would see a reset connection, and not the refusal.
async fn drain(body: Incoming) {
    let mut body = http_body_util::Limited::new(body, 16 * MAX_BODY_BYTES);
    while let Some(Ok(_)) = body.frame().await {}
}

pub fn plain(status: StatusCode, text: &str) -> HttpResponse {
    let mut reply = Response::builder().status(status).header("content-type", "text/plain");
    if status == StatusCode::UNAUTHORIZED {
        reply = reply.header("www-authenticate", "Bearer");
    }
    reply.body(Full::from(text.to_owned()).boxed()).expect("its headers are valid")
}

impl TlsFiles {
    fn acceptor(&self) -> anyhow::Result<TlsAcceptor> {
        let chain: Vec<_> = CertificateDer::pem_file_iter(&self.certificate)
            .and_then(Iterator::collect)
            .with_context(|| format!("cannot read the certificate in {}", self.certificate.display()))?;
        anyhow::ensure!(!chain.is_empty(), "{} has no certificate in PEM", self.certificate.display());
        let key = PrivateKeyDer::from_pem_file(&self.key)
            .with_context(|| format!("cannot read the private key in {}", self.key.display()))?;
        let config = rustls::ServerConfig::builder_with_provider(crate::base::web::crypto_provider().into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, key);
        Ok(Arc::new(config.context("the certificate and the key cannot be used together")?).into())
    }
}
