//! Quoting and compacting JSON as text, without building a tree. All JSON given here must be valid.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

pub const ESCAPE_LENGTH: usize = r"\u0000".len();
const UNQUOTE_PIECE_BYTES: usize = 64 << 10;

/// Writes text as a JSON string.
pub fn quote(text: &str) -> String {
    serde_json::to_string(text).expect("any text can be written as JSON")
}

/// Appends text as a JSON string. Text that needs no escapes is not copied first.
pub fn quote_into(output: &mut String, text: &str) {
    if text.bytes().any(|byte| matches!(byte, ..b' ' | b'"' | b'\\')) {
        output.push_str(&quote(text));
    } else {
        output.extend(["\"", text, "\""]);
    }
}

/// Reads a JSON string. A long one is read in pieces, since the library makes two copies of what it is given.
pub fn unquote(quoted: &str) -> String {
    if quoted.len() <= UNQUOTE_PIECE_BYTES {
        return unquote_piece(quoted);
    }
    let mut text = String::with_capacity(quoted.len());
    let mut rest = &quoted[1..quoted.len() - 1];
    while !rest.is_empty() {
        let is_clear_of_escapes = |end: &usize| {
            rest.is_char_boundary(*end) && !rest.as_bytes()[end - ESCAPE_LENGTH..*end].contains(&b'\\')
        };
        let end = (UNQUOTE_PIECE_BYTES..rest.len()).find(is_clear_of_escapes).unwrap_or(rest.len());
        text += &unquote_piece(&["\"", &rest[..end], "\""].concat());
        rest = &rest[end..];
    }
    text
}

/// JavaScript servers that cut text short can leave half of a surrogate pair behind. The string is
/// read as bytes so that this becomes replacement characters, and not an error.
fn unquote_piece(quoted: &str) -> String {
    serde_json::Deserializer::from_str(quoted)
        .deserialize_bytes(LossyStringVisitor)
        .unwrap_or_else(|_| quoted.to_owned())
}

struct LossyStringVisitor;

impl Visitor<'_> for LossyStringVisitor {
    type Value = String;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        // The lossy conversion is several times slower, even on valid text.
        Ok(str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes).into_owned(), str::to_owned))
    }
}

/// The values of these keys at the top level of an object. Any other text, valid or not, gives `None`.
pub fn pick<'j, const N: usize>(object: &'j str, keys: [&str; N]) -> Option<[Option<&'j RawValue>; N]> {
    let mut deserializer = serde_json::Deserializer::from_str(object);
    let values = deserializer.deserialize_map(PickVisitor(keys)).ok()?;
    deserializer.end().ok()?;
    Some(values)
}

struct PickVisitor<'k, const N: usize>([&'k str; N]);

/// An object's key, which is copied only if it has an escape.
#[derive(Deserialize)]
struct BorrowedKey<'j>(#[serde(borrow)] Cow<'j, str>);

impl<'j, const N: usize> Visitor<'j> for PickVisitor<'_, N> {
    type Value = [Option<&'j RawValue>; N];

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'j>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let mut values = [None; N];
        while let Some((BorrowedKey(key), value)) = entries.next_entry()? {
            if let Some(index) = self.0.iter().position(|wanted| *wanted == key) {
                values[index] = Some(value);
            }
        }
        Ok(values)
    }
}

/// The first key that occurs twice at the top level of an object.
pub fn repeated_key(object: &str) -> Option<String> {
    serde_json::Deserializer::from_str(object).deserialize_map(RepeatedKeyVisitor).ok()?
}

struct RepeatedKeyVisitor;

impl<'de> Visitor<'de> for RepeatedKeyVisitor {
    type Value = Option<String>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let mut seen = HashSet::new();
        let mut repeated = None;
        // The loop never stops early, because serde_json fails on an object that is not read to its end.
        while let Some((key, IgnoredAny)) = entries.next_entry::<String, _>()? {
            if repeated.is_none() {
                repeated = seen.replace(key);
            }
        }
        Ok(repeated)
    }
}

/// Drops white space and needless escapes, so that the text does not depend on which library wrote it.
///
/// Parsing and printing would do that too, but would change how numbers are written.
pub fn compact(json: &str) -> Cow<'_, str> {
    if !json.contains([' ', '\n', '\r', '\t', '\\']) {
        return json.into();
    }
    let mut compacted = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(start) = rest.find('"') {
        compacted.extend(rest[..start].split_ascii_whitespace());
        let (string, after) = rest[start..].split_at(string_length(&rest[start..]));
        if string.contains("\\u") || string.contains("\\/") {
            compacted.push_str(&quote(&unquote(string)));
        } else {
            compacted.push_str(string);
        }
        rest = after;
    }
    compacted.extend(rest.split_ascii_whitespace());
    compacted.into()
}

/// The length in bytes of the string that `json` starts with, including its quotes.
pub fn string_length(json: &str) -> usize {
    let mut offset = 1;
    while let Some(byte) = json.as_bytes().get(offset) {
        match byte {
            b'"' => return offset + 1,
            b'\\' => offset += 2,
            _ => offset += 1,
        }
    }
    json.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compact_keeps_the_spaces_in_strings_and_the_digits_of_numbers() {
        assert_eq!(compact(r#"{ "a \" b\\" : [ 1.0, 1E2 ] }"#), r#"{"a \" b\\":[1.0,1E2]}"#);
    }

    #[test]
    fn compact_drops_only_the_needless_escapes() {
        assert_eq!(compact(r#"["\u00e9\/\u000a\u0001"]"#), r#"["é/\n\u0001"]"#);
    }

    #[test]
    fn a_long_string_is_never_cut_in_an_escape_or_a_character() {
        let (escaped, plain) = (r#"\ud83d\ude00\\\"é😀 word \n"#, "😀\\\"é😀 word \n");
        for shift in 0..escaped.len() {
            let start = "x".repeat(shift);
            assert!(unquote(&format!("\"{start}{}\"", escaped.repeat(5000))) == start + &plain.repeat(5000));
        }
    }

    #[test]
    fn picking_takes_the_last_of_a_repeated_key_and_refuses_all_but_one_object() {
        let picked = pick(r#"{"a": 1, "c": [], "\u0061": null}"#, ["a", "b"]).unwrap();
        assert_eq!(picked.map(|value| value.map(RawValue::get)), [Some("null"), None]);
        for text in ["[1]", "{} {}", r#"{"c": [}"#] {
            assert!(pick(text, ["a"]).is_none(), "{text}");
        }
    }

    #[test]
    fn half_of_a_surrogate_pair_becomes_replacement_characters() {
        assert_eq!(unquote(r#""a\ud83d""#), "a\u{fffd}\u{fffd}\u{fffd}");
        assert_eq!(unquote(r#""a\ud83d\ude00""#), "a😀");
    }
}
