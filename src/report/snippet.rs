//! A diagnostic, with its source line underlined.

use std::fmt::Write;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::Verbosity;
use super::printable::{one_line, printable};
use super::style::{BOLD, GUTTER};
use crate::base::diagnostic::{Diagnostic, Note, Span};
use crate::base::secrets::mask;
use crate::base::value::shorten;

const MOST_NOTE_LINES: usize = 15;
const MOST_NOTE_CHARACTERS: usize = 1500;

pub fn render(diagnostic: &Diagnostic, verbosity: Verbosity) -> String {
    let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
    let mut group = Group::with_title(level.primary_title(one_line(&diagnostic.message)));
    let span = &diagnostic.span;
    let mut margin = 1;
    if let Some((parts, path)) = marked_line(span).zip(span.path()) {
        // Made safe in three parts, so that the underline moves with what is spelt out.
        let [before, inside, after] = parts.each_ref().map(|part| printable(part));
        let underline = AnnotationKind::Primary.span(before.len()..before.len() + inside.len());
        let snippet = Snippet::source([before, inside, after].concat()).line_start(span.start.line as usize);
        group = group.element(snippet.path(one_line(&path.display().to_string())).annotation(underline));
        margin = span.start.line.to_string().len();
    }
    let mut rendered = Renderer::styled().render(&[group]) + "\n";
    let label_width = diagnostic.notes.iter().map(|note| note.label.len()).max().unwrap_or_default();
    for Note { label, text } in &diagnostic.notes {
        let padding = label_width - label.len();
        write!(rendered, "{:margin$} {GUTTER}={GUTTER:#} {BOLD}{label}{BOLD:#}:{:padding$}", "", "").ok();
        for (number, line) in note_lines(text, verbosity).iter().enumerate() {
            // The bar keeps a server's line from passing for one of ours, or for a CI command.
            if number > 0 {
                write!(rendered, "{:margin$} {GUTTER}|{GUTTER:#} {:label_width$} ", "", "").ok();
            }
            writeln!(rendered, " {line}").ok();
        }
    }
    rendered
}

/// With no colours.
pub fn plain(diagnostic: &Diagnostic) -> String {
    anstream::adapter::strip_str(&render(diagnostic, Verbosity::Normal)).to_string()
}

/// The span's first line, masked: what comes before the span, the span, and what comes after.
pub fn marked_line(span: &Span) -> Option<[String; 3]> {
    let (line, marked) = span.first_line()?;
    let parts = [&line[..marked.start], &line[marked.clone()], &line[marked.end..]]
        .map(|part| mask(part).into_owned());
    let whole = mask(line).into_owned();
    Some(if parts.concat() == whole { parts } else { [String::new(), whole, String::new()] })
}

fn note_lines(text: &str, verbosity: Verbosity) -> Vec<String> {
    if text.trim().is_empty() {
        return vec![format!("{text:?}")];
    }
    if verbosity == Verbosity::Verbose {
        return printable(text).lines().map(str::to_owned).collect();
    }
    let start = shorten(text, MOST_NOTE_CHARACTERS);
    let mut lines: Vec<String> = printable(&start).lines().take(MOST_NOTE_LINES).map(str::to_owned).collect();
    if *start != *text || start.lines().count() > MOST_NOTE_LINES {
        lines.push(format!("({} bytes in all; -v shows them)", text.len()));
    }
    lines
}
