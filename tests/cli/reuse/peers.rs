//! The other side of an Ocarina that stands in for a server.

use std::io::{BufRead, BufReader, Lines, Read, Write};
use std::net::TcpStream;
use std::process::{ChildStdout, Command, Stdio};

use serde_json::{Value as Json, json};

use crate::project::{Background, Project, Run};

/// An MCP host on stdio, which has been through the handshake.
pub struct Host {
    pub process: Background,
    lines: Lines<BufReader<ChildStdout>>,
    last_id: u64,
}

impl Host {
    pub fn of(project: &Project, args: &[&str]) -> Self {
        Self::start(&mut project.command(args))
    }

    pub fn start(command: &mut Command) -> Self {
        let mut process =
            Background::start(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()));
        let mut host =
            Self { lines: BufReader::new(process.0.stdout.take().unwrap()).lines(), process, last_id: 0 };
        host.ask("initialize", json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "host", "version": "1" } }));
        host.say(json!({ "method": "notifications/initialized" }));
        host
    }

    pub fn say(&mut self, mut message: Json) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.process.0.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    pub fn hear_line(&mut self) -> String {
        self.lines.next().expect("Ocarina has left").unwrap()
    }

    pub fn hear(&mut self) -> Json {
        serde_json::from_str(&self.hear_line()).unwrap()
    }

    /// It gives the request's id.
    pub fn begin(&mut self, method: &str, params: Json) -> u64 {
        self.last_id += 1;
        self.say(json!({ "id": self.last_id, "method": method, "params": params }));
        self.last_id
    }

    pub fn begin_call(&mut self, tool: &str, arguments: Json) -> u64 {
        self.begin("tools/call", json!({ "name": tool, "arguments": arguments }))
    }

    pub fn ask(&mut self, method: &str, params: Json) -> Json {
        self.begin(method, params);
        self.hear()
    }

    pub fn call(&mut self, tool: &str, arguments: Json) -> Json {
        self.begin_call(tool, arguments);
        self.hear()
    }

    pub fn leave(mut self) -> Run {
        drop(self.process.0.stdin.take());
        let mut stderr = String::new();
        self.process.0.stderr.take().unwrap().read_to_string(&mut stderr).unwrap();
        Run { code: self.process.0.wait().unwrap().code(), stdout: String::new(), stderr }
    }
}

/// The first text of a reply to a tool call.
#[track_caller]
pub fn text(reply: &Json) -> &str {
    reply["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("there is no text in {reply}"))
}

/// Starts `serve` or `mock` on a free port, and gives its URL.
pub fn listening(project: &Project, args: &[&str]) -> (Background, String) {
    let mut server =
        Background::start(project.command(&[args, &["--http=:0"]].concat()).stderr(Stdio::piped()));
    let mut lines = BufReader::new(server.0.stderr.take().unwrap()).lines().map_while(Result::ok);
    let announcement = lines.find(|line| line.starts_with("Serving")).expect("it does not listen");
    std::thread::spawn(|| lines.count());
    (server, announcement.rsplit(' ').next().unwrap().to_owned())
}

/// The status of a POST. These headers take the place of the usual ones.
pub fn status(url: &str, headers: &[(&str, &str)], body: &str) -> u16 {
    let (host, path) = url.trim_start_matches("http://").split_once('/').unwrap();
    let length = body.len().to_string();
    let usual = [
        ("host", host),
        ("content-type", "application/json"),
        ("accept", "application/json, text/event-stream"),
        ("content-length", &length),
    ];
    let usual = usual.iter().filter(|(name, _)| headers.iter().all(|(given, _)| given != name));
    let head: String = usual
        .chain(headers)
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| format!("{name}: {value}\r\n"))
        .collect();
    let mut stream = TcpStream::connect(host).unwrap();
    // A refusal may come before the body has gone.
    stream.write_all(format!("POST /{path} HTTP/1.1\r\n{head}\r\n{body}").as_bytes()).ok();
    BufReader::new(stream).lines().next().unwrap().unwrap().split(' ').nth(1).unwrap().parse().unwrap()
}
