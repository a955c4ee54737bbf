//! `answers` to a server's questions: elicitation, sampling and roots.

use serde_json::{Value as Json, json};

use crate::project::{Project, refuses};

const ELICITATION: &str = "{method: elicitation/create, params: {message: How many, requestedSchema: {properties: \
    {guests: {type: integer}, room: {type: string, default: hall}}}}}";

fn sampling(text: &str) -> String {
    format!(
        "{{method: sampling/createMessage, params: {{systemPrompt: Be brief, messages: \
        [{{role: user, content: {{type: text, text: {text}}}}}]}}}}"
    )
}

/// One server that asks with requests of its own, and one that asks with `input_required` results.
fn legacy_and_modern() -> [Project; 2] {
    [Project::new(), Project::with_quirks(&["modern"])]
}

/// The capabilities that Ocarina last declared to the server, without `extensions`.
fn declared_capabilities(project: &Project) -> Json {
    let capabilities = project.received().into_iter().rev().find_map(|message| {
        let params = &message["params"];
        params
            .get("capabilities")
            .or(params["_meta"].get("io.modelcontextprotocol/clientCapabilities"))
            .cloned()
    });
    let mut capabilities = capabilities.unwrap();
    capabilities.as_object_mut().unwrap().remove("extensions");
    capabilities
}

#[test]
fn answers_come_in_order_with_templates_defaults_and_types() {
    for project in legacy_and_modern() {
        project.passes(&format!(
            "
            - tool: ask
              loop: ['2', '3']
              args: {{questions: [{ELICITATION}, {}, {ELICITATION}, {ELICITATION}]}}
              answers: [accept: {{guests: '{{{{item}}}}'}}, sample: 'tune {{{{item}}}}', decline: true, cancel: true]
              expect:
                - {{grab: .0.content.guests, type: integer, equals: '{{{{item}}}}'}}
                - {{grab: .0.content.room, equals: hall}}
                - {{grab: .1.content.text, equals: 'tune {{{{item}}}}'}}
                - {{grab: .#.action, equals: [accept, decline, cancel]}}",
            sampling("hi")
        ));
        assert_eq!(
            declared_capabilities(&project),
            json!({ "elicitation": { "form": {}, "url": {} }, "sampling": {} })
        );
    }
}

#[test]
fn a_question_with_no_answer_fails_even_a_negative_test() {
    for project in legacy_and_modern() {
        project
            .play(&format!(
                "- {{tool: ask, args: {{questions: [{ELICITATION}]}}, expect: {{is_error: true}}}}"
            ))
            .exits(1)
            .says(&["the server asked \"How many\"", "guests", "`answers`"]);
        assert_eq!(declared_capabilities(&project), json!({}));
        project
            .play(&format!(
                "- {{tool: ask, args: {{questions: [{}]}}, answers: [decline: true]}}",
                sampling("Why")
            ))
            .exits(1)
            .says(&["the server asked \"Why\"", "`sample: TEXT`"]);
    }
}

#[test]
fn an_unused_answer_fails_and_is_not_kept_for_the_next_step() {
    for project in legacy_and_modern() {
        let steps = format!(
            "
            - tool: ask
              args: {{questions: [{ELICITATION}]}}
              answers:
                - decline: true
                - cancel: true
            - {{tool: ask, args: {{questions: [{ELICITATION}]}}}}"
        );
        project.play_with(&steps, &["--keep-going"]).exits(1).says(&[
            "left unused",
            "rondo.yaml:7:",
            "0 passed, 2 failed",
        ]);
    }
}

#[test]
fn each_attempt_has_all_the_answers() {
    Project::new().passes(&format!(
        "
        - tool: ask
          args: {{questions: [{ELICITATION}]}}
          answers: {{accept: true}}
          retry: {{retries: 1, delay: 1ms, until: {{grab: .0.n, equals: 2}}}}"
    ));
}

#[test]
fn llm_entries_answer_the_prompts_that_match_them() {
    for project in legacy_and_modern() {
        let rondo = |asked: &str| {
            format!(
                r#"
                server: faulty
                llm:
                  - {{prompt: "[system] Be brief\n[user] Again", response: "{{{{first}}}}", model: m1}}
                  - {{prompt: Again, response: second}}
                rondo:
                  - tool: ask
                    args: {{questions: [{0}, {0}, {0}]}}
                    expect:
                      - {{grab: .#.content.text, equals: ["{{{{!first}}}}", second, second]}}
                      - {{grab: .0.model, equals: m1}}"#,
                sampling(asked)
            )
        };
        project.passes(&rondo("Again"));
        project.play(&rondo("Agaln")).exits(1).says(&["the server asked \"Agaln\"", "nearest round"]);
    }
}

#[test]
fn roots_are_folders_or_uris() {
    for project in legacy_and_modern() {
        project.passes(
            "
            server: {use: faulty, roots: ['/a b/../c d', {uri: 'file:///e', name: E}]}
            rondo:
              - tool: ask
                args: {questions: [{method: roots/list}]}
                expect: {grab: .0.roots, equals: [{uri: 'file:///c%20d'}, {uri: 'file:///e', name: E}]}",
        );
        assert_eq!(declared_capabilities(&project), json!({ "roots": {} }));
    }
    let no_roots = "- {tool: ask, args: {questions: [{method: roots/list}]}}";
    Project::with_quirks(&["modern"]).play(no_roots).exits(1).says(&["add `roots: [FOLDER]`"]);
}

#[test]
fn a_task_gets_its_answer_once() {
    let project = Project::with_quirks(&["modern"]);
    project.passes(
        "- {tool: result, args: {resultType: task, taskId: asks}, answers: [accept: true], expect: {equals: task done}}",
    );
    assert_eq!(project.methods().iter().filter(|method| *method == "tasks/update").count(), 1);
}

#[test]
fn progress_shows_on_the_steps_line() {
    let steps = r#"
        - tool: frames
          args:
            text: |
              {"jsonrpc": "2.0", "method": "notifications/progress", "params": {"progress": 3.0, "total": 10, "message": "a\nb"}}
              {"jsonrpc": "2.0", "id": $ID, "result": {"content": []}}
        - {tool: text, args: {text: ""}}"#;
    Project::new().play(steps).prints(
        "♪ rondo.yaml\n↑ the server started in T\n✓ frames T · 3/10 a b\n✓ text T\n\n2 passed in T",
        "",
    );
}

#[test]
fn errors_in_answers_are_found_before_the_run() {
    for (steps, message) in [
        ("- {tool: a, answers: []}", "`answers` has none"),
        ("- {tool: a, answers: [acept: {}]}", "did you mean `accept`?"),
        ("- {tool: a, answers: [decline: false]}", "write `decline: true`"),
        ("- {tool: a, answers: [{accept: {}, sample: b}]}", "not both"),
        ("- {tool: a, answers: [sample: '{{nobody}}']}", "nothing defines the variable `nobody`"),
        ("- {block: [tool: a], answers: [cancel: true]}", "not on a block"),
        ("llm: [{prompt: a}]\nrondo: [print: a]", "needs `prompt` and `response`"),
        ("server: {use: demo, roots: [{path: a}]}\nrondo: [tool: a]", "a root is a folder"),
    ] {
        refuses(steps, &[message]);
    }
}

#[test]
fn a_result_of_an_unknown_type_fails_the_step() {
    let steps = "- {tool: result, args: {resultType: pending, content: []}}";
    Project::with_quirks(&["modern"]).play(steps).exits(1).says(&["unknown type \"pending\""]);
}
