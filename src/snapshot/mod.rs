//! Comparing a step's output with its recorded `result`, after hiding what varies on both sides.
//!
//! Start with [`SnapshotRules::difference`]. An [`IgnoredPath`] hides a part of JSON by its place, and a
//! [`Mask`] hides text by a pattern.
//!
//! A [`SnapshotFile`] keeps whole results apart from the rondo. `entry` makes one of its entries from a
//! result, and `matchers` compares two.

mod entry;
mod file;
mod ignored;
mod mask;
mod matchers;
mod tree;

use std::collections::HashMap;
use std::time::Duration;

use serde_json::value::RawValue;
use similar::TextDiff;

pub use self::entry::Recordable;
pub use self::file::{RunEntries, SnapshotFile, short_key};
pub use self::ignored::IgnoredPath;
pub use self::mask::Mask;
pub use self::tree::JsonTree;
use crate::base::value::{Decimal, Value, ValueKind, without_secrets};

/// After this long, the diff is finished roughly and may be larger than it has to be.
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);
const DIFF_CONTEXT_LINES: usize = 2;

/// The `ignore` and `mask` settings in effect for one step: its own, or else those of its block or file.
#[derive(Clone, Copy, Default)]
pub struct SnapshotRules<'a> {
    pub ignore: &'a [IgnoredPath],
    pub masks: &'a [Mask],
}

impl SnapshotRules<'_> {
    /// A diff of the two outputs, or `None` if they match. JSON is compared by its structure.
    pub fn difference(self, recorded: &str, received: &str) -> Option<String> {
        // The plain texts are compared first, because a mask may cover a key together with its value.
        if self.apply_masks(&without_secrets(recorded)) == self.apply_masks(&without_secrets(received)) {
            return None;
        }
        let recorded = self.normalize(recorded);
        let received = self.normalize(received);
        if recorded == received { None } else { Some(diff(&recorded, &received)) }
    }

    /// Hides secrets and what varies. JSON is also pretty-printed with its keys sorted.
    pub fn normalize(self, text: &str) -> String {
        let output = Value::output(without_secrets(text));
        if output.kind() != ValueKind::String
            && let Some(mut json) = JsonTree::of(&output)
        {
            for path in self.ignore {
                path.remove_from(&mut json);
            }
            self.normalize_json(&mut json);
            return serde_json::to_string_pretty(&json).expect("every key is a string");
        }
        self.apply_masks(&output.text())
    }

    fn normalize_json(self, json: &mut JsonTree) {
        match json {
            JsonTree::Object(fields) => {
                let mut key_counts: HashMap<String, usize> = HashMap::new();
                for (key, mut value) in std::mem::take(fields) {
                    let masked = self.apply_masks(&key);
                    let count = key_counts.entry(masked.clone()).or_default();
                    let mut key = masked.clone();
                    // Keys that differ only in a masked part must not replace each other.
                    while fields.contains_key(&key) {
                        *count += 1;
                        key = format!("{masked} ({})", *count + 1);
                    }
                    self.normalize_json(&mut value);
                    fields.insert(key, value);
                }
                fields.sort_keys();
            }
            JsonTree::Array(elements) => {
                for element in elements {
                    self.normalize_json(element);
                }
            }
            JsonTree::String(text) => *text = self.apply_masks(text),
            JsonTree::Number(number) => {
                // `1.0` equals `1`. A number that a mask has changed becomes a string.
                let digits =
                    Decimal::parse(number.get()).map_or(number.to_string(), |exact| exact.to_string());
                let masked = self.apply_masks(&digits);
                *json =
                    RawValue::from_string(masked.clone()).map_or(JsonTree::String(masked), JsonTree::Number);
            }
            JsonTree::Keyword(_) => {}
        }
    }

    fn apply_masks(self, text: &str) -> String {
        let mut masked = text.to_owned();
        for mask in self.masks {
            masked = mask.apply(&masked).into_owned();
        }
        masked
    }
}

/// A unified diff, with an ellipsis between hunks in place of their headers.
fn diff(recorded: &str, received: &str) -> String {
    // The added line endings keep "No newline at end of file" out of the diff.
    let recorded = format!("{recorded}\n");
    let received = format!("{received}\n");
    let changes = TextDiff::configure().timeout(DIFF_TIMEOUT).diff_lines(&recorded, &received);
    let unified = changes.unified_diff().context_radius(DIFF_CONTEXT_LINES).to_string();
    let mut output = "-recorded +received".to_owned();
    // The first line is the header of the first hunk.
    for line in unified.split_terminator('\n').skip(1) {
        output.push('\n');
        if line.starts_with("@@") {
            output.push_str(" …");
        } else {
            output.push_str(&line.replace('\r', "\\r"));
        }
    }
    output
}

#[cfg(test)]
mod tests {
    use super::*;

    fn difference(recorded: &str, received: &str) -> Option<String> {
        SnapshotRules::default().difference(recorded, received)
    }

    #[test]
    fn json_matches_whatever_its_layout_and_key_order() {
        assert_eq!(difference(r#"{"a": 1.0, "b": [null]}"#, "{'b':[None],'a':1}"), None);
        assert_eq!(difference("[1, 2]", "[1, 3]").unwrap(), "-recorded +received\n [\n   1,\n-  2\n+  3\n ]");
    }

    #[test]
    fn a_diff_has_an_ellipsis_between_hunks_and_shows_carriage_returns() {
        assert_eq!(
            difference("a\n1\n2\n3\n4\n5\nb", "A\n1\n2\n3\n4\n5\nb\r").unwrap(),
            "-recorded +received\n-a\n+A\n 1\n 2\n …\n 4\n 5\n-b\n+b\\r"
        );
    }

    #[test]
    fn an_ignored_field_may_differ_or_be_missing() {
        let rules = SnapshotRules { ignore: &[IgnoredPath::parse(".id").unwrap()], masks: &[] };
        assert_eq!(rules.difference(r#"{"id": 1, "a": 2}"#, r#"{"a": 2}"#), None);
    }

    #[test]
    fn a_mask_may_cover_a_key_and_its_value() {
        let rules = SnapshotRules { ignore: &[], masks: &[Mask::regex(r#""id": \d+"#).unwrap()] };
        assert_eq!(rules.difference(r#"{"id": 1}"#, r#"{"id": 2}"#), None);
    }

    #[test]
    fn masks_apply_to_keys_and_numbers_without_merging_keys() {
        let rules = SnapshotRules { ignore: &[], masks: &[Mask::regex(r"\d{2}").unwrap()] };
        assert_eq!(
            rules.normalize(r#"{"k10": 1, "k20": 30}"#),
            "{\n  \"k<masked>\": 1,\n  \"k<masked> (2)\": \"<masked>\"\n}"
        );
    }

    #[test]
    fn numbers_differ_by_any_digit_and_not_by_notation() {
        let differs = |left: &str, right: &str| SnapshotRules::default().difference(left, right).is_some();
        assert!(differs("[100000000000000000000]", "[100000000000000000001]"));
        assert!(differs("[0.10000000000000000001]", "[0.10000000000000000002]"));
        assert!(!differs("[1.50, 100000000000000000000]", "[15e-1, 1e20]"));
    }
}
