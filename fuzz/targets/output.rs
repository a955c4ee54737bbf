//! Any output, whether JSON, a Python literal or prose, keeps its text form and has a valid JSON form.

#![cfg_attr(fuzzing, no_main)]

use ocarina::fuzzing::Value;
use ocarina_fuzz::fuzz_text;

fuzz_text!(check);

fn check(text: &str) {
    let output = Value::output(text);
    assert_eq!(output.text(), text);
    let compact = Value::parse(output.compact_json().into_owned()).unwrap();
    assert_eq!(compact.kind(), output.kind());
    if let Ok(tree) = output.to_tree() {
        assert_eq!(compact.to_tree().unwrap(), tree);
        assert_eq!(output.fields().map(|fields| fields.len()), tree.as_object().map(|fields| fields.len()));
    }
    assert!(!output.brief_text().is_empty());
}
