//! Rows from CSV and TSV, as spreadsheets save them and as people type them.

use std::collections::HashSet;

use csv::StringRecord;

use super::layout::TableLayout;
use super::records::{check_and_trim, is_blank, is_padded, records};
use super::{WantedNames, error_at_line};
use crate::base::diagnostic::{Diagnostic, Source};
use crate::base::value::{Fields, Value};

/// All cells are in one string, because a map for each row would take a hundred times the file's size.
#[derive(Default)]
pub struct CsvTable {
    /// The names in the header. A column with no name is empty, and is left out.
    pub columns: Vec<String>,
    cells: String,
    cell_ends: Vec<u32>,
}

impl CsvTable {
    /// Reads a file in which one of `separators` stands between the cells.
    pub fn parse(source: &Source, separators: &[u8], wanted: &WantedNames) -> Result<Self, Diagnostic> {
        let mut table = Self::default();
        let Some(TableLayout { separator, header, .. }) = TableLayout::detect(source, separators, wanted)?
        else {
            return Ok(table);
        };
        let text = check_and_trim(&source.text[header.offset..], separator, is_padded(&header.cells))
            .map_err(|error| {
                error_at_line(source, source.line_at(header.offset + error.offset), error.problem)
                    .help(r#"a cell with a quote in it is written as `"a ""b"" c"`"#)
            })?;
        let header_line = source.line_at(header.offset);
        let mut rows = records(&text, 0, separator);
        let Some(header) = rows.next().map(|header| TableHeader { cells: header.cells, line: header_line })
        else {
            return Ok(table);
        };
        table.columns = header.names(source)?;
        for row in rows {
            let line = || header_line + line_breaks_in(&text[..row.offset]);
            header.validate_row(source, &row.cells, line)?;
            for (_, cell) in header.cells.iter().zip(&row.cells).filter(|(name, _)| !is_blank(name)) {
                table.cells.push_str(&cell.replace("\r\n", "\n"));
                table.cell_ends.push(table.cells.len() as u32);
            }
        }
        Ok(table)
    }

    pub fn row_count(&self) -> usize {
        self.cell_ends.len().checked_div(self.columns.len()).unwrap_or(0)
    }

    pub fn row(&self, index: usize) -> Fields {
        let mut row = Fields::with_capacity(self.columns.len());
        for (cell, name) in (index * self.columns.len()..).zip(&self.columns) {
            let start = cell.checked_sub(1).map_or(0, |previous| self.cell_ends[previous]);
            row.insert(
                name.clone(),
                Value::string(&self.cells[start as usize..self.cell_ends[cell] as usize]),
            );
        }
        row
    }
}

struct TableHeader {
    cells: StringRecord,
    line: u32,
}

impl TableHeader {
    fn names(&self, source: &Source) -> Result<Vec<String>, Diagnostic> {
        let names: Vec<&str> = self.cells.iter().map(str::trim).filter(|name| !name.is_empty()).collect();
        let mut seen = HashSet::new();
        if let Some(name) = names.iter().find(|name| !seen.insert(**name)) {
            return Err(error_at_line(source, self.line, format!("the column `{name}` is there twice")));
        }
        Ok(names.into_iter().map(str::to_owned).collect())
    }

    /// Checks that a row has a cell for each named column, and no value in any other.
    fn validate_row(
        &self,
        source: &Source,
        row: &StringRecord,
        line: impl Fn() -> u32,
    ) -> Result<(), Diagnostic> {
        let required_cells =
            self.cells.len() - self.cells.iter().rev().take_while(|name| is_blank(name)).count();
        let has_extra_values = row.iter().skip(self.cells.len()).any(|cell| !is_blank(cell));
        if row.len() < required_cells || has_extra_values {
            let message = format!(
                "this row has {}, and the header on line {} has {}",
                count_of_cells(row.len()),
                self.line,
                count_of_cells(required_cells)
            );
            let error = error_at_line(source, line(), message);
            return Err(if has_extra_values {
                error.help("a cell with a separator in it needs quotes")
            } else {
                error
            });
        }
        if let Some(index) =
            self.cells.iter().zip(row).position(|(name, cell)| is_blank(name) && !is_blank(cell))
        {
            return Err(error_at_line(
                source,
                self.line,
                format!("column {} has no name in the header", index + 1),
            ));
        }
        // In a table of one column, a value may well be the same as the column's name.
        if *row == self.cells && required_cells > 1 {
            return Err(error_at_line(source, line(), "this row repeats the header"));
        }
        Ok(())
    }
}

fn line_breaks_in(text: &str) -> u32 {
    (text.matches(['\r', '\n']).count() - text.matches("\r\n").count()) as u32
}

fn count_of_cells(count: usize) -> String {
    if count == 1 { "1 cell".to_owned() } else { format!("{count} cells") }
}
