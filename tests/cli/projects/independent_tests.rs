//! A rondo's `tests`, with their `data`, `tags` and hooks.

use super::{outcomes, say, starts};
use crate::project::Project;

const HOOKS: &str = "
server: faulty
setup: [{tool: text, args: {text: up}, echo: state}]
teardown: [{tool: text, args: {text: down}}]
before_each: [{tool: text, args: {text: before}}]
after_each: [{tool: text, args: {text: after}}]
";

#[test]
fn a_test_starts_from_what_setup_left_and_its_failure_stops_no_other() {
    let project = Project::new();
    let tests = "tests:
  - name: breaks
    steps:
      - {tool: text, args: {text: changed}, echo: state}
      - {tool: count, expect: {equals: nothing}}
      - {tool: text, args: {text: not reached}}
  - name: reads
    steps: [{tool: text, args: {text: 'still {{state}}'}}]";
    let run = project.play_with(&format!("{HOOKS}{tests}"), &["--output=json"]).exits(1);
    assert_eq!(project.texts(), ["up", "before", "changed", "after", "before", "still up", "after", "down"]);
    assert_eq!(outcomes(&run)[1..3], ["rondo.yaml › breaks: failed", "rondo.yaml › reads: ok"]);
    assert_eq!(starts(&project), 1);
}

#[test]
fn each_row_of_the_file_meets_each_row_of_a_test() {
    let project = Project::new();
    let test = format!(
        "{{name: '{{{{from}}}} to {{{{to}}}}', data: rates.csv, steps: [{}]}}",
        say("{{from}}-{{to}}")
    );
    project.write("suite/rates.csv", "to\nnok\nsek");
    project.write(
        "suite/a.yaml",
        format!("server: faulty\ndata: [{{from: eur}}, {{from: usd}}]\ntests: [{test}]"),
    );
    let outcomes = outcomes(&project.run(&["play", "suite", "--output=json"]).exits(0));
    assert_eq!(project.texts(), ["eur-nok", "eur-sek", "usd-nok", "usd-sek"]);
    assert_eq!(outcomes.len(), 4);
    assert!(outcomes[3].contains("› usd to sek"), "{outcomes:?}");
}

#[test]
fn tags_choose_tests_and_the_hooks_run_all_the_same() {
    let project = Project::new();
    let tests = format!(
        "tests: [{{name: a, tags: [slow], steps: [{}]}}, {{name: b, steps: [{}]}}]",
        say("a"),
        say("b")
    );
    for (flag, text) in [("--tags=slow", "a"), ("--skip-tags=slow", "b")] {
        project.play_with(&format!("{HOOKS}{tests}"), &[flag]).exits(0);
        assert_eq!(project.texts(), ["up", "before", text, "after", "down"]);
    }
}

#[test]
fn a_failed_before_each_skips_its_test_but_not_after_each() {
    let project = Project::new();
    let yaml = "
        server: faulty
        before_each: [{tool: flaky, args: {failures: 1}}]
        after_each: [{tool: text, args: {text: after}}]
        tests:
          - {name: a, steps: [{tool: text, args: {text: a}}]}
          - {name: b, steps: [{tool: text, args: {text: b}}]}";
    let run = project.play_with(yaml, &["--output=json"]).exits(1);
    assert_eq!(outcomes(&run), ["rondo.yaml › a: failed", "rondo.yaml › b: ok"]);
    assert_eq!(project.texts(), ["after", "b", "after"]);
}

#[test]
fn a_failed_setup_skips_every_test_but_not_teardown() {
    let project = Project::new();
    let yaml = "
        server: faulty
        setup: [{tool: flaky, args: {failures: 1}}]
        teardown: [{tool: text, args: {text: down}}]
        tests: [{name: a, steps: [{tool: text, args: {text: a}}]}]";
    project.play(yaml).exits(1).says(&["1 not played"]);
    assert_eq!(project.texts(), ["down"]);
}

#[test]
fn the_test_after_a_crash_gets_a_new_server() {
    let project = Project::new();
    let yaml = "server: faulty\ntests: [{name: a, steps: [{tool: exit}]}, {name: b, steps: [{tool: count}]}]";
    let run = project.play_with(yaml, &["--output=json"]).exits(1);
    assert_eq!(outcomes(&run), ["rondo.yaml › a: failed", "rondo.yaml › b: ok"]);
    assert_eq!(starts(&project), 2);
}
