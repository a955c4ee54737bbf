//! CSV and TSV, as spreadsheets save them.

use std::sync::Arc;

use super::{Misreadings, at_line};
use crate::base::diagnostic::{Diagnostic, Source};
use crate::base::value::{Fields, Value};

const TITLE: &str = "if that is a title, remove it, so that the header comes first";

struct Record {
    line: u32,
    cells: Vec<String>,
}

/// The cells are separated by one of `separators`.
pub fn read(
    source: &Arc<Source>,
    separators: &[u8],
    misreadings: &mut Misreadings,
) -> Result<Vec<Fields>, Diagnostic> {
    // Excel takes a first line such as `sep=;` to name it.
    let named =
        source.line(1).strip_prefix("sep=").filter(|separator| separator.len() == 1).map(str::as_bytes);
    let skipped = named.map_or(0, |_| source.line(1).len());
    let mut readings: Vec<(u8, Vec<Record>)> = named
        .unwrap_or(separators)
        .iter()
        .map(|separator| (*separator, records(source, skipped, *separator)))
        .collect();
    let width = |records: &[Record]| records.first().map_or(0, |header| header.cells.len());
    let is_even = |records: &[Record]| records.iter().all(|record| record.cells.len() == width(records));
    let is_table = |records: &[Record]| width(records) > 1 && is_even(records);
    if let [first, second, ..] =
        readings.iter().filter(|(_, records)| is_table(records)).collect::<Vec<_>>()[..]
    {
        let message = format!(
            "either {:?} or {:?} could separate the cells",
            char::from(first.0),
            char::from(second.0)
        );
        return Err(
            at_line(source, first.1[0].line, message).help("say which in a first line such as `sep=;`")
        );
    }
    // Under a title of one cell, the table's separator shows only further down.
    let is_under_title = |records: &[Record]| {
        records
            .iter()
            .position(|record| record.cells.len() > 1)
            .is_some_and(|at| at + 1 < records.len() && is_table(&records[at..]))
    };
    readings.sort_by_key(|(_, records)| {
        std::cmp::Reverse((is_table(records), width(records).max(1), is_under_title(records)))
    });
    let (separator, records) = readings.swap_remove(0);
    refuse_open_quote(source, separator, &records)?;
    let Some((header, rows)) = records.split_first() else { return Ok(Vec::new()) };
    misreadings.extend(names_elsewhere(source, header, rows));
    let names = column_names(source, header, rows)?;
    rows.iter().map(|row| fields(source, header, &names, row)).collect()
}

/// Words that would be columns if the file were as its author meant it.
fn names_elsewhere(source: &Source, header: &Record, rows: &[Record]) -> Misreadings {
    const LONGEST_TITLE: usize = 3;
    let mut found = Misreadings::new();
    for cell in &header.cells {
        let words: Vec<&str> = cell.split([',', ';', '\t', '|']).map(str::trim).collect();
        let fault = match words[..] {
            [word] => {
                at_line(source, header.line, format!("the rondo spells the column `{word}` in another case"))
            }
            _ => at_line(source, header.line, format!("`{cell}` is read as one column"))
                .help("a first line such as `sep=,` names the separator"),
        };
        found.extend(words.iter().map(|word| (word.to_lowercase(), fault.clone())));
    }
    for row in rows.iter().take(LONGEST_TITLE) {
        let message = format!("this looks like the header, but line {} is read as that", header.line);
        let fault = at_line(source, row.line, message).help(TITLE);
        found.extend(row.cells.iter().map(|cell| (cell.trim().to_lowercase(), fault.clone())));
    }
    found
}

/// Those with no text in any cell are left out.
fn records(source: &Arc<Source>, skipped: usize, separator: u8) -> Vec<Record> {
    let text = &source.text[skipped..];
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(text.as_bytes());
    let record = |record: csv::StringRecord| {
        let after_last = &text[record.position().map_or(0, |position| position.byte() as usize)..];
        let start = source.text.len() - after_last.trim_start_matches(['\r', '\n']).len();
        Record {
            line: source.line_at(start),
            cells: record.iter().map(|cell| cell.replace("\r\n", "\n")).collect(),
        }
    };
    let is_blank = |record: &Record| record.cells.iter().all(|cell| cell.trim().is_empty());
    reader.records().filter_map(Result::ok).map(record).filter(|record| !is_blank(record)).collect()
}

/// The reader takes all that follows such a quote for one cell.
fn refuse_open_quote(source: &Source, separator: u8, records: &[Record]) -> Result<(), Diagnostic> {
    let Some(last) = records.last() else { return Ok(()) };
    let text: String =
        (last.line..=source.line_count()).map(|number| format!("{}\n", source.line(number))).collect();
    let probe = format!("{text}end\n");
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(probe.as_bytes());
    match reader.records().last() {
        Some(Ok(record)) if record == ["end"][..] => Ok(()),
        _ => Err(at_line(source, last.line, "a quote on this line is never closed")),
    }
}

/// `None` for a column that is empty from top to bottom.
fn column_names<'a>(
    source: &Source,
    header: &'a Record,
    rows: &[Record],
) -> Result<Vec<Option<&'a str>>, Diagnostic> {
    let mut names = Vec::new();
    for (index, cell) in header.cells.iter().enumerate() {
        let name = Some(cell.trim()).filter(|name| !name.is_empty());
        let has_values =
            || rows.iter().any(|row| row.cells.get(index).is_some_and(|cell| !cell.trim().is_empty()));
        match name {
            Some(name) if names.contains(&Some(name)) => {
                return Err(at_line(source, header.line, format!("the column `{name}` is there twice")));
            }
            None if has_values() => {
                return Err(at_line(
                    source,
                    header.line,
                    format!("column {} has no name in the header", index + 1),
                )
                .help(TITLE));
            }
            _ => names.push(name),
        }
    }
    Ok(names)
}

fn fields(
    source: &Source,
    header: &Record,
    names: &[Option<&str>],
    row: &Record,
) -> Result<Fields, Diagnostic> {
    let needed = names.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
    let has_extra = row.cells.iter().skip(names.len()).any(|cell| !cell.trim().is_empty());
    if row.cells.len() < needed || has_extra {
        let cells = |count: usize| if count == 1 { "1 cell".to_owned() } else { format!("{count} cells") };
        let message = format!(
            "this row has {}, and the header on line {} has {}",
            cells(row.cells.len()),
            header.line,
            cells(needed)
        );
        let ragged = at_line(source, row.line, message);
        return Err(if has_extra {
            ragged.help(format!(
                "a cell with a separator in it needs quotes; or, as for line {}, {TITLE}",
                header.line
            ))
        } else {
            ragged
        });
    }
    if row.cells == header.cells && needed > 1 {
        return Err(at_line(source, row.line, "this row repeats the header"));
    }
    let field =
        |(name, cell): (&Option<&str>, &String)| Some(((*name)?.to_owned(), Value::string(cell.as_str())));
    Ok(names.iter().zip(&row.cells).filter_map(field).collect())
}
