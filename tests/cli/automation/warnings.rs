//! Warnings in the reports, and `--strict`.

use serde_json::json;

use crate::project::Project;

const WRONG_TYPE: &str = "- {tool: result, args: {content: [], structuredContent: {n: '5'}}}";
const NOISE: &str = r#"- {tool: frames, args: {text: "hello\n{\"jsonrpc\": \"2.0\", \"id\": $ID, \"result\": {\"content\": []}}"}}"#;

/// A step in which the server misbehaves, and a part of the warning that no report has to escape.
const MISCONDUCT: [(&str, &str); 3] = [
    (WRONG_TYPE, "that breaks its"),
    ("- {tool: result, args: {content: []}}", "and gave no"),
    (NOISE, "a line that is not JSON-RPC"),
];

fn with_output_schema() -> Project {
    let schema = json!({ "type": "object", "properties": { "n": { "type": "integer" } } });
    let tools = json!([
        { "name": "result", "inputSchema": {}, "outputSchema": schema },
        { "name": "frames", "inputSchema": {} },
    ]);
    let project = Project::new().env("GITHUB_STEP_SUMMARY", "summary.md");
    project.write("catalog.json", json!({ "tools": tools }).to_string());
    project
}

#[test]
fn every_report_has_the_warnings_of_a_run_that_passes() {
    for (step, warning) in MISCONDUCT {
        let project = with_output_schema();
        let reports = ["--report=junit=out.xml", "--report=html=out.html", "--report=github", "--quiet"];
        let run = project.play_with(step, &reports).exits(0);
        assert!(run.stderr.contains(warning), "{}", run.stderr);
        assert!(run.all_output().lines().any(|line| line.starts_with("::warning") && line.contains(warning)));
        for file in ["out.xml", "out.html", "summary.md"] {
            assert!(project.read(file).contains(warning), "{file}");
        }
        let report = project.play_with(step, &["--output=json"]).exits(0).json();
        assert_eq!(report["warnings"].as_array().unwrap().len(), 1);
        assert!(report["warnings"][0].as_str().unwrap().contains(warning));
    }
}

#[test]
fn misconduct_fails_under_the_flag_and_under_the_key() {
    let project = with_output_schema();
    for (step, warning) in MISCONDUCT {
        let report = project.play_with(step, &["--strict", "--output=json"]).exits(1).json();
        assert!(report["failures"][0].as_str().unwrap().contains(warning), "{report:#}");
        project.play(&format!("server: faulty\nstrict: true\nrondo:\n{step}")).exits(1).says(&[warning]);
    }
}

#[test]
fn a_fitting_result_and_an_error_get_no_warning() {
    let rondo = "
        - {tool: result, args: {content: [], structuredContent: {n: 5}}}
        - {tool: result, args: {content: [], isError: true}, expect: {is_error: true}}";
    let run = with_output_schema().play_with(rondo, &["--strict", "--output=json"]);
    assert_eq!(run.exits(0).json()["warnings"], json!([]));
}

#[test]
fn a_server_that_ends_badly_fails_only_a_strict_run() {
    let project = Project::with_quirks(&["ends-badly"]);
    project.play("- tool: count").exits(0);
    let run = project.play_with("- tool: count", &["--strict", "--report=junit=out.xml"]);
    run.exits(1).says(&["when it was told to stop", "cannot flush the journal"]);
    assert!(project.read("out.xml").contains("<failure"));
}

#[test]
fn a_short_secret_gets_a_warning_that_strict_does_not_fail_on() {
    let warnings = |secret: &str| {
        let run = Project::new().play_with("- value: '{{key}}'", &[secret, "--strict", "--output=json"]);
        run.exits(0).json()["warnings"].clone()
    };
    assert!(warnings("--secret=key=42")[0].as_str().unwrap().contains("`key` is so short or common"));
    assert_eq!(warnings("--secret=key=zq81kfhw77"), json!([]));
}

#[test]
fn equals_minds_types_only_under_strict() {
    let project = Project::new();
    for rondo in ["- {value: 5, expect: {equals: '5'}}", "- {tool: count, grab: .n, expect: {equals: '1'}}"] {
        project.play(rondo).exits(0);
        project.play_with(rondo, &["--strict"]).exits(1).says(&["a number is not a string"]);
    }
    project.play_with("- {value: 5, expect: {equals: 5.0}}", &["--strict"]).exits(0);
}
