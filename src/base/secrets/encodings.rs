//! Finding one secret in text, whether it is plain, escaped, percent-encoded, in base64 or cut short.

use std::ops::Range;
use std::sync::OnceLock;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;

/// Shorter base64 text would match other text by chance.
const MIN_BASE64_BYTES: usize = 5;
/// A shorter piece of a secret that was cut would match other text by chance.
const MIN_FRAGMENT_BYTES: usize = 4;
/// This marks the place where text was cut.
const ELLIPSIS: char = '…';
/// The pattern for a backslash, plain or percent-encoded.
const BACKSLASH: &str = r"(?:\\|%5[Cc])";

/// Searches for one secret in all of its encodings.
pub struct SecretFinder {
    secret: String,
    /// What the secret looks like inside base64 text. See [`base64_forms`].
    base64_forms: Vec<String>,
    /// The most common encodings. They are used where `regex` is not, and to find what a plugin cut short.
    common_forms: Vec<String>,
    /// Matches every encoding. Compiling it takes milliseconds, so that is put off until it is needed.
    /// It is `None` for a secret of many kilobytes, whose pattern is too large.
    regex: OnceLock<Option<Regex>>,
}

impl SecretFinder {
    pub fn new(secret: &str) -> Self {
        let escaped = json_escape(secret);
        let base64_forms = without_duplicates([base64_forms(secret), base64_forms(&escaped)].concat());
        let mut common_forms = vec![
            secret.to_owned(),
            json_escape(&escaped),
            escaped,
            utf8_percent_encode(secret, NON_ALPHANUMERIC).to_string(),
        ];
        common_forms.extend_from_slice(&base64_forms);
        Self {
            secret: secret.to_owned(),
            base64_forms,
            common_forms: without_duplicates(common_forms),
            regex: OnceLock::new(),
        }
    }

    /// The byte ranges to mask, in no particular order. They may overlap.
    pub fn find_in(&self, text: &str) -> Vec<Range<usize>> {
        let mut ranges = self.find_whole(text);
        for (offset, _) in text.match_indices(ELLIPSIS) {
            for form in &self.common_forms {
                ranges.extend(fragment_before(text, offset, form));
                ranges.extend(fragment_after(text, offset + ELLIPSIS.len_utf8(), form));
            }
        }
        ranges
    }

    fn find_whole(&self, text: &str) -> Vec<Range<usize>> {
        if self.may_be_encoded_in(text)
            && let Some(regex) = self.regex.get_or_init(|| Regex::new(&self.pattern()).ok())
        {
            return regex.find_iter(text).map(|found| found.range()).collect();
        }
        self.common_forms
            .iter()
            .flat_map(|form| text.match_indices(form))
            .map(|(offset, form)| offset..offset + form.len())
            .collect()
    }

    /// A quick test of whether the regular expression is needed.
    ///
    /// Escaping never changes letters and digits. So if the secret's longest run of them occurs no more
    /// often than the plain secret does, the text has no escaped copy.
    fn may_be_encoded_in(&self, text: &str) -> bool {
        let count_longest_run = |form: &str| text.matches(longest_alphanumeric_run(form)).count();
        // An escape in front of the first character leaves the plain secret intact, so such a match proves nothing.
        let plain_count = if self.secret.starts_with(may_follow_backslash) {
            0
        } else {
            text.matches(&self.secret).count()
        };
        count_longest_run(&self.secret) > plain_count
            || self.base64_forms.iter().any(|form| count_longest_run(form) > 0)
    }

    fn pattern(&self) -> String {
        let mut alternatives: Vec<String> = vec![self.secret.chars().map(character_pattern).collect()];
        alternatives.extend(self.base64_forms.iter().map(|form| base64_pattern(form)));
        alternatives.join("|")
    }
}

/// The longest start of `form` that ends at the offset `end` in `text`.
fn fragment_before(text: &str, end: usize, form: &str) -> Option<Range<usize>> {
    let length = fragment_lengths(form)
        .find(|length| form.get(..*length).is_some_and(|fragment| text[..end].ends_with(fragment)))?;
    Some(end - length..end)
}

/// The longest end of `form` that starts at the offset `start` in `text`.
fn fragment_after(text: &str, start: usize, form: &str) -> Option<Range<usize>> {
    let length = fragment_lengths(form).find(|length| {
        form.get(form.len() - length..).is_some_and(|fragment| text[start..].starts_with(fragment))
    })?;
    Some(start..start + length)
}

