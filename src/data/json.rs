//! Rows from JSON, where the file is a list of objects, and from JSON Lines, where each line is one.

use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::value::RawValue;

use super::error_at_line;
use crate::base::diagnostic::{Code, Diagnostic, Source};
use crate::base::value::{Fields, Value, ValueKind};

/// Why a JSON value cannot be a row. The text completes a sentence that starts by naming the row.
#[derive(Debug, thiserror::Error)]
enum InvalidJsonRow {
    #[error("is {0}, and a row is a map")]
    NotAMap(ValueKind),
    #[error("has the key `{0}` twice")]
    DuplicateKey(String),
}

/// The rows stay text until they are played, which takes a fraction of the memory.
pub struct JsonRows {
    source: Arc<Source>,
    ranges: Vec<Range<u32>>,
    /// Every key that any row has.
    pub columns: IndexSet<String>,
}

impl JsonRows {
    fn empty(source: &Arc<Source>) -> Self {
        Self { source: source.clone(), ranges: Vec::new(), columns: IndexSet::new() }
    }

    pub fn parse_list(source: &Arc<Source>) -> Result<Self, Diagnostic> {
        let mut rows = Self::empty(source);
        if source.text.trim().is_empty() {
            return Ok(rows);
        }
        let Ok(elements) = serde_json::from_str::<Vec<&RawValue>>(&source.text) else {
            let document =
                Value::parse(source.text.as_str()).map_err(|error| syntax_error(source, &error))?;
            let message = format!("the rows go in a list, and this is {}", document.kind());
            return Err(error_at_line(source, 1, message));
        };
        for (index, element) in elements.iter().enumerate() {
            rows.add(element.get()).map_err(|error| {
                let message = format!("{}: row {} {error}", source.path.display(), index + 1);
                Diagnostic::error(Code::InvalidData, message)
            })?;
        }
        Ok(rows)
    }

    pub fn parse_lines(source: &Arc<Source>) -> Result<Self, Diagnostic> {
        let mut rows = Self::empty(source);
        for number in 1..=source.line_count() {
            let line = source.line(number);
            if line.trim().is_empty() {
                continue;
            }
            let json: &RawValue = serde_json::from_str(line).map_err(|error| {
                error_at_line(source, number, format!("this is not valid JSON, at column {}", error.column()))
                    .help("each line is one whole object")
            })?;
            rows.add(json.get()).map_err(|error| error_at_line(source, number, format!("this {error}")))?;
        }
        Ok(rows)
    }

    /// `json` must be a valid part of the source's text.
    fn add(&mut self, json: &str) -> Result<(), InvalidJsonRow> {
        self.columns.extend(to_row(json)?.into_keys());
        let start = json.as_ptr().addr() - self.source.text.as_ptr().addr();
        self.ranges.push(start as u32..(start + json.len()) as u32);
        Ok(())
    }

    pub fn row_count(&self) -> usize {
        self.ranges.len()
    }

    pub fn row(&self, index: usize) -> Fields {
        let Range { start, end } = self.ranges[index];
        to_row(&self.source.text[start as usize..end as usize]).expect("each row is checked when it is added")
    }
}

fn syntax_error(source: &Source, error: &serde_json::Error) -> Diagnostic {
    let diagnostic = error_at_line(source, error.line() as u32, format!("this is not valid JSON: {error}"));
    if error.to_string().starts_with("trailing characters") {
        diagnostic.help("a file with an object a line ends in .jsonl")
    } else {
        diagnostic
    }
}

fn to_row(json: &str) -> Result<Fields, InvalidJsonRow> {
    let value = Value::parse_repaired(&json.into()).unwrap_or(Value::NULL);
    let Some(fields) = value.fields() else {
        return Err(InvalidJsonRow::NotAMap(value.kind()));
    };
    match value.repeated_key() {
        Some(key) => Err(InvalidJsonRow::DuplicateKey(key)),
        None => Ok(fields),
    }
}
