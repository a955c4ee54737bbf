//! The paths under `ignore`, which name the parts of a JSON output that a snapshot does not compare.

use super::tree::JsonTree;
use crate::base::diagnostic::{Code, Diagnostic};

/// These characters belong to filters and queries, which an ignored path cannot have.
const QUERY_CHARACTERS: [char; 7] = ['(', '?', '*', '|', ',', '#', '\\'];

/// A path such as `.items.#.id`, `$.items[*].id` or `$..id`.
///
/// The selector plugins cannot evaluate it, because they return values and this needs their places.
#[derive(Clone)]
pub struct IgnoredPath(Vec<IgnoredSegment>);

#[derive(Clone)]
enum IgnoredSegment {
    /// One key of an object, or one index of an array.
    Child(String),
    /// `#` or `*`.
    AllChildren,
    /// `..`, which applies the rest of the path here and at every level below.
    AnyDepth,
}

impl IgnoredPath {
    pub fn parse(path: &str) -> Result<Self, Diagnostic> {
        match parse_segments(path) {
            Some(segments) if !segments.is_empty() => Ok(Self(segments)),
            _ => Err(Diagnostic::error(
                Code::InvalidValue,
                format!(
                    "`{path}` is no plain path; write it as in `.items.#.id`, `$.items[*].id` or `$..id`"
                ),
            )),
        }
    }

    /// Removes the fields that the path names. An element of an array is replaced, so that the others keep
    /// their indexes.
    pub fn remove_from(&self, json: &mut JsonTree) {
        hide(&self.0, json, None);
    }

    /// Whether the path leads into the field with this name, and on from there.
    pub fn is_inside(&self, key: &str) -> bool {
        matches!(self.0.as_slice(), [IgnoredSegment::Child(first), _, ..] if first == key)
    }

    /// Puts `replacement` in the place of each value that the path names.
    pub fn replace_in(&self, json: &mut JsonTree, replacement: &str) {
        hide(&self.0, json, Some(replacement));
    }
}

fn parse_segments(path: &str) -> Option<Vec<IgnoredSegment>> {
    let mut segments = Vec::new();
    let mut rest = path.strip_prefix('$').unwrap_or(path);
    while !rest.is_empty() {
        if rest.starts_with("..") {
            segments.push(IgnoredSegment::AnyDepth);
        }
        rest = rest.trim_start_matches('.');
        let (name, after) = match rest.strip_prefix('[') {
            Some(in_brackets) => in_brackets.split_once(']')?,
            None => rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())),
        };
        segments.push(IgnoredSegment::parse(name)?);
        rest = after;
    }
    Some(segments)
}

impl IgnoredSegment {
    fn parse(name: &str) -> Option<Self> {
        let unquoted =
            ['\'', '"'].into_iter().find_map(|quote| name.strip_prefix(quote)?.strip_suffix(quote));
        if let Some(key) = unquoted {
            Some(Self::Child(key.to_owned()))
        } else if name == "#" || name == "*" {
            Some(Self::AllChildren)
        } else if name.is_empty() || name.contains(QUERY_CHARACTERS) {
            None
        } else {
            Some(Self::Child(name.to_owned()))
        }
    }

    fn matches(&self, key_or_index: &str) -> bool {
        match self {
            Self::Child(name) => name == key_or_index,
            Self::AllChildren | Self::AnyDepth => true,
        }
    }
}

/// Without a `replacement`, fields are removed.
fn hide(path: &[IgnoredSegment], json: &mut JsonTree, replacement: Option<&str>) {
    let Some((segment, rest)) = path.split_first() else { return };
    let mut path_in_children = rest;
    if matches!(segment, IgnoredSegment::AnyDepth) {
        hide(rest, json, replacement);
        path_in_children = path;
    }
    let hide_in_child = |child: &mut JsonTree| {
        if path_in_children.is_empty() {
            *child = JsonTree::String(replacement.unwrap_or("<ignored>").to_owned());
        } else {
            hide(path_in_children, child, replacement);
        }
    };
    match json {
        JsonTree::Object(fields) if path_in_children.is_empty() && replacement.is_none() => {
            fields.retain(|key, _| !segment.matches(key))
        }
        JsonTree::Object(fields) => {
            for (key, field) in fields {
                if segment.matches(key) {
                    hide_in_child(field);
                }
            }
        }
        JsonTree::Array(elements) => {
            for (index, element) in elements.iter_mut().enumerate() {
                if segment.matches(&index.to_string()) {
                    hide_in_child(element);
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;

    fn without(path: &str, json: Json) -> Json {
        let mut tree = JsonTree::of(&json.into()).unwrap();
        IgnoredPath::parse(path).unwrap().remove_from(&mut tree);
        serde_json::to_value(tree).unwrap()
    }

    #[test]
    fn dot_paths_and_json_paths_mean_the_same() {
        for path in [".items.#.id", "items.*.id", "$.items[*].id", "$['items'][*][\"id\"]"] {
            let json = json!({"id": 0, "items": [{"id": 1, "name": "a"}, {"id": 2}, 3]});
            assert_eq!(without(path, json), json!({"id": 0, "items": [{"name": "a"}, {}, 3]}), "{path}");
        }
    }

    #[test]
    fn two_dots_reach_every_level() {
        assert_eq!(without("$..id", json!({"id": 0, "a": [{"id": 1, "b": 2}]})), json!({"a": [{"b": 2}]}));
    }

    #[test]
    fn an_ignored_element_keeps_its_place() {
        assert_eq!(without("$[1]", json!([1, 2, 3])), json!([1, "<ignored>", 3]));
    }

    #[test]
    fn a_quoted_key_is_taken_literally() {
        assert_eq!(without("$['*.a']", json!({"*.a": 1, "b": {"a": 2}})), json!({"b": {"a": 2}}));
    }

    #[test]
    fn queries_and_incomplete_paths_are_errors() {
        for path in ["", "$", ".", "a.", "$..", "a[1", "a[1,2]", "$[?(@.id)]", "a.#(b==1)", "a|b"] {
            assert!(IgnoredPath::parse(path).is_err(), "{path}");
        }
    }
}
