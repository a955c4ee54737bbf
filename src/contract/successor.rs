//! Guesses the new name of a tool, prompt or template that a server no longer offers.

use std::cmp::Reverse;

use serde_json::Value as Json;

use super::Listing;
use crate::base::diagnostic::nearest;
use crate::schema::normalize;

/// The entry of `new` that has most likely replaced `name`.
///
/// `old` is the listing from before the change, if it is known. An entry that it already has is no candidate.
pub fn find_successor<'a>(name: &str, old: Option<&Listing>, new: &'a Listing) -> Option<&'a str> {
    let is_added = |candidate: &&str| old.is_none_or(|old| !old.contains_key(*candidate));
    let candidates: Vec<&str> = new.keys().map(String::as_str).filter(is_added).collect();
    let with_same_field = |field: &str| {
        let old_value = &old?.get(name)?[field];
        only_candidate_with(field, old_value, &candidates, new)
    };
    with_same_field("description")
        .or_else(|| nearest(name, candidates.iter().copied()))
        .or_else(|| with_same_field("inputSchema"))
        .or_else(|| with_most_shared_words(name, &candidates))
}

/// The candidate whose `field` has this value, if there is exactly one.
fn only_candidate_with<'a>(
    field: &str,
    value: &Json,
    candidates: &[&'a str],
    new: &Listing,
) -> Option<&'a str> {
    // An empty description, or a schema without properties, could belong to any tool.
    let is_distinctive = value.as_str().is_some_and(|text| !text.is_empty())
        || value["properties"].as_object().is_some_and(|properties| !properties.is_empty());
    if !is_distinctive {
        return None;
    }
    let value = normalize(value);
    let matching: Vec<&str> =
        candidates.iter().copied().filter(|name| normalize(&new[*name][field]) == value).collect();
    match matching[..] {
        [only] => Some(only),
        _ => None,
    }
}

/// The candidate with the most words from `name`, if that is more than half. A shorter one wins a tie.
fn with_most_shared_words<'a>(name: &str, candidates: &[&'a str]) -> Option<&'a str> {
    let name_words = words(name);
    let shared_words =
        |candidate: &str| words(candidate).iter().filter(|word| name_words.contains(word)).count();
    let similar =
        candidates.iter().copied().filter(|candidate| shared_words(candidate) * 2 > name_words.len());
    similar.max_by_key(|candidate| (shared_words(candidate), Reverse(candidate.len())))
}

fn words(name: &str) -> Vec<String> {
    name.split(|character: char| !character.is_alphanumeric()).map(str::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::contract::listing_of;

    #[test]
    fn the_same_description_counts_for_more_than_a_similar_name() {
        let old = listing_of(json!({ "search": { "description": "Finds notes." } }));
        let new = listing_of(json!({ "searches": {}, "lookup": { "description": "Finds notes." } }));
        assert_eq!(find_successor("search", Some(&old), &new), Some("lookup"));
        assert_eq!(find_successor("search", None, &new), Some("searches"));
    }

    #[test]
    fn the_same_schema_counts_only_if_it_has_properties_and_one_candidate_has_it() {
        let tool = json!({ "inputSchema": { "properties": { "id": {} } } });
        let old = listing_of(json!({ "search": tool }));
        assert_eq!(find_successor("search", Some(&old), &listing_of(json!({ "a": tool }))), Some("a"));
        assert_eq!(find_successor("search", Some(&old), &listing_of(json!({ "a": tool, "b": tool }))), None);

        let empty = json!({ "inputSchema": { "properties": {} } });
        let old = listing_of(json!({ "search": empty }));
        assert_eq!(find_successor("search", Some(&old), &listing_of(json!({ "a": empty }))), None);
    }

    #[test]
    fn an_entry_that_was_already_there_is_no_successor() {
        let old = listing_of(json!({ "get_task": {}, "get_tasks": {} }));
        assert_eq!(find_successor("get_task", Some(&old), &listing_of(json!({ "get_tasks": {} }))), None);
    }

    #[test]
    fn a_name_with_the_same_words_is_the_last_resort() {
        let new = listing_of(json!({ "issue-create": {}, "issue_create_draft": {}, "page_list": {} }));
        assert_eq!(find_successor("create_issue", None, &new), Some("issue-create"));
        assert_eq!(find_successor("remove_page", None, &new), None);
    }
}
