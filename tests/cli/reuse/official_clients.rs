//! The official TypeScript and Python clients through `record`, and against `mock` and `serve`.

use std::process::Command;

use serde_json::{Value as Json, json};

use super::clients::start_http;
use crate::project::{CHECKOUT, Project, Run};
use crate::real_servers::installed;

const OCARINA: &str = env!("CARGO_BIN_EXE_ocarina");

/// Each client's language, and how it chooses a protocol revision.
const CLIENTS: [(&str, &str); 4] = [("js", "legacy"), ("js", "auto"), ("py", "legacy"), ("py", "auto")];

/// Makes the calls on `server`, a URL or a command. Returns the revision, the tools' names and the results' texts.
fn run_client(project: &Project, (language, mode): (&str, &str), server: &[&str], calls: &Json) -> Json {
    let program = if language == "js" { "node".to_owned() } else { installed("python/bin/python") };
    let script = if language == "js" { "client.cjs" } else { "client.py" };
    let mut client = Command::new(program);
    client.arg(format!("{CHECKOUT}/tests/real/{script}")).args([mode, &calls.to_string()]).args(server);
    client.current_dir(project.path("")).env("NODE_PATH", installed("node_modules")).env("NO_PROXY", "*");
    let report = Run::from(client.output().unwrap()).exits(0).json();
    assert_eq!(report["revision"], if mode == "auto" { "2026-07-28" } else { "2025-11-25" }, "{language}");
    report
}

#[test]
#[ignore = "tests/real/run runs it"]
fn the_clients_work_through_record_and_against_the_mock() {
    let calls = json!([["deliver", { "address": { "zip": "0150" }, "weights": [1.5] }], ["interview", {}], ["refuse", {}], ["work", {}]]);
    let server = [installed("python/bin/python"), format!("{CHECKOUT}/tests/real/fastmcp_server.py")];
    for recorder in CLIENTS {
        let project = Project::new();
        let live = run_client(
            &project,
            recorder,
            &[OCARINA, "record", "--cassette=c.jsonl", "out.yaml", &server[0], &server[1]],
            &calls,
        );
        assert!(live["tools"].as_array().unwrap().contains(&json!("deliver")), "{live}");
        assert!(live["texts"][1].as_str().unwrap().contains("Greensleeves"), "{live}");
        project.run(&["play", "out.yaml", "--snapshot"]).exits(0).says(&["4 passed"]);
        project.run(&["play", "out.yaml", "--snapshot", "--replay=c.jsonl"]).exits(0);

        let (_mock, url) = start_http(&project, &["mock", "c.jsonl"]);
        for client in CLIENTS.into_iter().filter(|(language, _)| *language != recorder.0) {
            for mock in [&[OCARINA, "mock", "c.jsonl"][..], &[&url]] {
                let mocked = run_client(&project, client, mock, &calls);
                assert_eq!(mocked["tools"], live["tools"]);
                assert_eq!(mocked["texts"], live["texts"]);
            }
        }
    }
}

#[test]
#[ignore = "tests/real/run runs it"]
fn the_clients_work_against_serve() {
    let project = Project::new();
    let rondo = format!("{CHECKOUT}/examples/demo/served.yaml");
    let calls = json!([["finish_at_once", { "title": "Tune" }], ["finish_at_once", { "title": 1 }]]);
    let (_server, url) = start_http(&project, &["serve", &rondo]);
    for client in CLIENTS {
        for server in [&[OCARINA, "serve", &rondo][..], &[&url]] {
            let report = run_client(&project, client, server, &calls);
            assert_eq!(report["tools"], json!(["finish_at_once"]));
            assert!(report["texts"][0].as_str().unwrap().contains(r#""done":true"#), "{report}");
            assert!(report["texts"][1].as_str().unwrap().contains("`title`"), "{report}");
        }
    }
}

#[test]
#[ignore = "tests/real/run runs it"]
fn serve_speaks_tls() {
    let project = Project::new().env("SSL_CERT_FILE", "ca.pem");
    let make_certificates = "import trustme; ca = trustme.CA(); ca.cert_pem.write_to_path('ca.pem'); own = ca.issue_cert('127.0.0.1'); \
        own.cert_chain_pems[0].write_to_path('cert.pem'); own.private_key_pem.write_to_path('key.pem')";
    assert!(
        Command::new(installed("python/bin/python"))
            .args(["-c", make_certificates])
            .current_dir(project.path(""))
            .status()
            .unwrap()
            .success()
    );
    project.rondo("return: out\nrondo: [{value: sealed, echo: out}]");
    let (_server, url) =
        start_http(&project, &["serve", "rondo.yaml", "--tls-cert=cert.pem", "--tls-key=key.pem"]);
    assert!(url.starts_with("https://"));
    project.run(&["hum", &url, "--", "rondo"]).exits(0).prints("sealed", "");
}
