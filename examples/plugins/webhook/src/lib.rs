//! The step `webhook`, which posts JSON to a URL and outputs the HTTP status.

pub mod ocarina;

use std::io::Write;

use ocarina::{Plugin, Result};
use serde::Deserialize;
use wasip2::cli::environment::get_environment;
use wasip2::http::outgoing_handler;
use wasip2::http::types::{Fields, Method, OutgoingBody, OutgoingRequest, Scheme};

fn provide(plugin: &mut Plugin) {
    plugin.step("webhook", post);
}

#[derive(Deserialize)]
struct WebhookConfig {
    url: String,
    body: serde_json::Value,
}

fn post(WebhookConfig { url, body }: WebhookConfig) -> Result<u16> {
    let body = body.to_string();
    let request = build_request(&url, body.len())?;
    let outgoing = request.body().map_err(|()| "the request has no body")?;
    let pending = outgoing_handler::handle(request, None)?;
    // A write error is ignored. It means that the request failed, and the response says why.
    let written = outgoing
        .write()
        .map(|mut stream| stream.write_all(body.as_bytes()).and_then(|()| Write::flush(&mut stream)));
    if let Ok(Ok(())) = written {
        OutgoingBody::finish(outgoing, None)?;
    }

    pending.subscribe().block();
    let response = pending.get().and_then(|ready| ready.ok()).ok_or("no response came")?;
    match response.map_err(|error| format!("cannot post to the webhook: {error}"))?.status() {
        status @ 200..300 => Ok(status),
        status => Err(format!("the webhook answered HTTP {status}").into()),
    }
}

fn build_request(url: &str, length: usize) -> Result<OutgoingRequest> {
    let malformed = || format!("{url} is not an http or https URL");
    let (scheme, rest) = match url.split_once("://") {
        Some(("http", rest)) => (Scheme::Http, rest),
        Some(("https", rest)) => (Scheme::Https, rest),
        _ => return Err(malformed().into()),
    };
    let (host, path) = rest.split_once('/').unwrap_or((rest, ""));

    let headers = Fields::new();
    headers.append("content-type", b"application/json")?;
    headers.append("content-length", length.to_string().as_bytes())?;
    // `std::env` would do on wasm32-wasip2. This works on wasm32-unknown-unknown too.
    if let Some((_, token)) = get_environment().into_iter().find(|(name, _)| name == "WEBHOOK_TOKEN") {
        headers.append("authorization", format!("Bearer {token}").as_bytes())?;
    }
    let request = OutgoingRequest::new(headers);
    request
        .set_method(&Method::Post)
        .and(request.set_scheme(Some(&scheme)))
        .and(request.set_authority(Some(host)))
        .and(request.set_path_with_query(Some(&format!("/{path}"))))
        .map_err(|()| malformed())?;
    Ok(request)
}
