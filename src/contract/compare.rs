//! Lists the changes from one contract to another.

use serde_json::Value as Json;

use super::successor::find_successor;
use super::{Contract, Listing, prompt_schema};
use crate::schema::{
    Change, ChangeClass, SchemaRole, compare_schemas, differing_keys, normalize, object_entries,
};

/// Each guess at a new name looks at every name, so in a very long list only the first entries get one.
const MAX_COMPARED_NAMES: usize = 100_000;

/// Only the parts and fields that `old` has are compared, because an older lock file pins fewer of them.
pub fn compare_contracts(old: &Contract, new: &Contract) -> Vec<Change> {
    let mut changes = Vec::new();
    if let Some(before) = old.instructions.as_deref()
        && let Some(after) = new.instructions.as_deref()
        && before != after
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
        ("resources", old.resources.as_ref(), new.resources.as_ref()),
    ];
    for (list_name, old_listing, new_listing) in lists {
        let Some(old_listing) = old_listing else { continue };
        match new_listing {
            Some(new_listing) => changes.extend(listing_changes(list_name, old_listing, new_listing)),
            None => changes.push(Change::new(ChangeClass::Breaking, &[list_name], "can no longer be listed")),
        }
    }
    changes
}

fn listing_changes(list_name: &str, old: &Listing, new: &Listing) -> Vec<Change> {
    let mut changes = Vec::new();
    let max_guesses = MAX_COMPARED_NAMES / new.len().max(1);
    let mut gone_count = 0;
    for (name, old_definition) in old {
        let Some(new_definition) = new.get(name) else {
            gone_count += 1;
            // The URIs of resources are mostly alike, so a near one says nothing.
            let can_guess = gone_count <= max_guesses && list_name != "resources";
            let successor = if can_guess { find_successor(name, Some(old), new) } else { None };
            let message = match successor {
                Some(successor) => format!("is gone; it may be `{successor}` now"),
                None => "is gone".to_owned(),
            };
            changes.push(Change::new(ChangeClass::Breaking, &[list_name, name], message));
            continue;
        };
        for (field, _) in object_entries(old_definition) {
            changes.extend(field_changes(&[list_name, name, field], field, old_definition, new_definition));
        }
    }
    for name in new.keys().filter(|name| !old.contains_key(*name)) {
        changes.push(Change::new(ChangeClass::New, &[list_name, name], "is new"));
    }
    changes
}

/// The changes to one field of a definition, such as a tool's `inputSchema`.
fn field_changes(path: &[&str], field: &str, old_definition: &Json, new_definition: &Json) -> Vec<Change> {
    let before = normalize_field(&old_definition[field]);
    let after = normalize_field(&new_definition[field]);
    if before == after {
        return Vec::new();
    }
    let single_change = |class| vec![Change::of_value(class, path, &before, &after)];
    match field {
        "title" | "description" | "name" => single_change(ChangeClass::Wording),
        "inputSchema" => schema_changes(path, &before, &after, SchemaRole::Input),
        "outputSchema" if before.is_null() => single_change(ChangeClass::Compatible),
        "outputSchema" if after.is_null() => single_change(ChangeClass::Breaking),
        "outputSchema" => schema_changes(path, &before, &after, SchemaRole::Output),
        "arguments" => {
            let before = normalize(&prompt_schema(old_definition));
            let after = normalize(&prompt_schema(new_definition));
            compare_schemas(path, &before, &after, SchemaRole::Input)
        }
        "annotations" => annotation_changes(path, &before, &after),
        _ => single_change(ChangeClass::Breaking),
    }
}

/// The Go version of Ocarina writes "" for a missing description, so that counts as null.
fn normalize_field(value: &Json) -> Json {
    if value == "" { Json::Null } else { normalize(value) }
}

