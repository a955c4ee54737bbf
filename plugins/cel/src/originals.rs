//! What JSON has and CEL values lack: the order of a map's keys, and a variable's text as it was sent.
//!
//! Both are recorded here for the length of one evaluation. They are thread-locals because the cel crate
//! calls plain function pointers, which cannot carry any state.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use cel::Value;
use cel::objects::{Key, Map};

use crate::variable::Variable;

/// The variable name to pass for a value that did not come straight from a variable.
pub const NO_VARIABLE: &str = "";

/// Maps a sorted set of keys to the order in which that set was first seen.
pub type KeyOrders = BTreeMap<Vec<String>, Vec<String>>;

thread_local! {
    /// The orders of the maps that belong to no variable yet.
    static KEY_ORDERS: RefCell<KeyOrders> = RefCell::default();
    /// The orders of built maps that differ from the order of their set of keys, by [`fingerprint`].
    static OWN_ORDERS: RefCell<BTreeMap<u64, Vec<String>>> = RefCell::default();
    static VARIABLES: RefCell<BTreeMap<String, Arc<Variable>>> = RefCell::default();
}

/// Forgets what the previous evaluation recorded.
pub fn clear() {
    KEY_ORDERS.take();
    OWN_ORDERS.take();
    VARIABLES.take();
}

pub fn record_key_order(keys: Vec<String>) {
    let mut sorted = keys.clone();
    sorted.sort();
    KEY_ORDERS.with_borrow_mut(|orders| {
        orders.entry(sorted).or_insert(keys);
    });
}

/// Records the order of a map that a function built. It often has the keys of one of its arguments in
/// another order, so it is then recognised by its values too.
pub fn record_built_map(map: &Map, order: Vec<String>) {
    record_key_order(order.clone());
    if !keys_in_order(map).iter().map(|key| key.to_string()).eq(order.iter().cloned()) {
        OWN_ORDERS.with_borrow_mut(|orders| orders.insert(fingerprint(map), order));
    }
}

/// A hash of a map's content. The hashes of its entries are added up, since those come in any order.
fn fingerprint(map: &Map) -> u64 {
    let mut sum = 0_u64;
    for (key, value) in map.map.iter() {
        let mut hasher = DefaultHasher::new();
        key.hash(&mut hasher);
        hash_value(value, &mut hasher);
        sum = sum.wrapping_add(hasher.finish());
    }
    sum
}

fn hash_value(value: &Value, hasher: &mut DefaultHasher) {
    match value {
        Value::Map(map) => fingerprint(map).hash(hasher),
        Value::List(elements) => {
            elements.len().hash(hasher);
            for element in elements.iter() {
                hash_value(element, hasher);
            }
        }
        scalar => format!("{scalar:?}").hash(hasher),
    }
}

fn own_order(map: &Map) -> Option<Vec<String>> {
    OWN_ORDERS
        .with_borrow(|orders| if orders.is_empty() { None } else { orders.get(&fingerprint(map)).cloned() })
}

/// Removes and returns the orders that were recorded since the last call.
pub fn take_key_orders() -> KeyOrders {
    KEY_ORDERS.take()
}

/// A map's keys in their recorded order, or sorted if none was recorded.
pub fn keys_in_order(map: &Map) -> Vec<&Key> {
    let keys_by_name: BTreeMap<String, &Key> = map.map.keys().map(|key| (key.to_string(), key)).collect();
    let sorted: Vec<String> = keys_by_name.keys().cloned().collect();
    let order = own_order(map)
        .or_else(|| {
            VARIABLES.with_borrow(|variables| {
                variables.values().find_map(|variable| variable.key_orders.get(&sorted).cloned())
            })
        })
        .or_else(|| KEY_ORDERS.with_borrow(|orders| orders.get(&sorted).cloned()))
        .unwrap_or(sorted);
    order.iter().filter_map(|name| keys_by_name.get(name).copied()).collect()
}

pub fn record_variable(name: &str, variable: &Arc<Variable>) {
    VARIABLES.with_borrow_mut(|variables| variables.insert(name.to_owned(), variable.clone()));
}

/// The text that was recorded for `variable`. A macro's own variable may shadow the one of that name, so
/// the text is returned only if `value` is the recorded value too.
pub fn recorded_text(variable: &str, value: &Value) -> Option<String> {
    VARIABLES.with_borrow(|variables| {
        let original = variables.get(variable)?;
        if original.value == *value { original.text.clone() } else { None }
    })
}
