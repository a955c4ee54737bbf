//! Python's `repr` of lists, tuples and dicts, which servers send by calling `str()` on rows.

use std::str::Chars;

use super::json::quote;

/// Respells the tokens as JSON. Whether they form a document is left to the JSON parser.
pub fn to_json(literal: &str) -> Option<String> {
    let mut json = String::new();
    let mut closers = Vec::new();
    let mut rest = literal.trim();
    while let Some(first) = rest.chars().next() {
        let mut after = rest[first.len_utf8()..].chars();
        match first {
            '\'' | '"' => json.push_str(&quote(&string(first, &mut after)?)),
            'b' if after.as_str().starts_with(['\'', '"']) => {}
            '[' | '(' | '{' => {
                closers.push(if first == '[' {
                    ']'
                } else if first == '(' {
                    ')'
                } else {
                    '}'
                });
                json.push(if first == '{' { '{' } else { '[' });
            }
            ']' | ')' | '}' => {
                closers.pop().filter(|closer| *closer == first)?;
                // A tuple of one is written `(1,)`.
                if first == ')' && json.ends_with(',') {
                    json.pop();
                }
                json.push(if first == '}' { '}' } else { ']' });
            }
            ',' | ':' => json.push(first),
            _ if first.is_whitespace() => {}
            _ => {
                let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"+-.".contains(c))?;
                let following = rest[end..].trim_start();
                let word = word(&rest[..end])?;
                match following.chars().next()? {
                    ':' => json.push_str(&quote(word)),
                    ',' | ']' | ')' | '}' => json.push_str(word),
                    _ => return None,
                }
                after = following.chars();
            }
        }
        rest = after.as_str();
    }
    Some(json)
}

fn word(word: &str) -> Option<&str> {
    match word {
        "None" => Some("null"),
        "True" => Some("true"),
        "False" => Some("false"),
        _ => word.parse::<serde_json::Number>().ok().map(|_| word),
    }
}

fn string(delimiter: char, characters: &mut Chars) -> Option<String> {
    let mut text = String::new();
    loop {
        text.push(match characters.next()? {
            end if end == delimiter => return Some(text),
            '\\' => match characters.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'x' => code_point(characters, 2)?,
                'u' => code_point(characters, 4)?,
                'U' => code_point(characters, 8)?,
                itself @ ('\\' | '\'' | '"') => itself,
                _ => return None,
            },
            plain => plain,
        });
    }
}

fn code_point(characters: &mut Chars, digits: usize) -> Option<char> {
    let code = (0..digits).try_fold(0, |code, _| Some(code * 16 + characters.next()?.to_digit(16)?))?;
    Some(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
}
