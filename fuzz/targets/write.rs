//! A value that is written into a rondo reads back as it was, in either style.

#![no_main]

use ocarina_fuzz::read_rondo;
use ocarina_fuzz::rondo::write;
use ocarina_fuzz::value::Value;

const DEEPEST: usize = 90;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let data = Value::parse(text)
        .ok()
        .filter(|data| data.to_tree().is_ok() && text.matches(['[', '{']).count() < DEEPEST);
    let value = data.unwrap_or_else(|| Value::map([(text, text.into())]));
    let keys = Value::map([("keys", Value::map([("value", value.clone())]))]);
    for written in [write::block(&keys), format!("keys: {{value: {}}}\n", write::flow(&value))] {
        let (rondo, mistakes) = read_rondo(format!("{written}rondo: [print: a]").as_bytes());
        assert!(mistakes.is_empty(), "{}\n{written}", mistakes[0].message);
        assert_eq!(
            rondo.unwrap().keys[0].value.as_written().to_tree().unwrap(),
            value.to_tree().unwrap(),
            "{written}"
        );
    }
});
