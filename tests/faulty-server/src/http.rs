//! The server over HTTP on loopback. It prints its port, and takes one request on each connection.
//!
//! The path chooses the behaviour: `/json` and `/events` are sound MCP endpoints, and the others are
//! in `route`. It is also an OAuth server, a proxy and a collector of traces.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::{Map, Value as Json, json};

use crate::server::{Server, error_frame};
use crate::{append_line, has_argument};

/// An access token is `t` and the number of tool calls made before it. It lasts for this many more.
const CALLS_PER_TOKEN: u64 = 2;
const CENTURY_IN_SECONDS: u64 = 100 * 365 * 24 * 60 * 60;

struct Request {
    method: String,
    path: String,
    /// The JSON body with the headers added as `headers`. Any other body is `{method, form}`.
    message: Json,
}

struct Response {
    status: &'static str,
    header: String,
    body: String,
}

impl Response {
    fn new(status: &'static str, media_type: &str, body: impl ToString) -> Self {
        Self { status, header: format!("content-type: {media_type}"), body: body.to_string() }
    }

    fn json(status: &'static str, body: impl ToString) -> Self {
        Self::new(status, "application/json", body)
    }

    fn text(status: &'static str, body: &str) -> Self {
        Self::new(status, "text/plain", body)
    }

    fn event_stream(body: &str) -> Self {
        Self::new("200 OK", "text/event-stream", body)
    }

    fn empty(status: &'static str, header: &str) -> Self {
        Self { status, header: header.to_owned(), body: String::new() }
    }
}

pub fn serve() {
    let listener = TcpListener::bind("127.0.0.1:0").expect("loopback has a free port");
    let port = listener.local_addr().expect("it is bound").port();
    println!("{port}");
    let mut server = Server::default();
    for stream in listener.incoming().map_while(Result::ok) {
        handle_connection(&mut server, stream, port).ok();
    }
}

fn handle_connection(server: &mut Server, mut stream: TcpStream, port: u16) -> io::Result<()> {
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
    let Response { status, header, body } = route(server, &request, port);
    let session = if has_argument("modern") { "" } else { "mcp-session-id: s1\r\n" };
    write!(stream, "HTTP/1.1 {status}\r\n{header}\r\n{session}connection: close\r\n\r\n{body}")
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

fn route(server: &mut Server, request: &Request, port: u16) -> Response {
    let message = &request.message;
    let is_call = message["method"] == "tools/call";
    let other_origin = format!("http://localhost:{port}/json");
    let path = if request.path.starts_with("/flood/") { "/json" } else { &request.path };
    match path {
        "/.well-known/oauth-authorization-server" if !crate::has_argument("no-oauth-metadata") => {
            oauth_metadata(port)
        }
        "/token" => issue_token(server, message["form"].as_str().unwrap_or_default()),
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
            let resource = format!("http://127.0.0.1:{port}/delegated");
            Response::json("200 OK", json!({ "resource": resource, "authorization_servers": [issuer] }))
        }
        "/other-origin" => Response::empty("307 Temporary Redirect", &format!("location: {other_origin}")),
        "/sse-other-origin" if request.method == "GET" => {
            Response::event_stream(&format!("event: endpoint\ndata: {other_origin}\n\n"))
        }
        _ if path.starts_with("/.well-known") => Response::json("404 Not Found", ""),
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
        "/loses-session" if is_call && !server.has_lost_session => {
            server.has_lost_session = true;
            Response::text("404 Not Found", "")
        }
        "/no-reply" if is_call => Response::empty("202 Accepted", "allow: POST"),
        _ if message["id"].is_null() => Response::empty("202 Accepted", "allow: POST"),
        "/events" => {
            let frames = server.handle(message);
            Response::event_stream(
                &frames.iter().map(|frame| format!("data: {frame}\n\n")).collect::<String>(),
            )
        }
        "/json" | "/protected" | "/delegated" | "/overloaded" | "/truncated" | "/not-found"
        | "/loses-session" | "/no-reply" => Response::json("200 OK", server.handle(message).concat()),
        _ => Response::text("404 Not Found", ""),
    }
}

fn oauth_metadata(port: u16) -> Response {
    let issuer = format!("http://127.0.0.1:{port}");
    let token_endpoint = format!("{issuer}/token");
    let metadata =
        json!({ "issuer": issuer, "authorization_endpoint": issuer, "token_endpoint": token_endpoint });
    Response::json("200 OK", metadata)
}

/// Accepts any grant, unless the client's secret is `wrong`. A login gets a refresh token too.
fn issue_token(server: &Server, form: &str) -> Response {
    if form.contains("client_secret=wrong") {
        return Response::json("401 Unauthorized", json!({ "error": "invalid_client" }));
    }
    let mut tokens = json!({ "access_token": format!("t{}", server.calls), "token_type": "Bearer" });
    if form.contains("grant_type=authorization_code") {
        tokens["refresh_token"] = json!("refresh-from-login");
        tokens["expires_in"] = json!(CENTURY_IN_SECONDS);
    }
    if crate::has_argument("short-tokens") {
        tokens["expires_in"] = json!(0);
    }
    Response::json("200 OK", tokens)
}

fn has_valid_token(server: &Server, message: &Json) -> bool {
    let header = message["headers"]["authorization"].as_str().unwrap_or_default();
    let issued_at = header.strip_prefix("Bearer t").and_then(|number| number.parse::<u64>().ok());
    issued_at.is_some_and(|issued_at| server.calls < issued_at + CALLS_PER_TOKEN)
}
