//! Streamable HTTP for `serve`. rmcp answers each message by itself, and this adds sessions and batches.

use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures::future::join_all;
use http::header::CONTENT_LENGTH;
use http::request::Parts;
use http::{HeaderValue, Method, Request, StatusCode};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use uuid::Uuid;

use super::batches::{self, cancelled_id, request_id};
use super::guard::MAX_BODY_BYTES;
use super::handler::McpHandler;
use super::http::{HttpResponse, ok_response, read_body, text_response};
use super::sessions::Sessions;
use crate::base::sync::lock;
use crate::mcp::Message;

const SESSION_HEADER: &str = "mcp-session-id";

pub struct StreamableServer {
    service: StreamableHttpService<McpHandler, NeverSessionManager>,
    sessions: Mutex<Sessions>,
}

impl StreamableServer {
    pub fn new(handler: McpHandler) -> Self {
        // The listener's guard checks Host and Origin, also for addresses that rmcp could not know of.
        let mut config = StreamableHttpServerConfig::default().disable_allowed_hosts();
        config.legacy_session_mode = false;
        config.json_response = true;
        config.max_request_body_bytes = MAX_BODY_BYTES;
        let service = StreamableHttpService::new(move || Ok(handler.clone()), Arc::default(), config);
        Self { service, sessions: Mutex::default() }
    }

    pub async fn handle(self: Arc<Self>, request: Request<Incoming>) -> HttpResponse {
        let (head, body) = request.into_parts();
        let body = match read_body(body).await {
            Ok(body) => body,
            Err(refusal) => return refusal,
        };
        let Some(header) = head.headers.get(SESSION_HEADER) else {
            return self.answer_body(None, head, body).await;
        };
        let session = Uuid::try_parse_ascii(header.as_bytes()).ok();
        let Some(session) = session.filter(|session| lock(&self.sessions).is_open(*session)) else {
            return text_response(StatusCode::NOT_FOUND, "there is no such session");
        };
        if head.method == Method::DELETE {
            lock(&self.sessions).close(session);
            return text_response(StatusCode::ACCEPTED, "");
        }
        // It is a task, because in these revisions a dropped connection does not cancel a request.
        let answer = tokio::spawn(async move { self.answer_body(Some(session), head, body).await });
        answer
            .await
            .unwrap_or_else(|_| text_response(StatusCode::INTERNAL_SERVER_ERROR, "the request failed"))
    }

    async fn answer_body(&self, session: Option<Uuid>, mut head: Parts, body: Bytes) -> HttpResponse {
        let answer_message = async |head: Parts, body: Bytes| match session {
            Some(session) => self.answer_in_session(session, head, body).await,
            None => self.answer_without_session(head, body).await,
        };
        let Some(frames) = batches::split(&body) else { return answer_message(head, body).await };
        head.headers.remove(CONTENT_LENGTH);
        let answers =
            frames.into_iter().map(|frame| answer_message(head.clone(), body.slice_ref(frame.as_bytes())));
        join_responses(join_all(answers.collect::<Vec<_>>()).await).await
    }

    async fn answer_without_session(&self, head: Parts, body: Bytes) -> HttpResponse {
        let is_initialize = parse(&body).method() == Some("initialize");
        let mut response = self.answer(head, body).await;
        if is_initialize && response.status().is_success() {
            let session = lock(&self.sessions).open().to_string();
            response
                .headers_mut()
                .insert(SESSION_HEADER, HeaderValue::try_from(session).expect("it is ASCII"));
        }
        response
    }

    async fn answer_in_session(&self, session: Uuid, head: Parts, body: Bytes) -> HttpResponse {
        let message = parse(&body);
        if let Some(id) = cancelled_id(&message) {
            lock(&self.sessions).end_request(session, id);
        }
        let Some(id) = request_id(&message) else { return self.answer(head, body).await };
        let cancellation = lock(&self.sessions).start_request(session, id.clone());
        // rmcp cancels a call when its answer is dropped.
        let response = cancellation.run_until_cancelled(self.answer(head, body)).await;
        lock(&self.sessions).end_request(session, id);
        // A cancelled request has no reply, so it gets a stream that ends at once.
        response.unwrap_or_else(|| ok_response("text/event-stream", String::new()))
    }

    async fn answer(&self, head: Parts, body: Bytes) -> HttpResponse {
        self.service.handle(Request::from_parts(head, Full::new(body))).await
    }
}

fn parse(body: &[u8]) -> Message {
    Message::parse_lenient(&String::from_utf8_lossy(body)).swap_remove(0)
}

/// Makes one response of those to a batch's messages. If none has a reply, the first stands for all.
async fn join_responses(responses: Vec<HttpResponse>) -> HttpResponse {
    let mut replies = Vec::new();
    let mut without_reply = None;
    for response in responses {
        if response.headers().get("content-type").is_some_and(|media_type| media_type == "application/json") {
            let Ok(body) = response.into_body().collect().await;
            replies.push(String::from_utf8_lossy(&body.to_bytes()).into_owned());
        } else {
            without_reply.get_or_insert(response);
        }
    }
    match without_reply {
        Some(response) if replies.is_empty() => response,
        _ => ok_response("application/json", batches::join(&replies)),
    }
}
