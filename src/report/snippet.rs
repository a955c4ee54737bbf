//! Formats a diagnostic as a compiler does: the message, the source line with an underline, and the notes.

use std::fmt::Write;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::Verbosity;
use super::printable::{one_line, printable};
use super::style::{BOLD, GUTTER};
use crate::base::diagnostic::{Diagnostic, Note, Span};
use crate::base::secrets::mask;
use crate::base::value::shorten;

// Without `-v`, each note is cut to these limits.
const MAX_NOTE_LINES: usize = 15;
const MAX_NOTE_CHARACTERS: usize = 1500;

/// The source line on which a span starts, with its secrets masked, split around the span.
pub struct MarkedLine {
    pub before: String,
    pub marked: String,
    pub after: String,
}

impl MarkedLine {
    /// `None` for a span that is in no file.
    pub fn of(span: &Span) -> Option<Self> {
        let (line, range) = span.first_line()?;
        let before = mask(&line[..range.start]).into_owned();
        let marked = mask(&line[range.start..range.end]).into_owned();
        let after = mask(&line[range.end..]).into_owned();
        let whole = mask(line).into_owned();
        if format!("{before}{marked}{after}") == whole {
            Some(Self { before, marked, after })
        } else {
            // A secret crosses an edge of the span, so the separately masked parts would reveal it.
            Some(Self { before: String::new(), marked: whole, after: String::new() })
        }
    }
}

/// The diagnostic with colours.
pub fn render(diagnostic: &Diagnostic, verbosity: Verbosity) -> String {
    let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
    let mut group = Group::with_title(level.primary_title(one_line(&diagnostic.message)));
    let span = &diagnostic.span;
    let mut line_number_width = 1;
    if let Some(line) = MarkedLine::of(span) {
        // The parts are escaped separately, because escapes make the text longer and so move the underline.
        let before = printable(&line.before);
        let marked = printable(&line.marked);
        let after = printable(&line.after);
        let snippet = Snippet::source(format!("{before}{marked}{after}"))
            .line_start(span.start.line as usize)
            .path(one_line(&span.file()))
            .annotation(AnnotationKind::Primary.span(before.len()..before.len() + marked.len()));
        group = group.element(snippet);
        line_number_width = span.start.line.to_string().len();
    }
    let notes = render_notes(&diagnostic.notes, line_number_width, verbosity);
    format!("{}\n{notes}", Renderer::styled().render(&[group]))
}

/// The diagnostic without colours, for a report file.
pub fn render_plain(diagnostic: &Diagnostic) -> String {
    anstream::adapter::strip_str(&render(diagnostic, Verbosity::Normal)).to_string()
}

/// The notes, indented by `indent`, with their texts aligned in one column.
fn render_notes(notes: &[Note], indent: usize, verbosity: Verbosity) -> String {
    let label_width = notes.iter().map(|note| note.label.len()).max().unwrap_or_default();
    let mut rendered = String::new();
    for Note { label, text } in notes {
        let padding = label_width - label.len();
        write!(rendered, "{:indent$} {GUTTER}={GUTTER:#} {BOLD}{label}{BOLD:#}:{:padding$}", "", "").ok();
        for (index, line) in note_lines(text, verbosity).iter().enumerate() {
            // With a bar in front, a server's text cannot be mistaken for Ocarina's, or for a CI command.
            if index > 0 {
                write!(rendered, "{:indent$} {GUTTER}|{GUTTER:#} {:label_width$} ", "", "").ok();
            }
            writeln!(rendered, " {line}").ok();
        }
    }
    rendered
}

fn note_lines(text: &str, verbosity: Verbosity) -> Vec<String> {
    // Blank text would be invisible without quotes.
    if text.trim().is_empty() {
        return vec![format!("{text:?}")];
    }
    if verbosity == Verbosity::Verbose {
        return printable(text).lines().map(str::to_owned).collect();
    }
    let start = shorten(text, MAX_NOTE_CHARACTERS);
    let mut lines: Vec<String> = printable(&start).lines().take(MAX_NOTE_LINES).map(str::to_owned).collect();
    if start != text || start.lines().count() > MAX_NOTE_LINES {
        lines.push(format!("({} bytes in all; -v shows them)", text.len()));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::diagnostic::Code;
    use crate::report::testing::span_on_line;

    #[test]
    fn the_span_is_underlined_and_the_notes_are_aligned() {
        let diagnostic = Diagnostic::error(Code::AssertionFailed, "wrong")
            .at(&span_on_line(2))
            .note("received", "one\ntwo")
            .note("sent", " ");
        let expected = r#"error: wrong
 --> tasks.yaml:2:3
  |
2 | - tool: wait
  |   ^^^^
  = received: one
  |           two
  = sent:     " "
"#;
        assert_eq!(render_plain(&diagnostic), expected);
    }

    #[test]
    fn a_long_note_is_cut_unless_verbose() {
        let text = "line\n".repeat(20);
        let lines = note_lines(&text, Verbosity::Normal);
        assert_eq!(lines[14..], ["line", "(100 bytes in all; -v shows them)"]);
        assert_eq!(note_lines(&text, Verbosity::Verbose), ["line"; 20]);
    }
}
