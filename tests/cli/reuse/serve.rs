//! `serve` on stdio, which offers rondos as MCP tools.

use std::io::Write;

use serde_json::{Value as Json, json};

use super::clients::{Host, reply_text};
use crate::project::{Project, wait_until};

/// A rondo that calls whichever tool its caller names. After `stall` it has a clean-up step.
const ANY_TOOL: &str = "
    name: any
    params: [{name: tool}, {name: file, default: none}]
    return: out
    server: faulty
    rondo:
      - block: [{tool: '{{tool}}', args: {name: '{{file}}'}, echo: out}]
        always: [{tool: mirror, args: {text: cleaned}, when: tool == 'stall'}]";

fn start_serving(project: &Project, yaml: &str, flags: &[&str]) -> Host {
    Host::connect(project.rondo(yaml), &[&["serve", "rondo.yaml"], flags].concat())
}

fn count(host: &mut Host) -> Json {
    host.call("any", json!({ "tool": "count" }))["result"]["structuredContent"]["n"].clone()
}

#[test]
fn params_are_the_schema_and_nothing_else_can_be_set() {
    let project = Project::new();
    let yaml = "
        name: Look up
        description: Finds it.
        params: [{name: id, type: integer, required: true, description: Which}, {name: tone, default: low}, {name: region}]
        keys: {hidden: ours}
        return: out
        server: faulty
        rondo: [{tool: mirror, args: {id: '{{id}}', tone: '{{tone}}', rest: '{{hidden}} {{region}}'}, echo: out}]";
    let mut host = start_serving(&project, yaml, &["-eregion=eu"]);
    let schema = json!({
        "type": "object",
        "properties": { "id": { "type": "integer", "description": "Which" }, "tone": { "type": "string", "default": "low" } },
        "required": ["id"],
        "additionalProperties": false,
    });
    assert_eq!(
        host.request("tools/list", json!({}))["result"]["tools"],
        json!([{ "name": "Look_up", "description": "Finds it.", "inputSchema": schema }])
    );
    for (arguments, message) in [
        (json!({}), "\"id\""),
        (json!({ "id": "x" }), "`id`"),
        (json!({ "id": 1, "hidden": "x" }), "hidden"),
        (json!({ "id": 1, "region": "x" }), "region"),
    ] {
        let reply = host.call("Look_up", arguments);
        assert!(reply["result"]["isError"] == true && reply_text(&reply).contains(message), "{reply}");
    }
    assert!(!project.path("pids").exists());
    let reply = host.call("Look_up", json!({ "id": 7, "tone": "{{hidden}}" }));
    assert_eq!(
        reply["result"]["structuredContent"],
        json!({ "id": 7, "tone": "{{hidden}}", "rest": "ours eu" })
    );
    assert_eq!(host.call("other", json!({}))["error"]["code"], -32602);
    host.disconnect().exits(0);
}

#[test]
fn a_callers_argument_never_reaches_a_server_and_a_secret_never_a_caller() {
    let project = Project::new().env("SHOP_TOKEN", "hush-hush");
    let yaml = "
        params: [{name: word, default: usual}]
        return: out
        server: {use: faulty, env: {WORD: '{{word}} {{env.SHOP_TOKEN}}'}}
        rondo: [{tool: env, args: {name: WORD}, echo: out}]";
    assert_eq!(
        reply_text(&start_serving(&project, yaml, &[]).call("rondo", json!({ "word": "theirs" }))),
        "usual ***"
    );
    project
        .rondo(&yaml.replace(", default: usual", ""))
        .run(&["serve", "rondo.yaml"])
        .exits(2)
        .says(&["a caller's argument"]);
}

#[test]
fn servers_are_reused_unless_they_die_or_fresh_is_given() {
    let project = Project::new();
    let mut host = start_serving(&project, ANY_TOOL, &[]);
    assert_eq!([count(&mut host), count(&mut host)], [1, 2]);
    assert!(reply_text(&host.call("any", json!({ "tool": "exit" }))).contains("the server exited"));
    assert_eq!(count(&mut host), 1);
    let mut host = start_serving(&project, ANY_TOOL, &["--fresh"]);
    assert_eq!([count(&mut host), count(&mut host)], [1, 1]);
}

