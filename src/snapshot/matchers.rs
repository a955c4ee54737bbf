//! The words such as `<integer>` that a snapshot file may have in place of a value.

use indexmap::IndexMap;

use super::{JsonTree, Mask};
use crate::base::value::{Decimal, Value};
use crate::schema::has_type;

pub const ANY: &str = "<any>";
const MATCHERS: [&str; 7] = ["<string>", "<integer>", "<number>", "<boolean>", "<uuid>", "<timestamp>", ANY];

pub fn is_matcher(text: &str) -> bool {
    MATCHERS.contains(&text)
}

/// Puts a backslash before a server's text that would be taken for a matcher.
pub fn escape(text: &mut String) {
    if is_matcher(text.trim_start_matches('\\')) {
        text.insert(0, '\\');
    }
}

/// The received tree, with all that it has in common with the stored one written as it is there. That
/// covers matchers that fit, the order of keys and the spelling of numbers.
pub fn in_stored_form(stored: &JsonTree, received: JsonTree) -> JsonTree {
    match (stored, received) {
        (JsonTree::String(matcher), received) if fits(matcher, &received) => stored.clone(),
        (JsonTree::Object(stored_fields), JsonTree::Object(mut fields)) => {
            let mut merged = IndexMap::new();
            fields.sort_by_cached_key(|key, _| stored_fields.get_index_of(key).unwrap_or(usize::MAX));
            for (key, field) in fields {
                let field = match stored_fields.get(&key) {
                    Some(stored_field) => in_stored_form(stored_field, field),
                    None => field,
                };
                merged.insert(key, field);
            }
            JsonTree::Object(merged)
        }
        (JsonTree::Array(stored_elements), JsonTree::Array(elements)) => {
            let merge = |(index, element)| match stored_elements.get(index) {
                Some(stored_element) => in_stored_form(stored_element, element),
                None => element,
            };
            JsonTree::Array(elements.into_iter().enumerate().map(merge).collect())
        }
        (JsonTree::Number(stored_number), JsonTree::Number(number))
            if exact_digits(stored_number.get()) == exact_digits(number.get()) =>
        {
            stored.clone()
        }
        (_, received) => received,
    }
}

fn exact_digits(number: &str) -> String {
    Decimal::parse(number).map_or(number.to_owned(), |exact| exact.to_string())
}

fn fits(matcher: &str, received: &JsonTree) -> bool {
    let is_whole_match =
        |mask: &str, text: &str| Mask::named(mask).is_some_and(|mask| mask.matches_all_of(text));
    match (matcher, received) {
        (ANY, _) | ("<string>", JsonTree::String(_)) | ("<number>", JsonTree::Number(_)) => true,
        ("<boolean>", JsonTree::Keyword(keyword)) => keyword.is_some(),
        ("<integer>", JsonTree::Number(number)) => {
            Value::parse(number.get()).is_ok_and(|number| has_type(&number, "integer"))
        }
        ("<uuid>", JsonTree::String(text)) => text == "<run_id>" || is_whole_match("uuid", text),
        ("<timestamp>", JsonTree::String(text)) => text == "<now>" || is_whole_match("timestamp", text),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(json: &str) -> JsonTree {
        JsonTree::of(&Value::parse(json).unwrap()).unwrap()
    }

    #[test]
    fn each_matcher_takes_its_own_kind_of_value() {
        for (matcher, fitting, other) in [
            ("<string>", r#""5""#, "5"),
            ("<integer>", "100000000000000000001", "1.5"),
            ("<number>", "1.5", r#""1.5""#),
            ("<boolean>", "false", "null"),
            (
                "<uuid>",
                r#""123e4567-e89b-12d3-a456-426614174000""#,
                r#""id 123e4567-e89b-12d3-a456-426614174000""#,
            ),
            ("<timestamp>", r#""2026-01-02T03:04:05Z""#, r#""2026-01-02""#),
        ] {
            assert!(fits(matcher, &tree(fitting)), "{matcher}");
            assert!(!fits(matcher, &tree(other)), "{matcher}");
        }
    }

    #[test]
    fn what_has_not_changed_keeps_its_stored_form() {
        let stored = tree(r#"{"b": "<integer>", "a": [1.0, "<string>"], "gone": "<any>"}"#);
        let merged = in_stored_form(&stored, tree(r#"{"new": 1, "a": [1, 2, 3], "b": 7}"#));
        assert_eq!(merged.json(), r#"{"b":"<integer>","a":[1.0,2,3],"new":1}"#);
    }
}
