//! Where in a step's text its `result` goes, and in which YAML style.
//!
//! Only ASCII white space is trimmed here, because for YAML a no-break space is part of a value.

use std::ops::Range;

use super::RESULT_KEY;
use crate::base::diagnostic::{Code, Diagnostic, Position, Source};
use crate::base::value::Value;
use crate::syntax::write;
use crate::syntax::yaml::{MapEntry, Node, NodeContent};

/// Replaces a range of bytes. An empty range inserts.
pub struct TextEdit {
    pub range: Range<usize>,
    pub replacement: String,
}

impl TextEdit {
    fn insert(offset: usize, text: String) -> Self {
        Self { range: offset..offset, replacement: text }
    }
}

pub struct ResultEditor<'a> {
    source: &'a Source,
    /// New lines end as the file's first line does.
    line_end: &'static str,
}

impl<'a> ResultEditor<'a> {
    pub fn new(source: &'a Source) -> Self {
        let from_first_line_end =
            source.text.trim_start_matches(|character| !matches!(character, '\r' | '\n'));
        let line_end = ["\r\n", "\r"].into_iter().find(|end| from_first_line_end.starts_with(end));
        Self { source, line_end: line_end.unwrap_or("\n") }
    }

    /// The edits that give `step`, a map with `entries`, a new `result`.
    pub fn edits(
        &self,
        step: &Node,
        entries: &[MapEntry],
        result: &Value,
    ) -> Result<Vec<TextEdit>, Diagnostic> {
        let (before_step, from_step) = self.source.text.split_at(self.source.offset(step.span.start));
        if from_step.starts_with('*') {
            let message = "a step that is only an alias has no place for its `result`";
            let error = Diagnostic::error(Code::SnapshotNotUpdated, message).at(&step.span);
            return Err(error.help("write it as `<<: *NAME`"));
        }
        // Entries that `<<` merged in are written earlier in the file.
        let own_entries: Vec<&MapEntry> =
            entries.iter().filter(|entry| entry.key.span.start >= step.span.start).collect();
        let old_entry =
            own_entries.iter().find(|entry| *entry.key == RESULT_KEY).map(|entry| self.range_of(entry));

        let is_flow_style = from_step.starts_with('{') || before_step.trim_ascii_end().ends_with(['[', ',']);
        if is_flow_style {
            return Ok(self.flow_edits(step, &own_entries, old_entry, result));
        }
        let first_key = own_entries.first().map_or(&step.span, |entry| &entry.key.span);
        Ok(vec![self.block_edit(step, first_key.start.column as usize, old_entry, result)])
    }

    fn flow_edits(
        &self,
        step: &Node,
        entries: &[&MapEntry],
        old_entry: Option<Range<usize>>,
        result: &Value,
    ) -> Vec<TextEdit> {
        // A rondo that is written as JSON stays valid JSON.
        let is_json =
            entries.first().is_some_and(|entry| self.text_from(entry.key.span.start).starts_with('"'));
        let entry = if is_json {
            format!("\"{RESULT_KEY}\": {}", write::json(result))
        } else {
            format!("{RESULT_KEY}: {}", write::flow(result))
        };
        if let Some(range) = old_entry {
            return vec![TextEdit { range, replacement: entry }];
        }
        let start = self.source.offset(step.span.start);
        let Some(last) = entries.iter().rfind(|entry| !entry.value.is_blank()) else {
            return vec![TextEdit::insert(start + 1, format!("{entry}, "))];
        };
        let end = self.end_of(&last.value);
        if self.text_from(step.span.start).starts_with('{') {
            vec![TextEdit::insert(end, format!(", {entry}"))]
        } else {
            // In `[tool: a]` the step has no braces, and a second entry needs them.
            vec![TextEdit::insert(start, "{".to_owned()), TextEdit::insert(end, format!(", {entry}}}"))]
        }
    }

