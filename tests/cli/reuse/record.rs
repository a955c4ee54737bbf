use serde_json::json;

use super::peers::{Host, text};
use crate::project::{FAULTY, Project};

fn recording(project: &Project, flags: &[&str]) -> Host {
    Host::of(project, &[&["record"], flags, &["out.yaml", "faulty"]].concat())
}

#[test]
fn frames_pass_unchanged_and_every_outcome_becomes_a_step() {
    let project = Project::new();
    let mut host = recording(&project, &[]);
    let frame =
        r#"{"id": $ID,  "jsonrpc":"2.0", "x":1.10, "result":{"content":[{"type":"text","text":"odd"}]}}"#;
    let id = host.begin_call("frames", json!({ "text": frame }));
    assert_eq!(host.hear_line(), frame.replace("$ID", &id.to_string()));
    host.call("mirror", json!({ "n": 9007199254740993_u64, "word": "{{no}}", "yes": "true" }));
    host.call("flaky", json!({ "failures": 9 }));
    host.call("absent", json!({}));
    host.ask("tools/list", json!({}));
    host.leave().exits(0).says(&["Recorded 4 steps in out.yaml"]);
    let (sent, rondo) = (project.sent(), project.read("out.yaml"));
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
    let mut host = recording(&project, &["--no-result", "--cassette=c.jsonl"]);
    host.call("count", json!({}));
    host.begin_call("stall", json!({}));
    drop(host);
    assert_eq!(project.read("out.yaml"), "server: faulty\nrondo:\n  - tool: count\n");
    project.run(&["play", "out.yaml", "--replay=c.jsonl"]).exits(0);

    project.run(&["record", "out.yaml", "faulty"]).exits(2).says(&["--force"]);
    recording(&project, &["--force"]).leave().exits(0).says(&["the host made no call"]);
    assert!(project.read("out.yaml").contains("count"));
    let mut host = recording(&project, &["--force"]);
    host.call("text", json!({ "text": "new" }));
    assert!(!project.read("out.yaml").contains("count"));
}

#[test]
fn a_host_that_only_probes_leaves_no_file_in_the_way() {
    let project = Project::new();
    recording(&project, &["--cassette=c.jsonl"]).leave().exits(0);
    assert!(!project.path("out.yaml").exists() && !project.path("c.jsonl").exists());
}

#[test]
fn a_distinctive_value_from_an_earlier_output_is_linked() {
    let session = |flags: &[&str]| {
        let project = Project::new()
            .env("MADE", r#"{"order": {"id": "ord_7f3a91", "n": 7, "state": "open"}}"#)
            .env("SAID", "Created ticket T-90817 for you");
        let mut host = recording(&project, flags);
        host.call("env", json!({ "name": "MADE" }));
        host.call("env", json!({ "name": "SAID" }));
        host.call("mirror", json!({ "own": "mine-12345" }));
        host.call("mirror", json!({ "id": "ord_7f3a91", "n": 7, "state": "open", "note": "see T-90817.", "own": "mine-12345" }));
        host.leave().exits(0);
        let project = project
            .env("MADE", r#"{"order": {"id": "ord_000b22", "n": 8, "state": "shut"}}"#)
            .env("SAID", "Created ticket T-5 for you");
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
    let mut host = recording(&project, &[]);
    let form =
        json!({ "method": "elicitation/create", "params": { "message": "Who?", "requestedSchema": {} } });
    let question = host.call("ask", json!({ "questions": [form, form] }));
    host.say(json!({ "id": question["id"], "result": { "action": "accept", "content": { "who": "Al" } } }));
    let question = host.hear();
    host.say(json!({ "id": question["id"], "result": { "action": "decline" } }));
    assert!(text(&host.hear()).contains("Al"));
    host.leave().exits(0);
    assert!(project.read("out.yaml").contains("answers: [{accept: {who: Al}}, {decline: true}]"));
    project.run(&["play", "out.yaml", "--snapshot"]).exits(0);
}

#[test]
fn no_secret_is_written_and_the_recording_still_plays() {
    let project = Project::new().env("SHOP_TOKEN", "hush-hush");
    let mut host = Host::of(
        &project,
        &["record", "--cassette=c.jsonl", "out.yaml", &FAULTY, "--api-key", "open-sesame"],
    );
    assert_eq!(text(&host.call("text", json!({ "text": "is hush-hush" }))), "is hush-hush");
    host.leave().exits(0);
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
    let mut host = Host::of(&project, &["record", "web.yaml", &format!("{url}/events")]);
    assert_eq!(text(&host.call("text", json!({ "text": "far" }))), "far");
    host.leave().exits(0);
    project.run(&["play", "web.yaml", "--snapshot"]).exits(0);

    let mut host = recording(&project, &[]);
    host.begin_call("exit", json!({ "stderr": "out of clay" }));
    host.leave().exits(1).says(&["out of clay", "the server exited"]);
    project.run(&["record", "out.yaml", "./absent"]).exits(3);
}

#[test]
fn a_link_follows_the_item_and_not_its_place() {
    let link = |then: &str, sent: &str, now: &str| {
        let project = Project::new().env("OUTPUT", then);
        let mut host = recording(&project, &[]);
        host.call("env", json!({ "name": "OUTPUT" }));
        host.call("text", json!({ "text": sent }));
        let project = project.env("OUTPUT", now);
        project.run(&["play", "out.yaml"]).exits(0);
        project.texts().concat()
    };
    let pair = |first: &str, second: &str| format!("[{{{first}}}, {{{second}}}]");
    let (tune, rest) = (r#""title": "Tune", "id": "t-1001""#, r#""title": "Rest", "id": "t-1002""#);
    assert_eq!(link(&pair(tune, rest), "t-1002", &pair(&rest.replace("1002", "7"), tune)), "t-7");
    let (old, new) =
        (r#""name": "old2024.txt", "size": 65536"#, r#""name": "new2025.txt", "at": "2026-12-25""#);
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
    let mut host =
        Host::of(&project, &["record", "out.yaml", &FAULTY, "--config", r#"{"apiKey":"open-sesame"}"#]);
    host.call("mirror", json!({ "at": "hush-hush", "colour": "blue", "password": "typed" }));
    host.leave().exits(0).says(&["step 1 has `password` as it was sent"]);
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
