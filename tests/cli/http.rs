//! Servers over HTTP: sessions, headers, redirects, proxies and failed requests.

use std::net::TcpListener;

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
