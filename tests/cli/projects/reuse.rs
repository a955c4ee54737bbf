//! Cassettes, `serve` and `load` in a project.

use serde_json::json;

use super::{SHARED_SERVER, project_with, say, starts, two_rondos_with_hooks};
use crate::project::Project;
use crate::reuse::clients::{Host, reply_text};

/// `a.yaml` has hooks of its own, and returns what the project's `setup` set.
fn with_hooks_at_both_levels() -> Project {
    let setup = "setup: [{tool: text, args: {text: t1}, echo: tenant}]";
    let project = project_with(&format!("{SHARED_SERVER}{setup}\nteardown: [{}]", say("down")));
    let hooks = format!("setup: [{}]\nteardown: [{}]", say("file up"), say("file down"));
    let steps = "rondo: [{tool: text, args: {text: 'in {{tenant}}'}, echo: out}]\nreturn: out";
    project.write("a.yaml", format!("{hooks}\n{steps}"));
    project
}

#[test]
fn a_cassette_of_the_project_replays_all_or_part_of_it_with_no_server() {
    let project = with_hooks_at_both_levels();
    // Each test has to get its own reply, though the calls are the same.
    let test = |name, calls| {
        format!("{{name: {name}, steps: [{{tool: count, grab: .n, expect: {{equals: {calls}}}}}]}}")
    };
    project.write("b.yaml", format!("tests: [{}, {}]", test("early", 5), test("late", 6)));
    project.run(&["play", "--record=tape.jsonl", "--jobs=2"]).exits(0).says(&["one at a time"]);
    for (flags, total) in [(&[][..], 7), (&["--jobs=2"], 7), (&["a.yaml"], 5), (&["-k", "early"], 3)] {
        let run = project.run(&[&["play", "--replay=tape.jsonl", "--output=json"], flags].concat()).exits(0);
        assert_eq!(run.json()["passed"], total, "{flags:?}");
        assert_eq!(starts(&project), 0);
    }
}

#[test]
fn serve_plays_the_projects_hooks_once_and_a_rondos_for_each_call() {
    let project = with_hooks_at_both_levels();
    let mut host = Host::connect(&project, &["serve"]);
    for _ in 0..2 {
        assert_eq!(reply_text(&host.call("a", json!({}))), "in t1");
    }
    host.disconnect().exits(0);
    let call = ["file up", "in t1", "file down"];
    assert_eq!(project.texts(), [&["t1"][..], &call, &call, &["down"]].concat());
    assert_eq!(starts(&project), 1);
}

#[test]
fn load_keeps_setup_and_teardown_out_of_the_iterations() {
    let project = with_hooks_at_both_levels();
    project.run(&["load", "a.yaml", "--iterations=2"]).exits(0);
    assert_eq!(project.texts(), ["t1", "file up", "in t1", "in t1", "file down", "down"]);
    project.run(&["load", "ocarina.yaml"]).exits(2).says(&["is a project; give one rondo"]);
}

#[test]
fn serve_and_load_stop_at_a_failed_setup() {
    let project = two_rondos_with_hooks();
    let setup = "setup: [{tool: flaky, args: {failures: 1}}]";
    project.write("ocarina.yaml", format!("{SHARED_SERVER}{setup}\nteardown: [{}]", say("down")));
    for args in [&["serve"][..], &["load", "a.yaml", "--iterations=1"]] {
        project.run(args).exits(1).says(&["ocarina.yaml › setup", "not yet"]);
        assert_eq!(project.texts(), ["down"]);
    }
}
