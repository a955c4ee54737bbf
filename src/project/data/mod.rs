//! The file of `--data`, read as rows. A rondo is played once for each row.
//!
//! Start at [`DataRows::read`], which picks a reader by the file's extension:
//!
//! - `json` reads JSON and JSON Lines.
//! - `table` reads CSV and TSV. `layout` finds their separator and header, and `records` splits them.

mod json;
mod layout;
mod records;
mod table;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use self::json::JsonRows;
use self::table::CsvTable;
use crate::base::diagnostic::{Code, Diagnostic, Source};
use crate::base::value::{Fields, shorten};
use crate::engine::RunInputs;
use crate::syntax::BUILT_IN_NAMES;

const MAX_BYTES: usize = 128 << 20;
const MAX_LABEL_CHARACTERS: usize = 60;

/// The contents of a data file, which has at least one row.
pub struct DataRows {
    rows: StoredRows,
    /// Each variable that the rows provide, with the column that it comes from.
    variables: Vec<(String, String)>,
}

enum StoredRows {
    Table(CsvTable),
    Json(JsonRows),
}

pub struct DataRow {
    index: usize,
    /// The values under the names that the file has.
    cells: Fields,
    /// For a table, the values under the names that the rondos use.
    table_variables: Option<Fields>,
}

/// The variables that the rondos read, by their names in lower case. They show which line of a table is
/// its header, and which columns are only spelt in another case.
#[derive(Default)]
pub struct WantedNames(HashMap<String, Vec<String>>);

impl WantedNames {
    pub fn add(&mut self, name: String) {
        if !BUILT_IN_NAMES.contains(&name.as_str()) {
            let spellings = self.0.entry(name.to_lowercase()).or_default();
            if !spellings.contains(&name) {
                spellings.push(name);
            }
        }
    }

    /// `cell` may still have spaces and quotes round it.
    fn has(&self, cell: &str) -> bool {
        self.0.contains_key(&cell.trim().trim_matches('"').to_lowercase())
    }

    /// Each variable with its column. Columns that differ only in case keep their own names.
    fn variables_for(&self, columns: &[String]) -> Vec<(String, String)> {
        let mut seen = HashSet::new();
        let lowercase = columns.iter().map(|column| column.to_lowercase());
        let ambiguous: HashSet<String> = lowercase.filter(|name| !seen.insert(name.clone())).collect();
        let mut variables = Vec::new();
        for column in columns {
            let key = column.to_lowercase();
            let spellings = self.0.get(&key).filter(|_| !ambiguous.contains(&key));
            for name in spellings.map_or(std::slice::from_ref(column), Vec::as_slice) {
                variables.push((name.clone(), column.clone()));
            }
        }
        variables
    }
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
    pub fn read(path: &Path, wanted: &WantedNames) -> Result<Self, Diagnostic> {
        let format = DataFormat::from_extension(path)?;
        Self::parse(&Source::read_within(path, MAX_BYTES)?, format, wanted)
    }

    fn parse(source: &Arc<Source>, format: DataFormat, wanted: &WantedNames) -> Result<Self, Diagnostic> {
        let rows = match format {
            DataFormat::Table { separators } => {
                StoredRows::Table(CsvTable::parse(source, separators, wanted)?)
            }
            DataFormat::Json => StoredRows::Json(JsonRows::parse_list(source)?),
            DataFormat::JsonLines => StoredRows::Json(JsonRows::parse_lines(source)?),
        };
        let variables = match &rows {
            StoredRows::Table(table) => wanted.variables_for(&table.columns),
            StoredRows::Json(json) => json.columns.iter().map(|key| (key.clone(), key.clone())).collect(),
        };
        let data = Self { rows, variables };
        if data.row_count() == 0 {
            let message = format!("{} has no rows, so nothing would run", source.path.display());
            return Err(Diagnostic::error(Code::InvalidData, message));
        }
        Ok(data)
    }

    pub fn row_count(&self) -> usize {
        match &self.rows {
            StoredRows::Table(table) => table.row_count(),
            StoredRows::Json(json) => json.row_count(),
        }
    }

    /// The row at `index`, counted from 0.
    pub fn row(&self, index: usize) -> DataRow {
        match &self.rows {
            StoredRows::Table(table) => {
                let cells = table.row(index);
                let variables =
                    self.variables.iter().map(|(name, column)| (name.clone(), cells[column].clone()));
                DataRow { index, table_variables: Some(variables.collect()), cells }
            }
            StoredRows::Json(json) => DataRow { index, cells: json.row(index), table_variables: None },
        }
    }

    /// The names of the variables that the rows provide.
    pub fn variable_names(&self) -> Vec<String> {
        self.variables.iter().map(|(name, _)| name.clone()).collect()
    }
}

impl DataRow {
    /// A table's cells are all text, and have no types of their own.
    pub fn inputs(&self) -> RunInputs<'_> {
        match &self.table_variables {
            Some(variables) => RunInputs::Cells(variables),
            None => RunInputs::Values(&self.cells),
        }
    }

    /// The row's name in reports, such as `row 2: city=Oslo, zip=0150`.
    pub fn label(&self) -> String {
        let cells: Vec<String> =
            self.cells.iter().map(|(name, value)| format!("{name}={}", value.text())).collect();
        format!("row {}: {}", self.index + 1, shorten(&cells.join(", "), MAX_LABEL_CHARACTERS))
    }
}

/// An error that gives a line's number and does not show its text, since a cell may be a secret.
fn error_at_line(source: &Source, line: u32, message: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Code::InvalidData, format!("{}:{line}: {message}", source.path.display()))
}
