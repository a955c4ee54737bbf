//! `--record`, `--replay` and `mock`.

use serde_json::json;

use super::clients::{Host, reply_text, start_http};
use crate::project::Project;

const COUNTS: &str = "- {tool: count, loop: [1, 2], grab: .n, expect: {equals: '{{item}}'}}";

/// Records `c.jsonl`, and then removes the servers' config, so that only a replay can work.
fn record_cassette(project: Project, yaml: &str) -> Project {
    project.play_with(yaml, &["--record=c.jsonl"]).exits(0);
    std::fs::remove_file(project.path(".mcp.json")).unwrap();
    project
}

#[test]
fn repeats_come_in_order_and_a_miss_shows_the_nearest() {
    let project =
        record_cassette(Project::new(), &format!("{COUNTS}\n- {{tool: mirror, args: {{a: 1, city: Oslo}}}}"));
    assert!(project.read("c.jsonl").starts_with("{\"cassette\":\"ocarina\",\"version\":1}\n"));
    let replay = |yaml: &str| project.play_with(yaml, &["--replay=c.jsonl"]);
    replay(COUNTS).exits(0);
    replay("- {tool: mirror, args: {city: Oslo, a: 1}}").exits(0);
    replay("- {tool: count, loop: [1, 2, 3]}").exits(1).says(&["only 2 time"]);
    replay("- {tool: mirror, args: {a: 1, city: Olso}, expect: {is_error: true}}").exits(1).says(&[
        "no recording",
        "nearest",
        "Oslo",
    ]);
}

#[test]
fn a_replay_starts_no_server_even_where_one_is_configured() {
    let project = Project::new();
    project.play_with(COUNTS, &["--record=c.jsonl"]).exits(0);
    assert!(project.path("pids").exists());
    for (steps, code) in [(COUNTS, 0), ("- {tool: mirror, args: {never: recorded}}", 1)] {
        project.play_with(steps, &["--replay=c.jsonl"]).exits(code);
        assert!(!project.path("pids").exists(), "{steps}");
    }
}

#[test]
fn a_replay_needs_no_credentials_and_has_its_own_folders() {
    let yaml = "
        server: {use: faulty, env: {KEY: '{{env.SHOP_TOKEN}}', REGION: '{{env.REGION}}'}}
        rondo:
          - {tool: text, args: {text: 'as {{env.SHOP_TOKEN}}'}, expect: {starts_with: as}}
          - {tool: text, args: {text: '{{temp_dir}} {{run_id}}'}, expect: {equals: '{{temp_dir}} {{run_id}}'}}";
    let cassette = record_cassette(Project::new().env("SHOP_TOKEN", "hush-hush").env("REGION", "eu"), yaml)
        .read("c.jsonl");
    assert!(!cassette.contains("hush"), "{cassette}");
    for project in [Project::new(), Project::new().env("SHOP_TOKEN", "another")] {
        project.write("c.jsonl", &cassette).play_with(yaml, &["--replay=c.jsonl"]).exits(0);
    }
}

#[test]
fn questions_recorded_in_any_revision_are_asked_in_old_and_new_ones() {
    let steps = "[{tool: ask, args: {questions: [{method: elicitation/create, params: {message: Who}}]}, \
        answers: {decline: true}, expect: {contains: decline}}]";
    for quirks in [&[][..], &["modern"]] {
        let project =
            record_cassette(Project::with_quirks(quirks), &format!("server: faulty\nrondo: {steps}"));
        project.run(&["play", "rondo.yaml", "--replay=c.jsonl"]).exits(0);
        let (_mock, url) = start_http(&project, &["mock", "c.jsonl"]);
        for protocol in ["2025-06-18", "2026-07-28"] {
            for server in [
                format!("url: '{url}'"),
                format!("command: '{}', args: [mock, c.jsonl]", env!("CARGO_BIN_EXE_ocarina")),
            ] {
                project.passes(&format!("server: {{{server}, protocol: {protocol}}}\nrondo: {steps}"));
            }
        }
    }
}

#[test]
fn the_mock_makes_its_own_handshake_and_reports_a_miss() {
    let project = record_cassette(
        Project::new(),
        "servers: {a: faulty, b: faulty}\nrondo: [tool: count, {tool: text, args: {text: of b}, server: b}]",
    );
    let mut host = Host::connect(&project, &["mock", "c.jsonl", "--server=b"]);
    assert_eq!(
        reply_text(&host.request(
            "tools/call",
            json!({ "_meta": { "x": 1 }, "arguments": { "text": "of b" }, "name": "text" })
        )),
        "of b"
    );
    assert!(host.call("count", json!({}))["error"]["message"].as_str().unwrap().contains("nearest"));
    host.disconnect().exits(0);
    project.run(&["mock", "c.jsonl", "--server=c"]).exits(2).says(&["no server `c`"]);
}

