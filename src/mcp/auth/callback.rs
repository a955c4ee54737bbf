//! The loopback address that a browser is sent back to.

use std::convert::Infallible;
use std::net::Ipv4Addr;

use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use reqwest::Url;
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use crate::base::diagnostic::Code;
use crate::mcp::McpError;

/// A registered client accepts only the exact address that it was registered with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CallbackAddress {
    /// `127.0.0.1` with this port, or with any free one for 0.
    Ip(u16),
    /// `localhost` with this port, which is how MCP hosts register.
    Localhost(u16),
}

impl Default for CallbackAddress {
    fn default() -> Self {
        Self::Ip(0)
    }
}

pub struct CallbackServer {
    listener: TcpListener,
    pub url: Url,
}

impl CallbackServer {
    pub async fn listen(address: CallbackAddress) -> Result<Self, McpError> {
        let (host, port) = match address {
            CallbackAddress::Ip(port) => ("127.0.0.1", port),
            CallbackAddress::Localhost(port) => ("localhost", port),
        };
        let unusable =
            |error| McpError::permanent(Code::Usage, format!("cannot listen on 127.0.0.1:{port}: {error}"));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(unusable)?;
        let port = listener.local_addr().map_err(unusable)?.port();
        Ok(Self { listener, url: format!("http://{host}:{port}/callback").parse().expect("it is a URL") })
    }

    /// Returns the URL that the browser is redirected to. Any page can reach loopback, so only a URL
    /// with the right `state` counts.
    pub async fn wait(self, state: &str) -> Url {
        let mut connections = JoinSet::new();
        loop {
            tokio::select! {
                Ok((stream, _)) = self.listener.accept() => {
                    connections.spawn(serve_connection(TokioIo::new(stream), self.url.clone(), state.to_owned()));
                }
                Some(Ok(Some(url))) = connections.join_next() => return url,
                else => {}
            }
        }
    }
}

/// Returns the URL of the request if it is the callback.
async fn serve_connection(stream: TokioIo<tokio::net::TcpStream>, base: Url, state: String) -> Option<Url> {
    let (sender, mut callback_urls) = mpsc::unbounded_channel();
    let respond = |request: Request<Incoming>| {
        let mut response = Response::new(String::new());
        if let Ok(url) = base.join(&request.uri().to_string())
            && query_parameter(&url, "state").as_ref() == Some(&state)
        {
            sender.send(url).ok();
            *response.body_mut() =
                "You can close this page. The terminal says how the login went.".to_owned();
        } else {
            *response.status_mut() = StatusCode::NOT_FOUND;
        }
        std::future::ready(Ok::<_, Infallible>(response))
    };
    http1::Builder::new()
        .keep_alive(false)
        .serve_connection(stream, hyper::service::service_fn(respond))
        .await
        .ok();
    callback_urls.try_recv().ok()
}

pub fn query_parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}
