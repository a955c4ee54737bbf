//! Replies that never come, stop halfway, or come late.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::project::{Project, Run, fails, passes, wait_until};
use crate::reuse::clients::{Host, reply_text};

fn reply(id: impl std::fmt::Display, text: &str) -> String {
    format!(
        r#"{{"jsonrpc": "2.0", "id": {id}, "result": {{"content": [{{"type": "text", "text": "{text}"}}]}}}}"#
    )
}

#[test]
fn a_server_that_is_killed_during_a_call_fails_the_step() {
    let project = Project::new();
    let mut command = project.rondo("- {tool: stall}\n- {tool: count}").command(&["play", "rondo.yaml"]);
    let ocarina = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until(|| !project.sent().is_empty());
    let server = Pid::from_raw(project.read("pids").trim().parse().unwrap()).unwrap();
    kill_process(server, Signal::KILL).unwrap();
    Run::from(ocarina.wait_with_output().unwrap()).exits(1).says(&[
        "the server exited",
        "SIGKILL",
        "1 skipped",
    ]);
}

#[test]
fn a_last_line_without_a_newline_counts_only_if_it_is_whole() {
    let whole = reply("$ID", "done");
    let step =
        |text: &str| format!("- {{tool: exit_mid_line, args: {{text: '{text}'}}, expect: {{equals: done}}}}");
    fails(&step(&whole[..whole.len() - 1]), &["the server exited", "in the middle of a line"]);
    let run = Project::new().play_with(&step(&whole), &["--output=json"]);
    assert_eq!(run.statuses()[0], "ok");
}

#[test]
fn a_server_that_crashes_after_the_last_call_fails_the_run() {
    let steps = format!(
        "block: [{{tool: exit_mid_line, args: {{text: '{}'}}}}], always: [sleep: 200ms]",
        reply("$ID", "done")
    );
    fails(&format!("- {{{steps}}}"), &["exit status: 9", "after its last call"]);
}

#[test]
fn a_failed_step_shows_the_stderr_since_it_began_or_all_if_the_server_died() {
    let project = Project::with_quirks(&["noisy-start"]);
    let earlier = "- {tool: log, args: {text: earlier}}\n- {sleep: 100ms}\n";
    project
        .play(&format!("{earlier}- {{tool: log, args: {{text: now}}, expect: {{equals: other}}}}"))
        .exits(1)
        .says(&["logged now"])
        .never_says("logged earlier")
        .never_says("starting up");
    project.play(&format!("{earlier}- {{tool: exit}}")).exits(1).says(&["starting up", "logged earlier"]);
}

#[test]
fn json_as_python_writes_it_is_read_in_a_reply() {
    let frame = r#"{"jsonrpc": "2.0", "id": $ID, "result": {"content": [], "structuredContent": {"mean": NaN, "cut": "a\ud83d", "n": 1}}}"#;
    passes(&format!(
        "
        - tool: frames
          args: {{text: '{frame}'}}
          timeout: 20s
          expect:
            - {{grab: $.mean, equals: NaN}}
            - {{subset: {{n: 1}}, schema: {{required: [cut]}}}}"
    ));
}

#[test]
fn a_late_reply_is_not_taken_for_that_of_the_next_call() {
    let project = Project::new();
    let timed_out = "- {tool: count}\n- {tool: stall, timeout: 100ms, ignore_errors: true}\n";
    project.play(timed_out).exits(0);
    let stalled =
        project.received().into_iter().find(|message| message["params"]["name"] == "stall").unwrap();
    let frames = json!([reply(&stalled["id"], "late"), reply("$ID", "own")].join("\n"));
    project
        .play(&format!("{timed_out}- {{tool: frames, args: {{text: {frames}}}, expect: {{equals: own}}}}"))
        .exits(0)
        .never_says("warning");
}

#[test]
fn replies_out_of_order_are_recorded_with_their_own_calls() {
    let project = Project::new();
    let mut host = Host::connect(&project, &["record", "out.yaml", "faulty"]);
    let stalled = host.send_call("stall", json!({}));
    host.send_call(
        "frames",
        json!({ "text": ([reply("$ID", "second"), reply(stalled, "first")].join("\n")) }),
    );
    assert_eq!([reply_text(&host.receive()), reply_text(&host.receive())], ["second", "first"]);
    host.disconnect().exits(0);
    let rondo = project.read("out.yaml");
    assert!(rondo.contains("- tool: stall\n    result: [{type: text, text: first}]"), "{rondo}");
}
