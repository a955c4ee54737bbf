//! The rows of `--data`.

mod table;

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;

use crate::base::diagnostic::{Code, Diagnostic, Source};
use crate::base::value::{Fields, Value, shorten};
use crate::engine::Given;

const LABEL_CHARACTERS: usize = 60;

pub type Misreadings = Vec<(String, Diagnostic)>;

pub struct Data {
    pub rows: Vec<Fields>,
    /// Every name that any row has.
    pub columns: IndexSet<String>,
    /// For a rondo that uses no column: what is wrong with the file if it wanted this name, in lower case.
    pub misreadings: Misreadings,
    /// The values are cells, which have no types of their own.
    is_table: bool,
}

impl Data {
    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let (source, mut misreadings) = (|| Source::read(path), Misreadings::new());
        let (is_table, rows) = match extension.as_str() {
            "csv" | "txt" => (true, table::read(&source()?, b",;\t", &mut misreadings)?),
            "tsv" | "tab" => (true, table::read(&source()?, b"\t", &mut misreadings)?),
            "json" => (false, json(&source()?)?),
            "jsonl" | "ndjson" => (false, json_lines(&source()?)?),
            _ => {
                let unknown = Diagnostic::error(
                    Code::InvalidData,
                    format!("{} does not end in .csv, .tsv, .json or .jsonl", path.display()),
                );
                return Err(unknown.help("a spreadsheet can save a sheet as CSV"));
            }
        };
        if rows.is_empty() {
            return Err(Diagnostic::error(
                Code::InvalidData,
                format!("{} has no rows, so nothing would run", path.display()),
            ));
        }
        let columns: IndexSet<&String> = rows.iter().flat_map(Fields::keys).collect();
        Ok(Self { columns: columns.into_iter().cloned().collect(), rows, misreadings, is_table })
    }

    pub fn given(&self, index: usize) -> Given<'_> {
        Given { values: &self.rows[index], are_cells: self.is_table }
    }

    /// Such as `row 2: city=Oslo, zip=0150`.
    pub fn label(&self, index: usize) -> String {
        let cells: Vec<String> =
            self.rows[index].iter().map(|(name, value)| format!("{name}={}", value.text())).collect();
        format!("row {}: {}", index + 1, shorten(&cells.join(", "), LABEL_CHARACTERS))
    }
}

/// The line is named and not shown, as a cell may be a secret.
fn at_line(source: &Source, line: impl std::fmt::Display, message: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Code::InvalidData, format!("{}:{line}: {message}", source.path.display()))
}

fn json(source: &Arc<Source>) -> Result<Vec<Fields>, Diagnostic> {
    if source.text.trim().is_empty() {
        return Ok(Vec::new());
    }
    let invalid = |error: serde_json::Error| {
        let invalid = at_line(source, error.line(), format!("this is not valid JSON: {error}"));
        if error.to_string().starts_with("trailing characters") {
            invalid.help("a file with an object a line ends in .jsonl")
        } else {
            invalid
        }
    };
    let document = Value::parse(source.text.as_str()).map_err(invalid)?;
    let rows = document.elements().ok_or_else(|| {
        at_line(source, 1, format!("the rows go in a list, and this is {}", document.kind()))
    })?;
    let row = |(index, row): (usize, &Value)| {
        fields(row).map_err(|fault| {
            Diagnostic::error(
                Code::InvalidData,
                format!("{}: row {} {fault}", source.path.display(), index + 1),
            )
        })
    };
    rows.iter().enumerate().map(row).collect()
}

fn json_lines(source: &Arc<Source>) -> Result<Vec<Fields>, Diagnostic> {
    let row = |number: u32| {
        let row = Value::parse(source.line(number)).map_err(|error| {
            at_line(source, number, format!("this is not valid JSON, at column {}", error.column()))
                .help("each line is one whole object")
        })?;
        fields(&row).map_err(|fault| at_line(source, number, format!("this {fault}")))
    };
    (1..=source.line_count()).filter(|number| !source.line(*number).trim().is_empty()).map(row).collect()
}

fn fields(row: &Value) -> Result<Fields, String> {
    let fields = row.fields().ok_or_else(|| format!("is {}, and a row is a map", row.kind()))?;
    row.repeated_key().map_or(Ok(fields), |key| Err(format!("has the key `{key}` twice")))
}
