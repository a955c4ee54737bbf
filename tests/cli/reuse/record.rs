//! `record`, which turns a host's session into a rondo.

use serde_json::json;

use super::clients::{Host, reply_text};
use crate::project::{FAULTY_SERVER, Project};

fn start_recorder(project: &Project, flags: &[&str]) -> Host {
    Host::connect(project, &[&["record"], flags, &["out.yaml", "faulty"]].concat())
}

#[test]
fn frames_pass_unchanged_and_every_outcome_becomes_a_step() {
    let project = Project::new();
    let mut host = start_recorder(&project, &[]);
    let frame =
        r#"{"id": $ID,  "jsonrpc":"2.0", "x":1.10, "result":{"content":[{"type":"text","text":"odd"}]}}"#;
    let id = host.send_call("frames", json!({ "text": frame }));
    assert_eq!(host.receive_line(), frame.replace("$ID", &id.to_string()));
    host.call("mirror", json!({ "n": 9007199254740993_u64, "word": "{{no}}", "yes": "true" }));
    host.call("flaky", json!({ "failures": 9 }));
    host.call("absent", json!({}));
    host.request("tools/list", json!({}));
    host.disconnect().exits(0).says(&["Recorded 4 steps in out.yaml"]);
    let sent = project.sent();
    assert_eq!(sent.len(), 4);
    let rondo = project.read("out.yaml");
    for part in ["server: faulty\n", "expect: {is_error: true}", "expect: {error_code: -32602}", "text: odd"]
    {
        assert!(rondo.contains(part), "{part} is not in {rondo}");
    }
    project.run(&["play", "out.yaml", "--snapshot"]).exits(0).says(&["4 passed"]);
    assert_eq!(project.sent(), sent);
}

#[test]
fn a_killed_recorder_has_lost_nothing_and_nothing_is_overwritten() {
    let project = Project::new();
    let mut host = start_recorder(&project, &["--no-result", "--cassette=c.jsonl"]);
    host.call("count", json!({}));
    host.send_call("stall", json!({}));
    drop(host);
    assert_eq!(project.read("out.yaml"), "server: faulty\nrondo:\n  - tool: count\n");
    project.run(&["play", "out.yaml", "--replay=c.jsonl"]).exits(0);

    project.run(&["record", "out.yaml", "faulty"]).exits(2).says(&["--force"]);
    start_recorder(&project, &["--force"]).disconnect().exits(0).says(&["the host made no call"]);
    assert!(project.read("out.yaml").contains("count"));
    let mut host = start_recorder(&project, &["--force"]);
    host.call("text", json!({ "text": "new" }));
    let rondo = project.read("out.yaml");
    assert!(rondo.contains("text: new") && !rondo.contains("count"), "{rondo}");
}

#[test]
fn a_host_that_only_probes_leaves_no_file_in_the_way() {
    let project = Project::new();
    start_recorder(&project, &["--cassette=c.jsonl"]).disconnect().exits(0);
    assert!(!project.path("out.yaml").exists() && !project.path("c.jsonl").exists());
}

