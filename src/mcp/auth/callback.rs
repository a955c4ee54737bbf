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

use crate::mcp::McpError;

pub struct Callback {
    listener: TcpListener,
    pub url: Url,
}

impl Callback {
    pub async fn listen(port: u16) -> Result<Self, McpError> {
        let unusable = |error| {
            McpError::permanent(
                crate::base::diagnostic::Code::InvalidServer,
                format!("cannot listen on 127.0.0.1:{port}: {error}"),
            )
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(unusable)?;
        let address = listener.local_addr().map_err(unusable)?;
        Ok(Self { listener, url: format!("http://{address}/callback").parse().expect("it is a URL") })
    }

    /// The URL that the browser asks for. Any page can reach loopback, so only one with `state` counts.
    pub async fn wait(self, state: &str) -> Url {
        let mut visits = JoinSet::new();
        loop {
            tokio::select! {
                Ok((stream, _)) = self.listener.accept() => {
                    visits.spawn(visit(TokioIo::new(stream), self.url.clone(), state.to_owned()));
                }
                Some(Ok(Some(url))) = visits.join_next() => return url,
                else => {}
            }
        }
    }
}

async fn visit(stream: TokioIo<tokio::net::TcpStream>, base: Url, state: String) -> Option<Url> {
    let (found, mut asked) = mpsc::unbounded_channel();
    let respond = |request: Request<Incoming>| {
        let url = base.join(&request.uri().to_string()).ok();
        let mut response =
            Response::new("You can close this page. The terminal says how the login went.".to_owned());
        match url.filter(|url| parameter(url, "state").as_ref() == Some(&state)) {
            Some(url) => drop(found.send(url)),
            None => (*response.status_mut(), *response.body_mut()) = (StatusCode::NOT_FOUND, String::new()),
        }
        std::future::ready(Ok::<_, Infallible>(response))
    };
    http1::Builder::new()
        .keep_alive(false)
        .serve_connection(stream, hyper::service::service_fn(respond))
        .await
        .ok();
    asked.try_recv().ok()
}

pub fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}
