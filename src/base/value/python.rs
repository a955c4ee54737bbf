//! Translating Python's `repr` of lists, tuples and dicts to JSON. Servers send it by calling `str()` on rows.

use std::str::Chars;

use super::json::quote;

/// Translates token by token. Whether the tokens form a valid document is left to the JSON parser.
pub fn to_json(literal: &str) -> Option<String> {
    let mut json = String::new();
    let mut open_brackets = Vec::new();
    let mut rest = literal.trim();
    while let Some(first) = rest.chars().next() {
        let mut after = rest[first.len_utf8()..].chars();
        match first {
            '\'' | '"' => json.push_str(&quote(&read_string(first, &mut after)?)),
            // Bytes, as in `b'abc'`, are read as a string.
            'b' if after.as_str().starts_with(['\'', '"']) => {}
            '[' | '(' | '{' => {
                open_brackets.push(first);
                json.push(if first == '{' { '{' } else { '[' });
            }
            ']' | ')' | '}' => {
                if !matches!((open_brackets.pop()?, first), ('[', ']') | ('(', ')') | ('{', '}')) {
                    return None;
                }
                // A tuple of one element is written `(1,)`.
                if first == ')' && json.ends_with(',') {
                    json.pop();
                }
                json.push(if first == '}' { '}' } else { ']' });
            }
            ',' | ':' => json.push(first),
            _ if first.is_whitespace() => {}
            _ => {
                let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"+-.".contains(c))?;
                let constant = constant_to_json(&rest[..end])?;
                let following = rest[end..].trim_start();
                match following.chars().next()? {
                    // A key in JSON must be a string.
                    ':' => json.push_str(&quote(constant)),
                    ',' | ']' | ')' | '}' => json.push_str(constant),
                    _ => return None,
                }
                after = following.chars();
            }
        }
        rest = after.as_str();
    }
    Some(json)
}

/// Translates `None`, a boolean or a number.
fn constant_to_json(constant: &str) -> Option<&str> {
    match constant {
        "None" => Some("null"),
        "True" => Some("true"),
        "False" => Some("false"),
        _ if constant.parse::<serde_json::Number>().is_ok() => Some(constant),
        _ => None,
    }
}

/// Reads from after a string's opening `delimiter` through to its closing one.
fn read_string(delimiter: char, characters: &mut Chars) -> Option<String> {
    let mut text = String::new();
    loop {
        match characters.next()? {
            '\\' => text.push(read_escape(characters)?),
            character if character == delimiter => return Some(text),
            character => text.push(character),
        }
    }
}

/// Reads what follows a backslash.
fn read_escape(characters: &mut Chars) -> Option<char> {
    match characters.next()? {
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        'x' => read_code_point(characters, 2),
        'u' => read_code_point(characters, 4),
        'U' => read_code_point(characters, 8),
        escaped @ ('\\' | '\'' | '"') => Some(escaped),
        _ => None,
    }
}

fn read_code_point(characters: &mut Chars, hex_digits: usize) -> Option<char> {
    let mut code_point = 0;
    for _ in 0..hex_digits {
        code_point = code_point * 16 + characters.next()?.to_digit(16)?;
    }
    Some(char::from_u32(code_point).unwrap_or(char::REPLACEMENT_CHARACTER))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tuples_become_arrays_and_keys_become_strings() {
        assert_eq!(to_json("[(1,), (-2.5e3, None), ()]").unwrap(), "[[1],[-2.5e3,null],[]]");
        assert_eq!(to_json("{1: True, None: False}").unwrap(), r#"{"1":true,"null":false}"#);
    }

    #[test]
    fn strings_and_bytes_are_unescaped() {
        let literal = r#"['it\'s', "\"\n", b'\xe9', '\u00e9\U0001f600', '\ud800']"#;
        assert_eq!(to_json(literal).unwrap(), "[\"it's\",\"\\\"\\n\",\"é\",\"é😀\",\"\u{fffd}\"]");
    }

    #[test]
    fn anything_else_is_not_translated() {
        for literal in ["[1)", "[1]]", "[1 2]", "[nan]", "[Decimal('1')]", "['open]", r"['\q']", r"['\x1']"] {
            assert_eq!(to_json(literal), None, "{literal}");
        }
    }
}
