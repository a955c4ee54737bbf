//! Servers over HTTP: sessions, headers, redirects, proxies and failed requests.

use std::net::TcpListener;

use serde_json::json;

use crate::project::Project;

/// A rondo whose server is at `url`, with the header `X-Key: k1`.
fn rondo_for(url: &str, steps: &str) -> String {
    format!("server: {{url: '{url}', headers: {{X-Key: 'k{{{{env.OCARINA_UNSET:-1}}}}'}}}}\nrondo: [{steps}]")
}

#[test]
fn a_session_keeps_its_headers_over_json_and_over_events() {
    let project = Project::new();
    let (_server, address) = project.http_server(&[]);
    for path in ["/json", "/events", "/moved"] {
        let step =
            "{tool: result, args: {content: [{type: smell}], extra: 1}, from: raw, expect: {has: extra}}";
        project.passes(&rondo_for(&format!("{address}{path}"), step));
        let received = project.received();
        assert_eq!(project.header_values("x-key"), ["k1"]);
        let call = &received.iter().find(|message| message["method"] == "tools/call").unwrap()["headers"];
        assert_eq!(call["mcp-session-id"], "s1");
        assert_eq!(call["mcp-protocol-version"], "2025-11-25");
        assert!(project.methods().contains(&"DELETE".to_owned()));
    }
}

#[test]
fn the_newest_revision_names_the_call_in_its_headers() {
    let schema =
        r#"{"type": "object", "properties": {"region": {"type": "string", "x-mcp-header": "Region"}}}"#;
    let project = Project::new().env("MIRROR_SCHEMA", schema);
    let (_server, address) = project.http_server(&["modern"]);
    for path in ["/json", "/events"] {
        project.passes(&rondo_for(&format!("{address}{path}"), "{tool: mirror, args: {region: north}}"));
        assert_eq!(project.methods(), ["server/discover", "tools/list", "tools/call"]);
        let headers = &project.received()[2]["headers"];
        let sent = ["mcp-protocol-version", "mcp-method", "mcp-name", "mcp-param-region"]
            .map(|name| headers[name].as_str());
        assert_eq!(sent, ["2026-07-28", "tools/call", "mirror", "north"].map(Some));
    }
}

#[test]
fn a_server_that_cannot_be_reached_says_what_came_back() {
    let project = Project::new();
    let (_server, address) = project.http_server(&[]);
    for (path, message) in [
        ("/unauthorized", "HTTP 401 Unauthorized: show a token"),
        ("/absent", "HTTP 404"),
        ("/absent", "`server/discover`, and with `initialize`"),
        ("/absent", "as an HTTP+SSE stream"),
        ("/page", "with an HTML page"),
        ("/page", "<h1>Sign in</h1>"),
    ] {
        project
            .play(&rondo_for(&format!("{address}{path}"), "{tool: count}"))
            .exits(3)
            .says(&[&address, message]);
    }
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    project
        .play_with(&rondo_for(&format!("http://{closed}/?key=hush"), "{tool: count}"), &["--output=json"])
        .exits(3)
        .says(&["cannot connect"])
        .never_says("hush");
}

#[test]
fn headers_follow_no_redirect_to_another_origin() {
    let project = Project::new();
    let (_server, address) = project.http_server(&[]);
    project
        .play(&rondo_for(&format!("{address}/other-origin"), "{tool: count}"))
        .exits(3)
        .says(&["HTTP 307", "http://localhost"]);
    assert_eq!(project.header_values("host"), [address.trim_start_matches("http://")]);
}

#[test]
fn a_failed_request_fails_a_negative_test_and_is_not_sent_again() {
    let project = Project::new();
    let (_server, address) = project.http_server(&[]);
    for (path, message) in [
        ("/overloaded", "HTTP 503"),
        ("/truncated", "ended before the server replied"),
        ("/no-reply", "no reply to the request"),
    ] {
        project
            .play(&rondo_for(&format!("{address}{path}"), "{tool: count, expect: {is_error: true}}"))
            .exits(1)
            .says(&[message]);
        assert_eq!(project.sent().len(), 1);
    }
}

#[test]
fn a_header_cannot_smuggle_another() {
    let yaml = "server: {url: 'http://127.0.0.1/', headers: {A: \"b\\r\\nC: d\"}}\nrondo: [{tool: count}]";
    Project::new().refuses(yaml, &["the header `A` has a line break"]);
}

