//! Serving on stdio, or over HTTP on one thread.

use std::io::{self, BufRead, Write};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode, header};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

use crate::server::EchoServer;

pub fn serve_stdio() -> Result<()> {
    let mut server = EchoServer::default();
    let mut stdout = io::stdout().lock();
    for line in io::stdin().lock().split(b'\n') {
        if let Some(reply) = server.reply_to(&line?)? {
            stdout.write_all(reply.as_bytes())?;
        }
    }
    Ok(())
}

/// Prints the URL, and serves until it is killed.
pub fn serve_http() -> Result<()> {
    tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(async {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        println!("http://{}/mcp", listener.local_addr()?);
        let server = Arc::<Mutex<EchoServer>>::default();
        loop {
            let (stream, _) = listener.accept().await?;
            stream.set_nodelay(true)?;
            let server = server.clone();
            let service = service_fn(move |request| respond(server.clone(), request));
            tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
        }
    })
}

async fn respond(
    server: Arc<Mutex<EchoServer>>,
    request: Request<Incoming>,
) -> Result<Response<Full<Bytes>>> {
    let response = Response::builder();
    if request.method() != Method::POST {
        return Ok(response.status(StatusCode::METHOD_NOT_ALLOWED).body(Full::default())?);
    }
    let body = request.into_body().collect().await?.to_bytes();
    let reply = server.lock().expect("no thread panics with the lock").reply_to(&body)?;
    Ok(match reply {
        Some(reply) => response.header(header::CONTENT_TYPE, "application/json").body(reply.into())?,
        None => response.status(StatusCode::ACCEPTED).body(Full::default())?,
    })
}
