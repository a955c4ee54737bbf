//! Rows from JSON, where the file is a list of objects, and from JSON Lines, where each line is one.

use std::fmt;
use std::io::{self, BufReader};
use std::path::Path;

use indexmap::IndexSet;
use serde::Deserializer;
use serde::de::{Error, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::error_at_line;
use super::store::RowStore;
use super::text::DataText;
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

#[derive(Default)]
pub struct JsonRows {
    rows: RowStore,
    /// Every key that any row has.
    pub columns: IndexSet<String>,
}

impl JsonRows {
    pub fn parse_list(mut text: DataText) -> Result<Self, Diagnostic> {
        let path = text.path;
        while text.decoded().trim().is_empty() {
            if text.has_ended() {
                return Ok(Self::default());
            }
            text.read_more()?;
        }
        if !text.decoded().trim_start().starts_with('[') {
            let document = Value::parse(text.read_rest()?).map_err(|error| syntax_error(path, error))?;
            return Err(error_at_line(
                path,
                1,
                format!("the rows go in a list, and this is {}", document.kind()),
            ));
        }
        let mut list = ListVisitor::default();
        let mut deserializer = serde_json::Deserializer::from_reader(BufReader::new(text));
        let parsed = deserializer.deserialize_seq(&mut list).and_then(|()| deserializer.end());
        if let Some(error) = list.invalid_row {
            let message = format!("{}: row {} {error}", path.display(), list.rows.row_count() + 1);
            return Err(Diagnostic::error(Code::InvalidData, message));
        }
        parsed.map_err(|error| syntax_error(path, error))?;
        Ok(list.rows)
    }

    pub fn parse_lines(mut text: DataText) -> Result<Self, Diagnostic> {
        let mut rows = Self::default();
        while !text.has_ended() {
            text.read_more()?;
            let piece = Source::new(text.path, text.whole_lines().to_owned());
            for (number, number_in_file) in (1..=piece.line_count()).zip(text.line_at(0)..) {
                let line = piece.line(number);
                if line.trim().is_empty() {
                    continue;
                }
                let json: &RawValue = serde_json::from_str(line).map_err(|error| {
                    let message = format!("this is not valid JSON, at column {}", error.column());
                    text.error_at_line(number_in_file, message).help("each line is one whole object")
                })?;
                rows.add(json.get())
                    .map_err(|error| text.error_at_line(number_in_file, format!("this {error}")))?;
            }
            text.consume(piece.text.len());
        }
        Ok(rows)
    }

    fn add(&mut self, json: &str) -> Result<(), InvalidJsonRow> {
        self.columns.extend(to_row(json)?.into_keys());
        self.rows.push(json);
        Ok(())
    }

    pub fn row_count(&self) -> usize {
        self.rows.row_count()
    }

    pub fn row(&self, index: usize) -> Fields {
        to_row(&self.rows.get(index)).expect("each row is checked when it is added")
    }
}

/// Takes the elements of a list one at a time.
#[derive(Default)]
struct ListVisitor {
    rows: JsonRows,
    invalid_row: Option<InvalidJsonRow>,
}

impl<'de> Visitor<'de> for &mut ListVisitor {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<(), A::Error> {
        while let Some(element) = elements.next_element::<Box<RawValue>>()? {
            if let Err(error) = self.rows.add(element.get()) {
                return Err(A::Error::custom(self.invalid_row.insert(error)));
            }
        }
        Ok(())
    }
}

fn syntax_error(path: &Path, error: serde_json::Error) -> Diagnostic {
    let diagnostic = error_at_line(path, error.line() as u32, format!("this is not valid JSON: {error}"));
    if error.to_string().starts_with("trailing characters") {
        diagnostic.help("a file with an object a line ends in .jsonl")
    } else {
        // If the file could not be read, that has an error of its own.
        io::Error::from(error).downcast().unwrap_or(diagnostic)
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
