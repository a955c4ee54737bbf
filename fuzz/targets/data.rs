//! A data file gives rows or an error, and a byte order mark changes neither.

#![cfg_attr(fuzzing, no_main)]

use ocarina::fuzzing::DataRows;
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
    let data = DataRows::read(temporary_file(suffix, content.as_bytes()).path()).ok()?;
    assert!(!data.rows.is_empty());
    Some((0..data.rows.len()).map(|index| data.label(index)).collect())
}
