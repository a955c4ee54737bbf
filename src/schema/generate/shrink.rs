//! Simpler versions of a value, for finding the smallest arguments that still fail.

use serde_json::Value as Json;

use super::numbers::number_json;
use crate::schema::pointer::field_pointer;

/// In a longer text or list, parts are left out only by halves.
const MAX_SINGLE_REMOVALS: usize = 16;

/// Each differs from `value` in one place, and the boldest changes come first. A scalar for which `is_kept` holds
/// may be left out, and is not changed. It gets the scalar's JSON pointer.
pub fn simpler_values(value: &Json, is_kept: &dyn Fn(&str, &Json) -> bool) -> Vec<Json> {
    simpler_at(value, "", is_kept)
}

fn simpler_at(value: &Json, pointer: &str, is_kept: &dyn Fn(&str, &Json) -> bool) -> Vec<Json> {
    let mut simpler = Vec::new();
    match value {
        Json::Object(fields) => {
            for name in fields.keys() {
                let mut without = fields.clone();
                without.shift_remove(name);
                simpler.push(without.into());
            }
            for (name, field) in fields {
                for replacement in simpler_at(field, &field_pointer(pointer, name), is_kept) {
                    let mut changed = value.clone();
                    changed[name] = replacement;
                    simpler.push(changed);
                }
            }
        }
        Json::Array(items) => {
            simpler.extend(shorter(items).into_iter().map(Json::from));
            for (index, item) in items.iter().enumerate().take(MAX_SINGLE_REMOVALS) {
                for replacement in simpler_at(item, &format!("{pointer}/{index}"), is_kept) {
                    let mut changed = value.clone();
                    changed[index] = replacement;
                    simpler.push(changed);
                }
            }
        }
        _ if is_kept(pointer, value) => {}
        // A part of a path or an address could name something real.
        Json::String(text) if !text.contains(['/', '@', '.']) => {
            let characters: Vec<char> = text.chars().collect();
            simpler.extend((characters.len() > 1).then(|| "a".into()));
            simpler.extend(
                shorter(&characters)
                    .into_iter()
                    .filter(|rest| !rest.is_empty())
                    .map(|rest| String::from_iter(rest).into()),
            );
        }
        Json::Number(number) => {
            simpler.extend(nearer_to_zero(number.as_f64().unwrap_or_default()).into_iter().map(number_json))
        }
        Json::Bool(true) => simpler.push(false.into()),
        _ => {}
    }
    simpler
}

/// Without all, without each half, without ever smaller ends, and without each single item.
fn shorter<T: Clone>(items: &[T]) -> Vec<Vec<T>> {
    let mut lists = Vec::new();
    let mut removed = items.len();
    while removed > 1 {
        lists.push(items[..items.len() - removed].to_vec());
        if removed == items.len() / 2 {
            lists.push(items[removed..].to_vec());
        }
        removed /= 2;
    }
    for index in
        (0..items.len()).rev().take(if items.len() > MAX_SINGLE_REMOVALS { 1 } else { MAX_SINGLE_REMOVALS })
    {
        lists.push([&items[..index], &items[index + 1..]].concat());
    }
    lists
}

/// Small numbers, and then ones that close in on `number` by halves.
fn nearer_to_zero(number: f64) -> Vec<f64> {
    let mut candidates =
        vec![0.0, number.signum(), number.signum() * 1e3, number.signum() * 1e6, number.trunc()];
    let mut distance = (number / 2.0).trunc();
    while distance != 0.0 && candidates.len() < 64 {
        candidates.push(number.trunc() - distance);
        distance = (distance / 2.0).trunc();
    }
    candidates.retain(|candidate| candidate.abs() < number.abs());
    candidates
}
