//! Lists how a schema has changed, and whether each change can break a client.
//!
//! [`SchemaComparer`] walks both versions together. `classify.rs` judges the change of a single keyword.

mod classify;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::HashSet;

use indexmap::IndexSet;
use serde_json::{Value as Json, json};

pub use self::classify::SchemaRole;
use self::classify::{ValueSetChange, classify_keyword};
use super::change::{Change, ChangeClass, differing_keys};
use super::keywords::{array_or_empty, object_entries, required_names, union_branches};
use super::reference::inline_reference;

/// Keywords that hold named schemas for `$ref` to point to.
const DEFINITION_KEYWORDS: [&str; 2] = ["$defs", "definitions"];
/// Keywords that hold either one schema or a plain value such as `false`.
const SUBSCHEMA_KEYWORDS: [&str; 2] = ["items", "additionalProperties"];
/// Keywords that hold an array of schemas.
const SCHEMA_LIST_KEYWORDS: [&str; 4] = ["anyOf", "oneOf", "allOf", "prefixItems"];

/// The changes from `before` to `after`, which must both be [normalized](super::normalize()).
///
/// The path of each change starts with `path`. It leaves out `properties` and goes through references,
/// so that it reads like the path of a value.
pub fn compare_schemas(path: &[&str], before: &Json, after: &Json, role: SchemaRole) -> Vec<Change> {
    let mut comparer = SchemaComparer {
        before_root: before,
        after_root: after,
        role,
        followed_references: HashSet::new(),
        changes: Vec::new(),
    };
    comparer.compare(path, before, after);
    comparer.compare_unreached_definitions(path);
    comparer.changes
}

struct SchemaComparer<'a> {
    before_root: &'a Json,
    after_root: &'a Json,
    role: SchemaRole,
    /// Each pair of schemas with a `$ref` is compared once, which also ends any cycle.
    followed_references: HashSet<[String; 2]>,
    changes: Vec<Change>,
}

