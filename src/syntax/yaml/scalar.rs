//! The type of an unquoted YAML scalar.

use serde_json::Value as Json;

use crate::base::value::Value;

/// The value of a plain scalar. It keeps its text, so `1.10` is a number that still prints as `1.10`.
pub fn resolve(text: &str) -> Value {
    let data = match text {
        "~" | "null" | "Null" | "NULL" => return Value::NULL,
        "" => Some(Value::NULL),
        "true" | "True" | "TRUE" => Some(Json::Bool(true).into()),
        "false" | "False" | "FALSE" => Some(Json::Bool(false).into()),
        _ => number(text),
    };
    data.map_or_else(|| Value::string(text), |data| data.with_text(text))
}

/// Numbers that JSON cannot hold stay text: `.inf`, `.nan`, and `1e999`, which may be a commit id.
fn number(text: &str) -> Option<Value> {
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = text.strip_prefix(prefix).filter(|digits| !digits.starts_with('+')) {
            return u64::from_str_radix(digits, radix).ok().map(|whole| Json::from(whole).into());
        }
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    // With a leading zero it is more likely a code, such as `007`, than a number.
    if matches!(unsigned.as_bytes(), [b'0', b'0'..=b'9', ..]) {
        return None;
    }
    let real = text.parse::<f64>().ok().filter(|real| real.is_finite())?;
    Value::parse(text.trim_start_matches('+')).ok().or_else(|| Some(Json::from(real).into()))
}
