//! Resolves `$ref`. All code that follows a reference does so through this file.

use std::borrow::Cow;

use serde_json::Value as Json;

use super::keywords::object_entries;

/// The part of `root` that a reference such as `#/$defs/address` points to.
///
/// Only JSON pointers into the same document resolve. Anchors and other documents give `None`.
pub fn resolve_reference<'a>(root: &'a Json, reference: &str) -> Option<&'a Json> {
    root.pointer(reference.strip_prefix('#')?)
}

/// The part of `root` that the `$ref` keyword of `schema` points to, if it has one that resolves.
pub fn referenced_schema<'a>(root: &'a Json, schema: &Json) -> Option<&'a Json> {
    resolve_reference(root, schema["$ref"].as_str()?)
}

/// `schema` with its `$ref` replaced by the keywords of the target. Its own keywords take precedence.
///
/// Only one reference is followed, so the result has a `$ref` again if the target has one.
pub fn inline_reference<'a>(root: &Json, schema: &'a Json) -> Cow<'a, Json> {
    let Some(Json::Object(target)) = referenced_schema(root, schema) else {
        return Cow::Borrowed(schema);
    };
    let mut merged = target.clone();
    for (keyword, value) in object_entries(schema) {
        if keyword != "$ref" {
            merged.insert(keyword.clone(), value.clone());
        }
    }
    Cow::Owned(merged.into())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pointer_resolves_within_the_document() {
        let root = json!({ "$defs": { "id": { "type": "integer" }, "a/b": true }, "anyOf": [false] });
        assert_eq!(resolve_reference(&root, "#/$defs/id"), Some(&json!({ "type": "integer" })));
        assert_eq!(resolve_reference(&root, "#/$defs/a~1b"), Some(&json!(true)));
        assert_eq!(resolve_reference(&root, "#/anyOf/0"), Some(&json!(false)));
        assert_eq!(resolve_reference(&root, "#"), Some(&root));
    }

    #[test]
    fn anchors_other_documents_and_missing_parts_do_not_resolve() {
        let root = json!({ "$defs": { "id": { "$anchor": "id" } } });
        for reference in ["#id", "other.json#/$defs/id", "/$defs/id", "#/$defs/name"] {
            assert_eq!(resolve_reference(&root, reference), None, "{reference}");
        }
    }

    #[test]
    fn a_schema_refers_to_another_only_through_a_textual_ref() {
        let root = json!({ "$defs": { "id": true } });
        assert_eq!(referenced_schema(&root, &json!({ "$ref": "#/$defs/id" })), Some(&json!(true)));
        assert_eq!(referenced_schema(&root, &json!({ "$ref": 1 })), None);
        assert_eq!(referenced_schema(&root, &json!(true)), None);
    }

    #[test]
    fn inlining_keeps_the_keywords_beside_the_reference() {
        let root = json!({ "$defs": { "id": { "type": "integer", "title": "An id" } } });
        let schema = json!({ "$ref": "#/$defs/id", "title": "The owner" });
        assert_eq!(*inline_reference(&root, &schema), json!({ "type": "integer", "title": "The owner" }));
        let dangling = json!({ "$ref": "#/$defs/name" });
        assert_eq!(*inline_reference(&root, &dangling), dangling);
    }
}
