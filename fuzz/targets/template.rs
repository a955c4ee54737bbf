//! Any text is a template, and escaped it is one that stands for that text.

#![no_main]

use ocarina_fuzz::rondo::write::literal;
use ocarina_fuzz::value::{Part, Template};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for hole in Template::parse(text).holes() {
        assert!(text.contains(&hole.source));
        hole.reference(|name| name.len() % 2 == 0);
    }
    let as_text = |part| match part {
        Part::Text(text) => text,
        other => panic!("{other:?} is no text"),
    };
    assert_eq!(Template::parse(&literal(text)).parts.into_iter().map(as_text).collect::<String>(), text);
});
