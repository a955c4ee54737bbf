//! `replies`, `response.has_secret` and the warning for `NaN`, which reproducers rely on.

use crate::project::{Project, fails, passes, refuses};

#[test]
fn replies_takes_a_result_or_either_kind_of_error() {
    passes(
        r#"
        - {tool: count, expect: {replies: true}}
        - {tool: flaky, args: {failures: 9}, expect: {replies: true, contains: not yet}}
        - tool: frames
          args: {text: '{"jsonrpc": "2.0", "id": $ID, "error": {"code": -32603, "message": "oops"}}'}
          expect: {replies: true}"#,
    );
}

#[test]
fn replies_fails_when_none_comes() {
    fails("- {tool: exit, args: {stderr: gone}, expect: {replies: true}}", &["gone"]);
    fails("- {tool: stall, timeout: 100ms, expect: {replies: true}}", &["timed out"]);
    refuses("- {tool: count, expect: {replies: false}}", &["rondo.yaml:3:"]);
}

#[test]
fn has_secret_knows_inherited_credentials_and_declared_secrets() {
    let project = Project::new().env("SHOP_TOKEN", "tok-81c2d7e3").env("COLOUR", "dark-green-7");
    let steps = "
        - {tool: env, args: {name: COLOUR}, expect: {rule: '!response.has_secret'}}
        - {tool: env, args: {name: SHOP_TOKEN}, expect: {rule: response.has_secret}}
        - {tool: text, args: {text: '{{pin}}'}, expect: {rule: response.has_secret}}";
    project.play_with(steps, &["--secret=pin=90817263"]).exits(0).says(&["3 passed"]).never_says("81c2d7e3");
}

#[test]
fn nan_in_a_message_is_a_warning_that_fails_a_strict_run() {
    let reply =
        r#"{"jsonrpc": "2.0", "id": $ID, "result": {"content": [], "structuredContent": {"a": NaN}}}"#;
    let step = format!("- {{tool: frames, args: {{text: '{reply}'}}}}");
    let project = Project::new();
    project.play(&step).exits(0).says(&["warning: ", "sent NaN or Infinity"]);
    project.play_with(&step, &["--strict"]).exits(1);
    project.play_with("- {tool: text, args: {text: NaN}}", &["--strict"]).exits(0).never_says("warning");
}
