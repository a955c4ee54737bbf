//! Writing new `result` entries into a rondo's text, and leaving every other byte as it is.
//!
//! Start with [`with_results`]. `editor` works out where each entry goes and how it is laid out.

mod editor;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::Arc;

use self::editor::{ResultEditor, TextEdit};
use super::yaml::{self, MapEntry, Node, NodeContent};
use crate::base::diagnostic::{Code, Diagnostic, Position, Source};
use crate::base::value::Value;

const RESULT_KEY: &str = "result";

/// The new `result` of each step, by the position where the step starts.
type NewResults = HashMap<Position, Value>;

/// Returns the text of `source` with the new results in it.
pub fn with_results(source: &Arc<Source>, results: &NewResults) -> Result<String, Diagnostic> {
    let root = yaml::load(source, &mut Vec::new())?;
    let editor = ResultEditor::new(source);
    let mut edits = Vec::new();
    let mut unplaced = results.clone();
    let mut unvisited = vec![&root];
    while let Some(node) = unvisited.pop() {
        match &node.content {
            NodeContent::Map(entries) => {
                if let Some(result) = unplaced.remove(&node.span.start) {
                    edits.extend(editor.edits(node, entries, &result)?);
                }
                unvisited.extend(entries.iter().map(|entry| &entry.value));
            }
            NodeContent::List(elements) => unvisited.extend(elements.iter()),
            NodeContent::Scalar { .. } => {}
        }
    }
    let text = apply(&source.text, edits);

    // YAML has more layouts than the editor knows. Reading the new text back ensures that an unknown
    // one cannot damage the user's file.
    let mut diagnostics = Vec::new();
    if let Ok(new_root) = yaml::load(&Source::new(&source.path, text.clone()), &mut diagnostics)
        && !diagnostics.iter().any(Diagnostic::is_error)
        && unplaced.is_empty()
        && only_results_changed(&root, &new_root, results)
    {
        return Ok(text);
    }
    let message = format!(
        "{} is left as it was, since a new `result` would change more than itself",
        source.path.display()
    );
    Err(Diagnostic::error(Code::SnapshotNotUpdated, message)
        .help("write its steps in block style, with no anchor on a `result`"))
}

fn apply(original: &str, mut edits: Vec<TextEdit>) -> String {
    edits.sort_by_key(|edit| edit.range.start);
    let mut text = String::new();
    let mut copied_up_to = 0;
    for edit in edits {
        text.push_str(&original[copied_up_to..edit.range.start]);
        text.push_str(&edit.replacement);
        copied_up_to = edit.range.end;
    }
    text + &original[copied_up_to..]
}

/// Whether `new` has the wanted results, and equals `old` in everything but `result` entries.
fn only_results_changed(old: &Node, new: &Node, results: &NewResults) -> bool {
    match (&old.content, &new.content) {
        (NodeContent::Map(old_entries), NodeContent::Map(new_entries)) => {
            if let Some(wanted) = results.get(&old.span.start)
                && !has_result(new_entries, wanted)
            {
                return false;
            }
            let old_entries = without_result(old_entries);
            let new_entries = without_result(new_entries);
            old_entries.len() == new_entries.len()
                && old_entries.iter().zip(new_entries).all(|(old, new)| {
                    *old.key == *new.key && only_results_changed(&old.value, &new.value, results)
                })
        }
        (NodeContent::List(old_items), NodeContent::List(new_items)) => {
            old_items.len() == new_items.len()
                && old_items
                    .iter()
                    .zip(new_items.iter())
                    .all(|(old, new)| only_results_changed(old, new, results))
        }
        (NodeContent::Scalar { text: old_text, .. }, NodeContent::Scalar { text: new_text, .. }) => {
            old_text == new_text
        }
        _ => false,
    }
}

fn has_result(entries: &[MapEntry], wanted: &Value) -> bool {
    let entry = entries.iter().find(|entry| *entry.key == RESULT_KEY);
    entry.is_some_and(|entry| entry.value.templated_value().as_written().json() == wanted.json())
}

fn without_result(entries: &[MapEntry]) -> Vec<&MapEntry> {
    entries.iter().filter(|entry| *entry.key != RESULT_KEY).collect()
}
