//! What each of several calls in flight has for itself: timeouts, questions, notifications and recordings.

use serde_json::Value as Json;

use super::{on_stdio_and_http, with_extra_tools, with_extra_tools_over_http};
use crate::project::{Project, wait_until};

/// The requests that the server has received with this method.
fn received(project: &Project, method: &str) -> Vec<Json> {
    project.received().into_iter().filter(|message| message["method"] == method).collect()
}

/// Records the rondo and replays it, and both must end alike. Returns the statuses.
#[track_caller]
fn play_and_replay(project: &Project, yaml: &str) -> Vec<String> {
    let live = project.play_with(yaml, &["--record=tape.jsonl", "--output=json"]).exits(0).statuses();
    let replayed = project.play_with(yaml, &["--replay=tape.jsonl", "--output=json"]).exits(0).statuses();
    assert_eq!(live, replayed);
    assert!(received(project, "tools/call").is_empty());
    live
}

#[test]
fn a_timeout_cancels_its_own_call_only() {
    let project = with_extra_tools();
    // The last call is held until the one that follows the timeout joins it.
    let run = project.play_with(
        "
        - parallel:
            - block:
                - {tool: stall, timeout: 500ms, ignore_errors: true}
                - {tool: meet, args: {of: 2}}
            - {tool: meet, args: {of: 2, text: b}, expect: {equals: b}}
          timeout: 30s",
        &["--output=json"],
    );
    assert_eq!(run.exits(0).statuses(), ["ignored", "ok", "ok"]);
    let stall = received(&project, "tools/call").into_iter().find(|call| call["params"]["name"] == "stall");
    let cancelled = received(&project, "notifications/cancelled");
    assert_eq!(cancelled.len(), 1);
    assert_eq!(cancelled[0]["params"]["requestId"], stall.unwrap()["id"]);
}

#[test]
fn the_timeout_of_a_parallel_ends_all_its_calls_and_spares_always() {
    on_stdio_and_http(|project| {
        let run = project.play_with(
            "
            - tool: count
            - parallel: [{tool: meet, args: {of: 3}}, {tool: meet, args: {of: 3}}]
              timeout: 200ms
              always: [tool: count]",
            &["--output=json"],
        );
        assert_eq!(run.exits(1).says(&["timed out"]).statuses(), ["ok", "failed", "failed", "ok"]);
    });
}

#[cfg(unix)]
#[test]
fn ctrl_c_cancels_each_call_and_runs_each_always() {
    on_stdio_and_http(|project| {
        project.rondo(
            "
            - parallel:
                - block: [{tool: meet, args: {of: 9}}]
                  always: [{tool: text, args: {text: inner}}]
                - {tool: meet, loop: [1, 2, 3], concurrency: 2, args: {of: 9}}
              always: [{tool: text, args: {text: outer}}]
            - {tool: text, args: {text: never}}",
        );
        let mut command = project.command(&["play", "rondo.yaml", "--output=json"]);
        let ocarina = command.stdout(std::process::Stdio::piped()).spawn().unwrap();
        wait_until(|| project.sent().len() == 3);
        let pid = rustix::process::Pid::from_child(&ocarina);
        rustix::process::kill_process(pid, rustix::process::Signal::INT).unwrap();
        let run = crate::project::Run::from(ocarina.wait_with_output().unwrap()).exits(130);
        assert_eq!(run.statuses(), ["failed", "ok", "failed", "failed", "skipped", "ok", "skipped"]);
        assert_eq!(project.texts(), ["inner", "outer"]);
        wait_until(|| received(project, "notifications/cancelled").len() == 3);
    });
}

