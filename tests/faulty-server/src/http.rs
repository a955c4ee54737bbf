//! The server over HTTP on loopback. It prints its port, and takes one request on each connection.
//!
//! The path chooses the behaviour: `/json` and `/events` are sound MCP endpoints, and the others are
//! in `route`. It is also an OAuth server, a proxy and a collector of traces.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Map, Value as Json, json};

use crate::meeting::CallFrame;
use crate::oauth::{has_valid_token, issue_token, oauth_metadata};
use crate::server::{Server, error_frame};
use crate::{append_line, has_argument};

struct Request {
    method: String,
    path: String,
    /// The JSON body with the headers added as `headers`. Any other body is `{method, form}`.
    message: Json,
}

pub struct Response {
    status: String,
    header: String,
    body: Vec<u8>,
}

#[derive(Default)]
struct HttpState {
    /// Whether `/loses-session` has refused its one call.
    has_lost_session: bool,
    /// Whether the client has ended its session on `/guarded`.
    has_ended_session: bool,
    /// The reply that `/resumes` has not sent yet, and how often it has been asked for.
    held_events: String,
    resumptions: u32,
    /// The streams that `/sse` has opened. Replies go to the last.
    streams: Vec<TcpStream>,
    /// The stream of each call of `meet` on `/events`, by the call's id.
    meeting_streams: HashMap<Json, TcpStream>,
}

impl Response {
    fn new(status: &str, media_type: &str, body: impl ToString) -> Self {
        Self {
            status: status.to_owned(),
            header: format!("content-type: {media_type}"),
            body: body.to_string().into(),
        }
    }

    pub fn json(status: &str, body: impl ToString) -> Self {
        Self::new(status, "application/json", body)
    }

    fn text(status: &str, body: &str) -> Self {
        Self::new(status, "text/plain", body)
    }

    fn event_stream(body: &str) -> Self {
        Self::new("200 OK", "text/event-stream", body)
    }

    fn empty(status: &str, header: &str) -> Self {
        Self { status: status.to_owned(), header: header.to_owned(), body: Vec::new() }
    }
}

pub fn serve() {
    let listener = TcpListener::bind("127.0.0.1:0").expect("loopback has a free port");
    let port = listener.local_addr().expect("it is bound").port();
    println!("{port}");
    let mut server = Server::default();
    let mut state = HttpState::default();
    for stream in listener.incoming().map_while(Result::ok) {
        handle_connection(&mut server, &mut state, stream, port).ok();
    }
}

fn handle_connection(
    server: &mut Server,
    state: &mut HttpState,
    mut stream: TcpStream,
    port: u16,
) -> io::Result<()> {
    let request = read_request(&stream)?;
    append_line("received.jsonl", &request.message);

    if request.message["method"] == "server/discover" && has_argument("hangs-up-on-probe") {
        return Ok(());
    }
    // On `/flood/MEDIA_TYPE`, the reply to a tool call never ends.
    if request.message["method"] == "tools/call"
        && let Some(media_type) = request.path.strip_prefix("/flood/")
    {
        write!(stream, "HTTP/1.1 200 OK\r\ncontent-type: {media_type}\r\n\r\ndata: ")?;
        io::copy(&mut io::repeat(b'x'), &mut stream)?;
        return Ok(());
    }
    // This HTTP+SSE server opens its stream for a POST too.
    if request.path == "/sse" {
        write!(stream, "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n")?;
        write!(stream, "event: endpoint\ndata: /messages\n\n")?;
        state.streams.push(stream);
        return Ok(());
    }
    if request.path == "/events"
        && let Some(frames) = server.meeting.handle(&request.message)
    {
        return send_meeting_frames(state, stream, &request.message, frames);
    }
    let Response { status, header, body } = route(server, state, &request, port);
    let session = if has_argument("modern") { "" } else { "mcp-session-id: s1\r\n" };
    write!(stream, "HTTP/1.1 {status}\r\n{header}\r\n{session}connection: close\r\n\r\n")?;
    stream.write_all(&body)
}

