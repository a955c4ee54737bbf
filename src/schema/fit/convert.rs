//! Converts one value to suit the `type`, `enum` and `const` keywords of one schema.

use serde_json::Value as Json;

use super::Fitted;
use crate::base::value::{Value, ValueKind};
use crate::schema::keywords::{array_or_empty, keyword, type_names};

/// This outweighs the missing or forbidden fields of a value, which cost 1 each. A union therefore
/// prefers the branch with the right type and tag, even if the value's other fields are wrong for it.
const WRONG_TYPE_PENALTY: u64 = 1 << 10;

/// The values that a schema allows, without a look at their fields or elements.
struct AllowedValues<'a> {
    /// Empty if every type is allowed.
    types: Vec<&'a str>,
    /// The values under `const` or `enum`. Empty if every value of the right type is allowed.
    choices: &'a [Json],
}

impl<'a> AllowedValues<'a> {
    fn of(schema: &'a Json) -> Self {
        let choices = match schema.get("const") {
            Some(constant) => std::slice::from_ref(constant),
            None => array_or_empty(keyword(schema, "enum")),
        };
        let mut types: Vec<&str> = type_names(schema).collect();
        if types.is_empty() {
            for choice in choices {
                types.push(type_name_of(choice));
            }
        }
        Self { types, choices }
    }

    fn allows_type_of(&self, value: &Value) -> bool {
        self.types.is_empty() || self.types.iter().any(|name| has_type(value, name))
    }

    fn allows_choice(&self, value: &Value) -> bool {
        self.choices.is_empty() || value.to_tree().is_ok_and(|tree| self.choices.contains(&tree))
    }
}

/// Tries the value as it is, then its text read as data, and then its text as a string.
pub(super) fn fit_type(value: Value, schema: &Json) -> Fitted {
    let allowed = AllowedValues::of(schema);
    let has_allowed_type = allowed.allows_type_of(&value);
    if has_allowed_type && allowed.allows_choice(&value) {
        return Fitted::unchanged(value);
    }
    // A server would store the word "null" as if the user had meant it, so null never becomes text.
    if value.kind() == ValueKind::Null && value.text() == "null" {
        return Fitted { value, penalty: WRONG_TYPE_PENALTY, conversions: 0 };
    }

    // If nothing is among the choices, the first candidate of an allowed type is used.
    let mut fallback = if has_allowed_type { Some(value.clone()) } else { None };
    let text = value.text().into_owned();
    for candidate in [parse_as_data(&text), Some(Value::string(text))].into_iter().flatten() {
        if !allowed.allows_type_of(&candidate) {
            continue;
        }
        if allowed.allows_choice(&candidate) {
            return Fitted { value: candidate, penalty: 0, conversions: 1 };
        }
        fallback.get_or_insert(candidate);
    }
    match fallback {
        Some(candidate) => Fitted { value: candidate, penalty: WRONG_TYPE_PENALTY, conversions: 1 },
        None => Fitted { value, penalty: WRONG_TYPE_PENALTY, conversions: 0 },
    }
}

/// The number, boolean, list or map that `text` holds, as JSON or as a Python literal.
fn parse_as_data(text: &str) -> Option<Value> {
    if let Ok(data) = Value::parse(text)
        && !matches!(data.kind(), ValueKind::String | ValueKind::Null)
    {
        return Some(data);
    }
    let output = Value::output(text);
    if output.kind() == ValueKind::String { None } else { Some(output) }
}

/// Whether the value has the JSON Schema type with this name. `1.0` counts as an integer.
pub fn has_type(value: &Value, type_name: &str) -> bool {
    match value.kind() {
        ValueKind::Null => type_name == "null",
        ValueKind::Boolean => type_name == "boolean",
        ValueKind::Number if type_name == "integer" => {
            value.json().parse::<f64>().is_ok_and(|number| number.fract() == 0.0)
        }
        ValueKind::Number => type_name == "number",
        ValueKind::String => type_name == "string",
        ValueKind::List => type_name == "array",
        ValueKind::Map => type_name == "object",
    }
}

fn type_name_of(json: &Json) -> &'static str {
    match json {
        Json::Null => "null",
        Json::Bool(_) => "boolean",
        Json::Number(_) => "number",
        Json::String(_) => "string",
        Json::Array(_) => "array",
        Json::Object(_) => "object",
    }
}
