//! A project's `setup` and `teardown`.

use super::{SHARED_SERVER, outcomes, say, starts, two_rondos_with_hooks};

const FAILING_STEP: &str = "{tool: flaky, args: {failures: 99}}";

#[test]
fn they_run_once_round_a_suite_and_round_one_file() {
    let project = two_rondos_with_hooks();
    let run = project.run(&["play", "--output=json"]).exits(0);
    assert_eq!(project.texts(), ["up", "a", "b", "down"]);
    let expected = ["ocarina.yaml › setup: ok", "a.yaml: ok", "b.yaml: ok", "ocarina.yaml › teardown: ok"];
    assert_eq!(outcomes(&run), expected);

    project.run(&["play", "b.yaml"]).exits(0);
    assert_eq!(project.texts(), ["up", "b", "down"]);
}

#[test]
fn teardown_follows_a_failed_rondo_and_sees_only_what_setup_set() {
    let project = two_rondos_with_hooks();
    let setup = "setup: [{tool: text, args: {text: t1}, echo: tenant}]";
    project
        .write("ocarina.yaml", format!("{SHARED_SERVER}{setup}\nteardown: [{}]", say("drop {{tenant}}")))
        .write(
            "a.yaml",
            format!("rondo: [{{tool: text, args: {{text: t2}}, echo: tenant}}, {FAILING_STEP}]"),
        );
    project.run(&["play"]).exits(1);
    assert_eq!(project.texts(), ["t1", "t2", "b", "drop t1"]);
}

#[test]
fn after_a_failed_setup_no_rondo_plays_and_teardown_does() {
    let project = two_rondos_with_hooks();
    let setup = format!("setup: [{FAILING_STEP}, {{tool: count, echo: tenant}}]");
    let guarded = "{tool: text, args: {text: '{{tenant}}'}, when: defined(tenant)}";
    project.write("ocarina.yaml", format!("{SHARED_SERVER}{setup}\nteardown: [{guarded}, {}]", say("down")));
    project.run(&["play"]).exits(1).says(&["ocarina.yaml › setup", "2 not played"]);
    assert_eq!(project.texts(), ["down"]);
    project.run(&["play", "--failed", "--list"]).exits(0).prints("a.yaml\nb.yaml", "");
}

#[test]
fn a_failure_in_teardown_fails_the_suite_and_the_rest_of_it_still_runs() {
    let project = two_rondos_with_hooks();
    project.write("ocarina.yaml", format!("{SHARED_SERVER}teardown: [{FAILING_STEP}, {}]", say("down")));
    let run = project.run(&["play", "--output=json"]).exits(1);
    assert_eq!(outcomes(&run), ["a.yaml: ok", "b.yaml: ok", "ocarina.yaml › teardown: failed"]);
    assert_eq!(project.texts(), ["a", "b", "down"]);
}

#[test]
fn they_do_not_run_when_nothing_is_played() {
    let project = two_rondos_with_hooks();
    for (flag, code) in [("--list", 0), ("--dry-run", 0), ("--filter=nothing", 2), ("--shard=3/3", 0)] {
        project.run(&["play", flag]).exits(code);
        assert_eq!(starts(&project), 0, "{flag}");
    }
}
