//! Rows from JSON, where the file is a list of objects, and from JSON Lines, where each line is one.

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

pub fn parse_list(source: &Source) -> Result<Vec<Fields>, Diagnostic> {
    if source.text.trim().is_empty() {
        return Ok(Vec::new());
    }
    let document = Value::parse(source.text.as_str()).map_err(|error| syntax_error(source, &error))?;
    let Some(elements) = document.elements() else {
        let message = format!("the rows go in a list, and this is {}", document.kind());
        return Err(error_at_line(source, 1, message));
    };
    let mut rows = Vec::new();
    for (index, element) in elements.iter().enumerate() {
        let row = to_row(element).map_err(|error| {
            let message = format!("{}: row {} {error}", source.path.display(), index + 1);
            Diagnostic::error(Code::InvalidData, message)
        })?;
        rows.push(row);
    }
    Ok(rows)
}

pub fn parse_lines(source: &Source) -> Result<Vec<Fields>, Diagnostic> {
    let mut rows = Vec::new();
    for number in 1..=source.line_count() {
        let line = source.line(number);
        if line.trim().is_empty() {
            continue;
        }
        let value = Value::parse(line).map_err(|error| {
            error_at_line(source, number, format!("this is not valid JSON, at column {}", error.column()))
                .help("each line is one whole object")
        })?;
        let row = to_row(&value).map_err(|error| error_at_line(source, number, format!("this {error}")))?;
        rows.push(row);
    }
    Ok(rows)
}

fn syntax_error(source: &Source, error: &serde_json::Error) -> Diagnostic {
    let diagnostic = error_at_line(source, error.line() as u32, format!("this is not valid JSON: {error}"));
    if error.to_string().starts_with("trailing characters") {
        diagnostic.help("a file with an object a line ends in .jsonl")
    } else {
        diagnostic
    }
}

fn to_row(value: &Value) -> Result<Fields, InvalidJsonRow> {
    let Some(fields) = value.fields() else {
        return Err(InvalidJsonRow::NotAMap(value.kind()));
    };
    match value.repeated_key() {
        Some(key) => Err(InvalidJsonRow::DuplicateKey(key)),
        None => Ok(fields),
    }
}
