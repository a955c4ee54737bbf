//! Finding secrets in text, whether they are plain, escaped, percent-encoded, in base64 or cut short.
//!
//! The work grows with the text, and hardly with the number of secrets or their length.

use std::collections::HashSet;
use std::ops::Range;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::prefix_map::PrefixMap;
use super::unescape::UnescapedText;

/// Shorter base64 text would match other text by chance.
const MIN_BASE64_BYTES: usize = 5;
/// A shorter piece of a secret that was cut would match other text by chance.
const MIN_FRAGMENT_BYTES: usize = 4;
/// This marks the place where text was cut.
const ELLIPSIS: char = '…';

#[derive(Clone, Copy, PartialEq)]
enum SecretEncoding {
    Text,
    Base64,
}

#[derive(Default)]
pub struct SecretFinder {
    secrets: HashSet<String>,
    /// Each secret as it is, and in its most common encodings.
    forms: PrefixMap<SecretEncoding>,
    /// The same forms backwards, to find the end of a secret whose start was cut off.
    reversed_forms: PrefixMap<()>,
    /// The forms as they are in an [`UnescapedText`], to find every other encoding.
    unescaped_forms: PrefixMap<SecretEncoding>,
}

impl SecretFinder {
    pub fn add(&mut self, secret: &str) {
        // A template in a loop adds the same secret for every item.
        if !self.secrets.insert(secret.to_owned()) {
            return;
        }
        let escaped = json_escape(secret);
        let percent_encoded = utf8_percent_encode(secret, NON_ALPHANUMERIC).to_string();
        for form in [secret, &escaped, &json_escape(&escaped), &percent_encoded] {
            self.add_form(form, SecretEncoding::Text);
        }
        for form in [base64_forms(secret), base64_forms(&escaped)].concat() {
            self.add_form(&form, SecretEncoding::Base64);
            self.add_form(&form.replace('+', "-").replace('/', "_"), SecretEncoding::Base64);
        }
    }

    fn add_form(&mut self, form: &str, encoding: SecretEncoding) {
        self.forms.insert(form.as_bytes(), encoding);
        self.reversed_forms.insert(&reversed(form), ());
        let unescaped = UnescapedText::of(form).map_or_else(|| form.into(), |unescaped| unescaped.bytes);
        if unescaped.len() >= form.len().min(MIN_FRAGMENT_BYTES) {
            self.unescaped_forms.insert(&unescaped, encoding);
        }
    }

    /// The byte ranges to mask, in no particular order. They may overlap.
    pub fn find_in(&self, text: &str, unescaped: Option<&UnescapedText>) -> Vec<Range<usize>> {
        let mut ranges = whole_matches(&self.forms, text.as_bytes());
        if let Some(unescaped) = unescaped {
            for found in whole_matches(&self.unescaped_forms, &unescaped.bytes) {
                ranges.extend(escaped_range(text, unescaped, found));
            }
        }
        let ellipses: Vec<usize> = text.match_indices(ELLIPSIS).map(|(offset, _)| offset).collect();
        if !ellipses.is_empty() {
            ranges.extend(fragments(&self.forms, text.as_bytes(), &ellipses));
            let mirrored: Vec<usize> =
                ellipses.iter().rev().map(|offset| text.len() - offset - ELLIPSIS.len_utf8()).collect();
            for found in fragments(&self.reversed_forms, &reversed(text), &mirrored) {
                ranges.push(text.len() - found.end..text.len() - found.start);
            }
        }
        ranges
    }
}

fn whole_matches(forms: &PrefixMap<SecretEncoding>, text: &[u8]) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    for start in forms.candidates(text) {
        if let Some((form, encoding)) = forms.longest_prefix_of(&text[start..]) {
            let end = start + form.len();
            let padding = if *encoding == SecretEncoding::Base64 { padding_length(&text[end..]) } else { 0 };
            ranges.push(start..end + padding);
        }
    }
    ranges
}

/// If padding follows base64 text, the character before the padding holds the secret's last bits.
fn padding_length(after: &[u8]) -> usize {
    let last_character = match after {
        [last, b'=', ..] if last.is_ascii_alphanumeric() || b"+/_-".contains(last) => 1,
        _ => 0,
    };
    last_character + after[last_character..].iter().take_while(|byte| **byte == b'=').count()
}

/// The part of `text` that a match in its unescaped form came from, if that part has any escapes.
fn escaped_range(text: &str, unescaped: &UnescapedText, found: Range<usize>) -> Option<Range<usize>> {
    let mut start = text.floor_char_boundary(unescaped.source_offset(found.start));
    let end = text.ceil_char_boundary(unescaped.source_offset(found.end));
    let matched = &unescaped.bytes[found];
    // A backslash before a letter, as in a Windows path, is not part of the secret.
    let after_backslashes = text[start..end].trim_start_matches('\\');
    if matched[0].is_ascii_alphanumeric() && after_backslashes.as_bytes().first() == matched.first() {
        start = end - after_backslashes.len();
    }
    if &text.as_bytes()[start..end] == matched { None } else { Some(start..end) }
}

/// The ranges that end at one of the offsets in `cuts`, and hold the start of a form.
fn fragments<T>(forms: &PrefixMap<T>, text: &[u8], cuts: &[usize]) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    for start in forms.candidates(text) {
        let Some(&cut) = cuts.get(cuts.partition_point(|cut| *cut < start + MIN_FRAGMENT_BYTES)) else {
            break;
        };
        if forms.has_key_starting_with(&text[start..cut]) {
            ranges.push(start..cut);
        }
    }
    ranges
}

fn reversed(text: &str) -> Vec<u8> {
    text.bytes().rev().collect()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn there_is_a_base64_form_for_each_alignment_unless_it_is_too_short() {
        assert_eq!(base64_forms("hunter2"), ["aHVudGVyM", "h1bnRlcj", "odW50ZXIy"]);
        assert_eq!(base64_forms("abc"), [""; 0]);
    }
}
