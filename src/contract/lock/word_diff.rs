//! Shows how a description has changed, word by word.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

/// A long run of unchanged words is cut down to this many at each end.
const CONTEXT_WORDS: usize = 8;
/// After this time the diff is finished roughly, so that a huge description cannot stall the command.
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);

/// Marks the changes as `git diff --word-diff` does: `[-old-] {+new+}`.
pub fn word_diff(before: &str, after: &str) -> String {
    let old_words: Vec<&str> = before.split_whitespace().collect();
    let new_words: Vec<&str> = after.split_whitespace().collect();
    if old_words == new_words {
        return "only its white space differs".to_owned();
    }
    let deadline = Instant::now() + DIFF_TIMEOUT;
    let mut parts = Vec::new();
    for operation in capture_diff_slices_deadline(Algorithm::Patience, &old_words, &new_words, Some(deadline))
    {
        let old = &old_words[operation.old_range()];
        let new = &new_words[operation.new_range()];
        if operation.tag() == DiffTag::Equal {
            parts.push(abbreviate(old));
            continue;
        }
        if !old.is_empty() {
            parts.push(format!("[-{}-]", escape_invisible(&old.join(" "))));
        }
        if !new.is_empty() {
            parts.push(format!("{{+{}+}}", escape_invisible(&new.join(" "))));
        }
    }
    parts.join(" ")
}

fn abbreviate(words: &[&str]) -> String {
    if words.len() <= 3 * CONTEXT_WORDS {
        return words.join(" ");
    }
    let start = &words[..CONTEXT_WORDS];
    let end = &words[words.len() - CONTEXT_WORDS..];
    format!("{} … {}", start.join(" "), end.join(" "))
}

/// A description can hide instructions in characters that a model reads and a person does not see.
fn escape_invisible(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        match character {
            '\u{ad}'
            | '\u{200b}'..='\u{200f}'
            | '\u{2060}'..='\u{2064}'
            | '\u{feff}'
            | '\u{e0000}'..='\u{e01ef}' => escaped.extend(character.escape_unicode()),
            _ => escaped.push(character),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removed_and_added_words_are_marked() {
        assert_eq!(word_diff("Adds one task", "Adds a task today"), "Adds [-one-] {+a+} task {+today+}");
        assert_eq!(word_diff("Adds a task", ""), "[-Adds a task-]");
    }

    #[test]
    fn a_change_of_white_space_is_named() {
        assert_eq!(word_diff("a b", "a\n  b"), "only its white space differs");
    }

    #[test]
    fn a_long_unchanged_run_is_cut() {
        let text = "a b c d e f g h i j k l m n o p q r s t u v w x y";
        assert_eq!(word_diff(text, &format!("{text} z")), "a b c d e f g h … r s t u v w x y {+z+}");
    }

    #[test]
    fn invisible_characters_are_escaped() {
        assert_eq!(word_diff("safe", "sa\u{200b}fe\u{e0041}"), r"[-safe-] {+sa\u{200b}fe\u{e0041}+}");
    }
}
