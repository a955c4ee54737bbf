//! The step key `generate`.

use std::collections::HashSet;

use serde_json::{Value as Json, json};

use crate::project::{Project, refuses};

/// The tool `mirror` replies with its arguments.
fn with_mirror() -> Project {
    let properties = json!({
        "length": { "type": "integer", "minimum": 0, "maximum": 1000 },
        "unit": { "enum": ["m", "km"] },
        "path": { "type": "string" },
    });
    let schema = json!({ "type": "object", "properties": properties, "required": ["length", "unit"] });
    Project::new().env("MIRROR_SCHEMA", &schema.to_string())
}

#[test]
fn it_sends_so_many_valid_cases_with_the_fixed_arguments() {
    let project = with_mirror();
    project.passes("- {tool: mirror, generate: 40, args: {unit: km}, expect: {rule: output.length <= 1000}}");
    let sent = project.sent();
    assert_eq!(sent.len(), 40);
    assert!(sent.iter().collect::<HashSet<_>>().len() > 30);
    for arguments in sent {
        assert_eq!(serde_json::from_str::<Json>(&arguments).unwrap()["unit"], "km");
    }
}

#[test]
fn a_run_repeats_unless_the_seed_changes() {
    let project = with_mirror();
    let sent = |generate: &str| {
        project.passes(&format!("- {{tool: mirror, generate: {generate}, args: {{path: a}}}}"));
        project.sent()
    };
    assert_eq!(sent("20"), sent("{cases: 20}"));
    assert_ne!(sent("20"), sent("{cases: 20, seed: 7}"));
}

#[test]
fn a_failure_shows_the_simplest_arguments_and_the_seed() {
    with_mirror()
        .play("- {tool: mirror, generate: {cases: 200, seed: 7}, expect: {rule: output.length < 500}}")
        .exits(1)
        .says(&[r#"{"length":500,"unit":"m"}"#, "`seed: 7`"]);
}

#[test]
fn validate_asks_for_no_generated_argument_and_checks_the_fixed_ones() {
    let project = with_mirror();
    project.rondo("- {tool: mirror, generate: 5}").run(&["validate", "--strict", "rondo.yaml"]).exits(0);
    let step = "- {tool: mirror, generate: 5, args: {unit: mile}}";
    project.rondo(step).run(&["validate", "rondo.yaml"]).exits(1).says(&["mile"]);
    project.play(step).exits(1).says(&["have to fit the schema too"]);
    assert_eq!(project.sent(), [""; 0]);
}

#[test]
fn a_dry_run_starts_no_server() {
    let project = with_mirror();
    project
        .play_with("- {tool: mirror, generate: 5, args: {unit: km}}", &["--dry-run"])
        .exits(0)
        .says(&["km"]);
    assert!(!project.path("pids").exists());
}

#[test]
fn a_cassette_replays_every_case() {
    let project = with_mirror();
    let step = "- {tool: mirror, generate: 60, expect: {rule: output.unit == response.arguments.unit}}";
    project.play_with(step, &["--record=cases.jsonl"]).exits(0);
    project.play_with(step, &["--replay=cases.jsonl"]).exits(0);
    assert!(!project.path("pids").exists());
}

#[test]
fn safe_refuses_a_tool_that_may_write() {
    let project = Project::new();
    project.play_with("- {tool: count, generate: 5}", &["--safe"]).exits(1).says(&["`--safe` refuses"]);
    assert_eq!(project.sent(), [""; 0]);
}

#[test]
fn mistakes_are_found_before_the_run() {
    refuses("- {tool: mirror, generate: 0}", &["rondo.yaml:3:"]);
    refuses("- {tool: mirror, generate: {case: 5}}", &["did you mean `cases`?"]);
    refuses("- {print: a, generate: 5}", &["`generate`"]);
    refuses("- {tool: mirror, generate: 5, fault: cancel}", &["not both"]);
    refuses("- {tool: mirror, generate: 5, result: []}", &["has no snapshot"]);
}
