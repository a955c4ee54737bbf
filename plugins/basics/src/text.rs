//! The assertions `contains`, `starts_with` and `ends_with`.

use kit::{Verdict, quote};

/// About how much of a long text's end `ends_with` shows.
const SHOWN_END_CHARACTERS: usize = 100;

/// Passes if `text` has all of `parts`. A failure names only those that are missing.
pub fn contains(parts: &[String], text: &str) -> Verdict {
    let is_missing = |part: &String| !text.contains(part);
    let passed = !parts.iter().any(is_missing);
    let mut expected = String::with_capacity(64);
    for part in parts.iter().filter(|part| passed || is_missing(part)) {
        expected += if expected.is_empty() { "text containing " } else { " and " };
        expected += &quote(part);
    }
    Verdict::new(passed, expected)
}

pub fn starts_with(prefix: &str, text: &str) -> Verdict {
    Verdict::new(text.starts_with(prefix), format!("text starting with {}", quote(prefix)))
}

pub fn ends_with(suffix: &str, text: &str) -> Verdict {
    let verdict = Verdict::new(text.ends_with(suffix), format!("text ending with {}", quote(suffix)));
    // By default the report shows the start of a long text, but here its end matters.
    match text.char_indices().nth_back(SHOWN_END_CHARACTERS) {
        Some((offset, _)) => verdict.with_actual(quote(&format!("…{}", &text[offset..]))),
        None => verdict,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_contains_names_only_the_missing_parts() {
        let parts = ["a".to_owned(), "b".to_owned()];
        let passed = contains(&parts, "ba");
        assert!(passed.passed);
        assert_eq!(passed.expected, r#"text containing "a" and "b""#);
        let failed = contains(&parts, "aB");
        assert!(!failed.passed);
        assert_eq!(failed.expected, r#"text containing "b""#);
    }

    #[test]
    fn ends_with_shows_the_end_of_a_long_text() {
        assert_eq!(ends_with("x", &"é".repeat(100)).actual, None);
        let long = "a".repeat(50) + &"é".repeat(101);
        assert_eq!(ends_with("x", &long).actual.unwrap(), format!("\"…{}\"", "é".repeat(101)));
    }
}
