//! Control flow: failures, loops, retries, timeouts, blocks, motifs and tags.

use crate::project::{Project, fails, passes};

const JSON: &str = "--output=json";
const FAIL: &str = "{value: 1, expect: {equals: 2}}";

fn text_step(text: &str) -> String {
    format!("{{tool: text, args: {{text: '{text}'}}}}")
}

#[test]
fn the_first_failure_ends_the_rondo_unless_keep_going_is_set() {
    let project = Project::new();
    let steps = format!(
        "[{{value: '{{{{item}}}}', loop: [1, 2, 3], expect: {{not: {{equals: 2}}}}}}, {{block: [{}]}}]",
        text_step("after")
    );
    let yaml = format!("server: faulty\nrondo: {steps}");
    assert_eq!(project.play_with(&yaml, &[JSON]).exits(1).statuses(), ["ok", "failed", "skipped", "skipped"]);
    assert_eq!(
        project.play_with(&yaml, &[JSON, "--keep-going"]).exits(1).statuses(),
        ["ok", "failed", "ok", "ok"]
    );
    assert_eq!(
        project.play_with(&format!("keep_going: true\n{yaml}"), &[JSON]).exits(1).statuses(),
        ["ok", "failed", "ok", "ok"]
    );
}

#[test]
fn loops_nest_collect_and_restore_their_variables() {
    let project = Project::new();
    project.passes(
        r#"
        - loop: '["a", "b"]'
          as: row
          block:
            - {value: "{{row}}{{item}}{{index}}", loop: [x, y], collect: cells, echo: last}
            - {tool: text, args: {text: "{{index}} {{cells}} {{last}}"}}"#,
    );
    assert_eq!(project.texts(), [r#"0 ["ax0","ay1"] ay1"#, r#"1 ["bx0","by1"] by1"#]);
}

#[test]
fn when_is_evaluated_for_each_item_and_the_last_that_ran_wins() {
    let yaml = r#"
        - {value: "{{item}}", loop: [1, 2, 3], when: item < 3, echo: last, collect: kept}
        - {value: ["{{last}}", "{{kept}}"], expect: {equals: [2, [1, 2]]}}
        - {print: never, loop: [], collect: none}
        - {value: "{{none}}", expect: {length: 0}}"#;
    assert_eq!(
        Project::new().play_with(yaml, &[JSON]).exits(0).statuses(),
        ["ok", "ok", "skipped", "ok", "skipped", "ok"]
    );
    fails("keys: {word: a}\nrondo: [{print: a, loop: '{{word}}'}]", &[r#"`loop` needs a list, and got "a""#]);
}

#[test]
fn an_item_may_read_what_the_one_before_it_set() {
    passes("- {value: '{{item}}', loop: [1, 2], when: index == 0 || item > before, echo: before}");
}

#[test]
fn a_step_without_output_leaves_its_variable_unset() {
    for second in [
        "{value: b, when: false, echo: x}",
        "{value: b, grab: .absent, echo: x}",
        "{tool: flaky, args: {failures: 9}, echo: x}",
        "{value: b, loop: [], echo: x}",
        "{value: '{{item}}', loop: [{a: stale}, {}], grab: .a, echo: x, ignore_errors: true}",
        "{block: [{value: b, echo: x}], when: false}",
    ] {
        let yaml = format!("- {{value: stale, echo: x}}\n- {second}\n- print: '<{{{{x}}}}>'");
        Project::new()
            .play_with(&yaml, &["--keep-going"])
            .exits(1)
            .says(&["`x` is not set"])
            .never_says("<stale>");
    }
}

#[test]
fn ignore_errors_makes_the_error_the_output() {
    let yaml = "
        - {tool: flaky, args: {failures: 9}, ignore_errors: true, echo: why}
        - {value: '{{why}}', expect: {equals: not yet}}";
    let run = Project::new().play_with(yaml, &[JSON]).exits(0);
    assert_eq!(run.statuses(), ["ignored", "ok"]);
    assert_eq!(run.json()["failed"], 0);
    assert_eq!(run.json()["handled"], 1);
}

#[test]
fn retry_is_for_errors_and_for_until_but_not_for_expect() {
    let project = Project::new();
    for (step, exit, calls) in [
        ("tool: flaky, args: {failures: 3}, retry: {delay: 1ms}", 0, 4),
        ("tool: flaky, args: {failures: 4}, retry: {delay: 1ms}", 1, 4),
        ("tool: flaky, args: {failures: 1}", 1, 1),
        ("tool: flaky, args: {failures: 9}, retry: {delay: 1ms}, expect: {is_error: true}", 0, 1),
        ("tool: count, grab: .n, retry: {delay: 1ms, backoff: 2, until: output.n == 3}", 0, 3),
        ("tool: count, retry: {delay: 1ms, until: {grab: .n, gte: 2}}", 0, 2),
        ("tool: count, retry: {retries: 1, delay: 1ms, until: output.n == 3}", 1, 2),
        ("tool: count, retry: {delay: 1ms}, expect: {contains: '2'}", 1, 1),
    ] {
        project.play(&format!("- {{{step}}}")).exits(exit);
        assert_eq!(project.sent().len(), calls, "{step}");
    }
}

#[test]
fn a_retried_block_clears_the_failures_of_its_earlier_tries() {
    let run = Project::new()
        .play_with("- {block: [{tool: count, expect: {contains: '2'}}], retry: {delay: 1ms}}", &[JSON]);
    assert_eq!(run.exits(0).statuses(), ["rescued", "ok"]);
}

#[test]
fn a_timeout_covers_retries_plugins_and_blocks() {
    fails(
        "- {tool: flaky, args: {failures: 9}, timeout: 1s, retry: {delay: 1h}}",
        &["timed out after 1s", "not yet"],
    );
    fails("timeout: 50ms\nrondo: [{sleep: 1h}]", &["timed out after 50ms"]);
    fails("keys: {limit: 50ms}\nrondo: [{sleep: 1h, timeout: '{{limit}}'}]", &["timed out after 50ms"]);
    fails("- {tool: stall, timeout: 200ms, expect: {is_error: true}}", &["timed out"]);

    let yaml = "
        - timeout: 50ms
          block: [{sleep: 1h, ignore_errors: true}, {print: a}]
          rescue: [{print: b}]
          always: [{print: c}]";
    assert_eq!(
        Project::new().play_with(yaml, &[JSON]).exits(0).statuses(),
        ["rescued", "skipped", "ok", "ok"]
    );
}

#[test]
fn a_block_runs_rescue_after_a_failure_and_always_in_any_case() {
    let ok = "{print: a}";
    for (block, exit, statuses) in [
        (format!("block: [{ok}], rescue: [{FAIL}], always: [{ok}]"), 0, vec!["ok", "ok"]),
        (format!("block: [{FAIL}, {ok}], rescue: [{ok}]"), 0, vec!["rescued", "skipped", "ok"]),
        (
            format!("block: [{FAIL}], rescue: [{FAIL}, {ok}], always: [{ok}]"),
            1,
            vec!["failed", "failed", "skipped", "ok"],
        ),
        (format!("block: [{FAIL}], rescue: [{{print: a, when: false}}]"), 1, vec!["failed", "skipped"]),
        (format!("block: [{ok}], always: [{FAIL}, {ok}]"), 1, vec!["ok", "failed", "ok"]),
        (
            format!("block: [{{block: [{FAIL}], always: [{ok}]}}], rescue: [{ok}]"),
            0,
            vec!["rescued", "ok", "ok"],
        ),
        (format!("block: [{FAIL}, {ok}], ignore_errors: true"), 0, vec!["ignored", "skipped"]),
        (format!("block: [{FAIL}], always: [{ok}], when: false"), 0, vec!["skipped", "skipped"]),
    ] {
        // A block stops at its first failure even with `--keep-going`.
        let run = Project::new().play_with(&format!("- {{{block}}}"), &[JSON, "--keep-going"]);
        assert_eq!(run.exits(exit).statuses(), statuses, "{block}");
    }
}

#[test]
fn a_motif_has_its_own_variables_and_the_callers_servers() {
    let project = Project::new();
    project.write("lib/outer.yaml", "keys: {word: a, loud: '{{word}}!'}\nreturn: out\nrondo: [{motif: inner.yaml, with: {text: '{{loud}}'}, echo: out}]");
    project.write(
        "lib/inner.yaml",
        "server: demo\nreturn: kept\nrondo: [{tool: mirror, args: {text: '{{text}}'}, echo: kept}]",
    );
    project.passes(
        r#"
        keys: {kept: mine}
        server: faulty
        rondo:
          - {motif: lib/outer.yaml, with: {word: "{{item}}"}, loop: [x, y], grab: .text, collect: all}
          - {value: ["{{all}}", "{{kept}}"], expect: {equals: [[x!, y!], mine]}}"#,
    );
    project.play("- {motif: lib/outer.yaml, expect: {contains: absent}}").exits(1).says(&["rondo.yaml:3"]);
}

#[test]
fn tags_are_inherited_and_a_block_that_runs_is_cleaned_up() {
    let project = Project::new();
    project.write("m.yaml", format!("rondo: [{}]", text_step("motif")));
    let yaml = format!(
        "
        - {{tool: text, args: {{text: one}}, tags: a}}
        - {{motif: m.yaml, tags: [a, b]}}
        - block: [{{tool: text, args: {{text: inner}}, tags: c}}, {}]
          always: [{}]",
        text_step("untagged"),
        text_step("tidy"),
    );
    for (flags, texts) in [
        (vec!["--tags=b"], vec!["motif"]),
        (vec!["--tags=a", "--skip-tags=b"], vec!["one"]),
        (vec!["--tags=b,c"], vec!["motif", "inner", "tidy"]),
        (vec!["--skip-tags=a", "--skip-tags=c"], vec!["untagged", "tidy"]),
    ] {
        project.play_with(&yaml, &flags).exits(0);
        assert_eq!(project.texts(), texts);
    }
    project.play_with(&yaml, &["--tags=z"]).exits(2).says(&["selects no step", "a, b, c"]);
    project.play_with(&yaml, &["--skip-tags=z"]).exits(0).says(&["no step has the tag `z`"]);
}

#[test]
fn a_step_that_tags_leave_out_needs_nothing_and_gives_nothing() {
    let project = Project::new();
    let yaml =
        "- {value: '{{env.OCARINA_UNSET}}', echo: id, tags: make}\n- {tool: text, args: {text: '{{id}}'}}";
    project
        .play_with(yaml, &["--skip-tags=make"])
        .exits(2)
        .says(&["leaves out the step that sets it"])
        .never_says("OCARINA_UNSET");
    project.play_with(yaml, &["--skip-tags=make", "-eid=given"]).exits(0);
    assert_eq!(project.texts(), ["given"]);
}

#[test]
fn safe_refuses_what_is_not_read_only() {
    let project = Project::new();
    let yaml = "
        - {tool: mirror}
        - {block: [{tool: count}], allow_destructive: true}
        - {tool: count, expect: {is_error: true}}";
    project.play_with(yaml, &["--safe"]).exits(1).says(&["`--safe` refuses `count`", "allow_destructive"]);
    assert_eq!(project.sent().len(), 2);
    project
        .play_with(
            "keys: {m: tools/call}\nserver: faulty\nrondo: [{request: {method: '{{m}}'}}]",
            &["--safe"],
        )
        .exits(1)
        .says(&["tools/call"]);
    assert!(project.sent().is_empty());
}

#[test]
fn a_timeout_reaches_checks_and_motifs() {
    let slow = "lists.range(9000).all(a, lists.range(9000).all(b, a + b >= 0))";
    fails(&format!("- {{value: 1, timeout: 100ms, expect: {{rule: '{slow}'}}}}"), &["timed out after 100ms"]);
    let project = Project::new();
    project
        .write("m.yaml", "rondo: [{sleep: 1h}]")
        .play("timeout: 50ms\nrondo: [{motif: m.yaml}]")
        .exits(1)
        .says(&["after 50ms"]);
}

#[test]
fn steps_inside_a_loop_are_named_for_its_item_and_keep_the_last_output() {
    let yaml = "- {loop: [a, b], when: item == 'a', block: [{value: '{{item}}', loop: [1], echo: x}]}\n- print: 'x={{x}}'";
    Project::new().play(yaml).exits(0).says(&["✓ value [a, 1]", "- value [b] skipped", "x=1"]);
}

#[test]
fn a_params_type_is_checked() {
    let project = Project::new();
    project.write(
        "m.yaml",
        "params: [{name: n, type: integer}]\nrondo: [{value: '{{n}}', expect: {type: integer}}]",
    );
    project.passes("- {motif: m.yaml, with: {n: '3'}}");
    project.play("- {motif: m.yaml, with: {n: many}}").exits(1).says(&["has the type integer"]);
}
