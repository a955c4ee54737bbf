//! Tests of reading manifests.

use serde_json::json;

use super::*;
use crate::plugin::testing::manifest_with_needs;

/// Parses a valid manifest after setting one of its keys.
fn parse_with(key: &str, value: Json) -> Result<Manifest, ManifestError> {
    let mut manifest =
        json!({ "name": "demo", "version": "1", "provides": [{ "kind": "step", "name": "work" }] });
    manifest[key] = value;
    Manifest::parse(&manifest.to_string())
}

fn error_with(key: &str, value: Json) -> String {
    parse_with(key, value).err().unwrap().to_string()
}

#[test]
fn an_unknown_key_is_ignored_and_a_word_takes_any_config_by_default() {
    let manifest = parse_with("added_later", json!(1)).unwrap();
    assert_eq!(manifest.provides[0].config, json!(true));
}

#[test]
fn a_name_starts_with_a_letter_and_has_no_punctuation() {
    assert!(validate_name("My-plugin_2").is_ok());
    for name in ["", "2d", "-a", "a.b", "a/b", "a b", "é"] {
        assert!(validate_name(name).is_err(), "{name}");
    }
    assert_eq!(
        error_with("name", json!("../up")),
        "\"../up\" cannot be a name; start with a letter, and use letters, digits, `_` and `-`"
    );
}

#[test]
fn a_plugin_must_provide_a_word() {
    assert_eq!(error_with("provides", json!([])), "`provides` is empty");
}

#[test]
fn a_word_can_repeat_only_as_another_kind() {
    let step = json!({ "kind": "step", "name": "work" });
    assert_eq!(error_with("provides", json!([step, step])), "the step `work` is there twice");
    assert!(parse_with("provides", json!([step, { "kind": "selector", "name": "work" }])).is_ok());
}

#[test]
fn a_core_word_is_reserved_only_for_its_own_kind() {
    assert_eq!(
        error_with("provides", json!([{ "kind": "step", "name": "retry" }])),
        "no step can be called `retry`, which the rondo format uses in the same place"
    );
    assert!(parse_with("provides", json!([{ "kind": "selector", "name": "retry" }])).is_ok());
}

#[test]
fn a_config_must_be_a_json_schema() {
    let outcome =
        parse_with("provides", json!([{ "kind": "step", "name": "work", "config": { "type": 1 } }]));
    assert!(
        matches!(outcome, Err(ManifestError::InvalidSchema { key: "config", word, .. }) if word == "work")
    );
}

#[test]
fn a_need_is_true_or_a_list_in_normal_form() {
    let manifest =
        manifest_with_needs(&json!({ "env": true, "read": ["./data/"], "write": [], "http": false }));
    let needs: Vec<_> = manifest.needs().map(|(access, need)| (access.key(), need)).collect();
    assert_eq!(
        needs,
        [("env", AccessNeed::ChosenByRondo), ("read", AccessNeed::Exactly(vec!["data".into()]))]
    );
}

#[test]
fn any_other_need_is_an_error() {
    let malformed = "`needs.read` is neither a list of text nor `true`";
    assert_eq!(error_with("needs", json!({ "read": "data" })), malformed);
    assert_eq!(error_with("needs", json!({ "read": [1] })), malformed);
    assert_eq!(error_with("needs", json!({ "read": [" "] })), "an item under `read` is empty");
}

#[test]
fn an_unknown_need_is_kept_for_a_warning() {
    let manifest = manifest_with_needs(&json!({ "reed": true, "env": true }));
    assert_eq!(manifest.unknown_needs().collect::<Vec<_>>(), ["reed"]);
}

#[test]
fn an_example_keeps_null_and_the_digits_of_a_number() {
    let json = r#"{"config":1.50,"subject":null,"result":null}"#;
    let example: Example = serde_json::from_str(json).unwrap();
    assert_eq!(serde_json::to_string(&example).unwrap(), json);
}

#[test]
fn skip_inspection_must_be_a_json_schema() {
    let outcome =
        parse_with("provides", json!([{ "kind": "step", "name": "work", "skip_inspection": "yes" }]));
    assert!(matches!(outcome, Err(ManifestError::InvalidSchema { key: "skip_inspection", .. })));
}
