//! Text from servers and files, made safe for a terminal.

use std::borrow::Cow;
use std::fmt::Write;

use unicode_width::UnicodeWidthChar;

/// Spells out control characters, and those that reorder text, but keeps lines and tabs. They are
/// spelt as JSON spells them, so a JSON document still means the same afterwards.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |(at, character): &(usize, char)| match character {
        '\n' | '\t' => false,
        '\r' => !text[at + 1..].starts_with('\n'),
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => true,
        _ => character.is_control(),
    };
    let (mut safe, mut copied) = (String::new(), 0);
    for (at, character) in text.char_indices().filter(is_unsafe) {
        write!(safe, "{}\\u{:04x}", &text[copied..at], u32::from(character)).ok();
        copied = at + character.len_utf8();
    }
    if copied == 0 { text.into() } else { (safe + &text[copied..]).into() }
}

/// For text inside one of our lines, which it must not be able to end.
pub fn one_line(text: &str) -> String {
    printable(text).replace("\r\n", "\\n").replace('\n', "\\n")
}

/// The start of `text` with its white space folded, in at most `columns`.
pub fn preview(text: &str, columns: usize) -> String {
    let folded = text.split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars()));
    let start: String = folded.skip(1).take(columns + 1).collect();
    let mut fitted = String::new();
    let mut width = 0;
    for character in printable(&start).chars() {
        width += character.width().unwrap_or(1).max(1);
        if width >= columns {
            return fitted + "…";
        }
        fitted.push(character);
    }
    fitted
}
