//! Clients for the commands in which Ocarina is the server: `record`, `serve` and `mock`.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Lines, Read, Write};
use std::net::TcpStream;
use std::process::{ChildStdout, Command, Stdio};

use serde_json::{Value as Json, json};

use crate::project::{Background, Project, Run};

/// An MCP host that talks to Ocarina on stdio. Creating one makes the handshake.
pub struct Host {
    pub process: Background,
    lines: Lines<BufReader<ChildStdout>>,
    last_id: u64,
}

impl Host {
    pub fn connect(project: &Project, args: &[&str]) -> Self {
        Self::start(&mut project.command(args))
    }

    pub fn start(command: &mut Command) -> Self {
        let mut process =
            Background::start(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()));
        let mut host =
            Self { lines: BufReader::new(process.child.stdout.take().unwrap()).lines(), process, last_id: 0 };
        let client = json!({ "name": "host", "version": "1" });
        let params = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
        host.request("initialize", params);
        host.send(json!({ "method": "notifications/initialized" }));
        host
    }

    pub fn send(&mut self, mut message: Json) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.process.child.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    pub fn receive_line(&mut self) -> String {
        self.lines.next().expect("Ocarina closed its stdout").unwrap()
    }

    pub fn receive(&mut self) -> Json {
        serde_json::from_str(&self.receive_line()).unwrap()
    }

    /// Returns the request's id, without waiting for the reply.
    pub fn send_request(&mut self, method: &str, params: Json) -> u64 {
        self.last_id += 1;
        self.send(json!({ "id": self.last_id, "method": method, "params": params }));
        self.last_id
    }

    pub fn send_call(&mut self, tool: &str, arguments: Json) -> u64 {
        self.send_request("tools/call", json!({ "name": tool, "arguments": arguments }))
    }

    /// Sends a request, and returns the next message from Ocarina.
    pub fn request(&mut self, method: &str, params: Json) -> Json {
        self.send_request(method, params);
        self.receive()
    }

    pub fn call(&mut self, tool: &str, arguments: Json) -> Json {
        self.send_call(tool, arguments);
        self.receive()
    }

    /// Closes Ocarina's stdin, and waits for it to exit.
    pub fn disconnect(mut self) -> Run {
        drop(self.process.child.stdin.take());
        let mut stderr = String::new();
        self.process.child.stderr.take().unwrap().read_to_string(&mut stderr).unwrap();
        Run { code: self.process.child.wait().unwrap().code(), stdout: String::new(), stderr }
    }
}

/// The first text of a reply to a tool call.
#[track_caller]
pub fn reply_text(reply: &Json) -> &str {
    reply["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("there is no text in {reply}"))
}

/// Starts `serve` or `mock` on a free port, and returns it with its URL.
pub fn start_http(project: &Project, args: &[&str]) -> (Background, String) {
    let mut server =
        Background::start(project.command(&[args, &["--http=:0"]].concat()).stderr(Stdio::piped()));
    let mut lines = BufReader::new(server.child.stderr.take().unwrap()).lines().map_while(Result::ok);
    let announcement =
        lines.find(|line| line.starts_with("Serving")).expect("Ocarina exited without listening");
    // Keep reading, so that a full pipe cannot block the server.
    std::thread::spawn(|| lines.count());
    (server, announcement.rsplit(' ').next().unwrap().to_owned())
}

pub fn post_status(url: &str, headers: &[(&str, &str)], body: &str) -> u16 {
    let status_line = BufReader::new(send_http("POST", url, headers, body)).lines().next().unwrap().unwrap();
    status_line.split(' ').nth(1).unwrap().parse().unwrap()
}

/// Returns the whole response, with its head.
pub fn http_response(method: &str, url: &str, headers: &[(&str, &str)], body: &str) -> String {
    std::io::read_to_string(send_http(method, url, &[headers, &[("connection", "close")]].concat(), body))
        .unwrap()
}

/// `headers` override the defaults, and an empty value removes one.
fn send_http(method: &str, url: &str, headers: &[(&str, &str)], body: &str) -> TcpStream {
    let (host, path) = url.trim_start_matches("http://").split_once('/').unwrap();
    let length = body.len().to_string();
    let mut all_headers = BTreeMap::from([
        ("host", host),
        ("content-type", "application/json"),
        ("accept", "application/json, text/event-stream"),
        ("content-length", &length),
    ]);
    all_headers.extend(headers.iter().copied());
    let mut head = String::new();
    for (name, value) in all_headers {
        if !value.is_empty() {
            head += &format!("{name}: {value}\r\n");
        }
    }
    let mut stream = TcpStream::connect(host).unwrap();
    // The write may fail, since the server can refuse before it has read the body.
    stream.write_all(format!("{method} /{path} HTTP/1.1\r\n{head}\r\n{body}").as_bytes()).ok();
    stream
}
