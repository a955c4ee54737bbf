//! Reads only as much of a variable or of the response as an expression uses. Converting a large value to
//! CEL costs far more than skipping over its text.

use std::collections::BTreeMap;

use kit::{Result, decode};
use serde_json::value::RawValue;
use serde_json::{Map, Value as Json};

/// The fields that follow a variable's name in an expression. An empty path means that all of it is used.
pub type FieldPath<'a> = &'a [String];

const RESPONSE_FIELDS: [&str; 11] = [
    "is_error",
    "error",
    "duration_ms",
    "http_status",
    "has_secret",
    "arguments",
    "result",
    "tool",
    "server",
    "notifications",
    "update",
];

/// Parses `json`, and leaves out the fields that none of `paths` leads into.
pub fn decode_used_fields(json: &str, paths: &[FieldPath]) -> Result<Json> {
    if uses_whole_value(paths) {
        return decode(json);
    }
    let Ok(fields) = decode::<BTreeMap<String, &RawValue>>(json) else {
        return decode(json);
    };
    // If a field is missing, the error message will show the whole map.
    if paths.iter().any(|path| !fields.contains_key(&path[0])) {
        return decode(json);
    }
    let mut used_fields = Map::new();
    for (name, field) in fields {
        let paths_below: Vec<FieldPath> =
            paths.iter().filter(|path| path[0] == name).map(|path| &path[1..]).collect();
        if !paths_below.is_empty() {
            used_fields.insert(name, decode_used_fields(field.get(), &paths_below)?);
        }
    }
    Ok(Json::Object(used_fields))
}

/// Builds the map `response` from the host's fields. Only used ones are fetched, as `result` may be large.
pub fn response(paths: &[FieldPath]) -> Result<Json> {
    let names = if uses_whole_value(paths) {
        RESPONSE_FIELDS.to_vec()
    } else {
        paths.iter().map(|path| path[0].as_str()).collect()
    };
    let mut fields = Map::new();
    for name in names {
        if let Some(value) = kit::response_field(name)? {
            fields.insert(name.to_owned(), value);
        }
    }
    Ok(Json::Object(fields))
}

fn uses_whole_value(paths: &[FieldPath]) -> bool {
    paths.iter().any(|path| path.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn used_fields(paths: &[&str]) -> String {
        let paths: Vec<Vec<String>> =
            paths.iter().map(|path| path.split_terminator('.').map(str::to_owned).collect()).collect();
        let paths: Vec<FieldPath> = paths.iter().map(Vec::as_slice).collect();
        decode_used_fields(r#"{"a": {"x": 1, "y": 2}, "b": 3}"#, &paths).unwrap().to_string()
    }

    #[test]
    fn unused_fields_are_left_out() {
        assert_eq!(used_fields(&["a.x"]), r#"{"a":{"x":1}}"#);
        assert_eq!(used_fields(&["a.y", "b"]), r#"{"a":{"y":2},"b":3}"#);
    }

    #[test]
    fn a_map_is_complete_if_it_is_used_whole_or_lacks_a_field() {
        assert_eq!(used_fields(&["a.x", ""]), r#"{"a":{"x":1,"y":2},"b":3}"#);
        assert_eq!(used_fields(&["a.z"]), r#"{"a":{"x":1,"y":2}}"#);
    }
}
