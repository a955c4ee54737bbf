//! Any text, be it JSON, a Python literal or prose, keeps its text form and has a sound JSON form.

#![no_main]

use ocarina_fuzz::value::Value;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let output = Value::output(text);
    assert_eq!(output.text(), text);
    let compact = Value::parse(output.compact_json().into_owned()).unwrap();
    assert_eq!(compact.kind(), output.kind());
    if let Ok(tree) = output.to_tree() {
        assert_eq!(compact.to_tree().unwrap(), tree);
        assert_eq!(output.fields().map(|fields| fields.len()), tree.as_object().map(|fields| fields.len()));
    }
    assert!(!output.shown().is_empty());
});
