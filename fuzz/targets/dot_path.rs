//! What a dot path selects from JSON is JSON. The first line is the path, and the rest is the subject.

#![cfg_attr(fuzzing, no_main)]

use ocarina_fuzz::fuzz_text;
use ocarina_plugin_path::DotPath;
use serde::de::IgnoredAny;

/// Random input is seldom JSON, so most paths are tried on this.
const DEFAULT_SUBJECT: &str =
    r#"{"a": [{"n": 1, "s": "é\""}, {"n": 2.50, "a": [[], [null]]}, "x"], "b.c": {"0": true}}"#;

fuzz_text!(check);

fn check(text: &str) {
    let (path, subject) = match text.split_once('\n') {
        Some((path, subject)) if is_json(subject) => (path, subject),
        _ => (text, DEFAULT_SUBJECT),
    };
    if let Ok(path) = DotPath::parse(path)
        && let Some(selected) = path.find(subject.trim())
    {
        assert!(is_json(&selected), "{selected:?}");
    }
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}
