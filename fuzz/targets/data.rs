//! A data file gives rows or an error, and a byte order mark changes neither.

#![cfg_attr(fuzzing, no_main)]

use ocarina::fuzzing::{DataRows, WantedNames};
use ocarina_fuzz::{fuzz_text, temporary_file};

fuzz_text!(check);

fn check(text: &str) {
    let text = text.trim_start_matches('\u{feff}');
    for suffix in [".csv", ".tsv", ".json", ".jsonl"] {
        assert_eq!(row_labels(suffix, text), row_labels(suffix, &format!("\u{feff}{text}")));
    }
}

/// Returns `None` if the file is invalid.
fn row_labels(suffix: &str, content: &str) -> Option<Vec<String>> {
    let mut wanted = WantedNames::default();
    wanted.add("a".to_owned());
    let data = DataRows::read(temporary_file(suffix, content.as_bytes()).path(), &wanted).ok()?;
    assert!(data.row_count() > 0);
    Some((0..data.row_count()).map(|index| data.row(index).label()).collect())
}
