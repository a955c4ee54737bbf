//! The source of tests/fixtures/frozen.wasm, which stands for the plugins that users have built
//! and is never rebuilt.

#![expect(clippy::unit_arg, reason = "work with no result gives JSON null")]

pub mod ocarina;

use std::time::Duration;
use std::{env, fs, net};

use ocarina::{Plugin, Result, Uses, Value, Verdict};
use serde_json::{Value as Json, json};
use wasip2::http::outgoing_handler;
use wasip2::http::types::{Fields, OutgoingRequest, Scheme};

fn provide(plugin: &mut Plugin) {
    plugin.assertion("is_variable", is_variable);
    plugin.inspector("is_variable", |name| Ok(Uses { reads: vec![name], writes: Vec::new() }));
    plugin.selector("fact", fact);
    plugin.step("try", attempt);
    plugin.inspector("try", inspect);
}

fn is_variable(name: String, subject: &Value) -> Result<Verdict> {
    let wanted = ocarina::variable(&name).ok_or("no such variable")?;
    Ok(Verdict::new(wanted.json == subject.json, wanted.text).got(&subject.text).notes(&[name]))
}

fn fact(field: String, _: &Value) -> Result<Option<Json>> {
    if field == "by calling" {
        ocarina::call_tool("count", &json!({}))?;
    }
    ocarina::response(&field)
}

fn inspect(words: Vec<String>) -> Result<Uses> {
    if words[0] == "write" {
        fs::write(format!("{}.inspected", words[1]), "").ok();
    }
    Ok(Uses {
        reads: Vec::new(),
        writes: words.get(1).filter(|_| words[0] == "set").cloned().into_iter().collect(),
    })
}

fn attempt(words: Vec<String>) -> Result<Json> {
    static CALLS: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(1);
    let calls = CALLS.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
    let argument = words.get(1).map_or("", String::as_str);
    let repeat = |work: fn()| (0..argument.parse().unwrap_or(u64::MAX)).for_each(|_| work());
    Ok(match words[0].as_str() {
        "count" => calls.into(),
        "call" => {
            ocarina::call_tool(argument, &json!({})).map_err(|error| format!("calling: {error}"))?.data()?
        }
        "request" => ocarina::request(argument, &json!({}))?,
        "set" => ocarina::set_variable(argument, &json!({ "by": "frozen" }))?.into(),
        "sleep" => ocarina::sleep(Duration::from_millis(argument.parse()?)).into(),
        "block" => std::thread::sleep(Duration::from_secs(3600)).into(),
        "log" => repeat(|| ocarina::log("info", "logged")).into(),
        "print" => repeat(|| println!("{}", "printed ".repeat(100))).into(),
        "panic" => panic!("out of tune"),
        "env" => env::var(argument).map_err(|error| format!("{argument}: {error}"))?.into(),
        "read" => fs::read_to_string(argument).map_err(|error| format!("{argument}: {error}"))?.into(),
        "write" => fs::write(argument, "written").map_err(|error| format!("{argument}: {error}"))?.into(),
        "connect" => net::TcpStream::connect(argument)?.peer_addr()?.to_string().into(),
        "get" => get(argument.to_owned())?.into(),
        other => return Err(format!("cannot {other}").into()),
    })
}

/// Follows redirects, and gives the last status.
fn get(url: String) -> Result<u16> {
    let (host, path) = url.trim_start_matches("http://").split_once('/').ok_or("no path")?;
    let request = OutgoingRequest::new(Fields::new());
    request
        .set_scheme(Some(&Scheme::Http))
        .and(request.set_authority(Some(host)))
        .and(request.set_path_with_query(Some(&format!("/{path}"))))
        .map_err(|()| "bad URL")?;
    let pending = outgoing_handler::handle(request, None)?;
    pending.subscribe().block();
    let response = pending.get().and_then(|ready| ready.ok()).ok_or("no response")??;
    match response.headers().get("location").pop() {
        Some(location) => get(String::from_utf8(location)?),
        None => Ok(response.status()),
    }
}
