//! Rewrites a schema in one standard form, so that two ways of writing it compare as equal.

use serde_json::{Map, Number, Value as Json};

/// The order of the array under these keywords has no meaning.
const SET_KEYWORDS: [&str; 3] = ["required", "enum", "type"];

/// Sorts every object's keys and every array that is a set, and writes `1.0` as `1`.
pub fn normalize(json: &Json) -> Json {
    match json {
        Json::Object(object) => normalize_object(object).into(),
        Json::Array(elements) => elements.iter().map(normalize).collect(),
        Json::Number(number) => normalize_number(number).into(),
        _ => json.clone(),
    }
}

fn normalize_object(object: &Map<String, Json>) -> Map<String, Json> {
    let mut sorted: Map<_, _> = object.iter().map(|(key, value)| (key.clone(), normalize(value))).collect();
    sorted.sort_keys();
    for keyword in SET_KEYWORDS {
        if let Some(Json::Array(set)) = sorted.get_mut(keyword) {
            set.sort_by_key(Json::to_string);
        }
    }
    sorted
}

/// The Go version of Ocarina writes `1.0` as `1`, and its lock files must still match.
fn normalize_number(number: &Number) -> Number {
    if let Some(digits) = number.to_string().strip_suffix(".0")
        && let Ok(whole) = digits.parse()
    {
        return whole;
    }
    number.clone()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn keys_and_sets_are_sorted_but_other_arrays_are_not() {
        let schema = json!({ "required": ["b", "a"], "anyOf": [{ "type": ["string", "null"] }, false] });
        assert_eq!(
            normalize(&schema).to_string(),
            r#"{"anyOf":[{"type":["null","string"]},false],"required":["a","b"]}"#
        );
    }

    #[test]
    fn a_whole_number_loses_its_fraction() {
        assert_eq!(normalize(&json!([1.0, -20.0, 1.5, 10, "1.0"])).to_string(), r#"[1,-20,1.5,10,"1.0"]"#);
    }
}
