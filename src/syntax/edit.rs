//! Putting new `result` entries into a rondo's text, and leaving every other byte as it is.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::write;
use super::yaml::{self, MapEntry, Node, NodeContent};
use crate::base::diagnostic::{Code, Diagnostic, Position, Source};
use crate::base::value::Value;

const KEY: &str = "result";

/// `results` has the new value for the step that starts at each position.
pub fn with_results(source: &Arc<Source>, results: &HashMap<Position, Value>) -> Result<String, Diagnostic> {
    let root = yaml::load(source, &mut Vec::new())?;
    let editor = Editor { source, line_end: line_end(&source.text) };
    let mut edits = Vec::new();
    let (mut unvisited, mut left) = (vec![&root], results.clone());
    while let Some(node) = unvisited.pop() {
        match &node.content {
            NodeContent::Map(entries) => {
                if let Some(result) = left.remove(&node.span.start) {
                    edits.extend(editor.edits(node, entries, &result)?);
                }
                unvisited.extend(entries.iter().map(|entry| &entry.value));
            }
            NodeContent::List(elements) => unvisited.extend(elements.iter()),
            NodeContent::Scalar { .. } => {}
        }
    }
    edits.sort_by_key(|(range, _)| range.start);
    let (mut text, mut copied) = (String::new(), 0);
    for (range, replacement) in edits {
        text.extend([&source.text[copied..range.start], &replacement]);
        copied = range.end;
    }
    text.push_str(&source.text[copied..]);

    // YAML has more layouts than this knows, and a user's file must never pay for that.
    let mut diagnostics = Vec::new();
    let reread = yaml::load(&Source::new(&source.path, text.clone()), &mut diagnostics)
        .ok()
        .filter(|_| diagnostics.is_empty());
    if !left.is_empty() || !reread.is_some_and(|reread| is_as_meant(&root, &reread, results)) {
        let message = format!(
            "{} is left as it was, since a new `result` would change more than itself",
            source.path.display()
        );
        return Err(Diagnostic::error(Code::SnapshotNotUpdated, message)
            .help("write its steps in block style, with no anchor on a `result`"));
    }
    Ok(text)
}

fn line_end(text: &str) -> &'static str {
    match text.find(['\r', '\n']).map(|at| &text[at..]) {
        Some(rest) if rest.starts_with("\r\n") => "\r\n",
        Some(rest) if rest.starts_with('\r') => "\r",
        _ => "\n",
    }
}

fn is_as_meant(old: &Node, new: &Node, results: &HashMap<Position, Value>) -> bool {
    match (&old.content, &new.content) {
        (NodeContent::Map(before), NodeContent::Map(after)) => {
            let written =
                after.iter().find(|entry| *entry.key == KEY).map(|entry| entry.value.templated_value().as_written());
            let [before, after] = [before, after]
                .map(|entries| entries.iter().filter(|entry| *entry.key != KEY).collect::<Vec<_>>());
            results
                .get(&old.span.start)
                .is_none_or(|meant| written.is_some_and(|written| written.json() == meant.json()))
                && before.len() == after.len()
                && before
                    .iter()
                    .zip(after)
                    .all(|(old, new)| *old.key == *new.key && is_as_meant(&old.value, &new.value, results))
        }
        (NodeContent::List(before), NodeContent::List(after)) => {
            before.len() == after.len()
                && before.iter().zip(after.iter()).all(|(old, new)| is_as_meant(old, new, results))
        }
        (NodeContent::Scalar { text: before, .. }, NodeContent::Scalar { text: after, .. }) => {
            before == after
        }
        _ => false,
    }
}

struct Editor<'a> {
    source: &'a Source,
    line_end: &'static str,
}

