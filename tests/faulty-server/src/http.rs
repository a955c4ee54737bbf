//! The same server over HTTP on loopback, one request a connection. It prints its port. The
//! path chooses how it answers.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::{Map, Value as Json, json};

use crate::server::{Server, error};
use crate::{append, has_quirk};

const JSON: &str = "content-type: application/json";

pub fn serve() {
    let listener = TcpListener::bind("127.0.0.1:0").expect("loopback has a free port");
    let port = listener.local_addr().expect("it is bound").port();
    println!("{port}");
    let mut server = Server::default();
    for stream in listener.incoming().map_while(Result::ok) {
        exchange(&mut server, stream, port).ok();
    }
}

fn exchange(server: &mut Server, mut stream: TcpStream, port: u16) -> std::io::Result<()> {
    let mut reader = BufReader::new(&stream);
    let mut head = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let request_line = head.next().unwrap_or_default();
    let header =
        |line: String| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), json!(value)));
    let headers: Map<String, Json> = head.filter_map(header).collect();
    let length = headers.get("content-length").and_then(|length| length.as_str()?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;

    let mut words = request_line.split(' ');
    let (verb, path) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
    // As a proxy it gets whole URLs, and answers them itself.
    let path =
        path.strip_prefix("http://").and_then(|rest| rest.find('/').map(|at| &rest[at..])).unwrap_or(path);
    let path = path.split('?').next().unwrap_or_default();
    let form = String::from_utf8_lossy(&body);
    let mut message: Json =
        serde_json::from_slice(&body).unwrap_or_else(|_| json!({ "method": verb, "form": form }));
    message["headers"] = headers.into();
    append("received.jsonl", &message);

    if message["method"] == "server/discover" && has_quirk("hangs-up-on-probe") {
        return Ok(());
    }
    let is_call = message["method"] == "tools/call";
    if let Some(media_type) = path.strip_prefix("/flood/").filter(|_| is_call) {
        write!(stream, "HTTP/1.1 200 OK\r\ncontent-type: {media_type}\r\n\r\ndata: ")?;
        return std::io::copy(&mut std::io::repeat(b'x'), &mut stream).map(drop);
    }
    let path = if path.starts_with("/flood/") { "/json" } else { path };
    // A token is named after the calls made before it, and is good for two more.
    let token = format!("t{}", server.calls);
    let shown = message["headers"]["authorization"]
        .as_str()
        .and_then(|header| header.strip_prefix("Bearer t")?.parse().ok());
    let has_token = shown.is_some_and(|issued: u64| server.calls < issued + 2);
    let events =
        |frames: Vec<String>| frames.iter().map(|frame| format!("data: {frame}\n\n")).collect::<String>();
    let (status, header, body) = match path {
        "/.well-known/oauth-authorization-server" => {
            let issuer = format!("http://127.0.0.1:{port}");
            let endpoints = json!({ "issuer": issuer, "authorization_endpoint": issuer, "token_endpoint": format!("{issuer}/token") });
            ("200 OK", JSON.to_owned(), endpoints.to_string())
        }
        "/v1/traces" => ("200 OK", JSON.to_owned(), "{}".to_owned()),
        "/token" if form.contains("client_secret=wrong") => {
            ("401 Unauthorized", JSON.to_owned(), json!({ "error": "invalid_client" }).to_string())
        }
        "/token" => {
            ("200 OK", JSON.to_owned(), json!({ "access_token": token, "token_type": "Bearer" }).to_string())
        }
        "/guarded" if !has_token => {
            ("401 Unauthorized", "www-authenticate: Bearer".to_owned(), String::new())
        }
        "/old-abroad" if verb == "GET" => {
            let event = format!("event: endpoint\ndata: http://localhost:{port}/json\n\n");
            ("200 OK", "content-type: text/event-stream".to_owned(), event)
        }
        _ if path.starts_with("/.well-known") => ("404 Not Found", JSON.to_owned(), String::new()),
        _ if verb != "POST" && path != "/abroad" => {
            ("405 Method Not Allowed", "allow: POST".to_owned(), String::new())
        }
        "/locked" => ("401 Unauthorized", "content-type: text/plain".to_owned(), "show a token".to_owned()),
        "/page" => ("200 OK", "content-type: text/html".to_owned(), "<h1>Sign in</h1>".to_owned()),
        "/moved" => ("307 Temporary Redirect", "location: /json".to_owned(), String::new()),
        "/abroad" => {
            ("307 Temporary Redirect", format!("location: http://localhost:{port}/json"), String::new())
        }
        "/overloaded" if is_call => {
            ("503 Service Unavailable", "content-type: text/plain".to_owned(), "busy".to_owned())
        }
        "/cut" if is_call => {
            ("200 OK", "content-type: text/event-stream".to_owned(), "data: {\"jsonrpc\":".to_owned())
        }
        "/not-found" if is_call => {
            ("404 Not Found", JSON.to_owned(), error(&message["id"], -32602, "no such row"))
        }
        "/forgetful" if is_call && !std::mem::replace(&mut server.has_forgotten, true) => {
            ("404 Not Found", "content-type: text/plain".to_owned(), String::new())
        }
        "/old-abroad" => ("405 Method Not Allowed", "allow: GET".to_owned(), String::new()),
        _ if message["id"].is_null() || (is_call && path == "/accepting") => {
            ("202 Accepted", "allow: POST".to_owned(), String::new())
        }
        "/events" => {
            ("200 OK", "content-type: text/event-stream".to_owned(), events(server.answer(&message)))
        }
        "/json" | "/guarded" | "/overloaded" | "/cut" | "/not-found" | "/forgetful" | "/accepting" => {
            ("200 OK", JSON.to_owned(), server.answer(&message).concat())
        }
        _ => ("404 Not Found", "content-type: text/plain".to_owned(), String::new()),
    };
    let session = if has_quirk("modern") { "" } else { "mcp-session-id: s1\r\n" };
    write!(stream, "HTTP/1.1 {status}\r\n{header}\r\n{session}connection: close\r\n\r\n{body}")
}
