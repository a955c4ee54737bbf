//! What a run tells about a call: the question, the HTTP status, the attempts and the server's start.

use super::with_extra_tools_over_http;
use crate::project::{Project, without_times};

#[test]
fn an_answer_checks_its_question() {
    let rondo = |word: &str| {
        format!(
            "
            - tool: ask
              args: {{questions: [{{method: elicitation/create, params: {{message: Really delete it}}}}]}}
              answers: [{{accept: true, expect: {{grab: .message, contains: {word}}}}}]"
        )
    };
    for project in [Project::new(), Project::with_quirks(&["modern"])] {
        project.passes(&rondo("delete"));
        let phrases = ["the server's question is not as expected", "Really delete it", "rondo.yaml:5:"];
        project.play(&rondo("archive")).exits(1).says(&phrases);
    }
}

#[test]
fn each_call_has_its_own_http_status() {
    let (project, _server) = with_extra_tools_over_http(&[]);
    project.passes(
        r#"
        - parallel:
            - {tool: count, expect: {rule: response.http_status == 200}}
            - tool: http
              args: {status: 400, body: '{"jsonrpc": "2.0", "id": $ID, "error": {"code": 1, "message": "no"}}'}
              expect: {is_error: true, rule: response.http_status == 400}"#,
    );
}

#[test]
fn a_step_in_json_has_its_attempts() {
    let run = Project::new().play_with(
        "
        - {tool: flaky, args: {failures: 2}, retry: {retries: 5, delay: 1ms}}
        - {tool: count}
        - {tool: count, when: 'false'}",
        &["--output=json"],
    );
    let report = run.exits(0).json();
    let attempts: Vec<_> = report["steps"].as_array().unwrap().iter().map(|step| &step["attempts"]).collect();
    assert_eq!(attempts, [3, 1, 0]);
}

#[test]
fn reports_say_how_long_each_server_that_was_used_took_to_start() {
    let project = Project::new();
    let run = project.play_with(
        "servers: {a: faulty, b: faulty, idle: faulty}\nrondo: [{tool: count, server: a}, {tool: count, server: b}]",
        &["--report=json=out.json", "--report=html=out.html"],
    );
    for report in [run.exits(0).stdout, project.read("out.html")] {
        assert_eq!(
            without_times(&report.replace("&lt;", "<")).matches("started in T").count(),
            2,
            "{report}"
        );
    }
    let report: serde_json::Value = serde_json::from_str(&project.read("out.json")).unwrap();
    let servers = report["servers"].as_array().unwrap();
    assert_eq!(servers.iter().map(|start| &start["server"]).collect::<Vec<_>>(), ["a", "b"]);
    assert!(servers.iter().all(|start| start["startup_ms"].is_u64()));
}
