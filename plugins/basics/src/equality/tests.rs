//! Tests of `equals`, `one_of`, `has` and `subset`.

use serde_json::json;

use super::*;

/// A value as the host passes it.
fn subject(json: Json) -> Value {
    let text = json.as_str().map_or_else(|| json.to_string(), str::to_owned);
    Value { text, json: json.to_string() }
}

fn check_equals(expected: Json, actual: Json) -> Verdict {
    equals(&expected, &subject(actual)).unwrap()
}

fn notes(verdict: Verdict) -> Json {
    decode_exactly(&verdict.details.expect("there are notes")).unwrap()["notes"].take()
}

#[test]
fn scalars_are_compared_loosely() {
    assert!(check_equals(json!("ok"), json!(" ok\n")).passed);
    assert!(check_equals(json!("5555.00"), json!(5555)).passed);
    assert!(check_equals(json!("True"), json!(true)).passed);
    assert!(check_equals(json!(null), json!(null)).passed);
    assert!(!check_equals(json!(null), json!("")).passed);
}

#[test]
fn a_string_is_not_read_as_a_number_or_a_keyword() {
    assert!(!check_equals(json!("150"), json!("0150")).passed);
    assert!(!check_equals(json!("True"), json!("true")).passed);
}

#[test]
fn the_expected_value_is_quoted_as_the_actual_one_is() {
    assert_eq!(check_equals(json!("1"), json!(2)).expected, "1");
    assert_eq!(check_equals(json!("1"), json!("2")).expected, r#""1""#);
    assert_eq!(check_equals(json!(null), json!("2")).expected, "null");
    assert_eq!(has(&json!("1"), &json!([2])).unwrap().expected, "a list with 1");
    assert_eq!(has(&json!("1"), &json!(["2"])).unwrap().expected, r#"a list with "1""#);
}

#[test]
fn only_a_late_difference_is_pointed_out() {
    let differing_after =
        |count| check_equals(json!("a".repeat(count) + "x"), json!("a".repeat(count) + "y"));
    assert_eq!(differing_after(40).details, None);
    assert_eq!(notes(differing_after(41)), json!([r#"after 41 characters: expected "x", got "y""#]));
}

#[test]
fn structures_may_differ_in_key_order_and_number_notation() {
    assert!(check_equals(json!({"a": 1, "b": [2.0]}), json!({"b": [2], "a": 1})).passed);
    assert!(!check_equals(json!([1, 2]), json!([2, 1])).passed);
    assert!(!check_equals(json!([9007199254740992_u64]), json!([9007199254740993_u64])).passed);
}

#[test]
fn each_difference_is_listed_with_its_path() {
    let verdict = check_equals(json!({"a": [1, 2], "b": 1}), json!({"a": ["1"], "c": 1}));
    let expected = [
        ".a: expected length 2, got 1",
        r#".a.0: expected 1, got "1""#,
        ".b is missing",
        ".c is not expected",
    ];
    assert_eq!(notes(verdict), json!(expected));
}

#[test]
fn one_of_passes_on_any_choice() {
    let choices = [json!("open"), json!("2")];
    assert!(one_of(&choices, &subject(json!(2))).unwrap().passed);
    let verdict = one_of(&choices, &subject(json!(3))).unwrap();
    assert!(!verdict.passed);
    assert_eq!(verdict.expected, r#"one of "open", 2"#);
}

#[test]
fn has_looks_for_a_whole_element_or_a_key() {
    assert!(has(&json!("2.0"), &json!([1, 2])).unwrap().passed);
    assert!(!has(&json!({"a": 1}), &json!([{"a": 1, "b": 2}])).unwrap().passed);
    assert!(has(&json!("a"), &json!({"a": null})).unwrap().passed);
    assert_eq!(
        has(&json!([]), &json!({})).unwrap_err(),
        "on a map, `has` takes a key; `subset` checks values"
    );
    assert_eq!(has(&json!("a"), &json!("a")).unwrap_err(), r#"`has` needs a list or a map, and got "a""#);
}

#[test]
fn subset_allows_extras_and_any_order() {
    assert!(subset(&json!({"a": [{"n": [2]}, 1]}), &json!({"a": [1, {"n": [3, 2], "m": 0}], "b": 0})).passed);
    assert_eq!(notes(subset(&json!([1, 1]), &json!([1, 2]))), json!([". lacks 1"]));
}

#[test]
fn subset_finds_a_pairing_whatever_the_order() {
    // Only one pairing works, and the loosest expectation matches every element.
    let expected = [json!({"a": 1}), json!({"a": 1, "b": 1}), json!({"a": 1, "b": 1, "c": 1})];
    let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    let lists = orders.map(|order| json!(order.map(|index| &expected[index])));
    for left in &lists {
        for right in &lists {
            assert!(subset(left, right).passed, "{left} in {right}");
        }
        assert!(!subset(left, &json!([expected[2], expected[0], expected[0]])).passed, "{left}");
    }
}

#[test]
fn long_numbers_differ_by_their_last_digit() {
    let passes = |expected: &str, actual: &str| {
        let subject = Value { text: actual.to_owned(), json: actual.to_owned() };
        equals(&decode_exactly(expected).unwrap(), &subject).unwrap().passed
    };
    assert!(passes("[100000000000000000001]", "[100000000000000000001.0]"));
    assert!(!passes("[100000000000000000001]", "[100000000000000000000]"));
    assert!(!passes(r#""0.10000000000000000001""#, "0.10000000000000000002"));
    assert!(passes(r#""0.1""#, "0.10000000000000001"));
}
