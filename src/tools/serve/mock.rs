//! `ocarina mock`: a cassette as a server.
//!
//! It does not use rmcp, whose types would not let replies go out exactly as they were recorded.

use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use http::HeaderValue;
use http::{Method, Request, Response, StatusCode};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Frame, Incoming};
use tokio::sync::mpsc::{self, UnboundedSender};

use super::announce;
use super::http::{HttpListener, HttpOptions, HttpResponse, TOKEN_VARIABLE, read_body, text_response};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::value::Value;
use crate::mcp::{Cassette, CassetteReader, HostInput, Message, Revision, RpcError, send_to_host};
use crate::report::Console;

/// Plays the server with the key `server`, or else the cassette's first. On stdio it returns when the
/// client leaves, and over HTTP never.
pub async fn serve_cassette(
    path: &Path,
    server: Option<&str>,
    http: Option<HttpOptions>,
    console: &Console,
) -> Result<(), Diagnostic> {
    let cassette = Cassette::read(path)?;
    let path = path.display();
    let keys = cassette.servers();
    let Some(first_key) = keys.first() else {
        return Err(Diagnostic::error(Code::InvalidCassette, format!("{path} has no exchange")));
    };
    let key = server.unwrap_or(first_key);
    if !keys.contains(key) {
        return Err(Diagnostic::error(Code::UnknownServer, format!("{path} has no server `{key}`"))
            .suggest(key, keys));
    }
    let reader = Arc::new(cassette.reader_for_server(key));

    let listener = HttpListener::bind_if_wanted(http, std::env::var(TOKEN_VARIABLE).ok()).await?;
    let description = if keys.len() > 1 { format!("`{key}` of {path}") } else { path.to_string() };
    announce(&description, listener.as_ref(), console);
    match listener {
        Some(listener) => match listener.serve(move |request| handle_http(reader.clone(), request)).await {},
        None => serve_stdio(&reader).await,
    }
    Ok(())
}

async fn serve_stdio(reader: &CassetteReader) {
    let mut input = HostInput::start();
    let (sender, mut replies) = mpsc::unbounded_channel();
    while let Some(message) = input.next().await {
        respond(reader, &message, &sender);
        while let Ok(reply) = replies.try_recv() {
            send_to_host(&reply);
        }
    }
}

async fn handle_http(reader: Arc<CassetteReader>, request: Request<Incoming>) -> HttpResponse {
    if request.method() != Method::POST {
        return text_response(StatusCode::METHOD_NOT_ALLOWED, "a cassette says nothing unasked");
    }
    let revision = request.headers().get("mcp-protocol-version").map(HeaderValue::as_bytes);
    let unsupported = revision.and_then(|name| Revision::unsupported_error(&String::from_utf8_lossy(name)));
    let messages = match read_body(request.into_body()).await {
        Ok(body) => Message::parse_lenient(&String::from_utf8_lossy(&body)),
        Err(refusal) => return refusal,
    };
    // An `initialize` is answered with a revision that the client may take in place of its own.
    if let Some(error) = unsupported
        && messages[0].method() != Some("initialize")
    {
        let refusal = Message::raw_error(messages[0].id().cloned().unwrap_or(Value::NULL), error);
        return response(
            StatusCode::BAD_REQUEST,
            "application/json",
            Full::from(refusal.text().to_owned()).boxed(),
        );
    }
    let (sender, mut replies) = mpsc::unbounded_channel();
    for message in &messages {
        respond(&reader, message, &sender);
    }
    // The reader keeps a sender of its own while it waits for the answer to a question that it has asked.
    drop(sender);
    if replies.is_empty() {
        return text_response(StatusCode::ACCEPTED, "");
    }
    let (media_type, body) = if replies.len() == 1
        && replies.is_closed()
        && let Ok(reply) = replies.try_recv()
    {
        ("application/json", Full::from(reply.text().to_owned()).boxed())
    } else {
        let event =
            |message: Message| Ok(Frame::data(Bytes::from(format!("data: {}\n\n", message.on_one_line()))));
        let events = futures::stream::poll_fn(move |context| {
            replies.poll_recv(context).map(|message| message.map(event))
        });
        ("text/event-stream", StreamBody::new(events).boxed())
    };
    response(StatusCode::OK, media_type, body)
}

fn response(status: StatusCode, media_type: &str, body: BoxBody<Bytes, Infallible>) -> HttpResponse {
    Response::builder()
        .status(status)
        .header("content-type", media_type)
        .body(body)
        .expect("its headers are valid")
}

/// Sends the recorded replies to `message`, or an error if there are none.
fn respond(reader: &CassetteReader, message: &Message, replies: &UnboundedSender<Message>) {
    if !message.is_json_rpc() {
        replies.send(Message::error(Value::NULL, RpcError::PARSE_ERROR, "this is not JSON-RPC")).ok();
    } else if let Err(error) = reader.respond(message, replies) {
        let id = message.id().cloned().unwrap_or(Value::NULL);
        replies.send(Message::error(id, RpcError::INTERNAL, &error.message_with_notes())).ok();
    }
}
