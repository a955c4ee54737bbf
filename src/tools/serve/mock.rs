//! A cassette as a server. Replies go out as they were recorded, which rmcp's types would not allow.

use std::convert::Infallible;
use std::sync::Arc;

use bytes::Bytes;
use http::{Method, Request, Response, StatusCode};
use http_body_util::{BodyExt, Full, Limited, StreamBody};
use hyper::body::{Frame, Incoming};
use tokio::sync::mpsc::{self, UnboundedSender};

use super::guard::MAX_BODY_BYTES;
use super::http::{HttpListener, HttpResponse, plain};
use crate::base::value::Value;
use crate::mcp::{CassetteReader, HostInput, Message, RpcError, send_to_host};

pub async fn mock_over_stdio(deck: &CassetteReader) {
    let (mut host, (outbox, mut said)) = (HostInput::start(), mpsc::unbounded_channel());
    while let Some(message) = host.next().await {
        respond(deck, &message, &outbox);
        std::iter::from_fn(|| said.try_recv().ok()).for_each(|message| send_to_host(&message));
    }
}

pub async fn mock_over_http(deck: Arc<CassetteReader>, door: HttpListener) -> Infallible {
    door.serve(move |request| answer(deck.clone(), request)).await
}

fn respond(deck: &CassetteReader, message: &Message, outbox: &UnboundedSender<Message>) {
    let refusal = match deck.respond(message, outbox) {
        _ if !message.is_json_rpc() => {
            Message::error(Value::NULL, RpcError::PARSE_ERROR, "this is not JSON-RPC")
        }
        Err(miss) => Message::error(
            message.id().cloned().unwrap_or(Value::NULL),
            RpcError::INTERNAL,
            &miss.message_with_notes(),
        ),
        Ok(()) => return,
    };
    outbox.send(refusal).ok();
}

async fn answer(deck: Arc<CassetteReader>, request: Request<Incoming>) -> HttpResponse {
    if request.method() != Method::POST {
        return plain(StatusCode::METHOD_NOT_ALLOWED, "a cassette says nothing unasked");
    }
    let Ok(body) = Limited::new(request.into_body(), MAX_BODY_BYTES).collect().await else {
        return plain(StatusCode::PAYLOAD_TOO_LARGE, "the body is larger than 4 MiB");
    };
    let (outbox, mut said) = mpsc::unbounded_channel();
    Message::parse_lenient(&String::from_utf8_lossy(&body.to_bytes()))
        .iter()
        .for_each(|message| respond(&deck, message, &outbox));
    drop(outbox);
    let (media_type, body) = match said.len() {
        0 => return plain(StatusCode::ACCEPTED, ""),
        1 if said.is_closed() => (
            "application/json",
            Full::from(said.try_recv().map(|only| only.text().to_owned()).unwrap_or_default()).boxed(),
        ),
        // It stays open while the deck waits for the answer to a question.
        _ => {
            let event = |message: Message| {
                Ok(Frame::data(Bytes::from(format!("data: {}\n\n", message.on_one_line()))))
            };
            let events = futures::stream::poll_fn(move |context| {
                said.poll_recv(context).map(|message| message.map(event))
            });
            ("text/event-stream", StreamBody::new(events).boxed())
        }
    };
    Response::builder().header("content-type", media_type).body(body).expect("its headers are valid")
}