#[test]
fn only_a_lost_session_makes_a_404_send_the_call_again() {
    let project = Project::new();
    let (_server, address) = project.http_server(&[]);
    project
        .passes(&rondo_for(&format!("{address}/not-found"), "{tool: count, expect: {error_code: -32602}}"));
    assert_eq!(project.sent().len(), 1);
    project
        .play(&rondo_for(&format!("{address}/loses-session"), "{tool: count, expect: {equals: {n: 1}}}"))
        .exits(0)
        .says(&["ended its session"]);
}

#[test]
fn an_sse_server_cannot_send_its_client_to_another_origin() {
    let project = Project::new();
    let (_server, address) = project.http_server(&[]);
    project
        .play(&rondo_for(&format!("{address}/sse-other-origin"), "{tool: count}"))
        .exits(3)
        .says(&["another origin"]);
    assert_eq!(project.methods(), ["server/discover", "initialize", "GET"]);
}

#[test]
fn the_proxy_in_the_environment_is_used_and_named() {
    let project = Project::new();
    let (_proxy, proxy) = project.http_server(&[]);
    let closed = format!("http://{}", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap());
    let project = project.env("NO_PROXY", "").env("HTTP_PROXY", &proxy);
    project.passes(&rondo_for(&format!("{closed}/json"), "{tool: count}"));
    let project = project.env("HTTP_PROXY", &closed.replace("//", "//me:hush@"));
    project
        .play(&rondo_for(&format!("{proxy}/json"), "{tool: count}"))
        .exits(3)
        .says(&[&format!("proxy: {closed}")])
        .never_says("hush");
    project.env("NO_PROXY", "127.0.0.1").passes(&rondo_for(&format!("{proxy}/json"), "{tool: count}"));
}

#[test]
fn a_server_that_hangs_up_on_the_probe_gets_the_older_handshake() {
    let project = Project::new();
    let (_server, address) = project.http_server(&["hangs-up-on-probe"]);
    project.passes(&rondo_for(&format!("{address}/json"), "{tool: count}"));
}

const REPLY: &str = r#"{"jsonrpc":"2.0","id":$ID,"result":{"content":[{"type":"text","text":"done"}]}}"#;

/// A step whose reply is the HTTP response that `args` describe.
fn chosen_response(args: serde_json::Value, expect: &str) -> String {
    format!("{{tool: http, args: {args}, timeout: 20s, expect: {expect}}}")
}

#[test]
fn a_failure_of_the_transport_is_never_the_tools_refusal() {
    let project = Project::new();
    let (_server, address) = project.http_server(&[]);
    let body = r#"{"jsonrpc":"2.0","id":null,"error":{"code":-32603,"message":"gateway trouble"}}"#;
    for status in [413, 500, 503] {
        let step = chosen_response(json!({ "status": status, "body": body }), "{is_error: true}");
        project
            .play(&rondo_for(&format!("{address}/json"), &step))
            .exits(1)
            .says(&[&format!("HTTP {status}")]);
    }
}

#[test]
fn a_reply_may_be_compressed_or_come_among_odd_but_legal_events() {
    let project = Project::new();
    let (_server, address) = project.http_server(&[]);
    let events = format!(
        "colour: red\n\ndata\n\nretry: soon\nid: 1\nid: 2\nevent: a\nevent: message\ndata: {REPLY}\n\n"
    );
    for args in [
        json!({ "body": REPLY, "gzip": true }),
        json!({ "body": events, "type": "text/event-stream" }),
        json!({ "body": events, "type": "text/event-stream", "gzip": true }),
    ] {
        project.passes(&rondo_for(&format!("{address}/json"), &chosen_response(args, "{equals: done}")));
    }
}

#[test]
fn a_stream_is_resumed_for_as_long_as_the_step_has_time() {
    let project = Project::new();
    let (_server, address) = project.http_server(&[]);
    project.passes(&rondo_for(&format!("{address}/resumes"), "{tool: count, grab: .n, expect: {equals: 1}}"));
}

#[test]
fn a_cookie_is_sent_back() {
    let project = Project::new();
    let (_server, address) = project.http_server(&[]);
    project.passes(&rondo_for(&format!("{address}/sticky"), "tool: count"));
    let call = project.received().into_iter().find(|message| message["method"] == "tools/call").unwrap();
    assert_eq!(call["headers"]["cookie"], "node=b");
}

#[test]
fn older_servers_are_reached_behind_a_gateway_and_when_a_post_opens_the_stream() {
    for (quirks, path) in [(&["forbids-probe"][..], "/json"), (&[], "/sse")] {
        let project = Project::new();
        let (_server, address) = project.http_server(quirks);
        project.passes(&format!(
            "server: {{url: '{address}{path}', startup_timeout: 30s}}\nrondo: [tool: count]"
        ));
    }
}