/// At least one change, for two schemas that are known to differ.
fn schema_changes(path: &[&str], before: &Json, after: &Json, role: SchemaRole) -> Vec<Change> {
    let mut changes = compare_schemas(path, before, after, role);
    if changes.is_empty() {
        // A definition that nothing refers to may have been added, for example. A model still reads it.
        let change = Change::new(ChangeClass::Compatible, path, "is written differently");
        changes.push(change.with_values(before, after));
    }
    changes
}

fn annotation_changes(path: &[&str], before: &Json, after: &Json) -> Vec<Change> {
    let mut changes = Vec::new();
    for key in differing_keys(before, after) {
        // A change to a hint is breaking if the old value promised more safety than the protocol's default.
        let class = match key {
            "title" => ChangeClass::Wording,
            "readOnlyHint" | "idempotentHint" if before[key] == true => ChangeClass::Breaking,
            "destructiveHint" | "openWorldHint" if before[key] == false => ChangeClass::Breaking,
            _ => ChangeClass::Compatible,
        };
        changes.push(Change::of_value(class, &[path, &[key]].concat(), &before[key], &after[key]));
    }
    changes
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::contract::listing_of;

    /// Each change as "class path message".
    fn describe(old: &Contract, new: &Contract) -> Vec<String> {
        let line =
            |change: &Change| format!("{:?} {} {}", change.class, change.path.join("."), change.message);
        compare_contracts(old, new).iter().map(line).collect()
    }

    fn tool_changes(before: Json, after: Json) -> Vec<String> {
        let contract = |tool| Contract { tools: listing_of(json!({ "t": tool })), ..Contract::default() };
        describe(&contract(before), &contract(after))
    }

    #[test]
    fn a_field_that_the_old_definition_lacks_is_not_compared() {
        assert_eq!(tool_changes(json!({}), json!({ "title": "T" })), [""; 0]);
        assert_eq!(
            tool_changes(json!({ "title": null }), json!({ "title": "T" })),
            ["Wording tools.t.title is reworded"]
        );
    }

    #[test]
    fn an_empty_description_is_the_same_as_none() {
        assert_eq!(tool_changes(json!({ "description": "" }), json!({})), [""; 0]);
    }

    #[test]
    fn an_output_schema_may_appear_but_not_disappear() {
        let without = json!({ "outputSchema": null });
        let with = json!({ "outputSchema": {} });
        assert_eq!(
            tool_changes(without.clone(), with.clone()),
            ["Compatible tools.t.outputSchema is now {}"]
        );
        assert_eq!(tool_changes(with, without), ["Breaking tools.t.outputSchema was {}, and is gone"]);
    }

    #[test]
    fn a_schema_with_the_same_meaning_is_still_reported() {
        assert_eq!(
            tool_changes(json!({ "inputSchema": { "const": 1 } }), json!({ "inputSchema": { "enum": [1] } })),
            ["Compatible tools.t.inputSchema is written differently"]
        );
    }

    #[test]
    fn taking_back_a_safety_hint_is_breaking() {
        let before = json!({ "annotations": { "readOnlyHint": true, "openWorldHint": true } });
        let after = json!({ "annotations": { "openWorldHint": false } });
        assert_eq!(
            tool_changes(before, after),
            [
                "Compatible tools.t.annotations.openWorldHint was true, and is false",
                "Breaking tools.t.annotations.readOnlyHint was true, and is gone",
            ]
        );
    }

    #[test]
    fn prompts_are_compared_only_if_the_old_contract_lists_them() {
        let with_argument = |is_required: bool| {
            let prompt = json!({ "arguments": [{ "name": "a", "required": is_required }] });
            Contract { prompts: Some(listing_of(json!({ "p": prompt }))), ..Contract::default() }
        };
        let optional = with_argument(false);
        assert_eq!(
            describe(&optional, &with_argument(true)),
            ["Breaking prompts.p.arguments.a is now required"]
        );
        assert_eq!(describe(&optional, &Contract::default()), ["Breaking prompts can no longer be listed"]);
        assert_eq!(describe(&Contract::default(), &optional), [""; 0]);
    }
}
