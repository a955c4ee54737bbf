//! `--retries`, `--protocol` and `--watch`, which play a run more than once.

use std::fs::File;

use super::{OWN_SERVER, outcomes, project_with, rondo_saying, say, two_rondos_with_hooks};
use crate::project::{Background, Project, wait_until};

/// The first test fails twice.
const SHAKY: &str = "
    server: faulty
    tests:
      - {name: shaky, steps: [{tool: flaky, args: {failures: 2}}]}
      - {name: steady, steps: [{tool: count}]}";

#[test]
fn a_run_that_passes_on_a_retry_is_flaky_in_every_report() {
    let project = Project::new().env("GITHUB_STEP_SUMMARY", "summary.md");
    let flags = [
        "--retries=5",
        "--report=json=r.json",
        "--report=junit=r.xml",
        "--report=html=r.html",
        "--report=github",
    ];
    project
        .play_with(SHAKY, &flags)
        .exits(0)
        .says(&["flaky: rondo.yaml › shaky passed on attempt 3", "::warning file=rondo.yaml,line=3,"]);
    let report: serde_json::Value = serde_json::from_str(&project.read("r.json")).unwrap();
    let marks =
        |index: usize| format!("{} {}", report["runs"][index]["flaky"], report["runs"][index]["attempts"]);
    assert_eq!([marks(0), marks(1)], ["true 3", "false 1"]);
    assert_eq!(project.read("r.xml").matches(r#"<property name="flaky" value="true"/>"#).count(), 1);
    assert!(project.read("r.html").contains("1 flaky run"));
    assert!(project.read("summary.md").contains("flaky | rondo.yaml › shaky |"));
}

#[test]
fn a_run_that_fails_every_attempt_is_one_failure() {
    let project = Project::new();
    let run = project.play_with(SHAKY, &["--retries=1", "--output=json"]).exits(1);
    assert_eq!(outcomes(&run), ["rondo.yaml › shaky: failed", "rondo.yaml › steady: ok"]);
    assert_eq!(run.json()["runs"][0]["flaky"], false);
    assert_eq!(project.sent().len(), 3);
}

#[test]
fn a_retry_repeats_the_hooks_of_the_test_and_not_those_of_the_file() {
    let project = Project::new();
    let hooks =
        format!("setup: [{}]\nbefore_each: [{}]\nafter_each: [{}]", say("up"), say("before"), say("after"));
    // The hooks count as calls too.
    let tests = "tests: [{name: a, steps: [{tool: flaky, args: {failures: 3}}]}]";
    project.play_with(&format!("server: faulty\n{hooks}\n{tests}"), &["--retries=1"]).exits(0);
    assert_eq!(project.texts(), ["up", "before", "after", "before", "after"]);
}

fn revisions_asked_for(project: &Project) -> Vec<String> {
    let revision =
        |message: &serde_json::Value| message["params"]["protocolVersion"].as_str().map(str::to_owned);
    project.received().iter().filter_map(revision).collect()
}

#[test]
fn protocol_pins_one_revision() {
    let project = two_rondos_with_hooks();
    project.run(&["play", "--protocol=2025-03-26"]).exits(0);
    assert_eq!(revisions_asked_for(&project), ["2025-03-26"]);
    project.run(&["play", "--protocol=2026-07-28"]).exits(3).says(&["2026-07-28", "refused"]);
    project.run(&["play", "--protocol=2020-01-01"]).exits(2).says(&["expected all, "]);
}

#[test]
fn protocol_all_plays_the_suite_with_its_hooks_in_each_revision() {
    const REVISIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
    let project = two_rondos_with_hooks();
    let mut outcomes = outcomes(&project.run(&["play", "--protocol=all", "--output=json"]).exits(0));
    outcomes.retain(|outcome| outcome.starts_with("a.yaml"));
    assert_eq!(outcomes, REVISIONS.map(|revision| format!("a.yaml [{revision}]: ok")));
    assert_eq!(revisions_asked_for(&project), REVISIONS);
    assert_eq!(project.texts(), ["up", "a", "b", "down"].repeat(4));
}

#[test]
fn protocol_all_leaves_out_the_revisions_that_the_server_lacks() {
    for (quirk, revision) in [("modern", "2026-07-28"), ("oldest", "2024-11-05")] {
        let run =
            Project::with_quirks(&[quirk]).play_with("- {tool: count}", &["--protocol=all", "--output=json"]);
        assert_eq!(outcomes(&run.exits(0)), [format!("rondo.yaml [{revision}]: ok")]);
    }
}

#[test]
fn watch_follows_the_project_its_rondos_and_their_data() {
    let settings =
        |word| format!("{OWN_SERVER}rondos: [tests]\nkeys: {{word: {word}}}\nteardown: [{}]", say("down"));
    let project = project_with(&settings("one"));
    project.write("tests/a.yaml", rondo_saying("{{word}}"));
    let log = File::create(project.path("log")).unwrap();
    let mut command = project.command(&["play", "--watch"]);
    let _watching = Background::start(command.stdout(log.try_clone().unwrap()).stderr(log));
    let wait_for_run_with = |text: &str| {
        wait_until(|| project.read("log").split_once(text).is_some_and(|(_, rest)| rest.contains("Waiting")));
    };
    wait_for_run_with("│ one");
    project.write("ocarina.yaml", "rondoz: [tests]");
    wait_for_run_with("unknown key");
    project.write("ocarina.yaml", settings("three"));
    wait_for_run_with("│ three");
    project.write("rows.csv", "row\nfirst");
    project.write(
        "tests/b.yaml",
        format!("tests: [{{name: b, data: ../rows.csv, steps: [{}]}}]", say("{{row}}")),
    );
    wait_for_run_with("│ first");
    project.write("rows.csv", "row\nsecond");
    wait_for_run_with("│ second");
    assert!(project.texts().ends_with(&["three", "second", "down"].map(str::to_owned)));
}
