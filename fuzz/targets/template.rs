//! Any text parses as a template. Once escaped, it parses as that same text, with no placeholders.

#![cfg_attr(fuzzing, no_main)]

use ocarina::fuzzing::{Template, TemplatePart, escape_templates};
use ocarina_fuzz::fuzz_text;

fuzz_text!(check);

fn check(text: &str) {
    for placeholder in Template::parse(text).placeholders() {
        assert!(text.contains(&placeholder.source));
        // This must not panic, whichever names are defined.
        placeholder.reference(|name| name.len() % 2 == 0);
    }
    let mut unescaped = String::new();
    for part in Template::parse(&escape_templates(text)).parts {
        match part {
            TemplatePart::Text(text) => unescaped.push_str(&text),
            other => panic!("{other:?} is not text"),
        }
    }
    assert_eq!(unescaped, text);
}