/// A call's stream stays open, since a later request may bring the frames that belong on it.
fn send_meeting_frames(
    state: &mut HttpState,
    mut stream: TcpStream,
    message: &Json,
    frames: Vec<CallFrame>,
) -> io::Result<()> {
    if message["method"] == "tools/call" {
        write!(stream, "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n")?;
        state.meeting_streams.insert(message["id"].clone(), stream);
    } else {
        write!(stream, "HTTP/1.1 202 Accepted\r\nconnection: close\r\n\r\n")?;
    }
    for CallFrame { call, frame } in frames {
        if let Some(stream) = state.meeting_streams.get_mut(&call) {
            stream.write_all(as_events(&[frame]).as_bytes()).ok();
        }
    }
    Ok(())
}

fn read_request(stream: &TcpStream) -> io::Result<Request> {
    let mut reader = BufReader::new(stream);
    let mut head = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let request_line = head.next().unwrap_or_default();
    let mut headers = Map::new();
    for line in head {
        if let Some((name, value)) = line.split_once(": ") {
            headers.insert(name.to_lowercase(), json!(value));
        }
    }
    let length = headers.get("content-length").and_then(|length| length.as_str()?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;

    let mut parts = request_line.split(' ');
    let method = parts.next().unwrap_or_default();
    let target = parts.next().unwrap_or_default();
    let mut message: Json = serde_json::from_slice(&body)
        .unwrap_or_else(|_| json!({ "method": method, "form": String::from_utf8_lossy(&body) }));
    message["headers"] = headers.into();
    Ok(Request { method: method.to_owned(), path: path_of(target).to_owned(), message })
}

/// A request to a proxy names a whole URL. This server ignores the host, and replies itself.
fn path_of(target: &str) -> &str {
    let mut path = target;
    if let Some(url) = target.strip_prefix("http://")
        && let Some(slash) = url.find('/')
    {
        path = &url[slash..];
    }
    path.split('?').next().unwrap_or_default()
}

fn route(server: &mut Server, state: &mut HttpState, request: &Request, port: u16) -> Response {
    let message = &request.message;
    let is_call = message["method"] == "tools/call";
    let other_origin = format!("http://localhost:{port}/json");
    let path = if request.path.starts_with("/flood/") { "/json" } else { &request.path };
    match path {
        "/.well-known/oauth-authorization-server" if !has_argument("no-oauth-metadata") => {
            oauth_metadata(port)
        }
        "/token" => issue_token(server, message),
        "/guarded" => guarded(server, state, request),
        "/v1/traces" => Response::json("200 OK", "{}"),
        "/protected" if !has_valid_token(server, message) => {
            Response::empty("401 Unauthorized", "www-authenticate: Bearer")
        }
        // Only the 401 says where the metadata is, and that names another authorization server.
        "/delegated" if !has_valid_token(server, message) => {
            let challenge =
                format!(r#"www-authenticate: Bearer resource_metadata="http://127.0.0.1:{port}/about""#);
            Response::empty("401 Unauthorized", &challenge)
        }
        "/about" => {
            let issuer = std::env::var("AUTHORIZATION_SERVER").unwrap_or_default();
            let path = if has_argument("resource-is-origin") { "" } else { "/delegated" };
            let resource = format!("http://127.0.0.1:{port}{path}");
            Response::json("200 OK", json!({ "resource": resource, "authorization_servers": [issuer] }))
        }
        "/other-origin" => Response::empty("307 Temporary Redirect", &format!("location: {other_origin}")),
        "/sse-other-origin" if request.method == "GET" => {
            Response::event_stream(&format!("event: endpoint\ndata: {other_origin}\n\n"))
        }
        _ if path.starts_with("/.well-known") => Response::json("404 Not Found", ""),
        "/resumes" if message["headers"]["last-event-id"] == "7" => resume(state),
        _ if message["method"] == "server/discover" && has_argument("forbids-probe") => {
            Response::text("403 Forbidden", "unknown method")
        }
        _ if request.method != "POST" => Response::empty("405 Method Not Allowed", "allow: POST"),
        "/sse-other-origin" => Response::empty("405 Method Not Allowed", "allow: GET"),
        "/unauthorized" => Response::text("401 Unauthorized", "show a token"),
        "/page" => Response::new("200 OK", "text/html", "<h1>Sign in</h1>"),
        "/moved" => Response::empty("307 Temporary Redirect", "location: /json"),
        "/overloaded" if is_call => Response::text("503 Service Unavailable", "busy"),
        "/truncated" if is_call => Response::event_stream("data: {\"jsonrpc\":"),
        "/not-found" if is_call => {
            Response::json("404 Not Found", error_frame(&message["id"], -32602, "no such row"))
        }
        "/loses-session" if is_call && !state.has_lost_session => {
            state.has_lost_session = true;
            Response::text("404 Not Found", "")
        }
        "/resumes" if is_call => {
            state.held_events = as_events(&server.handle(message));
            Response::event_stream("id: 7\nretry: 10\ndata:\n\n")
        }
        "/sticky" if message["method"] == "initialize" => {
            let mut response = Response::json("200 OK", server.handle(message).concat());
            response.header += "\r\nset-cookie: node=b; Path=/";
            response
        }
        "/messages" => {
            if let Some(stream) = state.streams.last_mut() {
                stream.write_all(as_events(&server.handle(message)).as_bytes()).ok();
            }
            Response::empty("202 Accepted", "allow: POST")
        }
        _ if message["params"]["name"] == "http" => chosen_response(message),
        "/no-reply" if is_call => Response::empty("202 Accepted", "allow: POST"),
        _ if message["id"].is_null() => Response::empty("202 Accepted", "allow: POST"),
        "/events" => Response::event_stream(&as_events(&server.handle(message))),
        "/json" | "/protected" | "/delegated" | "/overloaded" | "/truncated" | "/not-found"
        | "/loses-session" | "/no-reply" | "/resumes" | "/sticky" => {
            Response::json("200 OK", server.handle(message).concat())
        }
        _ => Response::text("404 Not Found", ""),
    }
}

/// Keeps the transport's rules on `Origin`, the revision and the session. The quirk `keeps-sessions` ends none.
fn guarded(server: &mut Server, state: &mut HttpState, request: &Request) -> Response {
    let message = &request.message;
    let headers = &message["headers"];
    let is_handshake = message["method"] == "initialize";
    if is_handshake {
        state.has_ended_session = false;
    }
    if headers["origin"].is_string() {
        Response::text("403 Forbidden", "")
    } else if headers["mcp-protocol-version"].as_str() > Some("2090")
        || (headers["mcp-session-id"].is_null() && !is_handshake)
    {
        Response::text("400 Bad Request", "")
    } else if state.has_ended_session {
        Response::text("404 Not Found", "")
    } else if request.method == "DELETE" {
        state.has_ended_session = !has_argument("keeps-sessions");
        Response::text("200 OK", "")
    } else if request.method == "GET" {
        Response::empty("405 Method Not Allowed", "allow: POST")
    } else if message["id"].is_null() {
        Response::empty("202 Accepted", "allow: POST")
    } else {
        Response::json("200 OK", server.handle(message).concat())
    }
}

/// The tool `http` sends the `status`, the media `type` and the `body` in its arguments, with the
/// request's id in place of `$ID`. With `gzip` the body is compressed.
fn chosen_response(call: &Json) -> Response {
    let args = &call["params"]["arguments"];
    let body = args["body"].as_str().unwrap_or_default().replace("$ID", &call["id"].to_string());
    let status = format!("{} Chosen", args["status"].as_u64().unwrap_or(200));
    let mut response = Response::new(&status, args["type"].as_str().unwrap_or("application/json"), &body);
    if args["gzip"] == true {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(body.as_bytes()).expect("it writes to memory");
        response.body = encoder.finish().expect("it writes to memory");
        response.header += "\r\ncontent-encoding: gzip";
    }
    response
}

/// The stream of a call ends early. Resuming it gets one 503, then four empty streams, then the reply.
fn resume(state: &mut HttpState) -> Response {
    state.resumptions += 1;
    match state.resumptions {
        1 => Response::text("503 Service Unavailable", "restarting"),
        2..=5 => Response::event_stream(""),
        _ => Response::event_stream(&state.held_events),
    }
}

fn as_events(frames: &[String]) -> String {
    frames.iter().map(|frame| format!("data: {frame}\n\n")).collect()
}
