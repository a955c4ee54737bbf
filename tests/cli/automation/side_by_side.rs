//! `parallel` and `concurrency`: order, variables and failures.
//!
//! The tool `meet` replies only when `of` calls are in flight, and to the newest first.

use super::{on_stdio_and_http, with_extra_tools};
use crate::project::{Project, passes, refuses};

#[test]
fn branches_run_together_and_are_reported_in_written_order() {
    on_stdio_and_http(|project| {
        let run = project.play_with(
            "
            - parallel:
                - {name: first, tool: meet, args: {of: 3, text: a}, echo: a}
                - {name: second, tool: meet, args: {of: 3, text: b}, echo: b}
                - block: [{name: third, tool: meet, args: {of: 3, text: c}, echo: c}]
              timeout: 30s
            - {name: after, value: '{{a}}{{b}}{{c}}', expect: {equals: abc}}",
            &["--output=json"],
        );
        let report = run.exits(0).json();
        let names: Vec<_> = report["steps"].as_array().unwrap().iter().map(|step| &step["name"]).collect();
        assert_eq!(names, ["first", "second", "third", "after"]);
    });
}

#[test]
fn a_loop_collects_in_written_order() {
    on_stdio_and_http(|project| {
        project.passes(
            "
            - tool: meet
              loop: [a, b, c, d, e, f]
              concurrency: 3
              timeout: 30s
              args: {of: 3, text: '{{item}}'}
              echo: last
              collect: all
            - {value: ['{{all}}', '{{last}}'], expect: {equals: [[a, b, c, d, e, f], f]}}",
        );
    });
}

#[test]
fn no_more_items_start_than_the_concurrency_and_none_after_a_failure() {
    on_stdio_and_http(|project| {
        // A fourth call would get all of them their replies.
        let run = project.play_with(
            "
            - tool: count
            - {tool: meet, loop: [a, b, c, d, e], concurrency: 3, timeout: 500ms, args: {of: 4}}",
            &["--output=json"],
        );
        let statuses = run.exits(1).says(&["timed out"]).statuses();
        assert_eq!(statuses, ["ok", "failed", "failed", "failed", "skipped", "skipped"]);
    });
}

#[cfg(unix)]
#[test]
fn a_failure_waits_for_what_is_in_flight() {
    // The first branch lets the command end only after its own failure.
    let run = Project::new().play_with(
        "
        - parallel:
            - block: [{value: 1, expect: {equals: 2}}]
              always: [{value: go, save: go}]
            - run: [sh, -c, 'until [ -e go ]; do sleep 0.01; done; echo slow']
              echo: slow
          rescue: [{value: '{{slow}}', expect: {equals: slow}}]",
        &["--output=json"],
    );
    assert_eq!(run.exits(0).statuses(), ["rescued", "ok", "ok", "ok"]);
}

#[test]
fn a_failure_stops_the_later_steps_of_other_branches_and_every_always_runs() {
    let project = Project::new();
    let run = project.play_with(
        "
        - parallel:
            - {value: 1, expect: {equals: 2}}
            - block:
                - {tool: stall, timeout: 1s, ignore_errors: true}
                - {tool: text, args: {text: never}}
              always: [{tool: text, args: {text: inner}}]
          always: [{tool: text, args: {text: outer}}]",
        &["--output=json"],
    );
    assert_eq!(run.exits(1).statuses(), ["failed", "ignored", "skipped", "ok", "ok"]);
    assert_eq!(project.texts(), ["inner", "outer"]);
}

#[test]
fn a_failure_that_is_ignored_or_under_keep_going_stops_no_item() {
    let step = |more: &str| {
        format!(
            "- {{value: '{{{{item}}}}', loop: [1, 2, 3, 4], concurrency: 2, expect: {{equals: 4}}{more}}}"
        )
    };
    let project = Project::new();
    let run = project.play_with(&step(""), &["--keep-going", "--output=json"]);
    assert_eq!(run.exits(1).statuses(), ["failed", "failed", "failed", "ok"]);
    let run = project.play_with(&step(", ignore_errors: true"), &["--output=json"]);
    assert_eq!(run.exits(0).statuses(), ["ignored", "ignored", "ignored", "ok"]);
}

#[test]
fn a_branch_may_change_a_variable_that_it_alone_uses() {
    passes(
        "
        - set: {a: 1, b: 10}
        - parallel: [{set: {a: a + 1}}, {set: {b: b + 1}}]
        - {value: ['{{a}}', '{{b}}'], expect: {equals: [2, 11]}}",
    );
}

#[test]
fn races_are_refused_before_the_run() {
    let two = |other: &str| format!("- parallel:\n    - {{tool: count, echo: a}}\n    - {other}");
    let sets = ["two branches of this `parallel` set `a`", "rondo.yaml:5:"];
    refuses(&two("{tool: count, loop: [1], collect: a}"), &sets);
    refuses(&two("{block: [{value: 1}], always: [{value: 2, echo: a}]}"), &sets);
    let reads = ["this reads `a`, which another branch", "rondo.yaml:5:"];
    refuses(&two("{print: '{{a}}'}"), &reads);
    refuses(&two("{value: 1, when: defined(a)}"), &reads);
    refuses(
        "- set: {sum: 0}\n- {set: {sum: sum + item}, loop: [1, 2], concurrency: 2}",
        &["this reads `sum`, which the other items of the loop set", "rondo.yaml:4:", "`collect`"],
    );
}

#[test]
fn branches_start_their_server_once() {
    let project = with_extra_tools();
    project.passes("- {tool: meet, loop: [1, 2, 3], concurrency: 3, timeout: 30s, args: {of: 3}}");
    assert_eq!(project.read("pids").lines().count(), 1);
    assert_eq!(project.methods().iter().filter(|method| *method == "tools/list").count(), 1);
}

#[test]
fn a_server_that_exits_fails_every_call_in_flight() {
    let run = Project::new()
        .play_with("- parallel: [{tool: stall}, {tool: exit, args: {stderr: boom}}]", &["--output=json"]);
    assert_eq!(run.exits(1).says(&["the server exited", "boom"]).statuses(), ["failed", "failed"]);
}
