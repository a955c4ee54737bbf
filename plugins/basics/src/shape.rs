use kit::{Result, Verdict};
use serde_json::Value as Json;

pub fn length(wanted: f64, subject: &Json) -> Result<Verdict> {
    let actual = match subject {
        Json::Array(elements) => elements.len(),
        Json::Object(fields) => fields.len(),
        Json::String(text) => text.chars().count(),
        _ => return Err(format!("{subject} has no length; a list, a map or text has one")),
    };
    Ok(Verdict::new(actual as f64 == wanted, format!("a length of {wanted}")).got(actual.to_string()))
}

pub fn is_type(config: &str, subject: &Json) -> Result<Verdict> {
    let wanted = crate::words(config)?;
    let actual = match subject {
        Json::Null => "null",
        Json::Bool(_) => "boolean",
        Json::Number(number) if number.as_f64().is_some_and(|real| real.fract() == 0.0) => "integer",
        Json::Number(_) => "number",
        Json::String(_) => "string",
        Json::Array(_) => "array",
        Json::Object(_) => "object",
    };
    let passed = wanted.iter().any(|name| name == actual || (name == "number" && subject.is_number()));
    Ok(Verdict::new(passed, format!("the type {}", wanted.join(" or "))).got(actual))
}
