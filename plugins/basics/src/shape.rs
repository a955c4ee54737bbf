//! The assertions `length` and `type`.

use kit::{Result, Verdict};
use serde_json::Value as Json;

/// `expected` is an `f64` because JSON Schema counts `3.0` as an integer, so the config may be written so.
pub fn length(expected: f64, subject: &Json) -> Result<Verdict> {
    let actual = match subject {
        Json::Array(elements) => elements.len(),
        Json::Object(fields) => fields.len(),
        Json::String(text) => text.chars().count(),
        _ => return Err(format!("{subject} has no length; a list, a map or text has one")),
    };
    Ok(Verdict::new(actual as f64 == expected, format!("a length of {expected}"))
        .with_actual(actual.to_string()))
}

/// Passes if the subject has any of the JSON Schema types in `type_names`. An integer is a number too.
pub fn has_type(type_names: &[String], subject: &Json) -> Verdict {
    let actual = narrowest_type(subject);
    let passed = type_names.iter().any(|name| name == actual || (name == "number" && subject.is_number()));
    Verdict::new(passed, format!("the type {}", type_names.join(" or "))).with_actual(actual)
}

fn narrowest_type(value: &Json) -> &'static str {
    match value {
        Json::Null => "null",
        Json::Bool(_) => "boolean",
        Json::Number(number) if number.as_f64().is_some_and(|float| float.fract() == 0.0) => "integer",
        Json::Number(_) => "number",
        Json::String(_) => "string",
        Json::Array(_) => "array",
        Json::Object(_) => "object",
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn length_counts_elements_keys_or_characters() {
        for subject in [json!([1, 2]), json!({"a": 1, "b": 2}), json!("éé")] {
            assert!(length(2.0, &subject).unwrap().passed, "{subject}");
            assert!(!length(3.0, &subject).unwrap().passed, "{subject}");
        }
        assert_eq!(length(1.0, &json!(7)).unwrap_err(), "7 has no length; a list, a map or text has one");
    }

    #[test]
    fn an_integer_is_a_number_without_a_fraction() {
        let is = |name: &str, subject| has_type(&[name.to_owned()], &subject).passed;
        assert!(is("integer", json!(3.0)));
        assert!(is("number", json!(3)));
        assert!(!is("integer", json!(3.5)));
        assert!(!is("number", json!("3")));
    }
}
