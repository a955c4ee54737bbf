//! Makes text from servers and files safe to print on a terminal.

use std::borrow::Cow;
use std::fmt::Write;

use unicode_width::UnicodeWidthChar;

/// What GitHub's runner obeys at the start of a line, between `::` and `::`.
const WORKFLOW_COMMANDS: [&str; 15] = [
    "add-mask",
    "add-matcher",
    "add-path",
    "debug",
    "echo",
    "endgroup",
    "error",
    "group",
    "notice",
    "remove-matcher",
    "save-state",
    "set-env",
    "set-output",
    "stop-commands",
    "warning",
];

/// Escapes control characters, the characters that reorder text, and what a CI runner would take for a
/// command in its log. Line breaks and tabs stay.
///
/// The escapes are those of JSON, such as `\u001b`, so a JSON document keeps its meaning.
pub fn printable(text: &str) -> Cow<'_, str> {
    escape_where(text, |offset, character| {
        is_unprintable(text, offset, character) || starts_ci_command(text, offset)
    })
}

/// Like [`printable`], for a format that has a better way to escape commands.
pub(super) fn without_controls(text: &str) -> Cow<'_, str> {
    escape_where(text, |offset, character| is_unprintable(text, offset, character))
}

fn is_unprintable(text: &str, offset: usize, character: char) -> bool {
    match character {
        '\n' | '\t' => false,
        // A lone carriage return would let the text overwrite its own line.
        '\r' => !text[offset + 1..].starts_with('\n'),
        // These are the bidirectional embeddings, overrides and isolates.
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => true,
        _ => character.is_control(),
    }
}

/// Whether the character at `offset` is the `[` of `##[error]` or `##vso[…]`, or the first `:` of `::error::`.
pub(super) fn starts_ci_command(text: &str, offset: usize) -> bool {
    match &text.as_bytes()[offset..] {
        [b'[', ..] => text[..offset].ends_with("##") || text[..offset].ends_with("##vso"),
        [b':', b':', rest @ ..] => {
            let name =
                rest.split(|byte| !byte.is_ascii_alphabetic() && *byte != b'-').next().unwrap_or_default();
            let before =
                text[..offset].trim_end_matches(|space: char| space.is_whitespace() && space != '\n');
            (before.is_empty() || before.ends_with('\n'))
                && WORKFLOW_COMMANDS.iter().any(|command| name.eq_ignore_ascii_case(command.as_bytes()))
        }
        _ => false,
    }
}

fn escape_where(text: &str, needs_escape: impl Fn(usize, char) -> bool) -> Cow<'_, str> {
    let mut escaped = String::new();
    let mut copied_up_to = 0;
    for (offset, character) in text.char_indices() {
        // Nearly all text is ASCII, of which only these can start a command.
        let is_plain = matches!(character, ' '..='~') && !matches!(character, '[' | ':');
        if !is_plain && needs_escape(offset, character) {
            write!(escaped, "{}\\u{:04x}", &text[copied_up_to..offset], u32::from(character)).ok();
            copied_up_to = offset + character.len_utf8();
        }
    }
    if escaped.is_empty() { Cow::Borrowed(text) } else { Cow::Owned(escaped + &text[copied_up_to..]) }
}

/// Like [`printable`], but also escapes line breaks, so that the text cannot end the line that it is put in.
pub fn one_line(text: &str) -> String {
    let text = printable(text);
    if text.contains('\n') { text.replace("\r\n", "\\n").replace('\n', "\\n") } else { text.into_owned() }
}

/// The start of `text` on one line of at most `columns`. Each run of white space becomes one space.
pub fn preview(text: &str, columns: usize) -> String {
    // The text may be very long, so no more of it is copied than could fit.
    let max_bytes = (columns + 1) * char::MAX_LEN_UTF8;
    let mut start = String::with_capacity(text.len().min(max_bytes));
    for word in text.split_whitespace() {
        if start.len() > max_bytes {
            break;
        }
        if !start.is_empty() {
            start.push(' ');
        }
        start.push_str(&word[..word.floor_char_boundary(max_bytes)]);
    }
    let line = printable(&start);
    // No character is wider than it is long in bytes.
    if line.len() < columns {
        return line.into_owned();
    }
    let mut width = 0;
    for (offset, character) in line.char_indices() {
        width += character.width().unwrap_or(1).max(1);
        if width >= columns {
            return format!("{}…", &line[..offset]);
        }
    }
    line.into_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn control_and_reordering_characters_are_escaped() {
        assert_eq!(printable("\x1b[2Ja\u{202e}b\rc"), r"\u001b[2Ja\u202eb\u000dc");
    }

    #[test]
    fn ordinary_text_is_not_copied() {
        assert!(matches!(printable("é\tone\r\ntwo\n"), Cow::Borrowed("é\tone\r\ntwo\n")));
    }

    #[test]
    fn one_line_escapes_both_kinds_of_line_break() {
        assert_eq!(one_line("a\r\nb\nc"), r"a\nb\nc");
    }

    #[test]
    fn a_preview_collapses_white_space_and_counts_wide_characters_twice() {
        assert_eq!(preview("  one\n\ttwo ", 20), "one two");
        assert_eq!(preview("one two three", 8), "one two…");
        assert_eq!(preview("日本語の文", 7), "日本語…");
    }

    proptest! {
        #![proptest_config(crate::base::testing::proptest_config())]

        #[test]
        fn escaped_json_keeps_its_meaning(text in "(?s).*") {
            let json = serde_json::to_string(&text).unwrap();
            prop_assert_eq!(serde_json::from_str::<String>(&printable(&json)).unwrap(), text);
        }

        #[test]
        fn one_line_leaves_no_control_character_but_tabs(text in "(?s).*") {
            prop_assert_eq!(one_line(&text).chars().find(|c| c.is_control() && *c != '\t'), None);
        }
    }

    #[test]
    fn commands_for_a_ci_runner_are_broken_up() {
        assert_eq!(
            printable("a ##[error]b ##vso[task.complete]"),
            r"a ##\u005berror]b ##vso\u005btask.complete]"
        );
        assert_eq!(printable("a\n  ::Error file=x::b"), "a\n  \\u003a:Error file=x::b");
        assert_eq!(printable("::1 std::error::Error #[test]"), "::1 std::error::Error #[test]");
    }
}
