//! An MCP server for the tests, with the faults that real servers will not show on request.
//!
//! Each argument switches on one quirk. What it receives goes to `received.jsonl` in its
//! working directory, and the ids of its processes to `pids`.

mod http;
mod interview;
mod server;
mod tools;

use std::io::{BufRead, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::server::Server;

pub fn has_quirk(name: &str) -> bool {
    std::env::args().any(|argument| argument == name)
}

pub fn append(file: &str, line: impl std::fmt::Display) {
    let mut file =
        std::fs::OpenOptions::new().create(true).append(true).open(file).expect("the folder is writable");
    file.write_all(format!("{line}\n").as_bytes()).expect("the folder is writable");
}

fn linger() {
    std::thread::sleep(Duration::from_secs(60));
}

fn main() {
    append("pids", std::process::id());
    if has_quirk("child") {
        return linger();
    }
    if has_quirk("http") {
        return http::serve();
    }
    if has_quirk("stillborn") {
        eprintln!("cannot open the database");
        std::process::exit(7);
    }
    if has_quirk("has-child") {
        // It shares our stdout, as the children of `npx` do.
        let program = std::env::current_exe().expect("the program has a path");
        #[expect(clippy::zombie_processes, reason = "it is meant to outlive us")]
        Command::new(program).arg("child").stdin(Stdio::null()).spawn().expect("the program starts");
        while std::fs::read_to_string("pids").is_ok_and(|pids| pids.lines().count() < 2) {
            std::thread::sleep(Duration::from_millis(5));
        }
    }
    let mut server = Server::default();
    for line in std::io::stdin().lock().lines().map_while(Result::ok) {
        let message = serde_json::from_str(&line).expect("Ocarina sends JSON");
        append("received.jsonl", &message);
        for frame in server.answer(&message) {
            // A real U+FFFF is of no use to any test, so it stands for a byte that is not UTF-8.
            let parts: Vec<&[u8]> = frame.split('\u{ffff}').map(str::as_bytes).collect();
            std::io::stdout().write_all(&[parts.join(&0xff), b"\n".to_vec()].concat()).ok();
        }
    }
    if has_quirk("lingers") {
        linger();
    }
}
