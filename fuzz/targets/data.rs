//! A data file gives rows or an error, and a byte order mark changes neither.

#![no_main]

use ocarina_fuzz::data::Data;
use ocarina_fuzz::file;

fn labels(suffix: &str, content: &str) -> Option<Vec<String>> {
    let data = Data::read(file(suffix, content.as_bytes()).path()).ok()?;
    assert!(!data.rows.is_empty());
    Some((0..data.rows.len()).map(|index| data.label(index)).collect())
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let text = text.trim_start_matches('\u{feff}');
    for suffix in [".csv", ".tsv", ".json", ".jsonl"] {
        assert_eq!(labels(suffix, text), labels(suffix, &format!("\u{feff}{text}")));
    }
});
