//! Converts between JSON, CEL values and text.

use std::collections::HashMap;

use cel::Value;
use cel::objects::Map;
use kit::Result;
use serde_json::Value as Json;

use crate::originals;

/// Converts JSON to a CEL value, and records the order of each map's keys.
pub fn from_json(json: Json) -> Value {
    match json {
        Json::Null => Value::Null,
        Json::Bool(boolean) => Value::Bool(boolean),
        Json::Number(number) => from_json_number(&number),
        Json::String(text) => text.into(),
        Json::Array(elements) => elements.into_iter().map(from_json).collect::<Vec<_>>().into(),
        Json::Object(fields) => {
            originals::record_key_order(fields.keys().cloned().collect());
            fields.into_iter().map(|(key, field)| (key, from_json(field))).collect::<HashMap<_, _>>().into()
        }
    }
}

fn from_json_number(number: &serde_json::Number) -> Value {
    if let Some(integer) = number.as_i64() {
        Value::Int(integer)
    } else if let Some(integer) = number.as_u64() {
        Value::UInt(integer)
    } else {
        Value::Float(number.as_f64().unwrap_or(f64::NAN))
    }
}

pub fn to_json(value: &Value) -> Result<Json> {
    match value {
        Value::Null => Ok(Json::Null),
        Value::Bool(boolean) => Ok(Json::from(*boolean)),
        Value::Int(integer) => Ok(Json::from(*integer)),
        Value::UInt(integer) => Ok(Json::from(*integer)),
        Value::Float(float) if float.is_finite() => Ok(Json::from(*float)),
        Value::Float(float) => Err(format!("the expression gives {float}, which JSON cannot hold")),
        Value::String(text) => Ok(Json::from(text.as_str())),
        Value::Timestamp(instant) => Ok(Json::from(instant.to_rfc3339().replace("+00:00", "Z"))),
        Value::Duration(duration) => Ok(Json::from(format!("{}s", duration.as_seconds_f64()))),
        Value::List(elements) => elements.iter().map(to_json).collect(),
        Value::Map(map) => map_to_json(map),
        other => {
            Err(format!("the expression gives a value of type {}, which JSON cannot hold", other.type_of()))
        }
    }
}

fn map_to_json(map: &Map) -> Result<Json> {
    let mut fields = serde_json::Map::new();
    for key in originals::keys_in_order(map) {
        fields.insert(key.to_string(), to_json(&map.map[key])?);
    }
    Ok(Json::Object(fields))
}

/// A value as text. If it came from `variable`, that is the variable's text as it was sent. Otherwise it is
/// a string's content, or compact JSON. Values without a JSON form, such as bytes, have no text.
pub fn text_of(value: &Value, variable: &str) -> Option<String> {
    if let Some(text) = originals::recorded_text(variable, value) {
        return Some(text);
    }
    match to_json(value).ok()? {
        Json::String(text) => Some(text),
        json => Some(json.to_string()),
    }
}

/// [`text_of`] as a CEL string. A value that has no text is returned as it is.
pub fn to_text_value(value: Value, variable: &str) -> Value {
    text_of(&value, variable).map_or(value, Value::from)
}
