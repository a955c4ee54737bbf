//! Finds the properties that an object must have to match a schema.

use std::collections::HashSet;

use indexmap::IndexSet;
use serde_json::Value as Json;

use super::keywords::{array_or_empty, required_names};
use super::reference::resolve_reference;

/// The properties that `root` requires, itself or through `allOf` and `$ref`.
///
/// The branches of `anyOf` and `oneOf` are left out, because a value may match another branch.
pub fn required_properties(root: &Json) -> IndexSet<&str> {
    let mut required = IndexSet::new();
    let mut followed_references = HashSet::new();
    let mut pending = vec![root];
    while let Some(schema) = pending.pop() {
        required.extend(required_names(schema));
        // They are pushed in reverse, so that they are popped in written order.
        pending.extend(array_or_empty(&schema["allOf"]).iter().rev());
        if let Some(reference) = schema["$ref"].as_str()
            && followed_references.insert(reference)
            && let Some(target) = resolve_reference(root, reference)
        {
            pending.push(target);
        }
    }
    required
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn all_of_and_references_count_but_unions_do_not() {
        let schema = json!({
            "required": ["own"],
            "allOf": [{ "required": ["first"] }, { "required": ["second", "own"] }],
            "anyOf": [{ "required": ["optional"] }],
            "$ref": "#/$defs/base",
            "$defs": { "base": { "required": ["inherited"] } },
        });
        assert_eq!(Vec::from_iter(required_properties(&schema)), ["own", "inherited", "first", "second"]);
    }

    #[test]
    fn a_cycle_of_references_ends() {
        let schema = json!({ "required": ["id"], "allOf": [{ "$ref": "#" }] });
        assert_eq!(Vec::from_iter(required_properties(&schema)), ["id"]);
    }
}
