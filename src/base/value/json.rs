//! Work on JSON text that is known to be valid.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;

use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

pub fn quote(text: &str) -> String {
    serde_json::to_string(text).expect("any text can be written as JSON")
}

pub fn quote_into(json: &mut String, text: &str) {
    if text.bytes().any(|byte| matches!(byte, ..b' ' | b'"' | b'\\')) {
        json.push_str(&quote(text));
    } else {
        json.extend(["\"", text, "\""]);
    }
}

/// JavaScript servers that cut text short can leave half of a surrogate pair behind. Reading
/// the string as bytes lets that through, to become a replacement character.
pub fn unquote(quoted: &str) -> String {
    struct Lossy;

    impl Visitor<'_> for Lossy {
        type Value = String;

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("a string")
        }

        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
            Ok(String::from_utf8_lossy(bytes).into_owned())
        }
    }

    serde_json::Deserializer::from_str(quoted).deserialize_bytes(Lossy).unwrap_or_else(|_| quoted.to_owned())
}

pub fn repeated_key(object: &str) -> Option<String> {
    struct Repeated;
    impl<'de> Visitor<'de> for Repeated {
        type Value = Option<String>;

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
            let (mut seen, mut repeated) = (HashSet::new(), None);
            while let Some((key, IgnoredAny)) = entries.next_entry::<String, _>()? {
                repeated = repeated.or(seen.replace(key));
            }
            Ok(repeated)
        }
    }
    serde_json::Deserializer::from_str(object).deserialize_map(Repeated).ok()?
}

/// Drops the white space and the needless escapes, so that the text does not depend on which
/// library wrote it. Parsing and printing would do that too, but would respell numbers.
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

/// The length of the string that `json` starts with, its quotes included.
fn string_length(json: &str) -> usize {
    let mut bytes = json.bytes().enumerate().skip(1);
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'"' => return at + 1,
            b'\\' => drop(bytes.next()),
            _ => {}
        }
    }
    json.len()
}
