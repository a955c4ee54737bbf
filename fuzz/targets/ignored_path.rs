//! Ignoring a path twice hides no more than ignoring it once.

#![cfg_attr(fuzzing, no_main)]

use ocarina::fuzzing::{IgnoredPath, JsonTree, Value};
use ocarina_fuzz::fuzz_text;

fuzz_text!(check);

fn check(text: &str) {
    let Ok(path) = IgnoredPath::parse(text) else { return };
    let json = serde_json::json!({ "a": [{ "a": 1, "b": [2, { "a": [] }] }, null], "b": { "0": "é" } });
    let mut tree = JsonTree::of(&Value::from(json)).unwrap();
    path.remove_from(&mut tree);
    let once = serde_json::to_string(&tree).unwrap();
    path.remove_from(&mut tree);
    assert_eq!(once, serde_json::to_string(&tree).unwrap());
}
