//! Examples of the arguments that are made up for a schema.

use proptest::prelude::*;
use serde_json::{Value as Json, json};

use super::sample_arguments;
use crate::schema::strategies::object_schema;

/// The sample for one required argument with this schema.
fn sample_of(schema: Json) -> Json {
    let mut sample = sample_arguments(&json!({ "properties": { "x": schema }, "required": ["x"] }));
    sample.arguments["x"].take()
}

#[test]
fn defaults_examples_and_choices_are_used_before_anything_is_invented() {
    let sample = sample_arguments(&json!({
        "properties": {
            "default": { "default": 5, "examples": [6] },
            "example": { "default": null, "examples": [6] },
            "choice": { "enum": ["a", "b"] },
            "optional": { "type": "string" },
            "user": { "properties": { "ids": { "type": "array", "minItems": 2, "items": {} } }, "required": ["ids"] },
        },
        "required": ["choice", "user"],
    }));
    assert_eq!(
        sample.arguments,
        json!({ "default": 5, "example": 6, "choice": "a", "user": { "ids": ["example", "example"] } })
    );
    assert_eq!(sample.invented_paths, ["user.ids"]);
    assert!(sample.is_valid);
}

#[test]
fn optional_arguments_are_dropped_if_they_make_the_sample_invalid() {
    let sample =
        sample_arguments(&json!({ "properties": { "limit": { "type": "integer", "default": "all" } } }));
    assert_eq!(sample.arguments, json!({}));
    assert!(sample.is_valid);
}

#[test]
fn a_number_is_the_allowed_one_nearest_to_one() {
    assert_eq!(sample_of(json!({ "type": "integer" })), json!(1));
    assert_eq!(sample_of(json!({ "type": "integer", "exclusiveMinimum": 4 })), json!(5));
    assert_eq!(sample_of(json!({ "type": "integer", "exclusiveMaximum": 0 })), json!(-1));
    assert_eq!(sample_of(json!({ "type": "integer", "minimum": 11, "multipleOf": 5 })), json!(15));
    assert_eq!(sample_of(json!({ "type": "number", "minimum": 0.25, "maximum": 0.75 })), json!(0.5));
}

#[test]
fn a_string_follows_its_format_pattern_or_length() {
    assert_eq!(sample_of(json!({ "format": "date" })), json!("2026-01-31"));
    assert_eq!(sample_of(json!({ "pattern": r"^(id|key)-[A-Z]{2}\d+x?$" })), json!("id-AA1"));
    assert_eq!(sample_of(json!({ "pattern": "^.*$", "minLength": 3 })), json!("aaa"));
    assert_eq!(sample_of(json!({ "minLength": 9 })), json!("exampleex"));
    assert_eq!(sample_of(json!({ "maxLength": 2 })), json!("ex"));
}

#[test]
fn the_elements_of_a_set_differ() {
    let set_of =
        |name| json!({ "type": "array", "items": { "type": name }, "minItems": 2, "uniqueItems": true });
    assert_eq!(sample_of(set_of("string")), json!(["example", "example1"]));
    assert_eq!(sample_of(set_of("integer")), json!([1, 2]));
}

#[test]
fn a_recursive_schema_ends_in_an_empty_array() {
    let schema =
        json!({ "properties": { "c": { "type": "array", "items": { "$ref": "#" } } }, "required": ["c"] });
    let sample = sample_arguments(&schema);
    assert_eq!(sample.arguments, json!({ "c": [{ "c": [{ "c": [] }] }] }));
    assert!(sample.is_valid);
}

#[test]
fn a_huge_minimum_length_gives_a_short_sample_that_is_marked_invalid() {
    let sample =
        sample_arguments(&json!({ "properties": { "x": { "minLength": 1_000_000 } }, "required": ["x"] }));
    assert_eq!(sample.arguments["x"].as_str().unwrap().len(), 100);
    assert!(!sample.is_valid);
}

proptest! {
    #![proptest_config(crate::base::testing::proptest_config())]

    #[test]
    fn an_ordinary_schema_accepts_its_sample(schema in object_schema()) {
        let arguments = sample_arguments(&schema).arguments;
        prop_assert!(jsonschema::is_valid(&schema, &arguments), "{}", arguments);
    }
}
