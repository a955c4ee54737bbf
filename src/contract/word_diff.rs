use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

/// Of a long unchanged stretch, this many words are kept at each end.
const CONTEXT: usize = 8;

/// As `git diff --word-diff` writes it: `[-old-] {+new+}`.
pub fn word_diff(before: &str, after: &str) -> String {
    let [old, new] = [before, after].map(|text| text.split_whitespace().collect::<Vec<_>>());
    if old == new {
        return "only its white space differs".to_owned();
    }
    let deadline = Instant::now() + Duration::from_secs(1);
    let mut parts = Vec::new();
    for operation in capture_diff_slices_deadline(Algorithm::Patience, &old, &new, Some(deadline)) {
        let (old, new) = (&old[operation.old_range()], &new[operation.new_range()]);
        match operation.tag() {
            DiffTag::Equal if old.len() > 3 * CONTEXT => {
                parts.push(format!(
                    "{} … {}",
                    old[..CONTEXT].join(" "),
                    old[old.len() - CONTEXT..].join(" ")
                ));
            }
            DiffTag::Equal => parts.push(old.join(" ")),
            _ => {
                parts.extend((!old.is_empty()).then(|| format!("[-{}-]", visible(&old.join(" ")))));
                parts.extend((!new.is_empty()).then(|| format!("{{+{}+}}", visible(&new.join(" ")))));
            }
        }
    }
    parts.join(" ")
}

/// A description can hide instructions in characters that a model reads and a person does not see.
fn visible(text: &str) -> String {
    let spell = |character| match character {
        '\u{ad}'
        | '\u{200b}'..='\u{200f}'
        | '\u{2060}'..='\u{2064}'
        | '\u{feff}'
        | '\u{e0000}'..='\u{e01ef}' => character.escape_unicode().to_string(),
        _ => character.to_string(),
    };
    text.chars().map(spell).collect()
}
