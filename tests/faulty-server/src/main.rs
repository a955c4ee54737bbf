//! An MCP server for the tests, with the faults that real servers will not show on request.
//!
//! It runs on stdio, or on HTTP with the argument `http`. In its working directory it logs each
//! message to `received.jsonl` and the id of each of its processes to `pids`.
//!
//! Every other argument switches on one quirk:
//!
//! | Quirk | The server |
//! |---|---|
//! | `modern` | Speaks 2026-07-28, and has no `initialize`. |
//! | `oldest` | Speaks only 2024-11-05. |
//! | `fails-to-start` | Prints an error and exits at once. |
//! | `silent` | Replies to nothing. |
//! | `ignores-probe` | Does not reply to `server/discover`. |
//! | `dies-after-probe` | Does not reply to it either, and exits at the next message. |
//! | `hangs-up-on-probe` | Closes the HTTP connection that carries it. |
//! | `no-tools` | Has no `tools/list`. |
//! | `many-pages` | Lists a hundred empty pages before its tools. |
//! | `circular-pages` | Gives the same cursor for ever. |
//! | `empty-cursor` | Gives `nextCursor: ""` with its only page. |
//! | `endless-pages` | Gives a new cursor for ever. |
//! | `no-cache` | Gives its list of tools a `ttlMs` of 0. |
//! | `announces-changes` | Declares that its tools may change. |
//! | `noisy-start` | Writes to stderr when it starts. |
//! | `forbids-probe` | Answers `server/discover` with a 403. |
//! | `resource-is-origin` | Names its origin as the OAuth resource. |
//! | `short-tokens` | Issues tokens that say they have expired already. |
//! | `no-oauth-metadata` | Has a `/token`, and no metadata that names it. |
//! | `no-browser-login` | Has no `authorization_endpoint` in its metadata. |
//! | `no-pkce` | Does not advertise PKCE. |
//! | `secret-in-form` | Refuses a client's secret in a Basic header. |
//! | `has-child` | Starts a child process that stays for a minute. |
//! | `lingers` | Stays for a minute after its stdin closes. |
//! | `ends-badly` | Prints an error and exits with 3 when its stdin closes. |
//! | `extra-tools` | Also lists `meet` and `page`. |
//! | `banner` | Writes a line of text to stdout when it starts. |
//! | `notes` | Is the sound server in `notes`, which has quirks of its own. |

mod http;
mod meeting;
mod notes;
mod oauth;
mod questions;
mod server;
mod tools;

use std::io::{BufRead, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::server::Server;

const LINGER_TIME: Duration = Duration::from_secs(60);

fn main() {
    append_line("pids", std::process::id());
    if has_argument("child") {
        std::thread::sleep(LINGER_TIME);
    } else if has_argument("http") {
        http::serve();
    } else {
        serve_stdio();
    }
}

pub fn has_argument(name: &str) -> bool {
    std::env::args().any(|argument| argument == name)
}

pub fn append_line(file: &str, line: impl std::fmt::Display) {
    let mut file =
        std::fs::OpenOptions::new().create(true).append(true).open(file).expect("the folder is writable");
    file.write_all(format!("{line}\n").as_bytes()).expect("the folder is writable");
}

fn serve_stdio() {
    if has_argument("fails-to-start") || std::path::Path::new(notes::BROKEN_FILE).exists() {
        eprintln!("cannot open the database");
        std::process::exit(7);
    }
    if has_argument("noisy-start") {
        eprintln!("starting up");
    }
    if has_argument("banner") {
        println!("Welcome!");
    }
    if has_argument("has-child") {
        start_child();
    }
    let mut server = Server::default();
    for line in std::io::stdin().lock().lines().map_while(Result::ok) {
        let message = serde_json::from_str(&line).expect("Ocarina sends JSON");
        append_line("received.jsonl", &message);
        for frame in server.handle(&message) {
            write_frame(&frame);
        }
    }
    if has_argument("ends-badly") {
        eprintln!("cannot flush the journal");
        std::process::exit(3);
    }
    if has_argument("lingers") {
        std::thread::sleep(LINGER_TIME);
    }
}

/// Starts a child that shares our stdout, as the children of `npx` do, and waits until it is in `pids`.
fn start_child() {
    let program = std::env::current_exe().expect("the program has a path");
    #[expect(clippy::zombie_processes, reason = "it is meant to outlive us")]
    Command::new(program).arg("child").stdin(Stdio::null()).spawn().expect("the program starts");
    while std::fs::read_to_string("pids").is_ok_and(|pids| pids.lines().count() < 2) {
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Writes each U+FFFF as the byte 0xFF, so that a test can ask for output that is not UTF-8.
fn write_frame(frame: &str) {
    let parts: Vec<&[u8]> = frame.split('\u{ffff}').map(str::as_bytes).collect();
    let mut line = parts.join(&0xff);
    line.push(b'\n');
    std::io::stdout().write_all(&line).ok();
}
