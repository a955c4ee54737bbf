//! Translating Python's `repr` of data to JSON. Servers send it by calling `str()` on rows.
//!
//! [`PythonReader`] reads the literals, and `objects` gives values such as `Decimal('1.5')` a JSON form.
//! JSON's own words and escapes are read too, so that an error points at the real fault in either language.

mod objects;
#[cfg(test)]
mod tests;

use self::objects::PythonObject;
use super::json::quote;

/// Deeper data is not read, so that the recursion cannot overflow the stack.
const MAX_DEPTH: usize = 200;

/// The error is the byte offset at which the text stops being data.
pub fn to_json(text: &str) -> Result<String, usize> {
    let mut reader = PythonReader { rest: text, depth: 0 };
    match reader.value() {
        Some(json) if reader.peek().is_none() => Ok(json),
        _ => Err(text.len() - reader.rest.len()),
    }
}

/// Each method that reads a value returns its JSON. On `None`, `rest` starts at the fault.
struct PythonReader<'a> {
    rest: &'a str,
    depth: usize,
}

impl<'a> PythonReader<'a> {
    /// Skips white space, and returns the character after it.
    fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start();
        self.rest.chars().next()
    }

    fn skip(&mut self, expected: char) -> bool {
        let is_next = self.peek() == Some(expected);
        if is_next {
            self.rest = &self.rest[expected.len_utf8()..];
        }
        is_next
    }

    fn value(&mut self) -> Option<String> {
        match self.peek()? {
            '\'' | '"' => self.string(),
            '[' => Some(format!("[{}]", self.items(']', Self::value)?.join(","))),
            '(' => Some(format!("[{}]", self.items(')', Self::value)?.join(","))),
            '{' => self.dict_or_set(),
            '<' => self.object_in_angle_brackets(),
            _ => self.word_or_call(),
        }
    }

    /// Reads from an opening bracket through to `closing`.
    fn items<T>(&mut self, closing: char, read_item: fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        self.rest = &self.rest[1..];
        let mut items = Vec::new();
        let mut has_ended = self.skip(closing);
        while !has_ended {
            items.push(read_item(self)?);
            if self.skip(',') {
                // Only a tuple, as in `(1,)`, ends in a comma. Elsewhere that is broken JSON.
                has_ended = closing == ')' && self.skip(closing);
            } else if self.skip(closing) {
                has_ended = true;
            } else {
                return None;
            }
        }
        self.depth -= 1;
        Some(items)
    }

    fn dict_or_set(&mut self) -> Option<String> {
        let entries = self.items('}', Self::dict_entry)?;
        let is_set = entries.first().is_some_and(|(_, value)| value.is_none());
        let mut parts = Vec::new();
        for entry in entries {
            match entry {
                (element, None) if is_set => parts.push(element),
                (key, Some(value)) if !is_set && key.starts_with('"') => parts.push(format!("{key}:{value}")),
                // A key in JSON must be a string.
                (key, Some(value)) if !is_set => parts.push(format!("{}:{value}", quote(&key))),
                _ => return None,
            }
        }
        let parts = parts.join(",");
        Some(if is_set { format!("[{parts}]") } else { format!("{{{parts}}}") })
    }

    /// An element of a set has no value.
    fn dict_entry(&mut self) -> Option<(String, Option<String>)> {
        let key = self.value()?;
        if self.skip(':') { Some((key, Some(self.value()?))) } else { Some((key, None)) }
    }

    /// An object such as `<memory at 0x7f01>` or `<Color.RED: 1>` becomes that text.
    fn object_in_angle_brackets(&mut self) -> Option<String> {
        let (text, after) = self.rest.split_at(self.rest.find('>')? + 1);
        if !text.contains(" at 0x") && !text.contains(": ") {
            return None;
        }
        self.rest = after;
        Some(quote(text))
    }

    fn next_word(&self) -> (&'a str, &'a str) {
        let is_end = |character: char| !character.is_ascii_alphanumeric() && !"_+-.".contains(character);
        self.rest.split_at(self.rest.find(is_end).unwrap_or(self.rest.len()))
    }

    fn word_or_call(&mut self) -> Option<String> {
        let start = self.rest;
        let (word, after) = self.next_word();
        // Bytes, as in `b'abc'`, are read as a string.
        if word == "b" && after.starts_with(['\'', '"']) {
            self.rest = after;
            return self.string();
        }
        if after.starts_with('(') && objects::is_class_name(word) {
            self.rest = after;
            let arguments = self.items(')', Self::argument)?;
            let source = &start[..start.len() - self.rest.len()];
            return Some(PythonObject { class: word, arguments, source }.to_json());
        }
        let json = match word {
            "None" | "null" => "null",
            "True" | "true" => "true",
            "False" | "false" => "false",
            "nan" | "NaN" => r#""NaN""#,
            "inf" | "Infinity" => r#""Infinity""#,
            "-inf" | "-Infinity" => r#""-Infinity""#,
            "datetime.timezone.utc" | "datetime.UTC" => r#""UTC""#,
            _ if word.parse::<serde_json::Number>().is_ok() => word,
            _ => return None,
        };
        self.rest = after;
        Some(json.to_owned())
    }

    /// The argument's name, which may be empty, and its value.
    fn argument(&mut self) -> Option<(&'a str, String)> {
        self.peek()?;
        let (name, after) = self.next_word();
        let Some(value) = after.strip_prefix('=') else { return Some(("", self.value()?)) };
        self.rest = value;
        Some((name, self.value()?))
    }

    fn string(&mut self) -> Option<String> {
        let delimiter = self.next_character()?;
        let mut text = String::new();
        loop {
            match self.next_character()? {
                '\\' => text.push(self.escape()?),
                character if character == delimiter => return Some(quote(&text)),
                character => text.push(character),
            }
        }
    }

    fn next_character(&mut self) -> Option<char> {
        let mut characters = self.rest.chars();
        let character = characters.next()?;
        self.rest = characters.as_str();
        Some(character)
    }

    /// Reads what follows a backslash.
    fn escape(&mut self) -> Option<char> {
        match self.next_character()? {
            'b' => Some('\u{8}'),
            'f' => Some('\u{c}'),
            'n' => Some('\n'),
            'r' => Some('\r'),
            't' => Some('\t'),
            'x' => self.code_point(2),
            'u' => self.code_point(4),
            'U' => self.code_point(8),
            escaped @ ('\\' | '\'' | '"' | '/') => Some(escaped),
            _ => None,
        }
    }

    fn code_point(&mut self, hex_digits: usize) -> Option<char> {
        let mut code_point = 0;
        for _ in 0..hex_digits {
            code_point = code_point * 16 + self.next_character()?.to_digit(16)?;
        }
        Some(char::from_u32(code_point).unwrap_or(char::REPLACEMENT_CHARACTER))
    }
}
