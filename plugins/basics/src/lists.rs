//! The selectors that write a list as text: `sql_list` and `lines`.

use kit::{Result, Value, decode, excerpt};
use serde_json::value::RawValue;
use serde_json::{Deserializer, Value as Json};

use crate::escapes;

/// What goes between the brackets of `IN (…)`. SQL allows no empty list there, and nothing equals `NULL`.
pub fn sql_list(json: &str) -> Result<String> {
    let literals: Vec<String> = elements("sql_list", json)?.iter().map(escapes::sql).collect();
    Ok(if literals.is_empty() { "NULL".to_owned() } else { literals.join(", ") })
}

pub fn lines(json: &str) -> Result<String> {
    let texts: Vec<String> = elements("lines", json)?.into_iter().map(|element| element.text).collect();
    Ok(texts.join("\n"))
}

/// Each element, as the host would pass it on its own.
fn elements(selector: &str, json: &str) -> Result<Vec<Value>> {
    if !json.trim_start().starts_with('[') {
        return Err(format!("`{selector}` needs a list, and got {}", excerpt(&compact(json)?)));
    }
    let mut elements = Vec::new();
    for element in decode::<Vec<&RawValue>>(json)? {
        let json = element.get();
        let text = if json.starts_with('"') { decode(json)? } else { compact(json)? };
        elements.push(Value { text, json: json.to_owned() });
    }
    Ok(elements)
}

/// Drops white space and needless escapes. Only strings are parsed, so that numbers keep their digits.
fn compact(mut json: &str) -> Result<String> {
    let mut compacted = String::new();
    loop {
        let (outside, rest) = json.split_at(json.find('"').unwrap_or(json.len()));
        compacted.extend(outside.split_ascii_whitespace());
        let mut strings = Deserializer::from_str(rest).into_iter::<Json>();
        let Some(string) = strings.next() else { return Ok(compacted) };
        let string = string.map_err(|error| format!("cannot read {}: {error}", excerpt(rest)))?;
        compacted.push_str(&string.to_string());
        json = &rest[strings.byte_offset()..];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sql_list_writes_each_element_as_a_literal() {
        assert_eq!(
            sql_list(r#"["a", "b'c", null, "null", true]"#).unwrap(),
            "'a', 'b''c', NULL, 'null', 'true'"
        );
        assert_eq!(sql_list("[1.50, 100000000000000000001]").unwrap(), "'1.50', '100000000000000000001'");
        assert_eq!(sql_list(r#"[{"a": "'"}]"#).unwrap(), r#"'{"a":"''"}'"#);
        assert_eq!(sql_list("[ ]").unwrap(), "NULL");
    }

    #[test]
    fn lines_has_strings_as_they_are_and_the_rest_as_compact_json() {
        let list = r#"["a \"b\"", 1.50, null, {"z": [1.0, "\u00e9 \" x"], "a": 2}]"#;
        assert_eq!(lines(list).unwrap(), "a \"b\"\n1.50\nnull\n{\"z\":[1.0,\"é \\\" x\"],\"a\":2}");
        assert_eq!(lines("[]").unwrap(), "");
    }

    #[test]
    fn anything_but_a_list_is_an_error() {
        assert_eq!(sql_list(r#""a, b""#).unwrap_err(), r#"`sql_list` needs a list, and got "a, b""#);
        assert_eq!(lines(r#"{"a": 1}"#).unwrap_err(), r#"`lines` needs a list, and got {"a":1}"#);
    }
}
