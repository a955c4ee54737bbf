//! Errors in a rondo that are reported before any server starts.

use crate::project::{Project, refuses};

#[test]
fn every_error_is_shown_at_once_in_the_order_of_the_file() {
    let run = Project::new().play(
        r#"
        keys: {owner: a}
        server: demo
        rondo:
          - tool: add_task
            args: {title: "{{ownr}}"}
            timeout: soon
            expect: {contain: a}
        "#,
    );
    run.exits(2).prints(
        "",
        r#"
        error: nothing defines the variable `ownr`
         --> rondo.yaml:5:19
          |
        5 |     args: {title: "{{ownr}}"}
          |                   ^^^^^^^^^^
          = help: did you mean `owner`?

        error: `soon` is not a duration; write a number and a unit, as in 500ms, 1.5s or 1h30m
         --> rondo.yaml:6:14
          |
        6 |     timeout: soon
          |              ^^^^

        error: unknown assertion `contain`
         --> rondo.yaml:7:14
          |
        7 |     expect: {contain: a}
          |              ^^^^^^^
          = help: did you mean `contains`?

        "#,
    );
}

#[test]
fn an_unknown_key_at_any_level_gets_the_nearest_valid_one() {
    for (yaml, nearest) in [
        ("kees: {}\nrondo: [{print: a}]", "keys"),
        ("server: {comand: a}\nrondo: [{print: a}]", "command"),
        ("params: [{name: a, requierd: true}]\nrondo: [{print: a}]", "required"),
        ("- {tol: count}", "tool"),
        ("- {slep: 1s}", "sleep"),
        ("- {tool: count, retry: {retrys: 1}}", "retries"),
        ("- {tool: count, grab: {regexp: a}}", "regex"),
        ("- {tool: count, expect: {equals: a, mesage: b}}", "message"),
        ("- {tool: count, expect: {not: {equal: a}}}", "equals"),
        ("- {tool: count, expect: {close_to: {value: '{{run_id}}', witin: 1}}}", "within"),
        ("- {tool: count, expect: {type: strng}}", "string"),
        ("- {tool: count, expect: {schema: {properties: {a: {minimun: 1}}}}}", "minimum"),
        ("- {tool: count, from: structure}", "structured"),
        ("- {print: '{{run_id | sqll}}'}", "sql"),
        ("- {tool: count, server: defualt}", "default"),
    ] {
        refuses(yaml, &["rondo.yaml:", &format!("did you mean `{nearest}`?")]);
    }
}

#[test]
fn a_check_that_checks_nothing_is_refused() {
    for expect in [
        "{}",
        "[]",
        "[{}]",
        "{message: a}",
        "{grab: .a}",
        "{contains: []}",
        "{contains: ''}",
        "{contains: [a, '']}",
        "{equals: }",
        "{matches: ''}",
        "{subset: {}}",
        "{one_of: []}",
        "{schema: {}}",
        "{schema: {description: a}}",
        "{schema: {format: emial}}",
        "{exists: true}",
        "{grab: {path: .a, default: 1}, exists: true}",
        "{grab: .a, exists: false, equals: 1}",
        "{not: {}}",
        "{not: {equals: 1, gt: 2}}",
        "words",
        "",
    ] {
        refuses(&format!("- tool: count\n  expect: {expect}"), &["rondo.yaml:4"]);
    }
}

#[test]
fn a_broken_pattern_path_expression_or_duration_is_refused() {
    for (field, message) in [
        ("expect: {matches: '(a'}", "unclosed group"),
        ("grab: {regex: '[a'}", "broken pattern"),
        ("grab: '$.a['", "broken JSONPath"),
        ("grab: '.a.#(b==1'", "never closed"),
        ("grab: .items[0]", ".items.0.id"),
        ("grab: '.#(n===5)'", "no operator `===`"),
        ("when: run_id.matches('(')", "broken pattern"),
        ("when: 1 +", "broken expression"),
        ("when: run_id.contians('a')", "no function `contians`"),
        ("when: '{{run_id}} == 1'", "write `run_id`"),
        ("expect: {schema: {type: 3}}", "broken schema"),
        ("expect: {schema: {$ref: 'other.json'}}", "broken schema"),
        ("expect: {max_duration: 5}", "not a duration"),
        ("expect: {gt: many}", "`gt` cannot take this"),
        ("timeout: -1s", "not a duration"),
        ("retry: {retries: -1}", "whole number"),
        ("loop: words", "needs a list"),
        ("ignore_errors: yes", "`true` or `false`"),
    ] {
        refuses(&format!("- tool: count\n  {field}"), &["rondo.yaml:4", message]);
    }
}

