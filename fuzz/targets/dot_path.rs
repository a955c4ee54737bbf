//! What a dot path picks from JSON is JSON. The first line is the path, and the rest the subject.

#![no_main]

#[path = "../../plugins/path/src/query.rs"]
mod query;
#[path = "../../plugins/path/src/syntax.rs"]
mod syntax;
#[path = "../../plugins/path/src/walk.rs"]
mod walk;

use serde::de::IgnoredAny;

const SUBJECT: &str =
    r#"{"a": [{"n": 1, "s": "é\""}, {"n": 2.50, "a": [[], [null]]}, "x"], "b.c": {"0": true}}"#;

fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (path, subject) = text.split_once('\n').filter(|(_, json)| is_json(json)).unwrap_or((text, SUBJECT));
    if let Some(found) = syntax::Path::parse(path).ok().and_then(|path| path.find(subject.trim())) {
        assert!(is_json(&found), "{found:?}");
    }
});