impl Editor<'_> {
    fn edits(
        &self,
        step: &Node,
        entries: &[MapEntry],
        result: &Value,
    ) -> Result<Vec<(Range<usize>, String)>, Diagnostic> {
        let (text, start) = (&self.source.text, self.source.offset(step.span.start));
        if text[start..].starts_with('*') {
            let alias = Diagnostic::error(
                Code::SnapshotNotUpdated,
                "a step that is only an alias has no place for its `result`",
            )
            .at(&step.span);
            return Err(alias.help("write it as `<<: *NAME`"));
        }
        // Those that `<<` brought are elsewhere in the file.
        let own: Vec<&MapEntry> =
            entries.iter().filter(|entry| entry.key.span.start >= step.span.start).collect();
        let old = own.iter().find(|entry| *entry.key == KEY).map(|entry| self.extent_of(entry));
        let has_braces = text[start..].starts_with('{');
        if !has_braces && !text[..start].trim_end().ends_with(['[', ',']) {
            let column = own.first().map_or(step.span.start.column, |entry| entry.key.span.start.column);
            return Ok(vec![self.in_block(step, column as usize, old, result)]);
        }
        let is_json = own
            .first()
            .is_some_and(|entry| text[self.source.offset(entry.key.span.start)..].starts_with('"'));
        let entry = if is_json {
            format!("\"{KEY}\": {}", write::json(result))
        } else {
            format!("{KEY}: {}", write::flow(result))
        };
        let end = own.iter().rfind(|entry| !entry.value.is_blank()).map(|entry| self.end_of(&entry.value));
        Ok(match (old, end) {
            (Some(old), _) => vec![(old, entry)],
            (None, Some(end)) if has_braces => vec![(end..end, format!(", {entry}"))],
            (None, Some(end)) => vec![(start..start, "{".to_owned()), (end..end, format!(", {entry}}}"))],
            (None, None) => vec![(start + 1..start + 1, format!("{entry}, "))],
        })
    }

    fn in_block(
        &self,
        step: &Node,
        column: usize,
        old: Option<Range<usize>>,
        result: &Value,
    ) -> (Range<usize>, String) {
        let mut place = old.clone().unwrap_or_else(|| self.end_of_block(step, column));
        let comments = if old.is_some() { self.take_comments(&mut place) } else { String::new() };
        // A block scalar would swallow a comment that follows it, and needs a line end to close it.
        let mut after = self.source.text[place.end..].split(['\n', '\r']);
        let is_clear = after.next().is_some_and(|rest| rest.is_empty()) && after.clone().next().is_some();
        let is_clear = is_clear
            && after.find(|line| !line.trim().is_empty()).is_none_or(|line| indentation(line) <= column);
        let entry = match is_clear && result.json() != "[]" {
            true => format!("{KEY}:{comments}\n{}", write::indented(&write::block(result), "  ")),
            false => format!("{KEY}: {}{comments}", write::flow(result)),
        };
        let lines = write::indented(entry.trim_end_matches('\n'), &" ".repeat(column));
        let lines = if old.is_some() { lines[column..].to_owned() } else { format!("\n{lines}") };
        (place, lines.replace('\n', self.line_end))
    }

    /// The comments after an old entry's key and after its last value, which `place` then takes in.
    fn take_comments(&self, place: &mut Range<usize>) -> String {
        let comment_at = |offset: usize| {
            let rest = self.source.text[offset..].split(['\n', '\r']).next().unwrap_or_default();
            Some(rest).filter(|rest| rest.trim_start().starts_with('#')).unwrap_or_default()
        };
        let after_key = self.after_colon(place.start);
        let (first, last) =
            (if after_key < place.end { comment_at(after_key) } else { "" }, comment_at(place.end));
        place.end += last.len();
        [first, last].concat()
    }

    fn after_colon(&self, key: usize) -> usize {
        key + self.source.text[key..].find(':').map_or(KEY.len(), |at| at + 1)
    }

    fn extent_of(&self, entry: &MapEntry) -> Range<usize> {
        let start = self.source.offset(entry.key.span.start);
        start..if entry.value.is_blank() { self.after_colon(start) } else { self.end_of(&entry.value) }
    }

    /// The end of the step's last line. A comment at the depth of its keys or less is about what follows.
    fn end_of_block(&self, step: &Node, column: usize) -> Range<usize> {
        let (mut last, mut keeps_blank_lines) = (step.span.start.line, false);
        for number in step.span.start.line..=self.source.line_count() {
            let line = self.source.line(number);
            let is_comment = line.trim_start().starts_with('#');
            match line.trim().is_empty() {
                true if keeps_blank_lines && number < self.source.line_count() => last = number,
                true => {}
                false if number == step.span.start.line || indentation(line) > column => last = number,
                false if is_comment => keeps_blank_lines = false,
                false if indentation(line) == column => (last, keeps_blank_lines) = (number, false),
                false => break,
            }
            keeps_blank_lines |= last == number && (line.ends_with("|+") || line.ends_with(">+"));
        }
        let end = self.source.offset(Position { line: last, column: 0 }) + self.source.line(last).len();
        end..end
    }

    fn end_of(&self, node: &Node) -> usize {
        let text = &self.source.text;
        let is_closed = text[self.source.offset(node.span.start)..].starts_with(['[', '{', '*']);
        let last = match &node.content {
            NodeContent::List(elements) if !is_closed => elements.last(),
            NodeContent::Map(entries) if !is_closed => entries.last().map(|entry| &entry.value),
            _ => None,
        };
        last.map_or_else(
            || text[..self.source.offset(node.span.end)].trim_end().len(),
            |last| self.end_of(last),
        )
    }
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}
