//! The official TypeScript and Python clients through `record`, and against `mock` and `serve`.

use std::process::Command;

use serde_json::{Value as Json, json};

use super::peers::listening;
use crate::project::{CHECKOUT, Project, Run};
use crate::real_servers::installed;

const OCARINA: &str = env!("CARGO_BIN_EXE_ocarina");

/// A language, and `legacy` or `auto` for the generation.
const CLIENTS: [(&str, &str); 4] = [("js", "legacy"), ("js", "auto"), ("py", "legacy"), ("py", "auto")];

/// `server` is a URL or a command. It gives the revision, the tools' names and the calls' texts.
fn session(project: &Project, (language, mode): (&str, &str), server: &[&str], calls: &Json) -> Json {
    let (program, script) = if language == "js" {
        ("node".to_owned(), "client.cjs")
    } else {
        (installed("python/bin/python"), "client.py")
    };
    let mut client = Command::new(program);
    client.arg(format!("{CHECKOUT}/tests/real/{script}")).args([mode, &calls.to_string()]).args(server);
    client.current_dir(project.path("")).env("NODE_PATH", installed("node_modules")).env("NO_PROXY", "*");
    let seen = Run::from(client.output().unwrap()).exits(0).json();
    assert_eq!(seen["revision"], if mode == "auto" { "2026-07-28" } else { "2025-11-25" }, "{language}");
    seen
}

#[test]
#[ignore = "tests/real/run runs it"]
fn they_work_through_record_and_against_the_mock() {
    let calls = json!([["deliver", { "address": { "zip": "0150" }, "weights": [1.5] }], ["interview", {}], ["refuse", {}], ["work", {}]]);
    let server = [installed("python/bin/python"), format!("{CHECKOUT}/tests/real/fastmcp_server.py")];
    for recorder in CLIENTS {
        let project = Project::new();
        let live = session(
            &project,
            recorder,
            &[OCARINA, "record", "--cassette=c.jsonl", "out.yaml", &server[0], &server[1]],
            &calls,
        );
        assert!(live["texts"][1].as_str().unwrap().contains("Greensleeves"), "{live}");
        project.run(&["play", "out.yaml", "--snapshot"]).exits(0).says(&["4 passed"]);
        project.run(&["play", "out.yaml", "--snapshot", "--replay=c.jsonl"]).exits(0);

        let (_mock, url) = listening(&project, &["mock", "c.jsonl"]);
        for client in CLIENTS.into_iter().filter(|(language, _)| *language != recorder.0) {
            for mock in [&[OCARINA, "mock", "c.jsonl"][..], &[&url]] {
                let mocked = session(&project, client, mock, &calls);
                assert_eq!((&mocked["tools"], &mocked["texts"]), (&live["tools"], &live["texts"]));
            }
        }
    }
}

#[test]
#[ignore = "tests/real/run runs it"]
fn they_work_against_serve() {
    let (project, rondo) = (Project::new(), format!("{CHECKOUT}/examples/demo/served.yaml"));
    let calls = json!([["finish_at_once", { "title": "Tune" }], ["finish_at_once", { "title": 1 }]]);
    let (_server, url) = listening(&project, &["serve", &rondo]);
    for client in CLIENTS {
        for server in [&[OCARINA, "serve", &rondo][..], &[&url]] {
            let seen = session(&project, client, server, &calls);
            assert_eq!(seen["tools"], json!(["finish_at_once"]));
            assert!(seen["texts"][0].as_str().unwrap().contains(r#""done":true"#), "{seen}");
            assert!(seen["texts"][1].as_str().unwrap().contains("`title`"), "{seen}");
        }
    }
}

#[test]
#[ignore = "tests/real/run runs it"]
fn serve_speaks_tls() {
    let project = Project::new().env("SSL_CERT_FILE", "ca.pem");
    let issue = "import trustme; ca = trustme.CA(); ca.cert_pem.write_to_path('ca.pem'); own = ca.issue_cert('127.0.0.1'); \
        own.cert_chain_pems[0].write_to_path('cert.pem'); own.private_key_pem.write_to_path('key.pem')";
    assert!(
        Command::new(installed("python/bin/python"))
            .args(["-c", issue])
            .current_dir(project.path(""))
            .status()
            .unwrap()
            .success()
    );
    project.rondo("return: out\nrondo: [{value: sealed, echo: out}]");
    let (_server, url) =
        listening(&project, &["serve", "rondo.yaml", "--tls-cert=cert.pem", "--tls-key=key.pem"]);
    assert!(url.starts_with("https://"));
    project.run(&["hum", &url, "--", "rondo"]).exits(0).prints("sealed", "");
}
