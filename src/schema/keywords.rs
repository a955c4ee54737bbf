//! Reads single keywords of a schema. A server may send any JSON, so a malformed keyword counts as absent.

use serde_json::Value as Json;

/// The elements of an array, or none for any other value.
pub fn array_or_empty(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

/// Like `schema[name]`. A schema has few keywords, and comparing them is several times quicker than hashing one.
pub fn keyword<'a>(schema: &'a Json, name: &str) -> &'a Json {
    const MAX_COMPARED: usize = 16;
    match schema {
        Json::Object(fields) if fields.len() <= MAX_COMPARED => {
            fields.iter().find(|(key, _)| *key == name).map_or(&Json::Null, |(_, value)| value)
        }
        _ => &schema[name],
    }
}

/// The keys and values of an object, or none for any other value.
pub fn object_entries(json: &Json) -> impl Iterator<Item = (&String, &Json)> {
    json.as_object().into_iter().flatten()
}

/// The values of a keyword such as `type`, which holds either one value or an array of them.
pub fn one_or_many(json: &Json) -> &[Json] {
    match json {
        Json::Array(values) => values,
        value => std::slice::from_ref(value),
    }
}

/// The names under `required`.
pub fn required_names(schema: &Json) -> impl Iterator<Item = &str> {
    array_or_empty(keyword(schema, "required")).iter().filter_map(Json::as_str)
}

/// The names under `type`.
pub fn type_names(schema: &Json) -> impl Iterator<Item = &str> {
    one_or_many(keyword(schema, "type")).iter().filter_map(Json::as_str)
}

/// The branches of `anyOf`, and then those of `oneOf`.
pub fn union_branches(schema: &Json) -> impl Iterator<Item = &Json> {
    array_or_empty(&schema["anyOf"]).iter().chain(array_or_empty(&schema["oneOf"]))
}
