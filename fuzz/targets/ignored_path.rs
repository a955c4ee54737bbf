//! Ignoring a path twice hides no more than ignoring it once.

#![cfg_attr(fuzzing, no_main)]

use ocarina::fuzzing::IgnoredPath;
use ocarina_fuzz::fuzz_text;

fuzz_text!(check);

fn check(text: &str) {
    let Ok(path) = IgnoredPath::parse(text) else { return };
    let mut once = serde_json::json!({ "a": [{ "a": 1, "b": [2, { "a": [] }] }, null], "b": { "0": "é" } });
    path.remove_from(&mut once);
    let mut twice = once.clone();
    path.remove_from(&mut twice);
    assert_eq!(once, twice);
}
