//! Rows from CSV and TSV, as spreadsheets save them and as people type them.

use std::collections::HashSet;
use std::path::Path;

use csv::StringRecord;

use super::layout::TableLayout;
use super::records::{QuoteError, QuoteProblem, check_and_trim, is_blank, is_padded, records};
use super::store::RowStore;
use super::text::{DataText, line_breaks_in};
use super::{WantedNames, error_at_line};
use crate::base::diagnostic::Diagnostic;
use crate::base::value::{Fields, Value};

/// It stands between the cells of a stored row. A file that has it is refused as binary.
const CELL_SEPARATOR: &str = "\0";

#[derive(Default)]
pub struct CsvTable {
    /// The names in the header. A column with no name is empty, and is left out.
    pub columns: Vec<String>,
    rows: RowStore,
}

impl CsvTable {
    /// Reads a file in which one of `separators` stands between the cells.
    pub fn parse(mut text: DataText, separators: &[u8], wanted: &WantedNames) -> Result<Self, Diagnostic> {
        let mut table = Self::default();
        let Some(layout) = TableLayout::detect(&mut text, separators, wanted)? else { return Ok(table) };
        text.consume(layout.header.offset);
        let mut header = None;
        while let Some((piece, length)) = next_rows(&mut text, &layout)? {
            for record in records(&piece, 0, layout.separator) {
                let line = || text.line_at(0) + line_breaks_in(&piece[..record.offset]);
                if let Some(header) = &header {
                    table.add_row(header, text.path, &record.cells, line)?;
                } else {
                    let first = TableHeader { line: line(), cells: record.cells };
                    table.columns = first.names(text.path)?;
                    header = Some(first);
                }
            }
            text.consume(length);
        }
        Ok(table)
    }

    fn add_row(
        &mut self,
        header: &TableHeader,
        path: &Path,
        row: &StringRecord,
        line: impl Fn() -> u32,
    ) -> Result<(), Diagnostic> {
        header.validate_row(path, row, line)?;
        let named_cells = header.cells.iter().zip(row).filter(|(name, _)| !is_blank(name));
        let cells: Vec<&str> = named_cells.map(|(_, cell)| cell).collect();
        self.rows.push(&cells.join(CELL_SEPARATOR).replace("\r\n", "\n"));
        Ok(())
    }

    pub fn row_count(&self) -> usize {
        self.rows.row_count()
    }

    pub fn row(&self, index: usize) -> Fields {
        let row = self.rows.get(index);
        self.columns.iter().cloned().zip(row.split(CELL_SEPARATOR).map(Value::from)).collect()
    }
}

/// Some whole rows without their padding, and how many bytes of the text they take. It is `None` at the end.
fn next_rows(text: &mut DataText, layout: &TableLayout) -> Result<Option<(String, usize)>, Diagnostic> {
    let is_padded = is_padded(&layout.header.cells);
    loop {
        let mut lines = text.whole_lines();
        let mut checked = check_and_trim(lines, layout.separator, is_padded);
        // The last cell may go on in the next piece of the file, so its row is left for later.
        if let Err(QuoteError { problem: QuoteProblem::NeverClosed { row_offset }, .. }) = checked
            && !text.has_ended()
        {
            lines = &lines[..row_offset];
            checked = check_and_trim(lines, layout.separator, is_padded);
        }
        let rows = checked.map_err(|error| {
            text.error_at_line(text.line_at(error.offset), error.problem)
                .help(r#"a cell with a quote in it is written as `"a ""b"" c"`"#)
        })?;
        if !lines.is_empty() {
            return Ok(Some((rows.into_owned(), lines.len())));
        }
        if text.has_ended() {
            return Ok(None);
        }
        text.read_more()?;
    }
}

struct TableHeader {
    cells: StringRecord,
    line: u32,
}

impl TableHeader {
    fn names(&self, path: &Path) -> Result<Vec<String>, Diagnostic> {
        let names: Vec<&str> = self.cells.iter().map(str::trim).filter(|name| !name.is_empty()).collect();
        let mut seen = HashSet::new();
        if let Some(name) = names.iter().find(|name| !seen.insert(**name)) {
            return Err(error_at_line(path, self.line, format!("the column `{name}` is there twice")));
        }
        Ok(names.into_iter().map(str::to_owned).collect())
    }

    /// Checks that a row has a cell for each named column, and no value in any other.
    fn validate_row(
        &self,
        path: &Path,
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
            let error = error_at_line(path, line(), message);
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
                path,
                self.line,
                format!("column {} has no name in the header", index + 1),
            ));
        }
        // In a table of one column, a value may well be the same as the column's name.
        if *row == self.cells && required_cells > 1 {
            return Err(error_at_line(path, line(), "this row repeats the header"));
        }
        Ok(())
    }
}

fn count_of_cells(count: usize) -> String {
    if count == 1 { "1 cell".to_owned() } else { format!("{count} cells") }
}