#[test]
fn calls_at_once_have_a_server_each_and_the_rest_wait() {
    let project = Project::new();
    let mut host = start_serving(&project, ANY_TOOL, &["--max-concurrent=2"]);
    for _ in 0..5 {
        host.send_call("any", json!({ "tool": "await_file", "file": "go" }));
    }
    wait_until(|| project.sent().len() == 2);
    project.write("go", "");
    for _ in 0..5 {
        assert_eq!(reply_text(&host.receive()), "it is there");
    }
    assert_eq!(project.read("pids").lines().count(), 2);
}

#[test]
fn a_call_that_is_cancelled_is_cleaned_up() {
    let project = Project::new();
    let mut host = start_serving(&project, ANY_TOOL, &[]);
    let id = host.send_call("any", json!({ "tool": "stall" }));
    wait_until(|| project.sent().len() == 1);
    host.send(json!({ "method": "notifications/cancelled", "params": { "requestId": id } }));
    wait_until(|| project.texts() == ["cleaned"]);
    assert!(project.methods().contains(&"notifications/cancelled".to_owned()));
}

#[test]
fn a_call_that_times_out_is_cleaned_up() {
    let project = Project::new();
    let mut host = start_serving(&project, ANY_TOOL, &["--timeout=1s"]);
    // On a slow machine, the time may run out before the first call reaches its server.
    wait_until(|| {
        let reply = host.call("any", json!({ "tool": "stall" }));
        assert!(reply_text(&reply).contains("timed out after 1s"), "{reply}");
        !project.sent().is_empty()
    });
    wait_until(|| project.texts().contains(&"cleaned".to_owned()));
}

#[test]
fn safe_refuses_a_tool_that_is_not_read_only() {
    let project = Project::new();
    let reply = start_serving(&project, ANY_TOOL, &["--safe"]).call("any", json!({ "tool": "count" }));
    assert!(reply_text(&reply).contains("`--safe` refuses"), "{reply}");
    assert!(project.sent().is_empty());
}

#[test]
#[cfg(unix)]
fn a_signal_lets_running_calls_finish() {
    let project = Project::new();
    let mut host = start_serving(&project, ANY_TOOL, &[]);
    host.send_call("any", json!({ "tool": "await_file", "file": "go" }));
    wait_until(|| project.sent().len() == 1);
    host.process.signal(rustix::process::Signal::TERM);
    wait_until(|| reply_text(&host.call("any", json!({ "tool": "count" }))).contains("stopping"));
    project.write("go", "");
    assert_eq!(reply_text(&host.receive()), "it is there");
    assert_eq!(host.process.child.wait().unwrap().code(), Some(0));
}

#[test]
fn a_folder_with_an_error_or_a_duplicate_name_is_not_served() {
    let project = Project::new();
    project.write("s/a.yaml", "rondo: [print: a]").write("s/b.yaml", "name: a\nrondo: [print: b]");
    project.run(&["serve", "s"]).exits(2).says(&["would both be the tool `a`"]);
    project
        .write("s/b.yaml", "rondo: [prnt: b]")
        .run(&["serve", "s"])
        .exits(2)
        .says(&["did you mean `print`?"]);
}

#[test]
fn one_callers_secret_does_not_touch_anothers_result() {
    let yaml = "params: [{name: pin}, {name: say}]\nsecrets: [pin]\nreturn: say\nrondo: [value: '{{pin}}']";
    let project = Project::new().env("OCARINA_TOKEN", "open-sesame");
    let mut host = start_serving(&project, yaml, &[]);
    assert_eq!(
        reply_text(&host.call("rondo", json!({ "pin": "hello", "say": "hello open-sesame" }))),
        "*** ***"
    );
    assert_eq!(reply_text(&host.call("rondo", json!({ "pin": "other", "say": "hello" }))), "hello");
}

#[test]
fn a_batch_gets_a_batch_of_replies() {
    let project = Project::new();
    let mut host = start_serving(&project, ANY_TOOL, &[]);
    let call = json!({ "name": "any", "arguments": { "tool": "count" } });
    let batch = json!([
        { "jsonrpc": "2.0", "id": "a", "method": "tools/call", "params": call },
        { "jsonrpc": "2.0", "method": "notifications/roots/list_changed" },
        { "jsonrpc": "2.0", "id": "b", "method": "ping" },
    ]);
    writeln!(host.process.child.stdin.as_mut().unwrap(), "{batch}").unwrap();
    let replies = host.receive();
    let mut ids: Vec<&str> =
        replies.as_array().unwrap().iter().map(|reply| reply["id"].as_str().unwrap()).collect();
    ids.sort();
    assert_eq!(ids, ["a", "b"]);
    assert_eq!(count(&mut host), 2);
}
