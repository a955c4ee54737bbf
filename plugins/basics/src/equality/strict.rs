//! The assertion `equals_strictly`. Its config keeps its JSON type, and the subject must have the same one.

use kit::{Result, Value, Verdict, decode, excerpt, json_excerpt};
use serde_json::Value as Json;

use super::equals;
use super::structure::{Comparison, type_difference};
use crate::long_number::decode_exactly;
use crate::number::is_same_number;

pub fn equals_strictly(config: &str, subject: &Value) -> Result<Verdict> {
    let expected: Json = decode(config)?;
    let actual: Json = decode(&subject.json)?;
    let description = describe(&expected, config);
    match (&expected, &actual) {
        (Json::String(_), Json::String(_) | Json::Array(_) | Json::Object(_)) => equals(&expected, subject),
        (Json::Number(_), Json::Number(_)) => {
            Ok(Verdict::new(is_same_number(config, &subject.json), description))
        }
        (Json::Array(_), Json::Array(_)) | (Json::Object(_), Json::Object(_)) => {
            let differences = Comparison::Strict.differences(&expected, &actual);
            if differences.is_empty() {
                // `equals` sees every digit of a long number, but cannot tell it from a string of those digits.
                return equals(&decode_exactly(config)?, subject);
            }
            Ok(Verdict::new(false, description).with_notes(differences))
        }
        _ => Ok(Verdict::new(expected == actual, description)
            .with_actual(describe(&actual, &subject.json))
            .with_notes(Vec::from_iter(type_difference(&expected, &actual)))),
    }
}

/// A value as JSON, so that its type shows. A number is taken from its source, which has all its digits.
fn describe(value: &Json, source: &str) -> String {
    if value.is_number() { excerpt(source.trim()) } else { json_excerpt(value) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn check(config: &str, json: &str) -> Verdict {
        let text = decode(json).unwrap_or_else(|_| json.to_owned());
        equals_strictly(config, &Value { text, json: json.to_owned() }).unwrap()
    }

    fn notes(verdict: Verdict) -> Json {
        decode::<Json>(&verdict.details.expect("there are notes")).unwrap()["notes"].take()
    }

    #[test]
    fn a_scalar_never_matches_its_own_text() {
        for (scalar, quoted) in [
            ("5", r#""5""#),
            ("true", r#""true""#),
            ("null", r#""null""#),
            ("100000000000000000001", r#""100000000000000000001""#),
            ("[100000000000000000001]", r#"["100000000000000000001"]"#),
        ] {
            assert!(check(scalar, scalar).passed, "{scalar}");
            assert!(check(quoted, quoted).passed, "{quoted}");
            assert!(!check(scalar, quoted).passed, "{scalar}");
            assert!(!check(quoted, scalar).passed, "{quoted}");
        }
    }

    #[test]
    fn values_of_one_type_compare_as_in_equals() {
        assert!(check("5", "5.0").passed);
        assert!(check(r#""ok""#, r#"" ok\n""#).passed);
        assert!(check(r#"{"a": 1, "b": [2.0]}"#, r#"{"b": [2], "a": 1}"#).passed);
        for (config, json) in [
            ("5", "6"),
            ("true", "false"),
            (r#""5""#, r#""5.0""#),
            ("[1, 2]", "[2, 1]"),
            (r#"{"a": 1}"#, r#"{"a": 1, "b": 2}"#),
            ("0.10000000000000000001", "0.10000000000000000002"),
            ("[100000000000000000001]", "[100000000000000000002]"),
        ] {
            assert!(!check(config, json).passed, "{config} and {json}");
        }
    }

    #[test]
    fn a_string_is_compared_with_the_text_of_a_list_or_a_map() {
        assert!(check(r#""[1, 2]""#, "[1, 2]").passed);
        assert!(check(r#""{}""#, "{}").passed);
        assert!(!check(r#""[1,2]""#, "[1, 2]").passed);
    }

    #[test]
    fn a_failure_shows_and_names_both_types() {
        let verdict = check("5", r#""5""#);
        assert_eq!(verdict.expected, "5");
        assert_eq!(verdict.actual.as_deref(), Some(r#""5""#));
        assert_eq!(notes(verdict), json!(["a string is not a number"]));
        assert_eq!(notes(check(r#""null""#, "null")), json!(["null is not a string"]));
        assert_eq!(
            notes(check(r#"{"a": true, "b": 1}"#, r#"{"a": "true", "b": 2}"#)),
            json!([r#".a: expected true, got "true"; a string is not a boolean"#, ".b: expected 1, got 2"])
        );
        assert_eq!(check("true", "false").details, None);
    }
}
