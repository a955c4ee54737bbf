//! The assertions `equals`, `one_of`, `has` and `subset`.
//!
//! The manifest allows no numbers or booleans as their configs, so the host sends such a scalar as the text
//! that the rondo's author wrote. An expected value is therefore a string, a null, a list or a map.
//! This file compares scalars, loosely. `structure` compares lists and maps, with the help of `pairing`.
//! `strict` has `equals_strictly`, whose config may be of any type.

mod pairing;
mod strict;
mod structure;
#[cfg(test)]
mod tests;

use kit::{Result, Value, Verdict, excerpt, json_excerpt, quote};
use serde_json::Value as Json;

pub use self::strict::equals_strictly;
use self::structure::Comparison;
use crate::long_number::decode_exactly;
use crate::number::{Number, is_same_number};

/// How far into a text a reader can spot a difference without help.
const EASILY_COMPARED_CHARACTERS: usize = 40;

pub fn equals(expected: &Json, subject: &Value) -> Result<Verdict> {
    let description = describe(expected, &subject.json);
    match expected {
        Json::Null => Ok(Verdict::new(scalar_equals("null", &subject.text, &subject.json), description)),
        Json::String(expected) => {
            let passed = scalar_equals(expected, &subject.text, &subject.json);
            let verdict = Verdict::new(passed, description);
            if !passed && let Some(note) = late_difference_note(expected.trim(), subject.text.trim()) {
                return Ok(verdict.with_notes(vec![note]));
            }
            Ok(verdict)
        }
        _ => {
            let differences = Comparison::Exact.differences(expected, &decode_exactly(&subject.json)?);
            Ok(Verdict::new(differences.is_empty(), description).with_notes(differences))
        }
    }
}

pub fn one_of(choices: &[Json], subject: &Value) -> Result<Verdict> {
    let mut passed = false;
    for choice in choices {
        if equals(choice, subject)?.passed {
            passed = true;
            break;
        }
    }
    let descriptions: Vec<String> = choices.iter().map(|choice| describe(choice, &subject.json)).collect();
    Ok(Verdict::new(passed, format!("one of {}", descriptions.join(", "))))
}

pub fn has(expected: &Json, subject: &Json) -> Result<Verdict> {
    match subject {
        Json::Array(elements) => Ok(list_has(expected, elements)),
        Json::Object(fields) => {
            let key = expected.as_str().ok_or("on a map, `has` takes a key; `subset` checks values")?;
            let keys: Vec<&str> = fields.keys().map(String::as_str).collect();
            Ok(Verdict::new(fields.contains_key(key), format!("a map with the key {}", quote(key)))
                .with_actual(format!("one with the keys [{}]", excerpt(&keys.join(", ")))))
        }
        _ => Err(format!("`has` needs a list or a map, and got {}", json_excerpt(subject))),
    }
}

pub fn subset(expected: &Json, subject: &Json) -> Verdict {
    let differences = Comparison::Subset.differences(expected, subject);
    Verdict::new(differences.is_empty(), format!("at least {}", json_excerpt(expected)))
        .with_notes(differences)
}

fn list_has(expected: &Json, elements: &[Json]) -> Verdict {
    let passed = elements.iter().any(|element| element_equals(expected, element));
    // Beside a list of numbers, an expected number is shown without quotes.
    let sample_json = match elements.first() {
        Some(Json::Number(number)) => number.to_string(),
        _ => String::new(),
    };
    Verdict::new(passed, format!("a list with {}", describe(expected, &sample_json)))
}

fn element_equals(expected: &Json, element: &Json) -> bool {
    let Json::String(expected_text) = expected else {
        return Comparison::Exact.matches(expected, element);
    };
    if let Json::String(text) = element {
        return expected_text.trim() == text.trim();
    }
    let json = element.to_string();
    scalar_equals(expected_text, &json, &json)
}

/// Compares what the rondo's author wrote with a value, which is given both as text and as JSON.
/// Surrounding white space, the notation of a number and the case of a JSON keyword make no difference.
fn scalar_equals(expected: &str, actual_text: &str, actual_json: &str) -> bool {
    let expected = expected.trim();
    expected == actual_text.trim()
        || is_same_number(expected, actual_json)
        || (is_json_keyword(actual_json) && expected.eq_ignore_ascii_case(actual_json))
}

fn is_json_keyword(text: &str) -> bool {
    matches!(text, "true" | "false" | "null")
}

/// Shows the expected value in the style of the actual one, so that in a report the two differ only where
/// it matters. A number or a keyword gets no quotes if the actual value has none.
fn describe(expected: &Json, actual_json: &str) -> String {
    let is_unquoted = |text: &str| Number::parse(text).is_some() || is_json_keyword(text);
    match expected {
        Json::String(text) if is_unquoted(text) && is_unquoted(actual_json) => text.clone(),
        Json::String(text) => quote(text),
        _ => json_excerpt(expected),
    }
}

/// Points out a difference that comes late in two texts, since the report may cut them off before it.
fn late_difference_note(expected: &str, actual: &str) -> Option<String> {
    let common = expected.chars().zip(actual.chars()).take_while(|(left, right)| left == right).count();
    if common <= EASILY_COMPARED_CHARACTERS {
        return None;
    }
    let rest =
        |text: &str| quote(&text.chars().skip(common).take(EASILY_COMPARED_CHARACTERS).collect::<String>());
    Some(format!("after {common} characters: expected {}, got {}", rest(expected), rest(actual)))
}
