//! The step key `fault`.

use crate::project::{Project, refuses, wait_until};

const LOST_REPLY: &str = "- {tool: count, fault: lose_reply, expect: {subset: {n: 2}}}";
const CANCELLED: &str = "
    - {tool: stall, fault: cancel}
    - {tool: count, expect: {subset: {n: 2}}}";

#[test]
fn after_a_lost_reply_the_output_is_that_of_the_second_call() {
    let project = Project::new();
    project.passes(LOST_REPLY);
    project.passes("- {tool: flaky, args: {failures: 1}, fault: lose_reply, expect: {equals: at last}}");
    assert_eq!(project.sent(), [r#"{"failures":1}"#; 2]);
}

#[test]
fn a_cancelled_call_is_sent_and_then_cancelled_by_its_id() {
    let project = Project::new();
    project.passes(CANCELLED);
    let received = project.received();
    let [call, cancellation, _] = received.last_chunk().unwrap();
    assert_eq!([&call["method"], &cancellation["method"]], ["tools/call", "notifications/cancelled"]);
    assert_eq!(cancellation["params"]["requestId"], call["id"]);
}

#[test]
fn a_call_is_cancelled_over_http_too() {
    let project = Project::new();
    let (_server, origin) = project.http_server(&["extra-tools"]);
    let steps = "[{tool: meet, args: {text: a, of: 2}, fault: cancel}, {tool: count}]";
    project.passes(&format!("{{server: {{url: '{origin}/events'}}, rondo: {steps}}}"));
    wait_until(|| project.methods().contains(&"notifications/cancelled".to_owned()));
    assert_eq!(project.texts(), ["a"]);
}

#[test]
fn a_reply_to_a_cancelled_call_does_not_fail_a_strict_run() {
    let steps = "[{tool: count, fault: cancel}, {tool: count, expect: {subset: {n: 2}}}]";
    Project::new().passes(&format!("{{server: faulty, strict: true, rondo: {steps}}}"));
}

#[test]
fn both_faults_are_replayed_from_a_cassette() {
    for steps in [LOST_REPLY, CANCELLED] {
        let project = Project::new();
        project.play_with(steps, &["--record=calls.jsonl"]).exits(0);
        project.play_with(steps, &["--replay=calls.jsonl"]).exits(0);
    }
}

#[test]
fn mistakes_are_found_before_the_run() {
    refuses("- {tool: count, fault: cancle}", &["cancel"]);
    refuses("- {tool: count, fault: cancel, expect: {contains: a}}", &["a call that is cancelled"]);
    refuses("- {resource: 'a://b', fault: cancel}", &["`fault`"]);
}
