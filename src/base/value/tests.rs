//! Tests of [`Value`] and its two forms.

use proptest::prelude::*;

use super::*;
use crate::base::testing::any_json;

fn parse(json: &str) -> Value {
    Value::parse(json).unwrap()
}

#[test]
fn output_that_is_an_object_or_an_array_has_both_forms() {
    let json = Value::output(" {\"a\": 1}\n");
    assert_eq!(json.text(), " {\"a\": 1}\n");
    assert_eq!(json.compact_json(), r#"{"a":1}"#);
    let python = Value::output("[(1, None)]");
    assert_eq!(python.text(), "[(1, None)]");
    assert_eq!(python.json(), "[[1,null]]");
}

#[test]
fn any_other_output_is_a_string() {
    for text in ["42", "true", "\"quoted\"", "[INFO] started", "{\"a\": 1} and more", ""] {
        assert_eq!(Value::output(text).as_str(), Some(text));
    }
}

#[test]
fn numbers_keep_their_digits() {
    let list = parse("[1.50, 1e3, 123456789012345678901234567890]");
    let rebuilt: Value = list.elements().unwrap().into_iter().collect();
    assert_eq!(rebuilt.json(), "[1.50,1e3,123456789012345678901234567890]");
}

#[test]
fn the_kind_is_that_of_the_json_form() {
    let kinds = ["null", "false", "-1", "\"a\"", " []", "{}"].map(|json| parse(json).kind().to_string());
    assert_eq!(kinds, ["null", "a boolean", "a number", "text", "a list", "a map"]);
    assert!(Value::from(true).with_text("TRUE").is_true());
    assert!(!Value::from("true").is_true());
}

#[test]
fn get_follows_keys_and_indexes() {
    let value = parse(r#"{"items": ["a", "b\n"], "count": 2}"#);
    let items = value.get("items").unwrap();
    assert_eq!(items.get_string("1").as_deref(), Some("b\n"));
    assert!(items.get("2").is_none());
    assert!(items.get("first").is_none());
    assert!(value.get("count").unwrap().get("0").is_none());
    assert_eq!(value.get_string("count"), None);
}

#[test]
fn the_last_value_of_a_repeated_key_counts() {
    let value = parse(r#"{"a": 1, "b": 2, "b": 3, "a": 4}"#);
    assert_eq!(value.repeated_key().as_deref(), Some("b"));
    assert_eq!(value.get("b").unwrap().text(), "3");
    assert_eq!(parse(r#"{"a": {"a": 1}}"#).repeated_key(), None);
}

#[test]
fn the_budget_counts_keys_text_and_sixteen_bytes_for_each_value() {
    let value = Value::map([("key", "text".into())]);
    assert_eq!(value.remaining_budget(39), Some(0));
    assert_eq!(value.remaining_budget(38), None);
}

#[test]
fn the_budget_stops_early_on_a_value_of_shared_parts() {
    let mut value = Value::NULL;
    for _ in 0..64 {
        value = Value::from_iter([value.clone(), value]);
    }
    assert_eq!(value.remaining_budget(10_000), None);
}

/// Takes a value apart and builds it again from lists and maps.
fn rebuild(value: &Value) -> Value {
    if let Some(fields) = value.fields() {
        return fields.iter().map(|(key, field)| (key.clone(), rebuild(field))).collect::<Fields>().into();
    }
    match value.elements() {
        Some(elements) => elements.iter().map(rebuild).collect(),
        None => value.clone(),
    }
}

proptest! {
    #![proptest_config(crate::base::testing::proptest_config())]

    #[test]
    fn compact_json_is_what_serde_json_writes(tree in any_json()) {
        let value = parse(&format!("{tree:#}"));
        prop_assert_eq!(value.compact_json(), tree.to_string());
        prop_assert_eq!(rebuild(&value).json().into_owned(), tree.to_string());
    }
}
