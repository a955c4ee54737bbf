//! Reads single keywords of a schema. A server may send any JSON, so a malformed keyword counts as absent.

use serde_json::Value as Json;

/// The elements of an array, or none for any other value.
pub fn array_or_empty(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

/// The names under `required`.
pub fn required_names(schema: &Json) -> impl Iterator<Item = &str> {
    array_or_empty(&schema["required"]).iter().filter_map(Json::as_str)
}
