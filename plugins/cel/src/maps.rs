//! The functions that read and build maps: `keys`, `values`, `merge` and `groupBy`.
//!
//! Keys are told apart by their text, since `1` and `"1"` are the same key in JSON.

use std::collections::HashMap;

use cel::objects::{Key, Map};
use cel::{ExecutionError, ResolveResult, Value};

use crate::convert::text_of;
use crate::messages::wrong_argument;
use crate::originals::{self, NO_VARIABLE, keys_in_order};

pub fn keys([value]: [Value; 1]) -> ResolveResult {
    let map = as_map("keys", &value)?;
    Ok(keys_in_order(map).into_iter().map(Value::from).collect::<Vec<_>>().into())
}

pub fn values([value]: [Value; 1]) -> ResolveResult {
    let map = as_map("values", &value)?;
    Ok(keys_in_order(map).into_iter().map(|key| map.map[key].clone()).collect::<Vec<_>>().into())
}

/// A key of both maps has its place in the first, and its value in the second.
pub fn merge(maps: [Value; 2]) -> ResolveResult {
    let mut merged = MapBuilder::default();
    for value in &maps {
        let map = as_map("merge", value)?;
        for key in keys_in_order(map) {
            *merged.value_mut(key.clone(), Value::Null) = map.map[key].clone();
        }
    }
    Ok(merged.build())
}

/// Takes the list of `[key, element]` that the macro `groupBy` makes.
pub fn group([pairs]: [Value; 1]) -> ResolveResult {
    let mut groups = MapBuilder::default();
    for pair in as_list(&pairs)? {
        if let [key, element] = as_list(pair)? {
            groups.value_mut(to_group_key(key)?, Vec::new()).push(element.clone());
        }
    }
    Ok(groups.build())
}

/// CEL's keys are strings, integers and booleans. Any other value, such as null, is grouped by its text.
fn to_group_key(value: &Value) -> Result<Key, ExecutionError> {
    if let Value::Float(float) = value
        && let Ok(whole) = float.to_string().parse()
    {
        return Ok(Key::Int(whole));
    }
    if let Ok(key) = value.clone().try_into() {
        return Ok(key);
    }
    let text = text_of(value, NO_VARIABLE);
    text.map(Key::from).ok_or_else(|| wrong_argument("groupBy", "keys that JSON can hold", value))
}

fn as_map<'a>(function: &str, value: &'a Value) -> Result<&'a Map, ExecutionError> {
    match value {
        Value::Map(map) => Ok(map),
        _ => Err(wrong_argument(function, "a map", value)),
    }
}

fn as_list(value: &Value) -> Result<&[Value], ExecutionError> {
    match value {
        Value::List(elements) => Ok(elements),
        _ => Err(wrong_argument("groupBy", "a list", value)),
    }
}

/// The entries of a new map, in the order in which their keys first came.
struct MapBuilder<V> {
    entries: Vec<(Key, V)>,
    positions: HashMap<String, usize>,
}

impl<V> Default for MapBuilder<V> {
    fn default() -> Self {
        Self { entries: Vec::new(), positions: HashMap::new() }
    }
}

impl<V: Into<Value>> MapBuilder<V> {
    /// A new key starts with the value `initial`.
    fn value_mut(&mut self, key: Key, initial: V) -> &mut V {
        let position = *self.positions.entry(key.to_string()).or_insert(self.entries.len());
        if position == self.entries.len() {
            self.entries.push((key, initial));
        }
        &mut self.entries[position].1
    }

    fn build(self) -> Value {
        let order = self.entries.iter().map(|(key, _)| key.to_string()).collect();
        let map = Map::from(self.entries.into_iter().collect::<HashMap<_, _>>());
        originals::record_built_map(&map, order);
        Value::Map(map)
    }
}

#[cfg(test)]
mod tests {
    use crate::tests::{assert_errors, assert_values};

    #[test]
    fn keys_and_values_are_in_the_order_of_the_map() {
        assert_values(
            r#"{"z": 1, "a": 3, "m": 2}"#,
            &[
                ("output.keys()", r#"["z","a","m"]"#),
                ("keys(output)", r#"["z","a","m"]"#),
                ("output.values()", "[1,3,2]"),
                ("values({'y': 1, 'b': 2})", "[1,2]"),
            ],
        );
    }

    #[test]
    fn a_merge_has_the_places_of_the_first_map_and_the_values_of_the_second() {
        assert_values(
            r#"{"z": 1, "a": {"x": 1}}"#,
            &[
                ("output.merge({'m': 3, 'z': null})", r#"{"z":null,"a":{"x":1},"m":3}"#),
                ("output + {'a': {'y': 2}}", r#"{"z":1,"a":{"y":2}}"#),
                ("{1: 'a'} + {'1': 'b'}", r#"{"1":"b"}"#),
            ],
        );
    }

    #[test]
    fn a_built_map_keeps_its_order_beside_another_with_the_same_keys() {
        assert_values(
            r#"{"a": 1, "b": 2}"#,
            &[
                ("[{'b': 0, 'c': 0} + output, output]", r#"[{"b":2,"c":0,"a":1},{"a":1,"b":2}]"#),
                ("{'b': 0} + output", r#"{"b":2,"a":1}"#),
                ("[['b', 'a'].groupBy(x, x), output]", r#"[{"b":["b"],"a":["a"]},{"a":1,"b":2}]"#),
                ("[[2, 1], [1, 2]].map(xs, xs.groupBy(x, x).keys())", "[[2,1],[1,2]]"),
            ],
        );
    }

    #[test]
    fn groups_are_in_order_of_first_appearance() {
        assert_values(
            r#"[{"id": 1, "state": "open"}, {"id": 2, "state": "done"}, {"id": 3, "state": "open"}]"#,
            &[
                ("output.groupBy(x, x.state).keys()", r#"["open","done"]"#),
                ("output.groupBy(x, x.state).open.map(x, x.id)", "[1,3]"),
                ("output.groupBy(x, x.id % 2)[0]", r#"[{"id":2,"state":"done"}]"#),
                ("[].groupBy(x, x)", "{}"),
            ],
        );
    }

    #[test]
    fn any_json_value_is_a_group_key() {
        let groups = r#"{"null":[null],"1":[1,"1",1.0],"1.5":[1.5],"true":[true],"[2]":[[2]]}"#;
        assert_values(r#"[null, 1, "1", 1.0, 1.5, true, [2]]"#, &[("output.groupBy(x, x)", groups)]);
    }

    #[test]
    fn other_types_are_named_in_the_error() {
        assert_errors(&[
            ("[1].keys()", "`keys`: needs a map, and got [1]"),
            ("values('a')", r#"`values`: needs a map, and got "a""#),
            ("{}.merge(null)", "`merge`: needs a map, and got null"),
            ("[1].groupBy(x, b'a')", "`groupBy`: needs keys that JSON can hold, and got bytes"),
        ]);
    }
}