#[test]
fn a_secret_that_one_branch_sets_is_in_no_trace_or_cassette() {
    let project = with_extra_tools().env("WORD", "zq81kfhw77");
    project
        .play_with(
            "
            server: faulty
            secrets: [token]
            rondo:
              - parallel:
                  - {tool: text, args: {text: before}}
                  - {tool: env, args: {name: WORD}, echo: token}
                  - {tool: text, args: {text: after}}
              - {tool: meet, loop: [1, 2], concurrency: 2, args: {of: 2, text: 'with {{token}}'}}",
            &["--trace", "--verbose", "--record=tape.jsonl"],
        )
        .exits(0)
        .says(&[r#""text":"before""#, r#""text":"with ***""#])
        .never_says("zq81kfhw77");
    assert!(project.texts().contains(&"with zq81kfhw77".to_owned()));
    assert!(!project.read("tape.jsonl").contains("zq81kfhw77"));
}

#[test]
fn a_replay_keeps_equal_calls_apart_whose_replies_came_out_of_order() {
    let rondo = "- {tool: meet, loop: [0, 1, 2], concurrency: 3, timeout: 30s, args: {of: 3}, expect: {equals: '{{item}}'}}";
    assert_eq!(play_and_replay(&with_extra_tools(), rondo), ["ok"; 3]);
}

#[test]
fn over_http_equal_calls_get_their_own_answers_also_in_a_replay() {
    let (project, _server) = with_extra_tools_over_http(&[]);
    let statuses = play_and_replay(
        &project,
        "
        - tool: meet
          loop: [a, b, c, d]
          concurrency: 4
          timeout: 30s
          args: {of: 4, question: Which}
          answers: [accept: {choice: '{{item}}'}]
          expect: {grab: .content.choice, equals: '{{item}}'}",
    );
    assert_eq!(statuses, ["ok"; 4]);
}

#[test]
fn on_stdio_equal_calls_get_their_own_answers_also_in_a_replay() {
    for project in [Project::new(), Project::with_quirks(&["modern"])] {
        let statuses = play_and_replay(
            &project,
            "
            - tool: ask
              loop: [a, b, c, d]
              concurrency: 4
              args:
                questions:
                  - method: elicitation/create
                    params: {message: Which, requestedSchema: {properties: {choice: {}}}}
              answers: [accept: {choice: '{{item}}'}]
              expect: {grab: .0.content.choice, equals: '{{item}}'}",
        );
        assert_eq!(statuses, ["ok"; 4]);
    }
}

#[test]
fn over_http_a_question_does_not_take_the_answer_of_another_call() {
    let (project, _server) = with_extra_tools_over_http(&[]);
    let run = project.play_with(
        "
        - parallel:
            - {tool: meet, args: {of: 2, question: Delete}}
            - {tool: meet, args: {of: 2, question: Keep}, answers: [accept: true]}
          timeout: 30s",
        &["--output=json"],
    );
    assert_eq!(run.exits(1).says(&["Delete", "has no answer"]).statuses(), ["failed", "ok"]);
}

/// Three calls that are each sent a notification, and that check the `field` of all those they get.
fn notified_calls(method: &str, params: &str, field: &str, expected: &str) -> String {
    format!(
        "
        - tool: meet
          loop: [a, b, c]
          concurrency: 3
          timeout: 30s
          args: {{of: 3, notify: [{{method: notifications/{method}, params: {params}}}]}}
          grab: {{cel: 'response.notifications.map(n, n.params.{field})'}}
          expect: {{equals: {expected}}}"
    )
}

#[test]
fn progress_goes_to_the_call_with_its_token() {
    on_stdio_and_http(|project| {
        let params = "{progressToken: $TOKEN, progress: 1, message: '{{item}}'}";
        let rondo = notified_calls("progress", params, "message", "['{{item}}']");
        assert_eq!(play_and_replay(project, &rondo), ["ok"; 3]);
    });
}

#[test]
fn a_log_goes_to_the_call_whose_stream_has_it_and_on_stdio_to_all() {
    let logs = |expected| notified_calls("message", "{level: info, data: '{{item}}'}", "data", expected);
    let (project, _server) = with_extra_tools_over_http(&[]);
    assert_eq!(play_and_replay(&project, &logs("['{{item}}']")), ["ok"; 3]);
    assert_eq!(play_and_replay(&with_extra_tools(), &logs("[c, b, a]")), ["ok"; 3]);
}

#[test]
fn a_replay_has_each_calls_own_reply_error_or_timeout() {
    on_stdio_and_http(|project| {
        let statuses = play_and_replay(
            project,
            "
            - tool: count
            - parallel:
                - {tool: meet, args: {of: 4, text: a}, expect: {equals: a}}
                - {tool: meet, args: {of: 4, text: b, stalls: true}, timeout: 1s, ignore_errors: true}
                - {tool: meet, args: {of: 4, text: c, stalls: true}, timeout: 1s, ignore_errors: true}
                - {tool: meet, args: {of: 4, text: d, fails: true}, expect: {is_error: true, equals: d}}",
        );
        assert_eq!(statuses, ["ok", "ok", "ignored", "ignored", "ok"]);
        assert_eq!(project.read("tape.jsonl").matches(r#""no_reply":"timeout""#).count(), 2);
    });
}
