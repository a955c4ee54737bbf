//! Finding a `#` that was meant as text, and that YAML reads as the start of a comment.

use crate::base::diagnostic::{Code, Diagnostic, Position, Source, Span, Spanned};

/// For a key whose whole value is such a comment, as in `grab: #.name` or `channel: #general`.
pub fn comment_as_value_error(source: &Source, key: &Spanned<String>) -> Option<Diagnostic> {
    let (lost, span) = lost_text_after(source, &key.span, &[':', ' ', '\t'])?;
    let message = format!("YAML reads `{lost}` as a comment, so `{}` has no value", key.value);
    Some(Diagnostic::error(Code::InvalidYaml, message).at(&span).help(put_in_quotes(lost)))
}

/// For an unquoted value that such a comment cuts short, as in `contains: Closed ticket #41`.
pub fn cut_off_value_warning(source: &Source, value: &str, value_span: &Span) -> Option<Diagnostic> {
    let (lost, span) = lost_text_after(source, value_span, &[' ', '\t'])?;
    let message = format!("YAML reads `{lost}` as a comment, so the value ends before it");
    let help = format!("{}, or put a space after `#`", put_in_quotes(&format!("{value} {lost}")));
    Some(Diagnostic::warning(Code::InvalidYaml, message).at(&span).help(help))
}

/// The comment after `span` and any `separators`, if no space follows its `#`. The span is extended over it.
fn lost_text_after<'a>(source: &'a Source, span: &Span, separators: &[char]) -> Option<(&'a str, Span)> {
    let after_span = &source.text[source.offset(span.end)..];
    let comment = after_span.trim_start_matches(separators);
    let after_hashes = comment.strip_prefix('#')?.trim_start_matches('#');
    // Alone, `#` is the dot path for a list's length, so a key with only that is reported too.
    let is_path = separators.contains(&':') && comment.lines().next()?.trim_end() == "#";
    if !is_path && after_hashes.chars().next().is_none_or(char::is_whitespace) {
        return None;
    }
    let line = comment.split(['\n', '\r']).next()?;
    // A real comment may follow.
    let lost = line.split_once(" #").map_or(line, |(lost, _)| lost).trim_end();
    let length = after_span.len() - comment.len() + lost.chars().count();
    let end = Position { column: span.end.column + length as u32, ..span.end };
    Some((lost, Span { end, ..span.clone() }))
}

fn put_in_quotes(value: &str) -> String {
    format!("put it in quotes: '{}'", value.replace('\'', "''"))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::syntax::yaml::load;

    fn help_for(text: &str) -> Option<String> {
        let mut diagnostics = Vec::new();
        load(&Source::new(Path::new("rondo.yaml"), text.to_owned()), &mut diagnostics).unwrap();
        Some(diagnostics.first()?.notes[0].text.clone())
    }

    #[test]
    fn the_quoted_value_that_is_suggested_is_the_intended_one() {
        assert_eq!(help_for("to: #bob's").unwrap(), "put it in quotes: '#bob''s'");
        assert_eq!(help_for("to: #general  # the room").unwrap(), "put it in quotes: '#general'");
        assert_eq!(
            help_for("- ticket #41\n").unwrap(),
            "put it in quotes: 'ticket #41', or put a space after `#`"
        );
    }

    #[test]
    fn ordinary_comments_are_left_alone() {
        for text in
            ["a: b # c", "a: b ## c", "a: b #", "a: 'b' #c", "a: b\n#c: d", "a: b#c", "a: # c\n  b: 1"]
        {
            assert_eq!(help_for(text), None, "{text}");
        }
    }
}
