use serde_json::Value as Json;

use crate::base::value::Value;

/// What a plain scalar means, with its spelling as its text form.
pub fn resolve(spelling: &str) -> Value {
    let data = match spelling {
        "~" | "null" | "Null" | "NULL" => return Value::NULL,
        "" => Some(Value::NULL),
        "true" | "True" | "TRUE" => Some(Json::Bool(true).into()),
        "false" | "False" | "FALSE" => Some(Json::Bool(false).into()),
        _ => number(spelling),
    };
    data.map_or_else(|| Value::string(spelling), |data| data.with_text(spelling))
}

/// What JSON cannot hold is left as text: `.inf`, `.nan`, and `1e999`, which may be a commit id.
fn number(spelling: &str) -> Option<Value> {
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = spelling.strip_prefix(prefix).filter(|digits| !digits.starts_with('+')) {
            return u64::from_str_radix(digits, radix).ok().map(|whole| Json::from(whole).into());
        }
    }
    let unsigned = spelling.strip_prefix(['+', '-']).unwrap_or(spelling);
    if matches!(unsigned.as_bytes(), [b'0', b'0'..=b'9', ..]) {
        return None;
    }
    let real = spelling.parse::<f64>().ok().filter(|real| real.is_finite())?;
    Value::parse(spelling.trim_start_matches('+')).ok().or_else(|| Some(Json::from(real).into()))
}