#[test]
fn a_step_has_one_action_and_only_the_fields_that_go_with_it() {
    refuses("- {name: nothing}", &["no action"]);
    refuses("- {tool: count, sleep: 1s}", &["both `tool` and `sleep`"]);
    refuses("- {print: a, args: {b: c}}", &["`args` goes with `tool` or `prompt`"]);
    refuses("- {tool: count, always: [{print: a}]}", &["`always` goes with `block`"]);
    refuses("- {tool: count, as: row}", &["`as` names the item of a `loop`"]);
    refuses("- {tool: count, echo: a, register: b}", &["not both"]);
    refuses("- {block: [{tool: count}], echo: a}", &["a block has no output for `echo`"]);
    refuses("- {list_tools: false}", &["list_tools: true"]);
    refuses("- {request: {method: tools/call}}", &["use a `tool:` step"]);
    refuses("rondo: [{tool: count}]", &["needs a server"]);
    refuses("rondo: [{request: {method: ping}}]", &["needs a server"]);
}

#[test]
fn a_rondo_or_block_without_steps_is_refused() {
    for yaml in ["", "# only this", "server: demo", "rondo: []", "rondo:", "- {block: []}"] {
        refuses(yaml, &["rondo.yaml:", "steps"]);
    }
}

#[test]
fn yaml_pitfalls_are_explained() {
    refuses("- tool: text\n  args:\n    text: {{run_id}}", &["rondo.yaml:5:11", "quotes"]);
    refuses("- print: {{run_id}} and more", &["rondo.yaml:3", "quotes"]);
    refuses("- tool: count\n  grab: #.name", &["rondo.yaml:4", "as a comment", "'#.name'"]);
    refuses("- tool: text\n  args:\n    text: #general", &["as a comment"]);
    refuses("- print: a\n  when: ! true", &["leading `!`"]);
    refuses("- print: a\n  when: !done", &["leading `!`"]);
    refuses("- tool: count\n  args: {a: 1, a: 2}", &["rondo.yaml:4:16", "given twice"]);
    refuses("rondo: [{print: a}]\n---\nrondo: [{print: b}]", &["one YAML document"]);
}

#[test]
fn a_variable_that_nothing_can_define_is_refused() {
    refuses("- print: '{{n}}'\n- {tool: count, echo: n}", &["`n` is used before the step that sets it"]);
    refuses("- {print: a, when: missing > 1}", &["nothing defines the variable `missing`"]);
    refuses("- {print: a, when: output == 1}", &["only `expect` and `until` see it"]);
    refuses("- {print: a, loop: [1]}\n- print: '{{item}}'", &["only a `loop` sets it"]);
    refuses("- set: {n: n + 1}", &["`n`"]);
    refuses("- print: '{{env.OCARINA_UNSET}}'", &["`OCARINA_UNSET` is not set"]);
    refuses("server: {command: '{{c}}'}\nrondo: [{tool: count, echo: c}]", &["before any step"]);
    refuses("keys: {a: '{{b}}', b: 'x{{a}}'}\nrondo: [{print: a}]", &["a → b → a"]);
    refuses("- set: {a: b, b: a}", &["cycle"]);
    refuses("params: [{name: word, required: true}]\nrondo: [{print: a}]", &["-e word=VALUE"]);
}

#[test]
fn motifs_are_checked_with_the_rondo() {
    let project = Project::new();
    project.write("m.yaml", "keys: {word: a}\nrondo: [{print: '{{word}} {{outer}}'}]");
    project.refuses("keys: {outer: 1}\nrondo: [{motif: m.yaml}]", &["m.yaml:2", "`outer`"]);
    project.refuses("- {motif: m.yaml, with: {outer: 1, wrod: b}}", &["no use for `wrod`", "`word`"]);
    project.refuses("- {motif: m.yaml, with: {outer: 1}, echo: a}", &["without `return`"]);
    project.refuses("- {motif: absent.yaml}", &["rondo.yaml:3", "cannot read absent.yaml"]);
    project.write("m.yaml", "rondo: [{motif: rondo.yaml}]");
    project.refuses("- {motif: m.yaml}", &["rondo.yaml → m.yaml → rondo.yaml"]);
}

#[test]
fn an_alias_inside_its_own_anchor_is_refused() {
    refuses("x-a: &a [*a]\nrondo: [{print: a}]", &["inside the value that it names"]);
}

#[test]
fn warnings_do_not_stop_the_run() {
    let project = Project::new();
    let yaml = "keys: {zone: a}\nrondo: [{print: '{{zone}} {{ a + b }} {{open'}]";
    let warnings = ["nothing in the rondo uses `zoen`", "`{{ a + b }}` names no variable", "never closed"];
    project.play_with(yaml, &["-e", "zoen=b"]).exits(0).says(&warnings).says(&["│ a {{ a + b }} {{open"]);
    project.play("- {print: a, when: false}").exits(0).says(&["every step was skipped"]);
}
