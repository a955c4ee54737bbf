//! The manifest has the host send a scalar as its spelling, so a config here is text or a structure.

mod structure;

use kit::{Result, Value, Verdict, brief, decode, quote};
use serde_json::Value as Json;

use self::structure::Rule;
use crate::number::{Number, same_number};

pub fn equals(wanted: &Json, subject: &Value) -> Result<Verdict> {
    if wanted.is_null() {
        return Ok(Verdict::new(is_spelt("null", &subject.text, &subject.json), "null"));
    }
    let expected = describe(wanted, &subject.json);
    Ok(match wanted {
        Json::String(spelling) => {
            let passed = is_spelt(spelling, &subject.text, &subject.json);
            let notes = (!passed).then(|| first_difference(spelling.trim(), subject.text.trim()));
            Verdict::new(passed, expected).with_notes(notes.flatten().into_iter().collect())
        }
        _ => {
            let differences = Rule::Exact.differences(wanted, &decode(&subject.json)?);
            Verdict::new(differences.is_empty(), expected).with_notes(differences)
        }
    })
}

pub fn one_of(choices: &[Json], subject: &Value) -> Result<Verdict> {
    let mut passed = false;
    for choice in choices {
        passed = passed || equals(choice, subject)?.passed;
    }
    let choices: Vec<String> = choices.iter().map(|choice| describe(choice, &subject.json)).collect();
    Ok(Verdict::new(passed, format!("one of {}", choices.join(", "))))
}

pub fn has(wanted: &Json, subject: &Json) -> Result<Verdict> {
    match (subject, wanted) {
        (Json::Array(elements), _) => {
            let passed = elements.iter().any(|element| is_element(wanted, element));
            let like = elements.first().filter(|first| first.is_number()).map(Json::to_string);
            Ok(Verdict::new(passed, format!("a list with {}", describe(wanted, &like.unwrap_or_default()))))
        }
        (Json::Object(fields), Json::String(key)) => {
            let keys: Vec<&str> = fields.keys().map(String::as_str).collect();
            let verdict =
                Verdict::new(fields.contains_key(key), format!("a map with the key {}", quote(key)));
            Ok(verdict.got(format!("one with the keys [{}]", brief(&keys.join(", ")))))
        }
        (Json::Object(_), _) => Err("on a map, `has` takes a key; `subset` checks values".into()),
        _ => Err(format!("`has` needs a list or a map, and got {}", brief(&subject.to_string()))),
    }
}

pub fn subset(wanted: &Json, subject: &Json) -> Verdict {
    let differences = Rule::AtLeast.differences(wanted, subject);
    Verdict::new(differences.is_empty(), format!("at least {}", brief(&wanted.to_string())))
        .with_notes(differences)
}

fn is_element(wanted: &Json, element: &Json) -> bool {
    match (wanted, element) {
        (Json::String(spelling), Json::String(text)) => spelling.trim() == text.trim(),
        (Json::String(spelling), _) => {
            let json = element.to_string();
            is_spelt(spelling, &json, &json)
        }
        _ => Rule::Exact.holds(wanted, element),
    }
}

fn is_spelt(spelling: &str, text: &str, json: &str) -> bool {
    let spelling = spelling.trim();
    spelling == text.trim()
        || same_number(spelling, json)
        || (matches!(json, "true" | "false" | "null") && spelling.eq_ignore_ascii_case(json))
}

/// Spells the wanted value as the subject is spelt, so that the two differ only where it matters.
fn describe(wanted: &Json, subject_json: &str) -> String {
    let is_bare = |text: &str| Number::parse(text).is_some() || matches!(text, "true" | "false" | "null");
    match wanted {
        Json::String(spelling) if is_bare(spelling) && is_bare(subject_json) => spelling.clone(),
        Json::String(spelling) => quote(spelling),
        _ => brief(&wanted.to_string()),
    }
}

/// Long texts are cut short in the report, maybe before the place where they part.
fn first_difference(wanted: &str, actual: &str) -> Option<String> {
    const EASY_TO_SEE: usize = 40;
    let same = wanted.chars().zip(actual.chars()).take_while(|(left, right)| left == right).count();
    let from = |text: &str| quote(&text.chars().skip(same).take(EASY_TO_SEE).collect::<String>());
    (same > EASY_TO_SEE)
        .then(|| format!("after {same} characters: expected {}, got {}", from(wanted), from(actual)))
}
