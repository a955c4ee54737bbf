//! Follows a dot path through JSON text. Parts are cut from that text, so numbers stay as they were written.

use gjson::Kind;

use crate::query::{Query, QueryOutcome};
use crate::syntax::{DotPath, Segment};

impl DotPath {
    /// The JSON text that this path selects from `json`, or `None` if nothing matches.
    pub fn find(&self, json: &str) -> Option<String> {
        let (first_stage, later_stages) = self.stages.split_first()?;
        let mut selected = follow(first_stage, json)?;
        for stage in later_stages {
            selected = follow(stage, &selected)?;
        }
        Some(selected)
    }
}

fn follow(segments: &[Segment], json: &str) -> Option<String> {
    let Some((segment, rest)) = segments.split_first() else {
        return Some(json.to_owned());
    };
    let whole = || gjson::parse(json);
    match segment {
        Segment::Gjson(path) => {
            let child = gjson::get(json, path);
            // A multipath gives an empty map or list when none of its parts exists.
            let is_empty_multipath = path.starts_with(['{', '[']) && matches!(child.json(), "{}" | "[]");
            if !child.exists() || is_empty_multipath {
                return None;
            }
            follow(rest, child.json())
        }
        Segment::Each if rest.is_empty() => Some(list_elements(&whole())?.len().to_string()),
        Segment::Each => follow_in_each(rest, &list_elements(&whole())?),
        Segment::FirstMatch(query) => {
            let list = whole();
            let elements = list_elements(&list)?;
            let first = elements.iter().find(|element| query.test(element.json()) == QueryOutcome::Match)?;
            follow(rest, first.json())
        }
        Segment::AllMatches(query) => follow_in_each(rest, &all_matches(query, list_elements(&whole())?)?),
    }
}

fn list_elements<'a>(value: &'a gjson::Value<'a>) -> Option<Vec<gjson::Value<'a>>> {
    if value.kind() == Kind::Array { Some(value.array()) } else { None }
}

/// The elements that match `query`. If no element even has the query's field, its name is most likely
/// misspelt, so the result is `None` and not an empty list.
fn all_matches<'a>(query: &Query, mut elements: Vec<gjson::Value<'a>>) -> Option<Vec<gjson::Value<'a>>> {
    if elements.is_empty() {
        return Some(elements);
    }
    let mut any_has_field = false;
    elements.retain(|element| {
        let outcome = query.test(element.json());
        any_has_field |= outcome != QueryOutcome::FieldMissing;
        outcome == QueryOutcome::Match
    });
    if any_has_field { Some(elements) } else { None }
}

/// The list of what `segments` select from each element. If they select nothing from any, a name is most
/// likely misspelt, so the result is `None` and not an empty list.
fn follow_in_each(segments: &[Segment], elements: &[gjson::Value]) -> Option<String> {
    let selected: Vec<String> =
        elements.iter().filter_map(|element| follow(segments, element.json())).collect();
    if selected.is_empty() && !elements.is_empty() {
        return None;
    }
    Some(format!("[{}]", selected.join(",")))
}
