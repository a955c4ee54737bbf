//! How a JSON Schema has changed, and whether that can break those who rely on it.

use std::borrow::Cow;
use std::collections::HashSet;

use serde_json::{Map, Value as Json};

use super::list;
use crate::schema::{Change, ChangeClass, differing_keys, referenced_schema};

#[derive(Clone, Copy, PartialEq)]
pub enum Flow {
    /// The client writes these values, so a schema that allows less breaks it.
    In,
    /// The client reads them, so one that allows more does.
    Out,
}

/// Both schemas are in stable order. A path leaves out `properties` and follows `$ref`s.
pub fn schema_changes(path: &[&str], before: &Json, after: &Json, flow: Flow) -> Vec<Change> {
    let mut walk = Walk { roots: [before, after], flow, followed: HashSet::new(), changes: Vec::new() };
    walk.schema(path, before, after);
    // Those that only `not`, `then` or an anchor leads to, or nothing at all: a model reads them too.
    let direct = walk.changes.len();
    for key in ["$defs", "definitions"] {
        for name in differing_keys(&before[key], &after[key])
            .into_iter()
            .filter(|name| !before[key][name].is_null() && !after[key][name].is_null())
        {
            let reference = serde_json::json!({ "$ref": format!("#/{key}/{name}") });
            walk.schema(&[path, &[key, name]].concat(), &reference, &reference);
        }
    }
    walk.changes[direct..]
        .iter_mut()
        .filter(|change| change.class != ChangeClass::Wording)
        .for_each(|change| change.class = ChangeClass::Breaking);
    walk.changes
}

struct Walk<'a> {
    roots: [&'a Json; 2],
    flow: Flow,
    /// Each pair of references is followed once, which also ends any cycle.
    followed: HashSet<[String; 2]>,
    changes: Vec<Change>,
}

