//! Works out which separator a table uses, and which of its lines is the header.

use std::cmp::Reverse;

use super::records::{CsvRecord, is_blank, is_padded, records};
use super::text::DataText;
use super::{WantedNames, error_at_line};
use crate::base::diagnostic::{Diagnostic, Source};

/// How many records from the top may be the header. Those above the header are a title.
const MAX_HEADER_POSITION: usize = 10;
/// How much of the start of a file the layout is judged by.
const SAMPLE_BYTES: usize = 1 << 20;

pub struct TableLayout {
    pub separator: u8,
    pub header: CsvRecord,
    /// Whether the header has a name that a rondo reads.
    has_wanted_name: bool,
    /// Whether all records from the header on have the same number of cells, and more than one.
    is_grid: bool,
}

impl TableLayout {
    /// Chooses among `separators`. It returns `None` if the file has no record.
    pub fn detect(
        text: &mut DataText,
        separators: &[u8],
        wanted: &WantedNames,
    ) -> Result<Option<Self>, Diagnostic> {
        while text.whole_lines().trim_start().len() < SAMPLE_BYTES && !text.has_ended() {
            text.read_more()?;
        }
        let source = &Source::new(text.path, text.whole_lines().to_owned());
        // As in Excel, a first line such as `sep=;` names the separator.
        let first_line = source.line(1);
        let (start, separators) = match first_line.strip_prefix("sep=") {
            Some(named) if named.len() == 1 => (first_line.len(), named.as_bytes()),
            _ => (0, separators),
        };
        let with_separator = |separator: &u8| Self::with(text, start, *separator, wanted);
        let mut layouts: Vec<Self> = separators.iter().filter_map(with_separator).collect();
        // The sort is stable, so the earlier separator wins a tie.
        layouts.sort_by_key(|layout| {
            Reverse((layout.has_wanted_name, layout.is_grid, layout.header.cells.len()))
        });
        if let [first, second, ..] = &layouts[..]
            && first.is_grid
            && second.is_grid
            && first.has_wanted_name == second.has_wanted_name
        {
            let [one, other] = [first, second].map(|layout| char::from(layout.separator));
            let message = format!("either {one:?} or {other:?} could separate the cells");
            return Err(first.error(source, message).help("say which in a first line such as `sep=;`"));
        }
        let Some(best) = layouts.into_iter().next() else { return Ok(None) };
        if !best.has_wanted_name
            && let Some(cell) = best
                .header
                .cells
                .iter()
                .find(|cell| cell.split([',', ';', '\t', '|']).any(|word| wanted.has(word)))
        {
            let error = best.error(source, format!("`{cell}` is read as one column"));
            return Err(error.help("a first line such as `sep=,` names the separator"));
        }
        Ok(Some(best))
    }

    fn with(text: &DataText, start: usize, separator: u8, wanted: &WantedNames) -> Option<Self> {
        let sample = text.whole_lines();
        let mut top: Vec<CsvRecord> = records(sample, start, separator).take(MAX_HEADER_POSITION).collect();
        let has_wanted_name = |record: &CsvRecord| record.cells.iter().any(|cell| wanted.has(cell));
        // A title may itself be a wanted name, so the records below it are tried first.
        let below_title = index_below_title(&top);
        let mut candidates = (below_title..top.len()).chain(0..below_title);
        let with_wanted_name = candidates.find(|index| has_wanted_name(&top[*index]));
        let header = top.drain(..).nth(with_wanted_name.unwrap_or(below_title))?;
        let width = header.cells.len();
        // In a padded table, a quoted cell is not read rightly until the spaces before it are removed.
        let fits = |record: CsvRecord| {
            record.cells.len() == width || (is_padded(&header.cells) && record.cells.len() > width)
        };
        let mut rest = records(sample, header.offset, separator);
        // The sample may end in the middle of its last record.
        let is_grid = width > 1 && (rest.all(fits) || (!text.has_ended() && rest.next().is_none()));
        Some(Self { separator, has_wanted_name: with_wanted_name.is_some(), is_grid, header })
    }

    fn error(&self, source: &Source, message: String) -> Diagnostic {
        error_at_line(&source.path, source.line_at(self.header.offset), message)
    }
}

/// Lines with one value are a title if a line of several words follows them. Otherwise this returns 0.
fn index_below_title(top: &[CsvRecord]) -> usize {
    let has_several_values =
        |record: &CsvRecord| record.cells.iter().filter(|cell| !is_blank(cell)).count() > 1;
    let has_number = |record: &CsvRecord| record.cells.iter().any(|cell| cell.trim().parse::<f64>().is_ok());
    top.iter().position(has_several_values).filter(|index| !has_number(&top[*index])).unwrap_or(0)
}
