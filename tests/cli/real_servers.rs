//! The examples, and more, on servers that others wrote. `tests/real/run` installs those and
//! runs these tests; without the servers they fail.

use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::project::{Background, CHECKOUT, Run, ocarina, wait_until};

fn play(rondo: &str, flags: &[&str]) -> Run {
    let run = Run::from(
        ocarina().current_dir(CHECKOUT).args(["play", rondo, "--output=json"]).args(flags).output().unwrap(),
    )
    .exits(0);
    assert!(run.json()["passed"].as_u64() > Some(0));
    run.never_says("warning")
}

/// A program that `tests/real/run` has installed.
fn installed(name: &str) -> String {
    let folder = std::env::var("OCARINA_REAL_SERVERS").expect("tests/real/run sets this");
    Path::new(&folder).join(name).display().to_string()
}

fn serve_http(command: &mut Command) -> (Background, String) {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    command
        .current_dir(CHECKOUT)
        .env("PORT", address.port().to_string())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let server = Background::start(command);
    wait_until(|| TcpStream::connect(address).is_ok());
    (server, format!("url=http://{address}/mcp"))
}

macro_rules! examples {
    ($($name:ident: $path:literal $flags:expr,)*) => {$(
        #[test]
        #[ignore = "tests/real/run runs it"]
        fn $name() {
            play($path, &$flags);
        }
    )*};
}

examples! {
    time: "examples/time/clock.yaml" [],
    git: "examples/git/history.yaml" ["--safe"],
    sqlite: "examples/sqlite/orders.yaml" [],
    memory: "examples/memory/graph.yaml" [],
    filesystem: "examples/filesystem/notes.yaml" [],
    everything: "examples/everything/tour.yaml" [],
    two_servers: "examples/two-servers/report.yaml" [],
    a_server_that_dies_of_the_probe: "tests/real/old-time.yaml" [],
}

#[test]
#[ignore = "tests/real/run runs it"]
fn everything_over_http() {
    let script = installed("node_modules/@modelcontextprotocol/server-everything/dist/index.js");
    let (_server, url) =
        serve_http(Command::new("node").args(["-r", "./tests/real/loopback.cjs", &script, "streamableHttp"]));
    play("examples/everything/http.yaml", &["-e", &url]);
}

#[test]
#[ignore = "tests/real/run runs it"]
fn fastmcp_on_both_transports_and_in_both_generations() {
    let python = installed("python/bin/python");
    let (_server, url) = serve_http(Command::new(&python).args(["tests/real/fastmcp_server.py", "http"]));
    for revision in ["2026-07-28", "2025-11-25"] {
        let protocol = if revision == "2026-07-28" { "auto" } else { revision };
        let settings = [
            url.clone(),
            format!("python={python}"),
            format!("protocol={protocol}"),
            format!("revision={revision}"),
        ];
        play(
            "tests/real/fastmcp.yaml",
            &settings.iter().flat_map(|setting| ["-e", setting]).collect::<Vec<_>>(),
        );
    }
}
