//! The rows of `data` and `--data`. A rondo or a test is played once for each row.
//!
//! Start at [`DataRows::read`], which picks a reader by the file's extension:
//!
//! - `json` reads JSON and JSON Lines.
//! - `table` reads CSV and TSV. `layout` finds their separator and header, and `records` splits them.
//!
//! Both read a `text` piece by piece, and put the rows in a `store`. So a large file takes little memory.

mod json;
mod layout;
mod records;
mod store;
mod table;
#[cfg(test)]
mod tests;
mod text;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;

use self::json::JsonRows;
use self::table::CsvTable;
use self::text::DataText;
use crate::base::diagnostic::{Code, Diagnostic, Spanned};
use crate::base::value::{Fields, Value, shorten};
use crate::syntax::{BUILT_IN_NAMES, TemplatedValue};

pub const MAX_DATA_BYTES: usize = 128 << 20;
const CSV_SEPARATORS: &[u8] = b",;\t";
const MAX_LABEL_CHARACTERS: usize = 60;

/// There is at least one row.
pub struct DataRows {
    rows: StoredRows,
    /// Each variable that the rows provide, with the column that it comes from.
    variables: Vec<(String, String)>,
}

enum StoredRows {
    Table(CsvTable),
    Json(JsonRows),
    /// Maps that are written in a rondo, and so may have templates.
    Inline(Arc<[Spanned<TemplatedValue>]>),
}

pub struct DataRow {
    index: usize,
    /// The values under the names that the file has.
    pub cells: Fields,
    pub variables: RowVariables,
}

/// A row's values under the names that the rondos use.
pub enum RowVariables {
    /// A table's cells are all text, and have no types of their own.
    Text(Fields),
    Typed(Fields),
    Templated(Spanned<TemplatedValue>),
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
            let spellings = if ambiguous.contains(&key) { None } else { self.0.get(&key) };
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
            "csv" | "txt" => Ok(Self::Table { separators: CSV_SEPARATORS }),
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
        Self::parse(DataText::open(path)?, format, wanted)
    }

    fn parse(text: DataText, format: DataFormat, wanted: &WantedNames) -> Result<Self, Diagnostic> {
        let path = text.path;
        let rows = match format {
            DataFormat::Table { separators } => StoredRows::Table(CsvTable::parse(text, separators, wanted)?),
            DataFormat::Json => StoredRows::Json(JsonRows::parse_list(text)?),
            DataFormat::JsonLines => StoredRows::Json(JsonRows::parse_lines(text)?),
        };
        let data = Self::of(rows, wanted);
        if data.row_count() == 0 {
            let message = format!("{} has no rows, so nothing would run", path.display());
            return Err(Diagnostic::error(Code::InvalidData, message));
        }
        Ok(data)
    }

    pub fn inline(rows: &Arc<[Spanned<TemplatedValue>]>) -> Self {
        Self::of(StoredRows::Inline(rows.clone()), &WantedNames::default())
    }

    fn of(rows: StoredRows, wanted: &WantedNames) -> Self {
        let same_name = |key: &String| (key.clone(), key.clone());
        let variables = match &rows {
            StoredRows::Table(table) => wanted.variables_for(&table.columns),
            StoredRows::Json(json) => json.columns.iter().map(same_name).collect(),
            StoredRows::Inline(rows) => {
                let keys: IndexSet<String> =
                    rows.iter().flat_map(|row| written_cells(row).into_keys()).collect();
                keys.iter().map(same_name).collect()
            }
        };
        Self { rows, variables }
    }

    /// The rows that are written in the rondo.
    pub fn inline_rows(&self) -> &[Spanned<TemplatedValue>] {
        match &self.rows {
            StoredRows::Inline(rows) => rows,
            StoredRows::Table(_) | StoredRows::Json(_) => &[],
        }
    }

    pub fn row_count(&self) -> usize {
        match &self.rows {
            StoredRows::Inline(rows) => rows.len(),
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
                DataRow { index, variables: RowVariables::Text(variables.collect()), cells }
            }
            StoredRows::Json(json) => {
                let cells = json.row(index);
                DataRow { index, variables: RowVariables::Typed(cells.clone()), cells }
            }
            StoredRows::Inline(rows) => {
                let row = &rows[index];
                DataRow { index, cells: written_cells(row), variables: RowVariables::Templated(row.clone()) }
            }
        }
    }

    /// The names of the variables that the rows provide.
    pub fn variable_names(&self) -> Vec<String> {
        self.variables.iter().map(|(name, _)| name.clone()).collect()
    }
}

impl DataRow {
    pub fn has_templates(&self) -> bool {
        matches!(&self.variables, RowVariables::Templated(row) if row.fixed().is_none())
    }

    /// The row's name in reports, such as `row 2: city=Oslo, zip=0150`.
    pub fn label(&self) -> String {
        let cells: Vec<String> =
            self.cells.iter().map(|(name, value)| format!("{name}={}", value.text())).collect();
        format!("row {}: {}", self.index + 1, shorten(&cells.join(", "), MAX_LABEL_CHARACTERS))
    }
}

fn written_cells(row: &TemplatedValue) -> Fields {
    row.as_written().fields().unwrap_or_default()
}

/// Reads a table as a list of maps, for the action `read`. Unlike a data file, it may have no rows.
pub fn read_table(path: &Path) -> Result<Value, Diagnostic> {
    let separators = match DataFormat::from_extension(path) {
        Ok(DataFormat::Table { separators }) => separators,
        _ => CSV_SEPARATORS,
    };
    let table = CsvTable::parse(DataText::open(path)?, separators, &WantedNames::default())?;
    Ok((0..table.row_count()).map(|index| Value::from(table.row(index))).collect())
}

/// An error that gives a line's number and does not show its text, since a cell may be a secret.
fn error_at_line(path: &Path, line: u32, message: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Code::InvalidData, format!("{}:{line}: {message}", path.display()))
}
