//! Examples and laws of comparing schemas.

use proptest::prelude::*;
use serde_json::{Value as Json, json};

use super::{SchemaRole, compare_schemas};
use crate::schema::ChangeClass::{self, Breaking, Compatible, Wording};
use crate::schema::strategies::{any_schema, object_schema};

/// Each change of an input schema, as "class path message".
fn input_changes(before: &Json, after: &Json) -> Vec<String> {
    let changes = compare_schemas(&[], before, after, SchemaRole::Input);
    changes
        .iter()
        .map(|change| format!("{:?} {} {}", change.class, change.path.join("."), change.message))
        .collect()
}

/// The class of the only change, for an input and then for an output.
fn classes(before: &Json, after: &Json) -> [ChangeClass; 2] {
    [SchemaRole::Input, SchemaRole::Output].map(|role| {
        let changes = compare_schemas(&[], before, after, role);
        assert_eq!(changes.len(), 1, "{changes:?}");
        changes[0].class
    })
}

#[test]
fn a_narrower_schema_breaks_an_input_and_a_wider_one_breaks_an_output() {
    let wide_and_narrow = [
        (json!({ "type": "number" }), json!({ "type": "integer" })),
        (json!({}), json!({ "type": "string" })),
        (json!({ "enum": [1, 2] }), json!({ "const": 1 })),
        (json!({ "minimum": 1 }), json!({ "minimum": 2 })),
        (json!({ "exclusiveMaximum": 2 }), json!({ "exclusiveMaximum": 1 })),
        (json!({}), json!({ "pattern": "a" })),
        (json!({}), json!({ "required": ["id"] })),
        (json!({}), json!(false)),
        (json!({ "anyOf": [{ "const": 1 }, { "const": 2 }] }), json!({ "anyOf": [{ "const": 1 }] })),
        (json!({ "allOf": [{}] }), json!({ "allOf": [{}, { "minimum": 1 }] })),
        (
            json!({ "anyOf": [{ "type": "string" }, { "type": "null" }] }),
            json!({ "type": "string", "title": "A" }),
        ),
    ];
    for (wide, narrow) in wide_and_narrow {
        assert_eq!(classes(&wide, &narrow), [Breaking, Compatible], "{wide} to {narrow}");
        assert_eq!(classes(&narrow, &wide), [Compatible, Breaking], "{narrow} to {wide}");
    }
}

#[test]
fn some_keywords_have_the_same_class_for_input_and_output() {
    assert_eq!(classes(&json!({ "title": "a" }), &json!({ "title": "b" })), [Wording; 2]);
    assert_eq!(classes(&json!({ "default": 1 }), &json!({ "default": 2 })), [Compatible; 2]);
    assert_eq!(classes(&json!({}), &json!({ "x-order": 2 })), [Compatible; 2]);
    assert_eq!(classes(&json!({ "pattern": "a" }), &json!({ "pattern": "b" })), [Breaking; 2]);
    assert_eq!(classes(&json!({ "type": "string" }), &json!({ "type": "integer" })), [Breaking; 2]);
}

#[test]
fn allowing_additional_properties_breaks_nothing() {
    let closed = json!({ "additionalProperties": false });
    assert_eq!(classes(&closed, &json!({})), [Compatible; 2]);
    assert_eq!(classes(&json!({}), &closed), [Breaking, Compatible]);
}

#[test]
fn properties_are_listed_by_name() {
    let before = json!({ "properties": { "a": {}, "b": {}, "c": { "type": "string" } }, "required": ["b"] });
    let after = json!({ "properties": { "b": {}, "c": { "type": "null" }, "d": {}, "e": {} }, "required": ["c", "e"] });
    assert_eq!(
        input_changes(&before, &after),
        [
            "Breaking a is gone",
            "Compatible b is now optional",
            r#"Breaking c.type was "string", and is "null""#,
            "Breaking c is now required",
            "Compatible d is new",
            "Breaking e is new, and required",
        ]
    );
}

#[test]
fn a_change_in_a_shared_recursive_definition_is_listed_once() {
    let schema = |minimum: u32| {
        let node = json!({ "$ref": "#/$defs/node" });
        json!({
            "properties": { "left": node, "right": { "$ref": "#/$defs/node", "title": "Right" } },
            "$defs": { "node": { "properties": { "next": node }, "minProperties": minimum } },
        })
    };
    assert_eq!(input_changes(&schema(1), &schema(0)), ["Compatible left.minProperties was 1, and is 0"]);
}

#[test]
fn a_change_in_an_unreached_definition_is_breaking_unless_it_is_wording() {
    let before = json!({ "$defs": { "id": { "minimum": 1, "title": "a" } } });
    let after = json!({ "$defs": { "id": { "minimum": 0, "title": "b" } } });
    assert_eq!(
        input_changes(&before, &after),
        ["Breaking $defs.id.minimum was 1, and is 0", "Wording $defs.id.title is reworded"]
    );
}

#[test]
fn the_order_of_branches_matters_in_a_tuple_but_not_in_a_union() {
    let changes = |keyword: &str| {
        let before = json!({ keyword: [{ "const": 1 }, { "const": 2 }] });
        input_changes(&before, &json!({ keyword: [{ "const": 2 }, { "const": 1 }] }))
    };
    assert_eq!(changes("anyOf"), [""; 0]);
    assert_eq!(
        changes("prefixItems"),
        [
            "Breaking prefixItems.0.enum was [1], and is [2]",
            "Breaking prefixItems.1.enum was [2], and is [1]"
        ]
    );
}

proptest! {
    #![proptest_config(crate::base::testing::proptest_config())]

    #[test]
    fn moving_a_schema_into_a_definition_is_no_change(schema in any_schema()) {
        let moved = json!({ "$ref": "#/$defs/target", "$defs": { "target": schema } });
        prop_assert_eq!(input_changes(&schema, &moved), [""; 0]);
        prop_assert_eq!(input_changes(&moved, &schema), [""; 0]);
    }

    #[test]
    fn removing_a_property_is_breaking_and_adding_it_is_not(without in object_schema(), property in any_schema()) {
        let mut with = without.clone();
        with["properties"]["extra"] = property;
        prop_assert_eq!(input_changes(&with, &without), ["Breaking extra is gone"]);
        prop_assert_eq!(input_changes(&without, &with), ["Compatible extra is new"]);
    }
}
