//! Between JSON and CEL values. CEL has no place for the order of keys or for a value's own
//! text, so both are kept on the side for the length of one call.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use cel::Value;
use cel::objects::{Key, Map};
use kit::Result;
use serde_json::Value as Json;

thread_local! {
    /// From a sorted set of keys to the order in which it was first seen.
    static KEY_ORDERS: RefCell<BTreeMap<Vec<String>, Vec<String>>> = RefCell::default();
    /// By the variable's name.
 static OWN_TEXTS: RefCell<BTreeMap<String, (Value, String)>> = RefCell::default();
}

pub fn forget_last_call() {
    KEY_ORDERS.take();
    OWN_TEXTS.take();
}

pub fn remember_key_order(keys: Vec<String>) {
    let mut sorted = keys.clone();
    sorted.sort();
    KEY_ORDERS.with_borrow_mut(|orders| {
        orders.entry(sorted).or_insert(keys);
    });
}

pub fn keys_in_order(map: &Map) -> Vec<(String, &Key)> {
    let named: BTreeMap<String, &Key> = map.map.keys().map(|key| (key.to_string(), key)).collect();
    let sorted: Vec<String> = named.keys().cloned().collect();
    let order = KEY_ORDERS.with_borrow(|orders| orders.get(&sorted).cloned()).unwrap_or(sorted);
    order.into_iter().filter_map(|name| named.get(&name).map(|key| (name.clone(), *key))).collect()
}

pub fn remember_own_text(name: &str, value: &Value, text: String) {
    OWN_TEXTS.with_borrow_mut(|texts| texts.insert(name.to_owned(), (value.clone(), text)));
}

pub fn from_json(json: Json) -> Value {
    match json {
        Json::Null => Value::Null,
        Json::Bool(truth) => Value::Bool(truth),
        Json::Number(number) => match (number.as_i64(), number.as_u64()) {
            (Some(whole), _) => Value::Int(whole),
            (_, Some(whole)) => Value::UInt(whole),
            _ => Value::Float(number.as_f64().unwrap_or(f64::NAN)),
        },
        Json::String(text) => text.into(),
        Json::Array(elements) => elements.into_iter().map(from_json).collect::<Vec<_>>().into(),
        Json::Object(fields) => {
            remember_key_order(fields.keys().cloned().collect());
            fields.into_iter().map(|(key, field)| (key, from_json(field))).collect::<HashMap<_, _>>().into()
        }
    }
}

pub fn to_json(value: &Value) -> Result<Json> {
    Ok(match value {
        Value::Null => Json::Null,
        Value::Bool(truth) => (*truth).into(),
        Value::Int(whole) => (*whole).into(),
        Value::UInt(whole) => (*whole).into(),
        Value::Float(real) if real.is_finite() => (*real).into(),
        Value::Float(real) => return Err(format!("the expression gives {real}, which JSON cannot hold")),
        Value::String(text) => text.as_str().into(),
        Value::Timestamp(instant) => instant.to_rfc3339().replace("+00:00", "Z").into(),
        Value::Duration(duration) => format!("{}s", duration.as_seconds_f64()).into(),
        Value::List(elements) => elements.iter().map(to_json).collect::<Result<_>>()?,
        Value::Map(map) => {
            let field = |(name, key): (String, &Key)| Ok((name, to_json(&map.map[key])?));
            Json::Object(keys_in_order(map).into_iter().map(field).collect::<Result<_>>()?)
        }
        other => {
            return Err(format!(
                "the expression gives a value of type {}, which JSON cannot hold",
                other.type_of()
            ));
        }
    })
}

/// `name` is the identifier that gave the value, or empty. `None` for what has no JSON form, such as bytes.
pub fn text_form(value: &Value, name: &str) -> Option<String> {
    // A macro's own variable may hide the one of that name.
    let own = OWN_TEXTS.with_borrow(|texts| {
        texts.get(name).filter(|(known, _)| known == value).map(|(_, text)| text.clone())
    });
    own.or_else(|| match to_json(value).ok()? {
        Json::String(text) => Some(text),
        data => Some(data.to_string()),
    })
}
