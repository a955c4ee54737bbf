//! Finds the words in a table that its author may have meant as column names. See [`HeaderHint`].

use super::error_at_line;
use super::records::CsvRecord;
use crate::analysis::HeaderHint;
use crate::base::diagnostic::Source;

pub const REMOVE_TITLE_HELP: &str = "if that is a title, remove it, so that the header comes first";

/// How many lines of title may stand above the real header.
const MAX_TITLE_LINES: usize = 3;

pub fn collect(source: &Source, header: &CsvRecord, rows: &[CsvRecord]) -> Vec<HeaderHint> {
    let mut hints = Vec::new();
    for cell in &header.cells {
        hints.extend(hints_for_header_cell(source, header.line, cell));
    }
    for row in rows.iter().take(MAX_TITLE_LINES) {
        hints.extend(hints_for_early_row(source, header.line, row));
    }
    hints
}

/// A header cell may be in the wrong case, or be several names with a separator that was not recognised.
fn hints_for_header_cell(source: &Source, header_line: u32, cell: &str) -> Vec<HeaderHint> {
    let words: Vec<&str> = cell.split([',', ';', '\t', '|']).map(str::trim).collect();
    let diagnostic = if let [word] = words[..] {
        error_at_line(source, header_line, format!("the rondo spells the column `{word}` in another case"))
    } else {
        error_at_line(source, header_line, format!("`{cell}` is read as one column"))
            .help("a first line such as `sep=,` names the separator")
    };
    words
        .iter()
        .map(|word| HeaderHint { column: word.to_lowercase(), diagnostic: diagnostic.clone() })
        .collect()
}

/// One of the first rows may be the real header, below a title.
fn hints_for_early_row(source: &Source, header_line: u32, row: &CsvRecord) -> Vec<HeaderHint> {
    let message = format!("this looks like the header, but line {header_line} is read as that");
    let diagnostic = error_at_line(source, row.line, message).help(REMOVE_TITLE_HELP);
    row.cells
        .iter()
        .map(|cell| HeaderHint { column: cell.trim().to_lowercase(), diagnostic: diagnostic.clone() })
        .collect()
}
