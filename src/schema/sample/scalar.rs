//! Makes up a number or a string within the limits of a schema.

use regex_syntax::hir::{Class, ClassUnicode, Hir, HirKind, Repetition};
use serde_json::{Value as Json, json};

use super::length_keyword;
use crate::schema::shape::Shape;

/// The string that is used where the schema gives no hint.
pub(super) const PLACEHOLDER_TEXT: &str = "example";

/// The cap on the text for one repetition in a pattern, such as `a{99999}`.
const MAX_REPETITION_CHARACTERS: usize = 1000;

/// The allowed multiple of `multipleOf` that is nearest to it. Without that keyword, the allowed integer
/// nearest to 1. `type_name` is `integer` or `number`.
pub(super) fn sample_number(shape: &Shape, type_name: &str) -> Json {
    let keyword = |name: &str| shape.keyword(name).and_then(Json::as_f64);
    let step = keyword("multipleOf").unwrap_or(1.0);
    let min_steps = match keyword("minimum") {
        Some(bound) => Some((bound / step).ceil()),
        None => keyword("exclusiveMinimum").map(|bound| (bound / step).floor() + 1.0),
    };
    let max_steps = match keyword("maximum") {
        Some(bound) => Some((bound / step).floor()),
        None => keyword("exclusiveMaximum").map(|bound| (bound / step).ceil() - 1.0),
    };
    let number = match (min_steps, max_steps) {
        // No multiple lies between the bounds, as with 0.1 and 0.9, so the middle is used.
        (Some(min_steps), Some(max_steps)) if min_steps > max_steps && type_name != "integer" => {
            let bounds = ["minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum"];
            bounds.into_iter().filter_map(keyword).sum::<f64>() / 2.0
        }
        _ => 1_f64.max(min_steps.unwrap_or(f64::MIN)).min(max_steps.unwrap_or(f64::MAX)) * step,
    };
    if number.fract() == 0.0 { json!(number as i64) } else { json!(number) }
}

/// A string for the schema's `format`, or else for its `pattern`, or else of an allowed length.
pub(super) fn sample_string(shape: &Shape) -> String {
    if let Some(format) = shape.keyword("format").and_then(Json::as_str)
        && let Some(text) = text_in_format(format)
    {
        return text.to_owned();
    }
    let min_length = length_keyword(shape, "minLength").unwrap_or(0);
    if let Some(pattern) = shape.keyword("pattern").and_then(Json::as_str)
        && let Ok(pattern) = regex_syntax::parse(pattern)
    {
        return text_matching(&pattern, min_length);
    }
    let max_length = length_keyword(shape, "maxLength").unwrap_or(usize::MAX);
    let length = PLACEHOLDER_TEXT.len().max(min_length).min(max_length);
    PLACEHOLDER_TEXT.chars().cycle().take(length).collect()
}

fn text_in_format(format: &str) -> Option<&'static str> {
    match format {
        "uri" | "url" | "uri-reference" => Some("https://example.com/"),
        "email" => Some("someone@example.com"),
        "date" => Some("2026-01-31"),
        "date-time" => Some("2026-01-31T12:00:00Z"),
        "time" => Some("12:00:00"),
        "duration" => Some("PT1M"),
        "uuid" => Some("00000000-0000-4000-8000-000000000000"),
        _ => None,
    }
}

/// A text that the pattern matches. Each `*` and `+` repeats `min_length` times, to make it long enough.
fn text_matching(pattern: &Hir, min_length: usize) -> String {
    match pattern.kind() {
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).into_owned(),
        HirKind::Class(Class::Unicode(class)) => character_in(class).map(String::from).unwrap_or_default(),
        HirKind::Repetition(repetition) => repeated_text(repetition, min_length),
        HirKind::Capture(capture) => text_matching(&capture.sub, min_length),
        HirKind::Concat(parts) => parts.iter().map(|part| text_matching(part, min_length)).collect(),
        HirKind::Alternation(branches) => text_matching(&branches[0], min_length),
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => String::new(),
    }
}

/// Prefers a letter or a digit, because the first character of a class such as `.` is unprintable.
fn character_in(class: &ClassUnicode) -> Option<char> {
    for character in ['a', 'A', '1'] {
        if class.ranges().iter().any(|range| (range.start()..=range.end()).contains(&character)) {
            return Some(character);
        }
    }
    class.ranges().first().map(|range| range.start())
}

fn repeated_text(repetition: &Repetition, min_length: usize) -> String {
    let mut count = repetition.min as usize;
    if repetition.max.is_none() {
        count = count.max(min_length);
    }
    let once = text_matching(&repetition.sub, 0);
    let length = once.chars().count().saturating_mul(count).min(MAX_REPETITION_CHARACTERS);
    once.chars().cycle().take(length).collect()
}
