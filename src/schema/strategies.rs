//! Generators of schemas and JSON values for property tests.

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use serde_json::{Value as Json, json};

/// There are few names, so that a generated value often has a field that a generated schema names.
const FIELD_NAME: &str = "[a-c]";

/// Any small JSON value. Many of its strings can be read as another type.
pub fn any_json() -> impl Strategy<Value = Json> {
    let scalar = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        (-3..3).prop_map(Json::from),
        any_text().prop_map(Json::from),
    ];
    scalar.prop_recursive(3, 16, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Json::from),
            btree_map(FIELD_NAME, inner, 0..3).prop_map(Json::from_iter),
        ]
    })
}

pub fn any_schema() -> impl Strategy<Value = Json> {
    schema_with_instance().prop_map(|(schema, _)| schema)
}

/// A schema, and a value that is valid for it.
pub fn schema_with_instance() -> impl Strategy<Value = (Json, Json)> {
    scalar_with_instance().prop_recursive(3, 16, 3, |inner| {
        prop_oneof![
            array_with_instance(inner.clone()),
            object_with_instance(inner.clone()),
            union_with_instance(inner),
        ]
    })
}

/// Like [`schema_with_instance`], but with no unions, so that each part of the value has one possible type.
pub fn unambiguous_schema_with_instance() -> impl Strategy<Value = (Json, Json)> {
    scalar_with_instance().prop_recursive(3, 16, 3, |inner| {
        prop_oneof![array_with_instance(inner.clone()), object_with_instance(inner)]
    })
}

/// The schema of an object, as a tool's `inputSchema` is.
pub fn object_schema() -> impl Strategy<Value = Json> {
    object_with_instance(schema_with_instance()).prop_map(|(schema, _)| schema)
}

fn any_text() -> impl Strategy<Value = String> {
    r#"[a-z]{0,3}|[0-2]|1\.5|true|null|\["1",2\]|\{"a":"1"\}"#
}

fn scalar_with_instance() -> impl Strategy<Value = (Json, Json)> {
    prop_oneof![
        any::<bool>().prop_map(|flag| (json!({ "type": "boolean" }), json!(flag))),
        (-3..3).prop_map(|number| (json!({ "type": "integer", "minimum": number }), json!(number))),
        Just((json!({ "type": ["number", "null"] }), json!(1.5))),
        any_text().prop_map(|text| (json!({ "type": "string" }), json!(text))),
        Just((json!({ "enum": ["1", 2, "three"] }), json!(2))),
    ]
}

fn array_with_instance(element: impl Strategy<Value = (Json, Json)>) -> impl Strategy<Value = (Json, Json)> {
    (element, 0..3_usize).prop_map(|((schema, instance), length)| {
        (json!({ "type": "array", "items": schema }), json!(vec![instance; length]))
    })
}

fn object_with_instance(field: impl Strategy<Value = (Json, Json)>) -> impl Strategy<Value = (Json, Json)> {
    btree_map(FIELD_NAME, (field, any::<bool>()), 0..4).prop_map(|fields| {
        let mut schema = json!({ "type": "object", "properties": {} });
        let mut instance = json!({});
        let mut required = Vec::new();
        for (name, ((field_schema, field_instance), is_required)) in fields {
            schema["properties"][&name] = field_schema;
            instance[&name] = field_instance;
            if is_required {
                required.push(name);
            }
        }
        schema["required"] = required.into();
        (schema, instance)
    })
}

fn union_with_instance(branch: impl Strategy<Value = (Json, Json)>) -> impl Strategy<Value = (Json, Json)> {
    (vec(branch, 2), 0..2_usize).prop_map(|(branches, chosen)| {
        (json!({ "anyOf": [branches[0].0, branches[1].0] }), branches[chosen].1.clone())
    })
}
