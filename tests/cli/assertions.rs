//! The checks under `expect`, and their messages.

use crate::project::{Project, fails, passes};

#[test]
fn each_check_passes_and_its_negation_fails() {
    let cases = [
        ("hello world", "contains: [world, hello]"),
        ("1.10", "contains: 1.10"),
        ("hello", "starts_with: he"),
        ("hello", "ends_with: lo"),
        ("' ok '", "equals: ok"),
        ("''", "equals: ''"),
        ("'True'", "equals: True"),
        ("true", "equals: True"),
        ("null", "equals: null"),
        ("null", "one_of: [a, ~]"),
        ("[null]", "has: null"),
        ("5555", "equals: '5555.00'"),
        ("{a: [1, 2.0], b: 1}", "equals: {b: 1.0, a: [1, 2]}"),
        ("2", "one_of: [1, 2]"),
        ("[1, {a: b}]", "has: {a: b}"),
        ("[7]", "has: '7'"),
        ("{a: null}", "has: a"),
        ("{l: [{a: 1, b: 1}, {a: 1}], x: 0}", "subset: {l: [{a: 1}, {b: 1}]}"),
        ("Zoë", "length: 3"),
        ("{a: 1}", "length: '1'"),
        ("1.0", "type: integer"),
        ("null", "type: [string, null]"),
        ("9007199254740993", "gt: 9007199254740992"),
        ("' 2 '", "gte: 2"),
        ("-1", "lt: 0"),
        ("2", "lte: '2'"),
        ("1.1", "close_to: {value: 1, within: 0.1}"),
        ("v1.2", r"matches: '^v\d'"),
        ("{id: 1}", "schema: {type: object, required: [id]}"),
        ("a", "basics.equals: a"),
        ("a", "max_duration: 1h"),
        ("a", "is_error: false"),
    ];
    let steps = |wrap: fn(&str) -> String| -> String {
        cases
            .iter()
            .map(|(subject, check)| format!("- {{value: {subject}, expect: {{{}}}}}\n", wrap(check)))
            .collect()
    };
    passes(&steps(str::to_owned));
    let negated = Project::new()
        .play_with(&steps(|check| format!("not: {{{check}}}")), &["--keep-going", "--output=json"]);
    assert_eq!(negated.exits(1).statuses(), vec!["failed"; cases.len()]);
}

#[test]
fn a_failed_check_says_what_it_wanted_and_what_it_got() {
    for (subject, check, message) in [
        ("hello", "contains: [he, lp]", r#"expected text containing "lp", got "hello""#),
        ("hello", "not: {contains: he}", r#"expected anything but text containing "he", got "hello""#),
        ("'1.1'", "equals: 1.10", r#"expected "1.10", got "1.1""#),
        ("9007199254740993", "equals: 9007199254740992", "expected 9007199254740992, got 9007199254740993"),
        ("{a: [1, 2]}", "equals: {a: [1, '2']}", r#".a.1: expected "2", got 2"#),
        ("{a: 1, b: 2}", "equals: {a: 1}", ".b is not expected"),
        ("[a]", "subset: [a, a]", r#". lacks "a""#),
        ("{a: {}}", "subset: {a: {b: 1}}", ".a.b is missing"),
        ("[]", "length: 1", "expected a length of 1, got 0"),
        ("'1'", "type: number", "expected the type number, got string"),
        ("1.2", "close_to: {value: 1, within: 0.1}", "expected a number within 0.1 of 1, got 1.2"),
        ("{to: nobody}", "schema: {properties: {to: {format: email}}}", r#".to: "nobody" is not a "email""#),
        ("{a: 1}", "grab: .a, exists: false", "expected no match, got 1"),
        ("a", "equals: b, message: 'run {{index}} is off'", r#"run 0 is off: expected "b", got "a""#),
    ] {
        fails(&format!("- {{value: {subject}, loop: [1], expect: {{{check}}}}}"), &[message]);
    }
}

#[test]
fn a_check_that_cannot_be_evaluated_fails_even_under_not() {
    for (subject, check) in [
        ("words", "gt: 3"),
        ("NaN", "lt: 3"),
        ("words", "has: w"),
        ("5", "length: 1"),
        ("{}", "rule: output.a"),
        ("a", "schema: output"),
    ] {
        Project::new()
            .play(&format!("- {{value: {subject}, expect: {{not: {{{check}}}}}}}"))
            .exits(1)
            .never_says("anything but");
    }
}

#[test]
fn every_check_runs_and_every_failure_is_shown() {
    fails(
        "- {value: {a: 1}, expect: [{has: b, length: 2}, {grab: .c, exists: true}]}",
        &[r#"the key "b""#, "a length of 2", "`.c` matches nothing"],
    );
}

#[test]
fn a_grab_among_checks_applies_only_to_its_own_map() {
    passes(
        "- {value: {a: {b: 1}}, grab: .a, expect: [{grab: .b, exists: true, equals: 1}, {has: b}, {grab: .z, exists: false}]}",
    );
}

#[test]
fn a_template_that_empties_a_check_fails_it() {
    fails("keys: {word: ''}\nrondo: [{value: a, expect: {contains: '{{word}}'}}]", &["`contains` is empty"]);
}

#[test]
fn the_output_schema_is_checked_against_the_whole_result() {
    passes("server: demo\nrondo: [{tool: add_task, args: {title: a}, grab: .id, expect: {schema: output}}]");
    fails("- {tool: count, expect: {schema: output}}", &["declares no `outputSchema`"]);
    fails(
        "server: demo\nrondo: [{tool: get_task, args: {id: 1}, expect: {is_error: true, schema: output}}]",
        &["a result without any"],
    );
}

#[test]
fn the_keywords_of_a_schema_with_a_template_are_still_checked() {
    fails("- {value: {}, expect: {schema: {requierd: ['{{run_id}}']}}}", &["did you mean `required`?"]);
}