    /// `column` is the indentation of the step's keys.
    fn block_edit(
        &self,
        step: &Node,
        column: usize,
        old_entry: Option<Range<usize>>,
        result: &Value,
    ) -> TextEdit {
        let (range, comments) = match &old_entry {
            Some(range) => self.with_comments(range),
            None => {
                let end = self.end_of_block(step, column);
                (end..end, String::new())
            }
        };
        let entry = if self.block_scalar_can_end_at(range.end, column) && result.json() != "[]" {
            format!("{RESULT_KEY}:{comments}\n{}", write::indented(&write::block(result), "  "))
        } else {
            format!("{RESULT_KEY}: {}{comments}", write::flow(result))
        };
        let lines = write::indented(entry.trim_end_matches('\n'), &" ".repeat(column));
        // An old entry's indentation is outside its range, and stays.
        let lines = if old_entry.is_some() { lines[column..].to_owned() } else { format!("\n{lines}") };
        TextEdit { range, replacement: lines.replace('\n', self.line_end) }
    }

    /// A block scalar needs a line end after it, and would swallow a following line that is indented.
    fn block_scalar_can_end_at(&self, offset: usize, column: usize) -> bool {
        let rest = &self.source.text[offset..];
        let next_line = rest.split(['\n', '\r']).find(|line| !line.trim_ascii().is_empty());
        rest.starts_with(['\n', '\r']) && next_line.is_none_or(|line| indentation(line) <= column)
    }

    /// Returns the range of an old entry, extended over a comment at its end, and the comments to
    /// keep: the one after its key and the one at its end.
    fn with_comments(&self, entry: &Range<usize>) -> (Range<usize>, String) {
        let after_key = self.after_colon(entry.start);
        let key_comment = if after_key < entry.end { self.comment_at(after_key) } else { "" };
        let end_comment = self.comment_at(entry.end);
        (entry.start..entry.end + end_comment.len(), [key_comment, end_comment].concat())
    }

    /// The rest of the line if that is a comment, and otherwise nothing.
    fn comment_at(&self, offset: usize) -> &str {
        let rest = self.source.text[offset..].split(['\n', '\r']).next().unwrap_or_default();
        if rest.trim_ascii_start().starts_with('#') { rest } else { "" }
    }

    fn after_colon(&self, key_offset: usize) -> usize {
        key_offset + self.source.text[key_offset..].find(':').map_or(RESULT_KEY.len(), |colon| colon + 1)
    }

    fn range_of(&self, entry: &MapEntry) -> Range<usize> {
        let start = self.source.offset(entry.key.span.start);
        let end = if entry.value.is_blank() { self.after_colon(start) } else { self.end_of(&entry.value) };
        start..end
    }

    /// The offset of the end of a block-style step's last line.
    fn end_of_block(&self, step: &Node, column: usize) -> usize {
        let first_line = step.span.start.line;
        let mut last_line = first_line;
        // After `|+` or `>+`, blank lines are part of the value.
        let mut keeps_blank_lines = false;
        for number in first_line..=self.source.line_count() {
            let line = self.source.line(number);
            if line.trim_ascii().is_empty() {
                if keeps_blank_lines && number < self.source.line_count() {
                    last_line = number;
                }
            } else if number == first_line || indentation(line) > column {
                last_line = number;
            } else if line.trim_ascii_start().starts_with('#') {
                // A comment that is indented no deeper than the keys is about what follows it.
                keeps_blank_lines = false;
            } else if indentation(line) == column {
                last_line = number;
                keeps_blank_lines = false;
            } else {
                break;
            }
            if last_line == number && (line.ends_with("|+") || line.ends_with(">+")) {
                keeps_blank_lines = true;
            }
        }
        self.source.offset(Position { line: last_line, column: 0 }) + self.source.line(last_line).len()
    }

    /// The offset just after a node's text. The parser's span of a block list or map reaches to the
    /// next token, so the end of its last value is used.
    fn end_of(&self, node: &Node) -> usize {
        let has_exact_span = self.text_from(node.span.start).starts_with(['[', '{', '*']);
        let last_value = match &node.content {
            NodeContent::List(elements) if !has_exact_span => elements.last(),
            NodeContent::Map(entries) if !has_exact_span => entries.last().map(|entry| &entry.value),
            _ => None,
        };
        match last_value {
            Some(value) => self.end_of(value),
            None => self.source.text[..self.source.offset(node.span.end)].trim_ascii_end().len(),
        }
    }

    fn text_from(&self, position: Position) -> &str {
        &self.source.text[self.source.offset(position)..]
    }
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}
