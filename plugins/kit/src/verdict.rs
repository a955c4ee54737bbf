//! Builder methods for the result of an assertion.

use crate::Verdict;

const MAX_NOTES: usize = 10;

impl Verdict {
    /// `expected` completes the report's "expected …".
    pub fn new(passed: bool, expected: impl Into<String>) -> Self {
        Self { passed, expected: expected.into(), actual: None, details: None }
    }

    /// `actual` completes the report's "got …", where the subject would otherwise be shown.
    pub fn with_actual(self, actual: impl Into<String>) -> Self {
        Self { actual: Some(actual.into()), ..self }
    }

    /// Adds lines for the report to show below a failure. Lines beyond the limit are only counted.
    pub fn with_notes(self, mut notes: Vec<String>) -> Self {
        if notes.is_empty() {
            return self;
        }
        if notes.len() > MAX_NOTES {
            let omitted = notes.len() - MAX_NOTES;
            notes.truncate(MAX_NOTES);
            notes.push(format!("and {omitted} more"));
        }
        Self { details: Some(serde_json::json!({ "notes": notes }).to_string()), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn details(note_count: usize) -> Option<String> {
        let notes = (0..note_count).map(|number| number.to_string()).collect();
        Verdict::new(false, "anything").with_notes(notes).details
    }

    #[test]
    fn notes_beyond_the_limit_are_counted() {
        assert_eq!(details(0), None);
        assert_eq!(details(10).unwrap(), r#"{"notes":["0","1","2","3","4","5","6","7","8","9"]}"#);
        assert_eq!(
            details(12).unwrap(),
            r#"{"notes":["0","1","2","3","4","5","6","7","8","9","and 2 more"]}"#
        );
    }
}
