//! Splits a CSV or TSV file into records, and works out which separator the file uses.

use std::cmp::Reverse;

use super::error_at_line;
use crate::base::diagnostic::{Diagnostic, Source};

/// The header or one row. A record spans several lines if a quoted cell has line breaks.
pub struct CsvRecord {
    /// The line on which the record starts, counted from 1.
    pub line: u32,
    pub cells: Vec<String>,
}

/// The file as it reads with one of the possible separators.
struct SeparatorTrial {
    separator: u8,
    records: Vec<CsvRecord>,
}

/// Splits the file with whichever of `separators` suits it best. Blank records are left out.
pub fn split(source: &Source, separators: &[u8]) -> Result<Vec<CsvRecord>, Diagnostic> {
    // As in Excel, a first line such as `sep=;` names the separator.
    let first_line = source.line(1);
    let mut trials = Vec::new();
    if let Some(named) = first_line.strip_prefix("sep=")
        && let &[separator] = named.as_bytes()
    {
        trials.push(SeparatorTrial::run(source, first_line.len(), separator));
    } else {
        for &separator in separators {
            trials.push(SeparatorTrial::run(source, 0, separator));
        }
    }
    ensure_unambiguous(source, &trials)?;
    // The sort is stable, so the earlier separator wins a tie.
    trials.sort_by_key(|trial| Reverse(trial.rank()));
    let best = trials.swap_remove(0);
    ensure_quotes_closed(source, &best)?;
    Ok(best.records)
}

impl SeparatorTrial {
    /// Reads the file from the byte offset `start`.
    fn run(source: &Source, start: usize, separator: u8) -> Self {
        let text = &source.text[start..];
        let mut records = Vec::new();
        for record in csv_reader(text, separator).records().flatten() {
            if record.iter().all(is_blank) {
                continue;
            }
            // The reader's position is the end of the previous record, so empty lines may follow it.
            let position = record.position().map_or(0, |position| position.byte() as usize);
            let from_record = text[position..].trim_start_matches(['\r', '\n']);
            records.push(CsvRecord {
                line: source.line_at(source.text.len() - from_record.len()),
                cells: record.iter().map(|cell| cell.replace("\r\n", "\n")).collect(),
            });
        }
        Self { separator, records }
    }

    /// Higher is better: first a regular grid, then the widest header, then a grid below a title.
    fn rank(&self) -> impl Ord + use<> {
        (is_grid(&self.records), header_width(&self.records).max(1), is_grid_below_title(&self.records))
    }
}

pub fn is_blank(cell: &str) -> bool {
    cell.trim().is_empty()
}

fn csv_reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(text.as_bytes())
}

fn header_width(records: &[CsvRecord]) -> usize {
    records.first().map_or(0, |header| header.cells.len())
}

/// Whether all records have the same number of cells, and more than one.
fn is_grid(records: &[CsvRecord]) -> bool {
    let width = header_width(records);
    width > 1 && records.iter().all(|record| record.cells.len() == width)
}

/// Below a title of one cell, the table's separator shows only further down.
fn is_grid_below_title(records: &[CsvRecord]) -> bool {
    let Some(header_index) = records.iter().position(|record| record.cells.len() > 1) else {
        return false;
    };
    let below_title = &records[header_index..];
    below_title.len() > 1 && is_grid(below_title)
}

fn ensure_unambiguous(source: &Source, trials: &[SeparatorTrial]) -> Result<(), Diagnostic> {
    let grids: Vec<&SeparatorTrial> = trials.iter().filter(|trial| is_grid(&trial.records)).collect();
    let [first, second, ..] = grids[..] else {
        return Ok(());
    };
    let message = format!(
        "either {:?} or {:?} could separate the cells",
        char::from(first.separator),
        char::from(second.separator)
    );
    Err(error_at_line(source, first.records[0].line, message)
        .help("say which in a first line such as `sep=;`"))
}

/// The csv crate reports no error for an unclosed quote, and takes the rest of the file for one cell.
/// So the last record is read again with a marker line after it, which an open quote would swallow.
fn ensure_quotes_closed(source: &Source, trial: &SeparatorTrial) -> Result<(), Diagnostic> {
    const MARKER: &str = "end";
    let Some(last) = trial.records.last() else {
        return Ok(());
    };
    let last_lines: Vec<&str> = (last.line..=source.line_count()).map(|number| source.line(number)).collect();
    let probe = format!("{}\n{MARKER}\n", last_lines.join("\n"));
    match csv_reader(&probe, trial.separator).records().last() {
        Some(Ok(record)) if record == [MARKER][..] => Ok(()),
        _ => Err(error_at_line(source, last.line, "a quote on this line is never closed")),
    }
}
