use serde_json::{Value as Json, json};

use super::peers::{Host, text};
use crate::project::{Project, wait_until};

/// It calls the tool that the caller names, and then cleans up.
const ANY_TOOL: &str = "
    name: any
    params: [{name: tool}, {name: file, default: none}]
    return: out
    server: faulty
    rondo:
      - block: [{tool: '{{tool}}', args: {name: '{{file}}'}, echo: out}]
        always: [{tool: mirror, args: {text: cleaned}, when: tool == 'stall'}]";

fn serving(project: &Project, yaml: &str, flags: &[&str]) -> Host {
    Host::of(project.rondo(yaml), &[&["serve", "rondo.yaml"], flags].concat())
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
    let mut host = serving(&project, yaml, &["-eregion=eu"]);
    let schema = json!({
        "type": "object",
        "properties": { "id": { "type": "integer", "description": "Which" }, "tone": { "type": "string", "default": "low" } },
        "required": ["id"],
        "additionalProperties": false,
    });
    assert_eq!(
        host.ask("tools/list", json!({}))["result"]["tools"],
        json!([{ "name": "Look_up", "description": "Finds it.", "inputSchema": schema }])
    );
    for (arguments, words) in [
        (json!({}), "\"id\""),
        (json!({ "id": "x" }), "`id`"),
        (json!({ "id": 1, "hidden": "x" }), "hidden"),
        (json!({ "id": 1, "region": "x" }), "region"),
    ] {
        let reply = host.call("Look_up", arguments);
        assert!(reply["result"]["isError"] == true && text(&reply).contains(words), "{reply}");
    }
    assert!(!project.path("pids").exists());
    let reply = host.call("Look_up", json!({ "id": 7, "tone": "{{hidden}}" }));
    assert_eq!(
        reply["result"]["structuredContent"],
        json!({ "id": 7, "tone": "{{hidden}}", "rest": "ours eu" })
    );
    assert_eq!(host.call("other", json!({}))["error"]["code"], -32602);
    host.leave().exits(0);
}

#[test]
fn a_callers_argument_never_reaches_a_server_and_a_secret_never_a_caller() {
    let project = Project::new().env("SHOP_TOKEN", "hush-hush");
    let yaml = "
        params: [{name: word, default: usual}]
        return: out
        server: {use: faulty, env: {WORD: '{{word}} {{env.SHOP_TOKEN}}'}}
        rondo: [{tool: env, args: {name: WORD}, echo: out}]";
    assert_eq!(text(&serving(&project, yaml, &[]).call("rondo", json!({ "word": "theirs" }))), "usual ***");
    project
        .rondo(&yaml.replace(", default: usual", ""))
        .run(&["serve", "rondo.yaml"])
        .exits(2)
        .says(&["a caller's argument"]);
}

#[test]
fn servers_stay_warm_unless_they_die_or_are_to_be_fresh() {
    let project = Project::new();
    let mut host = serving(&project, ANY_TOOL, &[]);
    assert_eq!([count(&mut host), count(&mut host)], [1, 2]);
    assert!(text(&host.call("any", json!({ "tool": "exit" }))).contains("the server exited"));
    assert_eq!(count(&mut host), 1);
    let mut host = serving(&project, ANY_TOOL, &["--fresh"]);
    assert_eq!([count(&mut host), count(&mut host)], [1, 1]);
}

#[test]
fn calls_at_once_have_a_server_each_and_the_rest_wait() {
    let project = Project::new();
    let mut host = serving(&project, ANY_TOOL, &["--max-concurrent=2"]);
    for _ in 0..5 {
        host.begin_call("any", json!({ "tool": "await_file", "file": "go" }));
    }
    wait_until(|| project.sent().len() == 2);
    project.write("go", "");
    (0..5).for_each(|_| assert_eq!(text(&host.hear()), "it is there"));
    assert_eq!(project.read("pids").lines().count(), 2);
}

#[test]
fn a_call_that_is_cancelled_or_overdue_is_cleaned_up_after() {
    let project = Project::new();
    let mut host = serving(&project, ANY_TOOL, &[]);
    let id = host.begin_call("any", json!({ "tool": "stall" }));
    wait_until(|| project.sent().len() == 1);
    host.say(json!({ "method": "notifications/cancelled", "params": { "requestId": id } }));
    wait_until(|| project.texts() == ["cleaned"]);
    assert!(project.methods().contains(&"notifications/cancelled".to_owned()));
    drop(host);

    let mut host = serving(&project, ANY_TOOL, &["--timeout=1s"]);
    assert!(text(&host.call("any", json!({ "tool": "stall" }))).contains("timed out after 1s"));
    assert!(
        text(&serving(&project, ANY_TOOL, &["--safe"]).call("any", json!({ "tool": "count" })))
            .contains("`--safe` refuses")
    );
}

#[test]
#[cfg(unix)]
fn a_signal_lets_the_calls_under_way_finish() {
    let project = Project::new();
    let mut host = serving(&project, ANY_TOOL, &[]);
    host.begin_call("any", json!({ "tool": "await_file", "file": "go" }));
    wait_until(|| project.sent().len() == 1);
    host.process.signal(rustix::process::Signal::TERM);
    wait_until(|| text(&host.call("any", json!({ "tool": "count" }))).contains("stopping"));
    project.write("go", "");
    assert_eq!(text(&host.hear()), "it is there");
    assert_eq!(host.process.0.wait().unwrap().code(), Some(0));
}

#[test]
fn a_folder_with_a_mistake_or_a_clash_is_not_served() {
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
    let mut host = serving(&project, yaml, &[]);
    assert_eq!(text(&host.call("rondo", json!({ "pin": "hello", "say": "hello open-sesame" }))), "*** ***");
    assert_eq!(text(&host.call("rondo", json!({ "pin": "other", "say": "hello" }))), "hello");
}
