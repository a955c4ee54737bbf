//! Repairing the two kinds of invalid JSON that common libraries write.
//!
//! Python writes `NaN` and `Infinity` without quotes. It also writes half a surrogate pair where text was
//! cut short, as JavaScript does, and most parsers refuse that.

use std::borrow::Cow;

use bytestring::ByteString;

use super::json::{ESCAPE_LENGTH, string_length};

const NON_FINITE_NUMBERS: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

/// Calls `parse` with the repaired JSON. Valid JSON is not copied.
pub fn parse_repaired<T>(json: &ByteString, parse: impl Fn(&ByteString) -> Option<T>) -> Option<T> {
    let json = match replace_lone_surrogates(json) {
        Cow::Borrowed(_) => json.clone(),
        Cow::Owned(repaired) => repaired.into(),
    };
    if let Some(parsed) = parse(&json) {
        return Some(parsed);
    }
    match quote_non_finite_numbers(&json) {
        Cow::Borrowed(_) => None,
        Cow::Owned(repaired) => parse(&repaired.into()),
    }
}

/// Puts quotes round each `NaN`, `Infinity` and `-Infinity` outside a string.
fn quote_non_finite_numbers(json: &str) -> Cow<'_, str> {
    let mut repaired = String::new();
    let mut copied = 0;
    let mut offset = 0;
    while let Some(distance) = json[offset..].find(['"', 'N', 'I', '-']) {
        offset += distance;
        let rest = &json[offset..];
        if rest.starts_with('"') {
            offset += string_length(rest);
        } else if let Some(word) = NON_FINITE_NUMBERS.into_iter().find(|word| rest.starts_with(word)) {
            repaired.extend([&json[copied..offset], "\"", word, "\""]);
            offset += word.len();
            copied = offset;
        } else {
            offset += 1;
        }
    }
    if copied == 0 { json.into() } else { (repaired + &json[copied..]).into() }
}

/// Replaces each escape of half a surrogate pair with that of U+FFFD.
pub fn replace_lone_surrogates(json: &str) -> Cow<'_, str> {
    let mut repaired = Cow::Borrowed(json);
    if !json.contains(r"\ud") && !json.contains(r"\uD") {
        return repaired;
    }
    let mut offset = 0;
    while let Some(distance) = json.as_bytes().iter().skip(offset).position(|byte| *byte == b'\\') {
        offset += distance;
        match (code_unit_at(json, offset), code_unit_at(json, offset + ESCAPE_LENGTH)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => offset += ESCAPE_LENGTH,
            (Some(0xd800..=0xdfff), _) => {
                repaired.to_mut().replace_range(offset..offset + ESCAPE_LENGTH, r"\ufffd");
            }
            _ => {}
        }
        // The character after a backslash may be another one, which starts no escape.
        offset += 2;
    }
    repaired
}

fn code_unit_at(json: &str, offset: usize) -> Option<u16> {
    let hex_digits = json.get(offset..offset + ESCAPE_LENGTH)?.strip_prefix(r"\u")?;
    u16::from_str_radix(hex_digits, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_bare_words_get_quotes() {
        assert_eq!(
            quote_non_finite_numbers(r#"{"NaN \" NaN": [NaN, -1, -Infinity, Infinity]}"#),
            r#"{"NaN \" NaN": ["NaN", -1, "-Infinity", "Infinity"]}"#
        );
    }

    #[test]
    fn only_halves_of_pairs_are_replaced() {
        assert_eq!(
            replace_lone_surrogates(r#""\ud83c \uDF89\ud83c\udf89 \\ud83c \ud83c\u0041""#),
            r#""\ufffd \ufffd\ud83c\udf89 \\ud83c \ufffd\u0041""#
        );
    }
}
