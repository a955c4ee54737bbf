//! Tests of config validation.

use serde_json::json;

use super::*;
use crate::plugin::testing::plugin_with_manifest;
use crate::plugin::{Registry, WordKind};

fn word_with_schema(schema: &Json) -> PluginWord {
    let provides = json!([{ "kind": "assertion", "name": "near", "config": schema }]);
    let plugin = plugin_with_manifest(&json!({ "name": "demo", "version": "1", "provides": provides }));
    Registry::of([plugin]).find(WordKind::Assertion, "near").unwrap()
}

fn near() -> PluginWord {
    word_with_schema(&json!({
        "type": "object",
        "properties": {
            "target": { "type": "integer" },
            "unit": { "enum": ["metres", "miles"] },
            "names": { "type": "array", "minItems": 1 },
        },
        "required": ["target"],
        "additionalProperties": false,
    }))
}

fn error(word: &PluginWord, config: Json) -> Diagnostic {
    word.prepare(&config.into()).unwrap_err()
}

#[test]
fn text_is_converted_to_the_type_in_the_schema() {
    let prepared = near().prepare(&json!({ "target": "3" }).into()).unwrap();
    assert_eq!(prepared.to_tree().unwrap(), json!({ "target": 3 }));
}

#[test]
fn a_misspelt_key_is_reported_as_unknown_and_not_as_missing() {
    let expected = invalid_config("unknown key `targt` in `near`".into()).did_you_mean("targt", "target");
    assert_eq!(error(&near(), json!({ "targt": 3 })), expected);
}

#[test]
fn a_misspelt_option_gets_the_nearest_one_as_help() {
    let expected = invalid_config("`near.unit` cannot be \"mils\"".into()).did_you_mean("mils", "miles");
    assert_eq!(error(&near(), json!({ "target": 3, "unit": "mils" })), expected);
}

#[test]
fn an_empty_list_is_reported_as_doing_nothing() {
    assert_eq!(
        error(&near(), json!({ "target": 3, "names": [] })).message,
        "`near.names` is empty, so it would do nothing"
    );
}

#[test]
fn other_errors_keep_the_validators_words() {
    assert_eq!(
        error(&near(), json!({ "target": "far" })).message,
        "`near.target` cannot take this: \"far\" is not of type \"integer\""
    );
}

#[test]
fn the_error_comes_from_the_branch_with_the_right_type() {
    let word =
        word_with_schema(&json!({ "anyOf": [{ "type": "boolean" }, { "type": "array", "minItems": 1 }] }));
    assert_eq!(error(&word, json!([])).message, "`near` is empty, so it would do nothing");
}

#[test]
fn a_template_is_accepted_only_before_expansion() {
    let config: Value = json!({ "target": "{{distance}}" }).into();
    assert!(near().prepare_unexpanded(&config).is_ok());
    assert!(near().prepare(&config).is_err());
}

#[test]
fn a_template_in_a_value_does_not_excuse_an_unknown_key() {
    let error = near().prepare_unexpanded(&json!({ "targt": "{{distance}}" }).into()).unwrap_err();
    assert_eq!(error.message, "unknown key `targt` in `near`");
}

#[test]
fn a_template_in_a_key_may_become_any_key() {
    assert!(near().prepare_unexpanded(&json!({ "{{key}}": 3 }).into()).is_ok());
}

#[test]
fn missing_fields_get_their_defaults_at_any_depth() {
    let word = word_with_schema(&json!({
        "type": "object",
        "default": {},
        "properties": {
            "unit": { "default": "metres" },
            "label": { "type": "string", "default": null },
            "stops": { "type": "array", "items": { "$ref": "#/$defs/stop" } },
        },
        "$defs": { "stop": { "properties": { "minutes": { "default": 5 } } } },
    }));
    let prepared = |config: Json| word.prepare(&config.into()).unwrap().to_tree().unwrap();
    assert_eq!(prepared(Json::Null), json!({ "unit": "metres", "label": null }));
    assert_eq!(
        prepared(json!({ "unit": null, "label": "a", "stops": [{}, { "minutes": 0 }] })),
        json!({ "unit": null, "label": "a", "stops": [{ "minutes": 5 }, { "minutes": 0 }] })
    );
}

#[test]
fn a_union_gives_defaults_only_if_one_branch_is_a_map() {
    let map = |name: &str| json!({ "type": "object", "properties": { name: { "default": 1 } } });
    let prepared = |branches: Json| {
        word_with_schema(&json!({ "anyOf": branches })).prepare(&json!({}).into()).unwrap().to_tree().unwrap()
    };
    assert_eq!(prepared(json!([{ "type": "string" }, map("a")])), json!({ "a": 1 }));
    assert_eq!(prepared(json!([map("a"), map("b")])), json!({}));
}

#[test]
fn only_a_config_that_fits_skip_inspection_needs_none() {
    let needs_inspection = |skipped: Json, config: &str| {
        let provides = json!([{ "kind": "assertion", "name": "near", "skip_inspection": skipped }]);
        let plugin = plugin_with_manifest(&json!({ "name": "demo", "version": "1", "provides": provides }));
        Registry::of([plugin]).provided_words()[0].needs_inspection(&config.into())
    };
    assert!(needs_inspection(Json::Null, "a"));
    assert!(needs_inspection(json!(false), "a"));
    assert!(!needs_inspection(json!(true), "a"));
    assert!(!needs_inspection(json!({ "maxLength": 1 }), "a"));
    assert!(needs_inspection(json!({ "maxLength": 1 }), "ab"));
}

#[test]
fn the_bundled_schemas_have_no_keyword_that_came_after_draft_7() {
    for word in Registry::bundled().provided_words() {
        let schemas = json!([word.config, word.skip_inspection]).to_string();
        for keyword in ["$", "prefixItems", "dependent", "unevaluated", "minContains", "maxContains"] {
            assert!(!schemas.contains(&format!("\"{keyword}")), "{} has {keyword}", word.name);
        }
    }
}
