//! Requests that break the rules of Streamable HTTP, to see whether a server refuses them.

use reqwest::header::{HeaderMap, HeaderValue, ORIGIN};
use reqwest::{RequestBuilder, StatusCode};

use super::client::HttpClient;
use super::streamable::{REVISION_HEADER, SESSION_HEADER};
use crate::mcp::TransportFacts;
use crate::mcp::transport::HttpFacts;

const FOREIGN_ORIGIN: &str = "http://example.invalid";

/// `ordinary` is a request that the server should answer, and `end_session` the one that ends its session.
pub async fn probe(
    http: &HttpClient,
    ordinary: RequestBuilder,
    end_session: RequestBuilder,
) -> Option<HttpFacts> {
    let status_with = async |change: fn(&mut HeaderMap)| {
        let (client, request) = ordinary.try_clone()?.build_split();
        let mut request = request.ok()?;
        change(request.headers_mut());
        status_of(http, RequestBuilder::from_parts(client, request)).await
    };
    let session_id = ordinary.try_clone()?.build().ok()?.headers().get(SESSION_HEADER).cloned();
    let mut facts = HttpFacts {
        session_id: session_id.map(|id| String::from_utf8_lossy(id.as_bytes()).into_owned()),
        with_foreign_origin: status_with(|headers| {
            drop(headers.insert(ORIGIN, HeaderValue::from_static(FOREIGN_ORIGIN)))
        })
        .await,
        with_unknown_revision: status_with(|headers| {
            drop(headers.insert(REVISION_HEADER, HeaderValue::from_static(TransportFacts::UNKNOWN_REVISION)))
        })
        .await,
        ..HttpFacts::default()
    };
    if facts.session_id.is_some() {
        facts.without_session = status_with(|headers| drop(headers.remove(SESSION_HEADER))).await;
        // A server may refuse to let clients end their sessions.
        if status_of(http, end_session).await.is_some_and(|status| status < 300) {
            facts.with_ended_session = status_with(|_| {}).await;
        }
    }
    Some(facts)
}

async fn status_of(http: &HttpClient, request: RequestBuilder) -> Option<u16> {
    match http.send(request).await {
        Ok(response) => Some(response.status().as_u16()),
        Err(error) => error.is_unauthorized().then_some(StatusCode::FORBIDDEN.as_u16()),
    }
}