impl SchemaComparer<'_> {
    /// Compares the definitions that only `not`, `then` or an anchor leads to, or nothing at all.
    ///
    /// A model reads these too. Their effect is not known, so all but a rewording counts as breaking.
    fn compare_unreached_definitions(&mut self, path: &[&str]) {
        let first_new_change = self.changes.len();
        for keyword in DEFINITION_KEYWORDS {
            let before = &self.before_root[keyword];
            let after = &self.after_root[keyword];
            for name in differing_keys(before, after) {
                if !before[name].is_null() && !after[name].is_null() {
                    let reference = json!({ "$ref": format!("#/{keyword}/{name}") });
                    self.compare(&[path, &[keyword, name]].concat(), &reference, &reference);
                }
            }
        }
        for change in &mut self.changes[first_new_change..] {
            if change.class != ChangeClass::Wording {
                change.class = ChangeClass::Breaking;
            }
        }
    }

    /// Compares two subschemas, and the targets of their references.
    fn compare(&mut self, path: &[&str], before: &Json, after: &Json) {
        let is_same_lone_keyword = object_entries(before).count() == 1 && before == after;
        match (before.get("$ref"), after.get("$ref")) {
            (None, None) => self.compare_keywords(path, before, after),
            (Some(old), Some(new)) if old == new && !is_same_lone_keyword => {
                // The target is compared on its own, so that its changes are listed once for all its uses.
                let reference = json!({ "$ref": old });
                self.compare(path, &reference, &reference);
                self.compare_keywords(path, before, after);
            }
            _ => {
                let is_first_visit = self.followed_references.insert([before.to_string(), after.to_string()]);
                if is_first_visit {
                    let before = inline_reference(self.before_root, before);
                    let after = inline_reference(self.after_root, after);
                    self.compare_keywords(path, &before, &after);
                }
            }
        }
    }

    fn compare_keywords(&mut self, path: &[&str], before: &Json, after: &Json) {
        let before = &*with_const_as_enum(before);
        let after = &*with_const_as_enum(after);
        // The schema `false` allows no value at all.
        if before == false || after == false {
            if before != after {
                let change = ValueSetChange { loses_values: after == false, gains_values: before == false };
                self.changes.push(Change::of_value(self.role.classify(change), path, before, after));
            }
            return;
        }
        self.compare_properties(path, before, after);
        if is_union(before) != is_union(after) {
            let class = self.classify_union_on_one_side(before, after);
            self.changes.push(Change::of_value(class, path, before, after));
            return;
        }

        let mut remaining = differing_keys(before, after);
        for keyword in ["properties", "required"].into_iter().chain(DEFINITION_KEYWORDS) {
            remaining.shift_remove(keyword);
        }
        for keyword in SUBSCHEMA_KEYWORDS {
            if before[keyword].is_object() && after[keyword].is_object() {
                self.compare(&child_path(path, keyword), &before[keyword], &after[keyword]);
                remaining.shift_remove(keyword);
            }
        }
        for keyword in SCHEMA_LIST_KEYWORDS {
            self.compare_schema_lists(path, keyword, &before[keyword], &after[keyword]);
            remaining.shift_remove(keyword);
        }
        for keyword in remaining {
            let old = &before[keyword];
            let new = &after[keyword];
            let class = classify_keyword(keyword, old, new, self.role);
            self.changes.push(Change::of_value(class, &child_path(path, keyword), old, new));
        }
    }

    fn compare_properties(&mut self, path: &[&str], before: &Json, after: &Json) {
        let names: IndexSet<&str> = property_names(before).chain(property_names(after)).collect();
        for name in names {
            let path = child_path(path, name);
            if let Some(old) = before["properties"].get(name)
                && let Some(new) = after["properties"].get(name)
            {
                self.compare(&path, old, new);
            }
            if let Some((class, message)) = self.presence_change(name, before, after) {
                let change = Change::new(class, &path, message);
                self.changes
                    .push(change.with_values(&before["properties"][name], &after["properties"][name]));
            }
        }
    }

    /// The class and the message, if a property was added or removed, or became required or optional.
    fn presence_change(
        &self,
        name: &str,
        before: &Json,
        after: &Json,
    ) -> Option<(ChangeClass, &'static str)> {
        let was_defined = before["properties"].get(name).is_some();
        let is_defined = after["properties"].get(name).is_some();
        let was_required = required_names(before).any(|required| required == name);
        let is_required = required_names(after).any(|required| required == name);
        let is_new = is_defined && !was_defined;
        if was_defined && !is_defined {
            Some((ChangeClass::Breaking, "is gone"))
        } else if is_required && !was_required {
            let message = if is_new { "is new, and required" } else { "is now required" };
            Some((self.role.classify(ValueSetChange::NARROWER), message))
        } else if is_new {
            Some((ChangeClass::Compatible, "is new"))
        } else if was_required && !is_required {
            Some((self.role.classify(ValueSetChange::WIDER), "is now optional"))
        } else {
            None
        }
    }

    /// Compares the arrays under one of [`SCHEMA_LIST_KEYWORDS`], position by position if they are equally long.
    fn compare_schema_lists(&mut self, path: &[&str], keyword: &str, before: &Json, after: &Json) {
        let path = child_path(path, keyword);
        let old = array_or_empty(before);
        let new = array_or_empty(after);
        let has_removed = old.iter().any(|schema| !new.contains(schema));
        let has_added = new.iter().any(|schema| !old.contains(schema));
        let is_union = matches!(keyword, "anyOf" | "oneOf");
        if old.len() != new.len() {
            // A further branch of a union allows more values. A further schema in the other lists allows fewer.
            let change = if is_union {
                ValueSetChange { loses_values: has_removed, gains_values: has_added }
            } else {
                ValueSetChange { loses_values: has_added, gains_values: has_removed }
            };
            self.changes.push(Change::of_value(self.role.classify(change), &path, before, after));
            return;
        }
        // A branch that only moved is still compared with itself, since the targets of its references may differ.
        let is_only_reordered = is_union && !has_removed && !has_added;
        let counterparts = if is_only_reordered { old } else { new };
        for (index, (schema, counterpart)) in old.iter().zip(counterparts).enumerate() {
            self.compare(&child_path(&path, &index.to_string()), schema, counterpart);
        }
    }

    /// Judges a change such as that from `string` to `anyOf: [string, null]`, or the reverse.
    fn classify_union_on_one_side(&self, before: &Json, after: &Json) -> ChangeClass {
        if is_branch_of(before, after) {
            self.role.classify(ValueSetChange::WIDER)
        } else if is_branch_of(after, before) {
            self.role.classify(ValueSetChange::NARROWER)
        } else {
            ChangeClass::Breaking
        }
    }
}

fn child_path<'a>(path: &[&'a str], segment: &'a str) -> Vec<&'a str> {
    [path, &[segment]].concat()
}

/// The names under `properties`, and then those under `required`, which may have others.
fn property_names(schema: &Json) -> impl Iterator<Item = &str> {
    object_entries(&schema["properties"]).map(|(name, _)| name.as_str()).chain(required_names(schema))
}

fn is_union(schema: &Json) -> bool {
    schema.get("anyOf").is_some() || schema.get("oneOf").is_some()
}

/// Whether `union` has `schema` as a branch, apart from the annotations that stay outside a union.
fn is_branch_of(schema: &Json, union: &Json) -> bool {
    let mut keywords = schema.as_object().cloned().unwrap_or_default();
    keywords.retain(|keyword, _| !matches!(keyword.as_str(), "title" | "description" | "default"));
    union_branches(union).any(|branch| branch.as_object() == Some(&keywords))
}

/// Writes `const: x` as `enum: [x]`, so that the two forms can be compared.
fn with_const_as_enum(schema: &Json) -> Cow<'_, Json> {
    let Some(constant) = schema.get("const") else { return Cow::Borrowed(schema) };
    let mut keywords = schema.as_object().cloned().unwrap_or_default();
    keywords.remove("const");
    keywords.insert("enum".to_owned(), json!([constant]));
    Cow::Owned(keywords.into())
}
