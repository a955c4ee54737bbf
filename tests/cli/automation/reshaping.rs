//! Reshaping values, the date, and getting a result out.

use regex::Regex;
use serde_json::json;

use crate::project::{Project, fails, passes};

#[test]
fn output_value_prints_the_return_alone() {
    let project = Project::new();
    for (value, stdout) in [("two words", "two words\n"), ("{a: [1]}", "{\"a\":[1]}\n")] {
        let rondo = format!("return: result\nrondo: [print: working, {{value: {value}, echo: result}}]");
        let run = project.play_with(&rondo, &["--output=value"]).exits(0);
        assert_eq!(run.stdout, stdout);
        assert!(run.stderr.contains("working") && run.stderr.contains("2 passed"), "{}", run.stderr);
    }
}

#[test]
fn output_value_prints_nothing_after_a_failure_and_needs_a_return() {
    let project = Project::new();
    let rondo = "return: result\nrondo: [{value: half, echo: result}, {value: 1, expect: {equals: 2}}]";
    assert_eq!(project.play_with(rondo, &["--output=value"]).exits(1).stdout, "");
    project.play_with("- tool: count", &["--output=value"]).exits(2).says(&["`return`, and there is none"]);
    assert!(!project.path("pids").exists());
}

#[test]
fn each_run_in_json_has_its_return_with_secrets_masked() {
    let run = Project::new().play_with(
        "return: result\ndata: [n: 1, n: 2]\nrondo: [{value: ['{{n}}', '{{key}}'], echo: result}]",
        &["--output=json", "--secret=key=zq81kfhw77"],
    );
    let runs = &run.exits(0).json()["runs"];
    assert_eq!([&runs[0]["return"], &runs[1]["return"]], [&json!([1, "***"]), &json!([2, "***"])]);
}

#[test]
fn now_and_today_are_the_runs_start_and_in_a_replay_the_recordings() {
    let project = Project::new();
    let rondo = "server: faulty\nreturn: at\nrondo: [{tool: text, args: {text: '{{now}} {{today}}'}}, {value: '{{now}} {{today}}', echo: at}]";
    let printed = project.play_with(rondo, &["--output=value", "--record=tape.jsonl"]).exits(0).stdout;
    let (now, today) = printed.trim().split_once(' ').unwrap();
    assert!(Regex::new(r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$").unwrap().is_match(now), "{now}");
    assert_eq!(today, &now[..10]);

    let tape = project.read("tape.jsonl").replace(now, "2001-02-03T04:05:06Z").replace(today, "2001-02-03");
    let replay =
        project.write("tape.jsonl", tape).play_with(rondo, &["--output=value", "--replay=tape.jsonl"]);
    assert_eq!(replay.exits(0).stdout, "2001-02-03T04:05:06Z 2001-02-03\n");
}

#[test]
fn a_users_own_key_wins_over_a_built_in_name() {
    passes(
        "keys: {now: mine, today: also}\nrondo: [{value: '{{now}} {{today}}', expect: {equals: mine also}}]",
    );
}

#[test]
fn error_in_rescue_is_the_failure_of_its_own_block() {
    let run = Project::new().play_with(
        "
        - block: [{name: outer, tool: flaky, args: {failures: 9}}]
          rescue:
            - parallel: [{value: 1}, {name: inner, value: 1, expect: {equals: 2}}]
              rescue: [{value: '{{error.step}}', expect: {equals: inner}}]
            - {value: '{{error.step}}', expect: {equals: outer}}
            - {value: '{{error.message}}', expect: {contains: not yet}}",
        &["--output=json"],
    );
    assert_eq!(run.exits(0).statuses(), ["rescued", "ok", "rescued", "ok", "ok", "ok"]);
}

#[test]
fn optional_leaves_out_what_is_unset() {
    let project = Project::new();
    let rondo = "- {tool: mirror, args: {a: '{{owner | optional}}', b: ['{{owner | optional}}', 1]}}";
    project.play(rondo).exits(0);
    assert_eq!(project.sent(), [r#"{"b":[1]}"#]);
    project.play_with(rondo, &["-e", "owner=ann"]).exits(0);
    assert_eq!(project.sent(), [r#"{"a":"ann","b":["ann",1]}"#]);
}

#[test]
fn a_cel_grab_reads_the_output_and_the_variables() {
    passes(
        "
        - {value: 1, echo: least}
        - tool: mirror
          args: {rows: [{n: 1}, {n: 2}, {n: 3}]}
          grab: [.rows, {cel: 'output.filter(row, row.n > least).map(row, row.n)'}]
          expect: {equals: [2, 3]}",
    );
}

#[test]
fn a_list_is_written_for_sql_or_as_lines() {
    let project = Project::new();
    project.passes(
        r#"
        - {value: [a, "o'k"], echo: names}
        - {value: [], echo: none}
        - {tool: text, args: {text: 'IN ({{names | sql_list}}) OR IN ({{none | sql_list}})'}}
        - {tool: text, args: {text: '{{names | lines}}'}}"#,
    );
    assert_eq!(project.texts(), ["IN ('a', 'o''k') OR IN (NULL)", "a\no'k"]);
}

/// A reply as postgres-mcp gives it: the structured content repeats the blocks.
const WRAPPED: &str = "tool: result, args: {content: [{type: text, text: '[{\"n\": 1}]'}], \
    structuredContent: {result: [{type: text, text: '[{\"n\": 1}]'}]}}";

#[test]
fn a_grab_that_fails_on_a_wrapped_reply_suggests_from_text() {
    fails(&format!("- {{{WRAPPED}, grab: .0.n}}"), &["`.0.n` matches nothing", "`from: text`"]);
    Project::new().play("- {tool: mirror, args: {a: 1}, grab: .b}").exits(1).never_says("from: text");
}

#[test]
fn from_on_a_server_is_the_default_of_its_steps() {
    passes(&format!(
        "
        server: {{use: faulty, from: text}}
        rondo:
          - {{{WRAPPED}, grab: .0.n, expect: {{equals: 1}}}}
          - {{{WRAPPED}, from: structured, grab: .result.0.type, expect: {{equals: text}}}}"
    ));
}
