//! The selectors that escape or encode a value, so that a template can put it into SQL, a URL or a pattern.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use kit::{Result, Value, quote};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// Standard base64, which writes padding and reads text with or without it.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Everything but the unreserved characters of RFC 3986.
const URL_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

const REGEX_METACHARACTERS: &str = r"\.+*?()|[]{}^$";

/// An SQL literal. Numbers are quoted too, since a bare `-1` after a minus sign would start a comment.
pub fn sql(subject: &Value) -> String {
    if subject.json == "null" {
        return "NULL".into();
    }
    format!("'{}'", subject.text.replace('\'', "''"))
}

pub fn url(text: &str) -> String {
    utf8_percent_encode(text, URL_ESCAPED).to_string()
}

pub fn regex(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if REGEX_METACHARACTERS.contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

pub fn base64(text: &str) -> String {
    BASE64.encode(text)
}

/// Decodes base64 in the standard or the URL-safe alphabet, which may be wrapped over several lines.
pub fn base64_decode(text: &str) -> Result<String> {
    let standard = text.split_whitespace().collect::<String>().replace('-', "+").replace('_', "/");
    let bytes = BASE64.decode(standard).map_err(|_| format!("{} is not base64", quote(text)))?;
    String::from_utf8(bytes).map_err(|_| format!("{} decodes to bytes that are not UTF-8 text", quote(text)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sql_quotes_everything_but_null() {
        let literal = |text: &str, json: &str| sql(&Value { text: text.into(), json: json.into() });
        assert_eq!(literal("O'Brien", r#""O'Brien""#), "'O''Brien'");
        assert_eq!(literal("-1", "-1"), "'-1'");
        assert_eq!(literal("null", r#""null""#), "'null'");
        assert_eq!(literal("null", "null"), "NULL");
    }

    #[test]
    fn url_leaves_only_unreserved_characters() {
        assert_eq!(url("a-._~ /+&é"), "a-._~%20%2F%2B%26%C3%A9");
    }

    #[test]
    fn regex_escapes_each_metacharacter() {
        assert_eq!(regex(r"a\.+*?()|[]{}^$-"), r"a\\\.\+\*\?\(\)\|\[\]\{\}\^\$-");
    }

    #[test]
    fn base64_is_written_in_one_way_and_read_in_several() {
        assert_eq!(base64("Zoë"), "Wm/Dqw==");
        for encoded in ["Wm/Dqw==", "Wm_Dqw", "Wm/D\r\nqw==\n"] {
            assert_eq!(base64_decode(encoded).unwrap(), "Zoë");
        }
        assert_eq!(base64_decode("a!").unwrap_err(), r#""a!" is not base64"#);
        assert_eq!(base64_decode("/w==").unwrap_err(), r#""/w==" decodes to bytes that are not UTF-8 text"#);
    }
}