#[test]
fn a_distinctive_value_from_an_earlier_output_is_linked() {
    // Records a session, plays it with other ids, and returns the arguments of its last call.
    let session = |flags: &[&str]| {
        let project = Project::new()
            .env("JSON_OUTPUT", r#"{"order": {"id": "ord_7f3a91", "n": 7, "state": "open"}}"#)
            .env("TEXT_OUTPUT", "Created ticket T-90817 for you");
        let mut host = start_recorder(&project, flags);
        host.call("env", json!({ "name": "JSON_OUTPUT" }));
        host.call("env", json!({ "name": "TEXT_OUTPUT" }));
        host.call("mirror", json!({ "own": "mine-12345" }));
        host.call("mirror", json!({ "id": "ord_7f3a91", "n": 7, "state": "open", "note": "see T-90817.", "own": "mine-12345" }));
        host.disconnect().exits(0);
        let project = project
            .env("JSON_OUTPUT", r#"{"order": {"id": "ord_000b22", "n": 8, "state": "shut"}}"#)
            .env("TEXT_OUTPUT", "Created ticket T-5 for you");
        project.run(&["play", "out.yaml"]).exits(0);
        project.sent().pop().unwrap()
    };
    assert_eq!(
        session(&[]),
        r#"{"id":"ord_000b22","n":7,"state":"open","note":"see T-5.","own":"mine-12345"}"#
    );
    assert_eq!(
        session(&["--no-link"]),
        r#"{"id":"ord_7f3a91","n":7,"state":"open","note":"see T-90817.","own":"mine-12345"}"#
    );
}

#[test]
fn the_hosts_answers_are_kept() {
    let project = Project::new();
    let mut host = start_recorder(&project, &[]);
    let form =
        json!({ "method": "elicitation/create", "params": { "message": "Who?", "requestedSchema": {} } });
    let question = host.call("ask", json!({ "questions": [form, form] }));
    host.send(json!({ "id": question["id"], "result": { "action": "accept", "content": { "who": "Al" } } }));
    let question = host.receive();
    host.send(json!({ "id": question["id"], "result": { "action": "decline" } }));
    assert!(reply_text(&host.receive()).contains("Al"));
    host.disconnect().exits(0);
    assert!(project.read("out.yaml").contains("answers: [{accept: {who: Al}}, {decline: true}]"));
    project.run(&["play", "out.yaml", "--snapshot"]).exits(0);
}

#[test]
fn no_secret_is_written_and_the_recording_still_plays() {
    let project = Project::new().env("SHOP_TOKEN", "hush-hush");
    let mut host = Host::connect(
        &project,
        &["record", "--cassette=c.jsonl", "out.yaml", &FAULTY_SERVER, "--api-key", "open-sesame"],
    );
    assert_eq!(reply_text(&host.call("text", json!({ "text": "is hush-hush" }))), "is hush-hush");
    host.disconnect().exits(0);
    let written = project.read("out.yaml") + &project.read("c.jsonl");
    assert!(!written.contains("hush") && !written.contains("sesame"), "{written}");
    let project = project.env("API_KEY", "other");
    project.run(&["play", "out.yaml", "--snapshot"]).exits(0);
    assert_eq!(project.texts(), ["is hush-hush"]);
}

#[test]
fn a_server_on_http_is_recorded_and_a_dead_one_ends_the_session() {
    let project = Project::new();
    let (_server, url) = project.http_server(&[]);
    let mut host = Host::connect(&project, &["record", "web.yaml", &format!("{url}/events")]);
    assert_eq!(reply_text(&host.call("text", json!({ "text": "far" }))), "far");
    host.disconnect().exits(0);
    project.run(&["play", "web.yaml", "--snapshot"]).exits(0);

    let mut host = start_recorder(&project, &[]);
    host.send_call("exit", json!({ "stderr": "out of clay" }));
    host.disconnect().exits(1).says(&["out of clay", "the server exited"]);
    project.run(&["record", "out.yaml", "./absent"]).exits(3);
}

#[test]
fn a_link_follows_the_item_and_not_its_position() {
    // Records an output and a call that uses part of it. Returns what that call sends for another output.
    let link = |recorded_output: &str, sent: &str, new_output: &str| {
        let project = Project::new().env("OUTPUT", recorded_output);
        let mut host = start_recorder(&project, &[]);
        host.call("env", json!({ "name": "OUTPUT" }));
        host.call("text", json!({ "text": sent }));
        let project = project.env("OUTPUT", new_output);
        project.run(&["play", "out.yaml"]).exits(0);
        project.texts().concat()
    };
    let pair = |first: &str, second: &str| format!("[{{{first}}}, {{{second}}}]");
    let tune = r#""title": "Tune", "id": "t-1001""#;
    let rest = r#""title": "Rest", "id": "t-1002""#;
    assert_eq!(link(&pair(tune, rest), "t-1002", &pair(&rest.replace("1002", "7"), tune)), "t-7");
    let old = r#""name": "old2024.txt", "size": 65536"#;
    let new = r#""name": "new2025.txt", "at": "2026-12-25""#;
    for chosen in ["old2024.txt", "65536", "2026-12-25"] {
        assert_eq!(link(&pair(old, new), chosen, &pair(new, old)), chosen);
    }
    assert_eq!(
        link("- id: aa111\n- id: bb222\n- id: cc333", "cc333", "- id: dd444\n- id: ee555\n- id: ff666"),
        "ff666"
    );
    assert_eq!(link("注文ab123を作成", "ab123", "注文cd456を作成"), "cd456");
}

#[test]
fn secrets_inside_other_values_are_found_and_a_doubtful_one_gets_a_warning() {
    let project =
        Project::new().env("DATABASE_URL", "postgres://al:hush-hush@db/shop").env("KEY_COLOR", "blue");
    let mut host = Host::connect(
        &project,
        &["record", "out.yaml", &FAULTY_SERVER, "--config", r#"{"apiKey":"open-sesame"}"#],
    );
    host.call("mirror", json!({ "at": "hush-hush", "colour": "blue", "password": "typed" }));
    host.disconnect().exits(0).says(&["step 1 has `password` as it was sent"]);
    let rondo = project.read("out.yaml");
    assert!(
        !rondo.contains("hush") && !rondo.contains("sesame") && rondo.contains("colour: blue"),
        "{rondo}"
    );
    assert!(
        rondo.starts_with("# Secrets come from the environment: APIKEY\n")
            && rondo.contains(r#"{{env.APIKEY}}\"}"#),
        "{rondo}"
    );
}
