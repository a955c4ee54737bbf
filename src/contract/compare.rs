//! The one way to compare two contracts. Only what the older one holds is compared.

use serde_json::Value as Json;

use super::lock::in_stable_order;
use super::schema_changes::{Flow, schema_changes};
use super::{Contract, Listing, prompt_schema};
use crate::base::diagnostic::nearest;
use crate::schema::{Change, ChangeClass, differing_keys};

pub fn compare_contracts(old: &Contract, new: &Contract) -> Vec<Change> {
    let mut changes = Vec::new();
    if let Some((before, after)) =
        old.instructions.as_deref().zip(new.instructions.as_deref()).filter(|(old, new)| old != new)
    {
        changes.push(Change::of_value(
            ChangeClass::Wording,
            &["instructions"],
            &before.into(),
            &after.into(),
        ));
    }
    let lists = [
        ("tools", Some(&old.tools), Some(&new.tools)),
        ("prompts", old.prompts.as_ref(), new.prompts.as_ref()),
        ("resourceTemplates", old.templates.as_ref(), new.templates.as_ref()),
    ];
    for (what, old, new) in lists.into_iter().filter_map(|(what, old, new)| Some((what, old?, new))) {
        let Some(new) = new else {
            changes.push(Change::new(ChangeClass::Breaking, &[what], "can no longer be listed"));
            continue;
        };
        for (name, before) in old {
            let Some(after) = new.get(name) else {
                let successor =
                    successor(name, Some(old), new).map(|name| format!("; it may be `{name}` now"));
                changes.push(Change::new(
                    ChangeClass::Breaking,
                    &[what, name],
                    format!("is gone{}", successor.unwrap_or_default()),
                ));
                continue;
            };
            for field in before.as_object().into_iter().flat_map(|fields| fields.keys()) {
                changes.extend(field_changes(&[what, name, field], before, after));
            }
        }
        let added = new.keys().filter(|name| !old.contains_key(*name));
        changes.extend(added.map(|name| Change::new(ChangeClass::New, &[what, name], "is new")));
    }
    changes
}

fn field_changes(path: &[&str; 3], old: &Json, new: &Json) -> Vec<Change> {
    let field = path[2];
    // Go Ocarina writes "" for no description.
    let [before, after] =
        [old, new].map(|entry| if entry[field] == "" { Json::Null } else { in_stable_order(&entry[field]) });
    if before == after {
        return Vec::new();
    }
    let whole = |class| vec![Change::of_value(class, path, &before, &after)];
    let changes = match field {
        "title" | "description" | "name" => whole(ChangeClass::Wording),
        "inputSchema" => schema_changes(path, &before, &after, Flow::In),
        "outputSchema" if before.is_null() => whole(ChangeClass::Compatible),
        "outputSchema" if !after.is_null() => schema_changes(path, &before, &after, Flow::Out),
        "arguments" => {
            let [before, after] = [old, new].map(|prompt| in_stable_order(&prompt_schema(prompt)));
            return schema_changes(path, &before, &after, Flow::In);
        }
        "annotations" => return annotation_changes(path, &before, &after),
        _ => whole(ChangeClass::Breaking),
    };
    if changes.is_empty() {
        // Such as a definition that nothing refers to, which a model reads all the same.
        return vec![Change {
            before,
            after,
            ..Change::new(ChangeClass::Compatible, path, "is written differently")
        }];
    }
    changes
}

fn annotation_changes(path: &[&str], before: &Json, after: &Json) -> Vec<Change> {
    let change = |key: &str| {
        // A promise that is taken back, with the protocol's defaults.
        let breaks = match key {
            "readOnlyHint" | "idempotentHint" => before[key] == true,
            "destructiveHint" | "openWorldHint" => before[key] == false,
            _ => false,
        };
        let class = if key == "title" {
            ChangeClass::Wording
        } else if breaks {
            ChangeClass::Breaking
        } else {
            ChangeClass::Compatible
        };
        Change::of_value(class, &[path, &[key]].concat(), &before[key], &after[key])
    };
    differing_keys(before, after).into_iter().map(change).collect()
}

/// The likely new name of an entry that is gone: a newcomer with its description or its
/// arguments, or else the nearest name.
pub(super) fn successor<'a>(name: &str, old: Option<&Listing>, new: &'a Listing) -> Option<&'a str> {
    let newcomers = || new.iter().filter(|(name, _)| old.is_none_or(|old| !old.contains_key(*name)));
    let with_same = |field: &str| {
        let was = in_stable_order(&old?.get(name)?[field]);
        let says_something = was.as_str().is_some_and(|text| !text.is_empty())
            || was["properties"].as_object().is_some_and(|map| !map.is_empty());
        let mut same =
            newcomers().filter(|(_, entry)| says_something && in_stable_order(&entry[field]) == was);
        same.next().filter(|_| same.next().is_none()).map(|(name, _)| name.as_str())
    };
    let names = || newcomers().map(|(name, _)| name.as_str());
    let words =
        |name: &str| name.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase).collect::<Vec<_>>();
    let shared = |other: &str| words(other).iter().filter(|word| words(name).contains(word)).count();
    let by_words = || {
        names()
            .filter(|other| shared(other) * 2 > words(name).len())
            .max_by_key(|other| (shared(other), std::cmp::Reverse(other.len())))
    };
    with_same("description")
        .or_else(|| nearest(name, names()))
        .or_else(|| with_same("inputSchema"))
        .or_else(by_words)
}
