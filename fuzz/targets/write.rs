//! A value that is written into a rondo reads back as it was, in block style and in flow style.

#![cfg_attr(fuzzing, no_main)]

use ocarina::fuzzing::{Value, block, flow};
use ocarina_fuzz::{fuzz_text, read_rondo};

/// This keeps a value below the limit on how deeply a rondo may nest.
const MAX_BRACKETS: usize = 90;

fuzz_text!(check);

fn check(text: &str) {
    let value = match Value::parse(text) {
        Ok(data) if data.to_tree().is_ok() && text.matches(['[', '{']).count() < MAX_BRACKETS => data,
        _ => Value::map([(text, text.into())]),
    };
    let keys = Value::map([("keys", Value::map([("value", value.clone())]))]);
    for written in [block(&keys), format!("keys: {{value: {}}}\n", flow(&value))] {
        let (rondo, diagnostics) = read_rondo(format!("{written}rondo: [print: a]").as_bytes());
        assert!(diagnostics.is_empty(), "{}\n{written}", diagnostics[0].message);
        let read_back = rondo.unwrap().keys[0].value.as_written();
        assert_eq!(read_back.to_tree().unwrap(), value.to_tree().unwrap(), "{written}");
    }
}