/// The lengths that a fragment of `form` can have, longest first.
fn fragment_lengths(form: &str) -> impl Iterator<Item = usize> {
    (MIN_FRAGMENT_BYTES..form.len()).rev()
}

fn longest_alphanumeric_run(text: &str) -> &str {
    text.split(|c: char| !c.is_ascii_alphanumeric()).max_by_key(|run| run.len()).unwrap_or_default()
}

/// Whether encoders escape this character by putting a backslash in front of it.
fn may_follow_backslash(character: char) -> bool {
    matches!(character, '"' | '\'' | '/' | '\\')
}

/// The pattern for one character: plain, escaped for JSON any number of times, or percent-encoded.
fn character_pattern(character: char) -> String {
    if character.is_ascii_alphanumeric() {
        return character.to_string();
    }
    let plain = regex::escape(&character.to_string());
    let backslashes = if may_follow_backslash(character) { format!("{BACKSLASH}*") } else { String::new() };
    // Each further round of percent-encoding turns `%` into `%25`.
    let percent_encoded: String =
        character.encode_utf8(&mut [0; 4]).bytes().map(|byte| format!("%(?:25)*{byte:02x}")).collect();
    let unicode_escape: String =
        character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("{BACKSLASH}+u{unit:04x}")).collect();
    let short_escape = match character {
        '\n' => format!("|{BACKSLASH}+n"),
        '\r' => format!("|{BACKSLASH}+r"),
        '\t' => format!("|{BACKSLASH}+t"),
        // HTML forms write a space as a plus sign.
        ' ' => r"|\+".to_owned(),
        // SQL doubles a quote.
        '\'' => "|''".to_owned(),
        _ => String::new(),
    };
    format!("(?:{backslashes}(?:{plain}|(?i-u:{percent_encoded}))|(?i-u:{unicode_escape}){short_escape})")
}

/// The pattern for base64 text in the standard or the URL-safe alphabet.
fn base64_pattern(form: &str) -> String {
    let mut pattern = String::new();
    for character in form.chars() {
        match character {
            '+' => pattern.push_str(&format!("(?:{}|-)", character_pattern('+'))),
            '/' => pattern.push_str(&format!("(?:{}|_)", character_pattern('/'))),
            _ => pattern.push(character),
        }
    }
    // If padding follows, the character before the padding holds the secret's last bits.
    pattern + "(?:[A-Za-z0-9+/_-]?=+)?"
}

/// The base64 characters that depend only on the secret, and not on the text around it.
///
/// Base64 encodes three bytes at a time, so there is one form for each place in such a group where the
/// secret can start.
fn base64_forms(secret: &str) -> Vec<String> {
    let mut forms = Vec::new();
    for bytes_before in 0..3 {
        let encoded = BASE64_STANDARD_NO_PAD.encode([&[0; 2][..bytes_before], secret.as_bytes()].concat());
        // A byte has 8 bits, and a base64 character has 6.
        let start = (bytes_before * 8).div_ceil(6);
        let end = (bytes_before + secret.len()) * 8 / 6;
        if let Some(form) = encoded.get(start..end)
            && form.len() >= MIN_BASE64_BYTES
        {
            forms.push(form.to_owned());
        }
    }
    forms
}

/// The text as it is written between the quotes of a JSON string.
fn json_escape(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

fn without_duplicates(mut forms: Vec<String>) -> Vec<String> {
    forms.sort();
    forms.dedup();
    forms
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn there_is_a_base64_form_for_each_alignment_unless_it_is_too_short() {
        assert_eq!(base64_forms("hunter2"), ["aHVudGVyM", "h1bnRlcj", "odW50ZXIy"]);
        assert_eq!(base64_forms("abc"), [""; 0]);
    }

    #[test]
    fn the_regex_is_compiled_only_for_text_that_may_have_an_encoded_secret() {
        let finder = SecretFinder::new("open sesame");
        assert_eq!(finder.find_in("open sesame, open sesame"), [0..11, 13..24]);
        assert!(finder.regex.get().is_none());
        assert_eq!(finder.find_in("open+sesame, open sesame"), [0..11, 13..24]);
        assert!(finder.regex.get().is_some());
    }
}
