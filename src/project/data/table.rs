//! Rows from CSV and TSV, as spreadsheets save them. The first record is the header and names the columns.

use super::error_at_line;
use super::header_hints::{self, REMOVE_TITLE_HELP};
use super::records::{self, CsvRecord, is_blank};
use crate::analysis::HeaderHint;
use crate::base::diagnostic::{Diagnostic, Source};
use crate::base::value::{Fields, Value};

#[derive(Default)]
pub struct CsvTable {
    pub rows: Vec<Fields>,
    pub header_hints: Vec<HeaderHint>,
}

/// Reads a file in which one of `separators` stands between the cells.
pub fn parse(source: &Source, separators: &[u8]) -> Result<CsvTable, Diagnostic> {
    let records = records::split(source, separators)?;
    let Some((header, body)) = records.split_first() else {
        return Ok(CsvTable::default());
    };
    let names = column_names(source, header, body)?;
    let mut rows = Vec::new();
    for record in body {
        validate_row(source, header, &names, record)?;
        rows.push(to_row(&names, record));
    }
    Ok(CsvTable { rows, header_hints: header_hints::collect(source, header, body) })
}

/// The name of each column, or `None` for a column that is empty from top to bottom.
fn column_names<'a>(
    source: &Source,
    header: &'a CsvRecord,
    body: &[CsvRecord],
) -> Result<Vec<Option<&'a str>>, Diagnostic> {
    let mut names = Vec::new();
    for (index, cell) in header.cells.iter().enumerate() {
        let name = cell.trim();
        if name.is_empty() {
            if column_has_values(body, index) {
                let message = format!("column {} has no name in the header", index + 1);
                return Err(error_at_line(source, header.line, message).help(REMOVE_TITLE_HELP));
            }
            names.push(None);
        } else if names.contains(&Some(name)) {
            return Err(error_at_line(source, header.line, format!("the column `{name}` is there twice")));
        } else {
            names.push(Some(name));
        }
    }
    Ok(names)
}

fn column_has_values(body: &[CsvRecord], index: usize) -> bool {
    body.iter().filter_map(|record| record.cells.get(index)).any(|cell| !is_blank(cell))
}

/// Checks that a row has a cell for each named column and no value beyond the header's end.
fn validate_row(
    source: &Source,
    header: &CsvRecord,
    names: &[Option<&str>],
    row: &CsvRecord,
) -> Result<(), Diagnostic> {
    let required_cells = names.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
    let has_extra_values = row.cells.iter().skip(names.len()).any(|cell| !is_blank(cell));
    if row.cells.len() < required_cells || has_extra_values {
        let message = format!(
            "this row has {}, and the header on line {} has {}",
            count_of_cells(row.cells.len()),
            header.line,
            count_of_cells(required_cells)
        );
        let mut error = error_at_line(source, row.line, message);
        if has_extra_values {
            error = error.help(format!(
                "a cell with a separator in it needs quotes; or, as for line {}, {REMOVE_TITLE_HELP}",
                header.line
            ));
        }
        return Err(error);
    }
    // In a table of one column, a value may well be the same as the column's name.
    if row.cells == header.cells && required_cells > 1 {
        return Err(error_at_line(source, row.line, "this row repeats the header"));
    }
    Ok(())
}

fn count_of_cells(count: usize) -> String {
    if count == 1 { "1 cell".to_owned() } else { format!("{count} cells") }
}

fn to_row(names: &[Option<&str>], record: &CsvRecord) -> Fields {
    let mut row = Fields::with_capacity(names.len());
    for (name, cell) in names.iter().zip(&record.cells) {
        if let Some(name) = name {
            row.insert((*name).to_owned(), Value::string(cell.as_str()));
        }
    }
    row
}
