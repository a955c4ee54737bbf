//! Examples and laws of fitting.

use proptest::prelude::*;
use serde_json::{Value as Json, json};

use super::fit;
use crate::base::value::Value;
use crate::schema::strategies::{
    any_json, any_schema, schema_with_instance, unambiguous_schema_with_instance,
};

fn fitted(value: &Json, schema: &Json) -> Json {
    fit(&value.clone().into(), schema).to_tree().unwrap()
}

#[test]
fn text_becomes_the_wanted_type() {
    assert_eq!(fitted(&json!("5"), &json!({ "type": "integer" })), json!(5));
    assert_eq!(fitted(&json!("true"), &json!({ "type": "boolean" })), json!(true));
    assert_eq!(fitted(&json!("[1]"), &json!({ "type": "array" })), json!([1]));
    assert_eq!(fitted(&json!("{'a': None}"), &json!({ "type": "object" })), json!({ "a": null }));
}

#[test]
fn data_becomes_text_where_a_string_is_wanted() {
    assert_eq!(fitted(&json!(5), &json!({ "type": "string" })), json!("5"));
    assert_eq!(fitted(&json!({ "a": 1 }), &json!({ "type": "string" })), json!(r#"{"a":1}"#));
}

#[test]
fn a_value_that_cannot_be_converted_stays_as_it_is() {
    assert_eq!(fitted(&json!("five"), &json!({ "type": "integer" })), json!("five"));
    assert_eq!(fitted(&json!("1.5"), &json!({ "type": "integer" })), json!("1.5"));
}

#[test]
fn null_and_the_word_null_are_never_converted_to_each_other() {
    assert_eq!(fitted(&json!(null), &json!({ "type": "string" })), json!(null));
    assert_eq!(fitted(&json!("null"), &json!({ "type": "null" })), json!("null"));
}

#[test]
fn a_number_keeps_its_digits() {
    assert_eq!(fit(&Value::string("1.50"), &json!({ "type": "number" })).json(), "1.50");
}

#[test]
fn the_choices_decide_between_a_number_and_text() {
    let schema = json!({ "enum": [1, "2"] });
    assert_eq!(fitted(&json!(["1", 2, "3", 3]), &json!({ "items": schema })), json!([1, "2", "3", 3]));
}

#[test]
fn fields_without_a_property_follow_additional_properties() {
    let schema = json!({ "properties": { "id": { "type": "string" } }, "additionalProperties": { "type": "integer" } });
    assert_eq!(fitted(&json!({ "id": 1, "age": "2" }), &schema), json!({ "id": "1", "age": 2 }));
}

#[test]
fn tuples_of_old_and_new_drafts_are_fitted_by_position() {
    let old = json!({ "items": [{ "type": "string" }], "additionalItems": { "type": "integer" } });
    let new = json!({ "prefixItems": [{ "type": "string" }], "items": { "type": "integer" } });
    assert_eq!(fitted(&json!([1, "2"]), &old), json!(["1", 2]));
    assert_eq!(fitted(&json!([1, "2"]), &new), json!(["1", 2]));
}

#[test]
fn a_union_prefers_the_branch_with_the_right_tag_even_if_fields_are_missing() {
    let schema = json!({ "oneOf": [
        { "properties": { "kind": { "const": "a" }, "size": { "type": "string" } } },
        { "properties": { "kind": { "const": "b" }, "size": { "type": "integer" } }, "required": ["x", "y"] },
    ] });
    assert_eq!(fitted(&json!({ "kind": "b", "size": "1" }), &schema), json!({ "kind": "b", "size": 1 }));
}

#[test]
fn a_recursive_schema_is_followed_as_deep_as_the_value() {
    let schema = json!({ "properties": { "id": { "type": "integer" }, "next": { "$ref": "#" } } });
    let value = json!({ "next": { "next": { "id": "3" } } });
    assert_eq!(fitted(&value, &schema), json!({ "next": { "next": { "id": 3 } } }));
}

#[test]
fn a_cycle_of_references_ends() {
    let schema = json!({ "allOf": [{ "$ref": "#" }, { "$ref": "#" }], "type": "integer" });
    assert_eq!(fitted(&json!("1"), &schema), json!(1));
}

/// Writes every number and boolean as text, as a CSV file or a command line would give it.
fn with_scalars_as_text(json: &Json) -> Json {
    match json {
        Json::Bool(_) | Json::Number(_) => json.to_string().into(),
        Json::Array(elements) => elements.iter().map(with_scalars_as_text).collect(),
        Json::Object(fields) => {
            fields.iter().map(|(name, field)| (name.clone(), with_scalars_as_text(field))).collect()
        }
        Json::Null | Json::String(_) => json.clone(),
    }
}

proptest! {
    #![proptest_config(crate::base::testing::proptest_config())]

    #[test]
    fn fitting_twice_gives_the_same_as_fitting_once(schema in any_schema(), value in any_json()) {
        let once = fitted(&value, &schema);
        prop_assert_eq!(fitted(&once, &schema), once);
    }

    #[test]
    fn a_value_that_already_fits_keeps_its_exact_text((schema, instance) in schema_with_instance()) {
        let value = Value::parse(format!("{instance:#}")).unwrap();
        let result = fit(&value, &schema);
        prop_assert_eq!(result.json(), value.json());
    }

    #[test]
    fn scalars_written_as_text_get_their_types_back((schema, instance) in unambiguous_schema_with_instance()) {
        prop_assert_eq!(fitted(&with_scalars_as_text(&instance), &schema), instance);
    }

    #[test]
    fn a_reference_to_a_schema_fits_like_the_schema((schema, instance) in schema_with_instance()) {
        let value = with_scalars_as_text(&instance);
        let reference = json!({ "$ref": "#/$defs/target", "$defs": { "target": schema } });
        prop_assert_eq!(fitted(&value, &reference), fitted(&value, &schema));
    }
}
