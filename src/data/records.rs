//! Splits the text of a CSV or TSV file into records.

use std::borrow::Cow;

use csv::StringRecord;
use regex::Regex;

/// The header or one row. A record spans several lines if a quoted cell has line breaks.
pub struct CsvRecord {
    /// Where the record starts in the text.
    pub offset: usize,
    pub cells: StringRecord,
}

/// What is wrong with the quotes of a cell, and where in the text.
pub struct QuoteError {
    pub offset: usize,
    pub problem: QuoteProblem,
}

#[derive(Debug, thiserror::Error)]
pub enum QuoteProblem {
    /// `row_offset` is where the cell's row starts.
    #[error("a quote on this line is never closed")]
    NeverClosed { row_offset: usize },
    #[error("a cell on this line goes on after its closing quote")]
    TextAfterQuote,
}

/// The records from the byte offset `start` on, without the blank ones.
pub fn records(text: &str, start: usize, separator: u8) -> impl Iterator<Item = CsvRecord> {
    let mut builder = csv::ReaderBuilder::new();
    let reader =
        builder.has_headers(false).flexible(true).delimiter(separator).from_reader(&text.as_bytes()[start..]);
    reader.into_records().flatten().filter(|cells| !cells.iter().all(is_blank)).map(move |cells| {
        // The reader's position is the end of the previous record, so empty lines may follow it.
        let position = start + cells.position().map_or(0, |position| position.byte() as usize);
        CsvRecord { offset: text.len() - text[position..].trim_start_matches(['\r', '\n']).len(), cells }
    })
}

pub fn is_blank(cell: &str) -> bool {
    cell.trim().is_empty()
}

/// Whether a header is typed as `id, city`. The spaces round the separators are then no part of any cell.
pub fn is_padded(header: &StringRecord) -> bool {
    header.len() > 1
        && header.iter().skip(1).all(|cell| cell.starts_with(' ') || cell.is_empty())
        && header.iter().skip(1).any(|cell| !is_blank(cell))
}

/// Checks the quotes, since the csv crate accepts any. With `is_padded` it also removes the spaces round
/// each separator. The lines stay as they are.
pub fn check_and_trim(text: &str, separator: u8, is_padded: bool) -> Result<Cow<'_, str>, QuoteError> {
    if !is_padded && !text.contains('"') {
        return Ok(text.into());
    }
    let separator = char::from(separator);
    let padding = if is_padded { " *" } else { "" };
    let escaped = regex::escape(&separator.to_string());
    let pattern = format!(r#"(?mR)(?:{padding}{escaped}|^){padding}(?:"(?:[^"]|"")*"?)?"#);
    let cell_starts = Regex::new(&pattern).expect("the separator is escaped");
    let mut trimmed = String::new();
    let mut copied = 0;
    let mut row_offset = 0;
    for found in cell_starts.find_iter(text) {
        if text[..found.start()].ends_with(['\r', '\n']) {
            row_offset = found.start();
        }
        let (before, quoted) = found.as_str().split_at(found.as_str().find('"').unwrap_or(found.len()));
        let error = |problem| Err(QuoteError { offset: found.start() + before.len(), problem });
        let next = text[found.end()..].trim_start_matches(' ').chars().next();
        if quoted.matches('"').count() % 2 == 1 {
            return error(QuoteProblem::NeverClosed { row_offset });
        } else if !quoted.is_empty() && next.is_some_and(|next| !['\r', '\n', separator].contains(&next)) {
            return error(QuoteProblem::TextAfterQuote);
        } else if is_padded {
            trimmed.extend([&text[copied..found.start()], before.trim_matches(' '), quoted]);
            copied = found.end();
        }
    }
    Ok(if is_padded { (trimmed + &text[copied..]).into() } else { text.into() })
}
