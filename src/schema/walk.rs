//! Listing the parts of a schema or of a value, each with its JSON pointer.

use serde_json::Value as Json;

use super::keywords::{array_or_empty, object_entries};
use super::pointer::field_pointer;

const MAPS_OF_SCHEMAS: [&str; 5] =
    ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"];
const SCHEMAS_OR_LISTS: [&str; 13] = [
    "items",
    "prefixItems",
    "additionalItems",
    "additionalProperties",
    "contains",
    "propertyNames",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
];

/// The schema and every schema that is written inside it, the outer ones first. References are not followed.
pub fn subschemas(root: &Json) -> Vec<(String, &Json)> {
    let mut all = vec![(String::new(), root)];
    let mut next = 0;
    while let Some((pointer, schema)) = all.get(next).cloned() {
        next += 1;
        for keyword in MAPS_OF_SCHEMAS {
            all.extend(
                object_entries(&schema[keyword])
                    .map(|(name, inner)| (field_pointer(&format!("{pointer}/{keyword}"), name), inner)),
            );
        }
        for keyword in SCHEMAS_OR_LISTS {
            all.extend(
                schema
                    .get(keyword)
                    .filter(|inner| inner.is_object())
                    .map(|inner| (format!("{pointer}/{keyword}"), inner)),
            );
            all.extend(
                array_or_empty(&schema[keyword])
                    .iter()
                    .enumerate()
                    .map(|(index, inner)| (format!("{pointer}/{keyword}/{index}"), inner)),
            );
        }
    }
    all
}

/// In written order. An empty list or map counts as a scalar, unless it is the whole value.
pub fn scalars_in(value: &Json) -> Vec<(String, &Json)> {
    let mut scalars = Vec::new();
    add_scalars(value, String::new(), &mut scalars);
    scalars
}

fn add_scalars<'a>(value: &'a Json, pointer: String, scalars: &mut Vec<(String, &'a Json)>) {
    match value {
        Json::Object(fields) if !fields.is_empty() || pointer.is_empty() => {
            for (name, field) in fields {
                add_scalars(field, field_pointer(&pointer, name), scalars);
            }
        }
        Json::Array(items) if !items.is_empty() || pointer.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                add_scalars(item, format!("{pointer}/{index}"), scalars);
            }
        }
        _ => scalars.push((pointer, value)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn data_inside_a_schema_is_no_subschema() {
        let schema = json!({ "properties": { "items": { "anyOf": [{}], "default": { "items": {} } } } });
        let pointers: Vec<String> = subschemas(&schema).into_iter().map(|(pointer, _)| pointer).collect();
        assert_eq!(pointers, ["", "/properties/items", "/properties/items/anyOf/0"]);
    }
}
