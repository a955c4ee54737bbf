//! `serve` and `mock` over HTTP, and the requests that they refuse.

use super::clients::{post_status, start_http};
use crate::project::Project;

const INITIALIZE: &str = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}"#;

fn project_with_greet() -> Project {
    let project = Project::new();
    project.write(
        "greet.yaml",
        "params: [{name: who, required: true}]\nreturn: out\nrondo: [{value: 'Hi {{who}}', echo: out}]",
    );
    project
}

#[test]
fn every_revision_is_served_on_loopback_with_a_token() {
    let project = project_with_greet().env("OCARINA_TOKEN", "open-sesame");
    let (_server, url) = start_http(&project, &["serve", "greet.yaml"]);
    assert!(url.starts_with("http://127.0.0.1:"));
    for protocol in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"] {
        project.passes(&format!(
            "server: {{url: '{url}', protocol: {protocol}, headers: {{Authorization: Bearer open-sesame}}}}
rondo: [{{tool: greet, args: {{who: Al}}, expect: {{equals: Hi Al}}}}]"
        ));
    }
    for wrong in ["", "Bearer open-sesam", "Bearer open-sesame2", "Basic open-sesame", "open-sesame"] {
        assert_eq!(post_status(&url, &[("authorization", wrong)], INITIALIZE), 401, "{wrong}");
    }
}

#[test]
fn other_origins_and_large_bodies_are_refused() {
    let project = project_with_greet();
    project.play_with("- tool: count", &["--record=c.jsonl"]).exits(0);
    for command in [["serve", "greet.yaml"], ["mock", "c.jsonl"]] {
        let (_server, url) = start_http(&project, &command);
        for (header, expected) in [
            (("origin", "http://localhost:3000"), 200),
            (("host", "localhost"), 200),
            (("origin", "https://shop.example"), 403),
            (("origin", "null"), 403),
            (("host", "shop.example"), 403),
            (("host", "127.0.0.1.shop.example"), 403),
        ] {
            assert_eq!(post_status(&url, &[header], INITIALIZE), expected, "{header:?}");
        }
        let large = " ".repeat(5 << 20) + INITIALIZE;
        assert_eq!(post_status(&url, &[], &large), 413);
        let chunked = format!("{:x}\r\n{large}\r\n0\r\n\r\n", large.len());
        assert_eq!(
            post_status(&url, &[("content-length", ""), ("transfer-encoding", "chunked")], &chunked),
            413
        );
        assert_eq!(post_status(&format!("{url}/else"), &[], INITIALIZE), 404);
    }
}

#[test]
fn an_unsafe_or_unusable_setting_is_refused_before_listening() {
    let project = project_with_greet();
    for (flags, message) in [
        (&["--http=0.0.0.0:0"][..], "needs `--token`"),
        (&["--http=:0", "--token="], "the token is empty"),
        (&["--token=a"], "--http"),
        (&["--http=:0", "--tls-cert=greet.yaml"], "--tls-key"),
        (&["--http=:0", "--tls-cert=greet.yaml", "--tls-key=greet.yaml"], "has no certificate"),
    ] {
        project.run(&[&["serve", "greet.yaml"], flags].concat()).exits(2).says(&[message]);
    }
}
