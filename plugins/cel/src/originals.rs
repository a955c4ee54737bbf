//! What JSON has and CEL values lack: the order of a map's keys, and a variable's text as it was sent.
//!
//! Both are recorded here for the length of one evaluation. They are thread-locals because the cel crate
//! calls plain function pointers, which cannot carry any state.

use std::cell::RefCell;
use std::collections::BTreeMap;

use cel::Value;
use cel::objects::{Key, Map};

/// The variable name to pass for a value that did not come straight from a variable.
pub const NO_VARIABLE: &str = "";

struct OriginalVariable {
    value: Value,
    text: String,
}

thread_local! {
    /// Maps a sorted set of keys to the order in which that set was first seen.
    static KEY_ORDERS: RefCell<BTreeMap<Vec<String>, Vec<String>>> = RefCell::default();
    static VARIABLES: RefCell<BTreeMap<String, OriginalVariable>> = RefCell::default();
}

/// Forgets what the previous evaluation recorded.
pub fn clear() {
    KEY_ORDERS.take();
    VARIABLES.take();
}

pub fn record_key_order(keys: Vec<String>) {
    let mut sorted = keys.clone();
    sorted.sort();
    KEY_ORDERS.with_borrow_mut(|orders| {
        orders.entry(sorted).or_insert(keys);
    });
}

/// A map's keys in their recorded order, or sorted if none was recorded.
pub fn keys_in_order(map: &Map) -> Vec<&Key> {
    let keys_by_name: BTreeMap<String, &Key> = map.map.keys().map(|key| (key.to_string(), key)).collect();
    let sorted: Vec<String> = keys_by_name.keys().cloned().collect();
    KEY_ORDERS.with_borrow(|orders| {
        let order = orders.get(&sorted).unwrap_or(&sorted);
        order.iter().filter_map(|name| keys_by_name.get(name).copied()).collect()
    })
}

pub fn record_text(variable: &str, value: &Value, text: String) {
    let original = OriginalVariable { value: value.clone(), text };
    VARIABLES.with_borrow_mut(|variables| variables.insert(variable.to_owned(), original));
}

/// The text that was recorded for `variable`. A macro's own variable may shadow the one of that name, so
/// the text is returned only if `value` is the recorded value too.
pub fn recorded_text(variable: &str, value: &Value) -> Option<String> {
    VARIABLES.with_borrow(|variables| {
        let original = variables.get(variable)?;
        if original.value == *value { Some(original.text.clone()) } else { None }
    })
}