#[test]
fn a_suite_shares_one_cassette() {
    let project = Project::new();
    project.write(
        "s/a.yaml",
        "server: faulty\nrondo: [{tool: text, args: {text: a}}, {tool: count, expect: {contains: '2'}}]",
    );
    project.write("s/b.yaml", "server: faulty\nrondo: [{tool: count, expect: {contains: '1'}}]");
    project.run(&["play", "s", "-j2", "--record=c.jsonl"]).exits(0);
    project.run(&["play", "s/b.yaml", "s/a.yaml", "--replay=c.jsonl"]).exits(0);
}

#[test]
fn a_cassette_may_have_windows_line_endings_but_no_damage() {
    let project = record_cassette(Project::new(), COUNTS);
    let whole = project.read("c.jsonl");
    let replay = |text: &str| project.write("c.jsonl", text).run(&["play", "rondo.yaml", "--replay=c.jsonl"]);
    replay(&format!("\u{feff}{}\r\n", whole.replace('\n', "\r\n"))).exits(0);
    replay(&whole[..whole.len() - 9]).exits(2).says(&["c.jsonl:5: this line is not a whole JSON object"]);
    replay(&whole.replacen(":1}", ":2}", 1)).exits(2).says(&["a newer Ocarina"]);
    replay("").exits(2).says(&["not a cassette"]);
    project
        .run(&["play", "rondo.yaml", "--record=rondo.yaml"])
        .exits(2)
        .says(&["uses it for something else"]);
}

#[test]
fn recording_overwrites_no_other_file_and_a_failed_start_keeps_the_old_cassette() {
    let project = record_cassette(Project::new(), COUNTS);
    let whole = project.read("c.jsonl");
    project.play_with("server: {command: ./absent}\nrondo: [tool: count]", &["--record=c.jsonl"]).exits(3);
    assert_eq!(project.read("c.jsonl"), whole);
    project
        .write("notes", "mine")
        .run(&["play", "rondo.yaml", "--record=notes"])
        .exits(2)
        .says(&["is not a cassette"]);
}

#[test]
fn a_host_that_read_one_page_of_tools_can_be_replayed() {
    let project = Project::with_quirks(&["many-pages"]);
    let mut host = Host::connect(&project, &["record", "--cassette=c.jsonl", "out.yaml", "faulty"]);
    host.request("tools/list", json!({}));
    host.call("count", json!({}));
    project.run(&["play", "out.yaml", "--replay=c.jsonl", "--snapshot"]).exits(0);
}

#[test]
fn a_miss_cannot_be_ignored_or_rescued() {
    let project = record_cassette(Project::new(), COUNTS);
    for steps in
        ["- {tool: mirror, ignore_errors: true}", "- {block: [tool: mirror], rescue: [print: handled]}"]
    {
        project.play_with(steps, &["--replay=c.jsonl"]).exits(1).says(&["no recording"]);
    }
}

#[test]
fn a_request_that_timed_out_times_out_again() {
    let steps = "- {tool: stall, timeout: 200ms, ignore_errors: true}\n- {tool: count}";
    let project = record_cassette(Project::new(), steps);
    project.play_with(steps, &["--replay=c.jsonl"]).exits(0).says(&["timed out"]);
}

#[test]
fn recording_one_rondo_keeps_the_parts_of_the_others() {
    let project = Project::new();
    let rondo = |text: &str| format!("server: faulty\nrondo: [{{tool: text, args: {{text: {text}}}}}]");
    project.write("suite/a.yaml", rondo("one")).write("suite/b.yaml", rondo("two"));
    project.run(&["play", "suite", "--record=c.jsonl"]).exits(0);
    project.write("suite/a.yaml", rondo("three")).run(&["play", "suite/a.yaml", "--record=c.jsonl"]).exits(0);
    project.run(&["play", "suite", "--replay=c.jsonl"]).exits(0).never_says("warning");
    assert!(!project.read("c.jsonl").contains("\"one\""));
}

#[test]
fn a_replay_from_another_rondos_recording_gets_a_warning() {
    let project = record_cassette(Project::new(), COUNTS);
    project.write("other.yaml", project.read("rondo.yaml"));
    project.run(&["play", "other.yaml", "--replay=c.jsonl"]).exits(0).says(&["warning", "rondo.yaml"]);
}

#[test]
fn the_mock_refuses_an_unknown_revision_and_logs_only_at_a_level_that_was_asked_for() {
    let log =
        r#"{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"working"}}"#;
    let text = format!("{log}\n{}", r#"{"jsonrpc":"2.0","id":$ID,"result":{"content":[]}}"#);
    let step = format!("- {{tool: frames, args: {}, loop: [1, 2]}}", json!({ "text": text }));
    let project = record_cassette(Project::new(), &step);
    let mut host = Host::connect(&project, &["mock", "c.jsonl"]);
    let mut call = |meta| {
        host.request("tools/call", json!({ "name": "frames", "arguments": { "text": text }, "_meta": meta }))
    };
    let (revision, level) = ("io.modelcontextprotocol/protocolVersion", "io.modelcontextprotocol/logLevel");
    assert_eq!(call(json!({ revision: "2099-01-01" }))["error"]["code"], -32022);
    assert!(call(json!({ revision: "2026-07-28" }))["result"].is_object());
    assert_eq!(call(json!({ revision: "2026-07-28", level: "debug" }))["params"]["data"], "working");
}
