//! `serve` and `mock` over HTTP, and the requests that they refuse.

use super::clients::{http_response, post_status, start_http};
use crate::project::{Project, wait_until};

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

fn open_session(url: &str) -> String {
    let response = http_response("POST", url, &[], &INITIALIZE.replace("2025-06-18", "2025-03-26"));
    response.lines().find_map(|line| line.strip_prefix("mcp-session-id: ")).unwrap().to_owned()
}

#[test]
fn a_session_takes_batches_until_it_is_deleted() {
    let project = project_with_greet();
    let (_server, url) = start_http(&project, &["serve", "greet.yaml"]);
    let session = open_session(&url);
    let headers = [("mcp-session-id", session.as_str())];
    let notification = r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#;
    let call = r#"{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"greet","arguments":{"who":"Al"}}}"#;
    let ping = r#"{"jsonrpc":"2.0","id":3,"method":"ping"}"#;
    assert_eq!(post_status(&url, &headers, &format!("[{notification}]")), 202);

    let response = http_response("POST", &url, &headers, &format!("[{call},{notification},{ping}]"));
    let replies: Vec<serde_json::Value> =
        serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap();
    assert_eq!(replies.len(), 2);
    assert_eq!(replies[0]["result"]["content"][0]["text"], "Hi Al");
    assert_eq!(replies[1]["id"], 3);

    assert!(http_response("DELETE", &url, &headers, "").starts_with("HTTP/1.1 202"));
    assert_eq!(post_status(&url, &headers, ping), 404);
}

#[test]
fn a_call_is_cancelled_in_its_session() {
    let project = Project::new();
    project.rondo("- {block: [tool: stall], always: [{tool: text, args: {text: cleaned}}]}");
    let (_server, url) = start_http(&project, &["serve", "rondo.yaml"]);
    let session = open_session(&url);
    let headers = [("mcp-session-id", session.as_str())];
    let call = r#"{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"rondo"}}"#;
    let cancel = r#"{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":2}}"#;
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| http_response("POST", &url, &headers, call));
        wait_until(|| project.sent().len() == 1);
        assert_eq!(post_status(&url, &headers, cancel), 202);
        assert!(waiting.join().unwrap().ends_with("\r\n\r\n"));
    });
    wait_until(|| project.texts() == ["cleaned"]);
}
