//! The file of `--data`, read as rows. A rondo is played once for each row.
//!
//! Start at [`DataRows::read`], which picks a reader by the file's extension:
//!
//! - `json` reads JSON and JSON Lines.
//! - `table` reads CSV and TSV, from the records that `records` splits the file into.
//! - `header_hints` prepares explanations for a table whose header may have been misread.

mod header_hints;
mod json;
mod records;
mod table;
#[cfg(test)]
mod tests;

use std::path::Path;

use indexmap::IndexSet;

use crate::analysis::{HeaderHint, VariableSources};
use crate::base::diagnostic::{Code, Diagnostic, Source};
use crate::base::value::{Fields, shorten};
use crate::engine::RunInputs;

const MAX_LABEL_CHARACTERS: usize = 60;

/// The contents of a data file, which has at least one row.
pub struct DataRows {
    pub rows: Vec<Fields>,
    /// Every name that any row has.
    pub columns: IndexSet<String>,
    pub header_hints: Vec<HeaderHint>,
    format: DataFormat,
}

#[derive(Clone, Copy)]
enum DataFormat {
    /// CSV or TSV. One of `separators` stands between the cells, and the content shows which.
    Table {
        separators: &'static [u8],
    },
    Json,
    JsonLines,
}

impl DataFormat {
    fn from_extension(path: &Path) -> Result<Self, Diagnostic> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match extension.as_str() {
            "csv" | "txt" => Ok(Self::Table { separators: b",;\t" }),
            "tsv" | "tab" => Ok(Self::Table { separators: b"\t" }),
            "json" => Ok(Self::Json),
            "jsonl" | "ndjson" => Ok(Self::JsonLines),
            _ => {
                let message = format!("{} does not end in .csv, .tsv, .json or .jsonl", path.display());
                Err(Diagnostic::error(Code::InvalidData, message)
                    .help("a spreadsheet can save a sheet as CSV"))
            }
        }
    }
}

impl DataRows {
    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        let format = DataFormat::from_extension(path)?;
        let source = Source::read(path)?;
        Self::parse(&source, format)
    }

    fn parse(source: &Source, format: DataFormat) -> Result<Self, Diagnostic> {
        let mut header_hints = Vec::new();
        let rows = match format {
            DataFormat::Table { separators } => {
                let table = table::parse(source, separators)?;
                header_hints = table.header_hints;
                table.rows
            }
            DataFormat::Json => json::parse_list(source)?,
            DataFormat::JsonLines => json::parse_lines(source)?,
        };
        if rows.is_empty() {
            let message = format!("{} has no rows, so nothing would run", source.path.display());
            return Err(Diagnostic::error(Code::InvalidData, message));
        }
        let names: IndexSet<&String> = rows.iter().flat_map(Fields::keys).collect();
        let columns = names.into_iter().cloned().collect();
        Ok(Self { rows, columns, header_hints, format })
    }

    /// The row at `index`, counted from 0. A table's cells are all text, and have no types of their own.
    pub fn inputs(&self, index: usize) -> RunInputs<'_> {
        match self.format {
            DataFormat::Table { .. } => RunInputs::Cells(&self.rows[index]),
            DataFormat::Json | DataFormat::JsonLines => RunInputs::Values(&self.rows[index]),
        }
    }

    /// Tells a run's checks which variables the rows provide.
    pub fn add_columns_to(&self, sources: &mut VariableSources) {
        sources.columns.extend(self.columns.iter().cloned());
        sources.header_hints.clone_from(&self.header_hints);
    }

    /// The row's name in reports, such as `row 2: city=Oslo, zip=0150`.
    pub fn label(&self, index: usize) -> String {
        let cells: Vec<String> =
            self.rows[index].iter().map(|(name, value)| format!("{name}={}", value.text())).collect();
        format!("row {}: {}", index + 1, shorten(&cells.join(", "), MAX_LABEL_CHARACTERS))
    }
}

/// An error that gives a line's number and does not show its text, since a cell may be a secret.
fn error_at_line(source: &Source, line: u32, message: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Code::InvalidData, format!("{}:{line}: {message}", source.path.display()))
}