impl Walk<'_> {
    fn class(&self, allows_less: bool, allows_more: bool) -> ChangeClass {
        let breaks = if self.flow == Flow::In { allows_less } else { allows_more };
        if breaks { ChangeClass::Breaking } else { ChangeClass::Compatible }
    }

    fn schema(&mut self, path: &[&str], before: &Json, after: &Json) {
        let is_bare = before.as_object().is_some_and(|keywords| keywords.len() == 1) && before == after;
        let (before, after) = match (before.get("$ref"), after.get("$ref")) {
            (Some(old), Some(new)) if old == new && !is_bare => {
                let reference = serde_json::json!({ "$ref": old });
                self.schema(path, &reference, &reference);
                (Cow::Borrowed(before), Cow::Borrowed(after))
            }
            (None, None) => (Cow::Borrowed(before), Cow::Borrowed(after)),
            _ if !self.followed.insert([before.to_string(), after.to_string()]) => return,
            _ => (inlined(self.roots[0], before), inlined(self.roots[1], after)),
        };
        let (before, after) = (with_const_as_enum(before), with_const_as_enum(after));
        let (before, after) = (&*before, &*after);
        if before == false || after == false {
            let class = self.class(after == false, before == false);
            return self
                .changes
                .extend((before != after).then(|| Change::of_value(class, path, before, after)));
        }
        self.properties(path, before, after);
        let is_union = |schema: &Json| schema.get("anyOf").or(schema.get("oneOf")).is_some();
        if is_union(before) != is_union(after) {
            return self.union_on_one_side(path, before, after, is_union(after));
        }
        for key in ["items", "additionalProperties"]
            .into_iter()
            .filter(|key| before[key].is_object() && after[key].is_object())
        {
            self.schema(&[path, &[key]].concat(), &before[key], &after[key]);
        }
        for key in ["anyOf", "oneOf", "allOf", "prefixItems"] {
            self.branches(&[path, &[key]].concat(), &before[key], &after[key]);
        }
        for key in differing_keys(before, after) {
            let class = self.keyword(key, &before[key], &after[key]);
            self.changes.extend(
                class.map(|class| {
                    Change::of_value(class, &[path, &[key]].concat(), &before[key], &after[key])
                }),
            );
        }
    }

    /// `None` for those that are compared part by part.
    fn keyword(&self, key: &str, before: &Json, after: &Json) -> Option<ChangeClass> {
        let (is_added, is_dropped) = (before.is_null(), after.is_null());
        let lacks = |set: &Json, others: &Json| {
            let is_covered = |member: &Json| {
                members(set).contains(member)
                    || (member == "integer" && members(set).contains(&"number".into()))
            };
            !set.is_null() && (others.is_null() || !members(others).iter().all(is_covered))
        };
        Some(match key {
            "properties" | "required" | "$defs" | "definitions" | "anyOf" | "oneOf" | "allOf"
            | "prefixItems" => return None,
            "items" | "additionalProperties" if before.is_object() && after.is_object() => return None,
            "title" | "description" | "$comment" => ChangeClass::Wording,
            "default" | "examples" | "example" | "deprecated" | "readOnly" | "writeOnly" | "$schema"
            | "$id" => ChangeClass::Compatible,
            _ if key.starts_with("x-") => ChangeClass::Compatible,
            "type" | "enum" => self.class(lacks(after, before), lacks(before, after)),
            "additionalProperties" => {
                let strictness = |schema: &Json| {
                    u8::from(schema.as_object().is_some_and(|map| !map.is_empty()))
                        + 2 * u8::from(schema == false)
                };
                self.class(strictness(after) > strictness(before), false)
            }
            _ if is_added || is_dropped => self.class(is_added, is_dropped),
            _ => match (before.as_f64().zip(after.as_f64()), key.to_lowercase()) {
                (Some((before, after)), _) if before == after => ChangeClass::Breaking,
                (Some((before, after)), key) if key.contains("min") => {
                    self.class(after > before, after < before)
                }
                (Some((before, after)), key) if key.contains("max") => {
                    self.class(after < before, after > before)
                }
                _ => ChangeClass::Breaking,
            },
        })
    }

    fn properties(&mut self, path: &[&str], before: &Json, after: &Json) {
        let names = |schema: &'_ Json| -> Vec<String> {
            let required = list(&schema["required"]).iter().filter_map(Json::as_str).map(str::to_owned);
            schema["properties"]
                .as_object()
                .into_iter()
                .flat_map(Map::keys)
                .cloned()
                .chain(required)
                .collect()
        };
        let all: indexmap::IndexSet<String> = [names(before), names(after)].concat().into_iter().collect();
        for name in &all {
            let path = &[path, &[name.as_str()]].concat();
            let [was_required, is_required] = [before, after]
                .map(|schema| list(&schema["required"]).iter().any(|required| required == name));
            let (class, message) = match (before["properties"].get(name), after["properties"].get(name)) {
                (Some(_), None) => (ChangeClass::Breaking, "is gone"),
                (None, Some(_)) if is_required && !was_required => {
                    (self.class(true, false), "is new, and required")
                }
                (None, Some(_)) => (ChangeClass::Compatible, "is new"),
                (old, new) => {
                    old.zip(new).into_iter().for_each(|(old, new)| self.schema(path, old, new));
                    match (was_required, is_required) {
                        (false, true) => (self.class(true, false), "is now required"),
                        (true, false) => (self.class(false, true), "is now optional"),
                        _ => continue,
                    }
                }
            };
            let (before, after) = (before["properties"][name].clone(), after["properties"][name].clone());
            self.changes.push(Change { before, after, ..Change::new(class, path, message) });
        }
    }

    fn branches(&mut self, path: &[&str], before: &Json, after: &Json) {
        let (old, new) = (list(before), list(after));
        let is_union = matches!(path.last(), Some(&"anyOf" | &"oneOf"));
        let [lost, gained] = [(old, new), (new, old)]
            .map(|(these, others)| these.iter().any(|branch| !others.contains(branch)));
        if old.len() != new.len() {
            let class = if is_union { self.class(lost, gained) } else { self.class(gained, lost) };
            return self.changes.push(Change::of_value(class, path, before, after));
        }
        let is_only_reordered = is_union && !lost && !gained;
        for (index, (old, new)) in old.iter().zip(if is_only_reordered { old } else { new }).enumerate() {
            self.schema(&[path, &[index.to_string().as_str()]].concat(), old, new);
        }
    }

    /// As when `string` becomes `anyOf: [string, null]`.
    fn union_on_one_side(&mut self, path: &[&str], before: &Json, after: &Json, is_into: bool) {
        const ANNOTATIONS: [&str; 3] = ["title", "description", "default"];
        let (plain, union) = if is_into { (before, after) } else { (after, before) };
        let mut bare = plain.as_object().cloned().unwrap_or_default();
        bare.retain(|key, _| !ANNOTATIONS.contains(&key.as_str()));
        let is_a_branch = list(&union["anyOf"])
            .iter()
            .chain(list(&union["oneOf"]))
            .any(|branch| branch.as_object() == Some(&bare));
        let class = if is_a_branch { self.class(!is_into, is_into) } else { ChangeClass::Breaking };
        self.changes.push(Change::of_value(class, path, before, after));
    }
}

/// The schema with what it refers to laid under it.
fn inlined<'a>(root: &Json, schema: &'a Json) -> Cow<'a, Json> {
    let Some(Json::Object(referent)) = referenced_schema(root, schema) else { return Cow::Borrowed(schema) };
    let own = schema.as_object().into_iter().flatten().filter(|(key, _)| *key != "$ref");
    Cow::Owned(
        referent
            .iter()
            .chain(own)
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect::<Map<_, _>>()
            .into(),
    )
}

fn with_const_as_enum(mut schema: Cow<'_, Json>) -> Cow<'_, Json> {
    if schema.get("const").is_some()
        && let Json::Object(keywords) = schema.to_mut()
    {
        let only = keywords.remove("const");
        keywords.insert("enum".to_owned(), only.into_iter().collect());
    }
    schema
}

fn members(set: &Json) -> &[Json] {
    set.as_array().map_or(std::slice::from_ref(set), Vec::as_slice)
}
