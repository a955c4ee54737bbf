//! Tests of whole expressions. There is no host in a native build, so their only variable is `output`.

use serde_json::{Value as Json, json};

use super::*;

pub fn subject(json: &str) -> Value {
    let text = decode(json).unwrap_or_else(|_| json.to_owned());
    Value { text, json: json.to_owned() }
}

/// The JSON text of an expression's value.
fn evaluate(source: &str, output: &str) -> Result<String> {
    let expression = Expression::compile(source)?;
    let value = Scope::new(&expression, Some(subject(output)))?.evaluate(&expression)?;
    Ok(convert::to_json(&value)?.to_string())
}

#[track_caller]
pub fn assert_values(output: &str, cases: &[(&str, &str)]) {
    for &(source, expected) in cases {
        assert_eq!(evaluate(source, output).as_deref(), Ok(expected), "{source}");
    }
}

#[track_caller]
pub fn assert_errors(cases: &[(&str, &str)]) {
    for &(source, message) in cases {
        assert_eq!(evaluate(source, "null"), Err(message.to_owned()), "{source}");
    }
}

pub fn reads(source: &str) -> Vec<String> {
    inspect("cel", json!(source)).unwrap().reads
}

fn inspect(name: &str, config: Json) -> Result<VariableUses> {
    CelPlugin::inspect(name, &config.to_string())
}

#[test]
fn comparisons_convert_text() {
    assert_values(
        "null",
        &[
            ("'10' > 9", "true"),
            ("'10' > '9'", "false"),
            ("1.5 == ' 1.50 '", "true"),
            ("'ten' != 10", "true"),
            ("true == 'true'", "true"),
            ("2 <= '2' && 2 >= '2' && !(2 < '2')", "true"),
            ("'2' in [1, 2]", "true"),
            ("2 in {'2': 0}", "true"),
            ("3 in [1, 2]", "false"),
        ],
    );
}

#[test]
fn arithmetic_mixes_the_kinds_of_number() {
    assert_values(
        "18446744073709551615",
        &[
            ("1 + 0.5", "1.5"),
            ("0.5 * 3u", "1.5"),
            ("7 / 2", "3"),
            ("7 % 2", "1"),
            ("7.5 % 2", "1.5"),
            ("output - 1", "18446744073709551614"),
            ("1 + 2u", "3"),
            ("'a' + 'b'", r#""ab""#),
            ("[1, '2', 0.5].sum()", "3.5"),
            ("[].sum()", "0"),
            ("math.round(3)", "3"),
        ],
    );
}

#[test]
fn string_functions_take_any_value() {
    assert_values(
        "null",
        &[
            ("(123).contains(2)", "true"),
            ("(123).substring(1)", r#""23""#),
            ("[1, true].join('-')", r#""1-true""#),
        ],
    );
}

#[test]
fn a_variable_keeps_its_text_unless_a_macro_shadows_it() {
    assert_values(
        "1.50",
        &[
            ("string(output)", r#""1.50""#),
            ("string(output + 0)", r#""1.5""#),
            ("[output, 2].map(output, string(output))", r#"["1.50","2"]"#),
        ],
    );
}

#[test]
fn maps_keep_the_order_of_their_keys() {
    assert_values(
        r#"{"z": 1, "a": 2, "m": 3}"#,
        &[
            ("output", r#"{"z":1,"a":2,"m":3}"#),
            ("output.map(key, key)", r#"["z","a","m"]"#),
            ("{'y': 1, 'b': 2, 'n': 3}", r#"{"y":1,"b":2,"n":3}"#),
        ],
    );
}

#[test]
fn evaluation_errors_are_reworded() {
    let cases = [
        ("output.a.c", r#"there is no field `c`, given output.a = {"b":1}"#),
        ("'ten' < 1", r#""ten" cannot be compared with 1"#),
        ("1 / 0", "division by zero"),
        ("1 in 'text'", "`in`: needs a list or a map on its right; for text, use `contains`"),
        ("1.0 / 0", "the expression gives inf, which JSON cannot hold"),
    ];
    for (source, message) in cases {
        assert_eq!(evaluate(source, r#"{"a": {"b": 1}}"#).unwrap_err(), message);
    }
}

#[test]
fn a_failed_rule_shows_the_values_that_it_read() {
    let check =
        |rule: &str| CelPlugin::check("rule", &json!(rule).to_string(), subject(r#"{"a": 1, "b": 2}"#));
    assert!(check("output.a < output.b").unwrap().passed);
    let verdict = check("output.b < output.a || output.b == 0").unwrap();
    assert!(!verdict.passed);
    assert_eq!(verdict.actual.unwrap(), "output.b = 2, output.a = 1");
    assert_eq!(
        check("output.a").unwrap_err(),
        "the expression gives 1, not true or false; compare it with something"
    );
}

#[test]
fn only_outside_variables_are_read() {
    assert_eq!(reads("items.all(i, i.id <= most)"), ["items", "most"]);
    assert_eq!(reads("i.all(i, i > 0)"), ["i"]);
    assert_eq!(reads("a.all(i, i) && i"), ["a", "i"]);
    assert_eq!(reads("math.abs(x) > lists.size()"), ["x", "lists"]);
    assert_eq!(reads("type(x) == int"), ["x"]);
}

#[test]
fn broken_calls_are_found_before_the_run() {
    let cases = [
        ("false && sise(x)", "there is no function `sise`; did you mean `size`?"),
        ("x.all(i, i.sise())", "there is no function `sise`; did you mean `size`?"),
        ("defined(a.b)", "`defined` takes one bare name, as in `defined(id)`"),
        ("x.matches('(')", "broken pattern: unclosed group"),
        (
            "'{{ id }}' == 1",
            "an expression takes variables by their bare names: write `id` for `{{id}}`, with no quotes round it",
        ),
    ];
    for (rule, message) in cases {
        assert_eq!(inspect("rule", json!(rule)).err().as_deref(), Some(message));
    }
}

#[test]
fn assignments_are_ordered_by_what_they_read() {
    let uses = inspect("set", json!({"total": "count * price", "count": "count + 1", "none": null})).unwrap();
    assert_eq!(uses.writes, ["count", "total", "none"]);
    assert_eq!(uses.reads, ["count", "price"]);
    let cycle = inspect("set", json!({"a": "b", "b": "a"}));
    assert_eq!(cycle.err().unwrap(), "`a` and `b` depend on each other in a cycle");
}
