//! A table of aligned columns for the terminal.

use unicode_width::UnicodeWidthStr;

use super::printable::one_line;
use super::style::BOLD;

/// The number of spaces between columns.
const COLUMN_GAP: usize = 2;

/// Formats a table with bold headings. Each column is as wide as its widest cell.
pub fn table<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<[String; N]> = rows.into_iter().map(|row| row.map(|cell| one_line(&cell))).collect();
    let mut widths = headings.map(str::len);
    for row in &rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.width().max(*width);
        }
    }
    let mut text = format!("{BOLD}{}{BOLD:#}\n", format_row(&headings, &widths));
    for row in &rows {
        text += &format_row(row, &widths);
        text.push('\n');
    }
    text
}

fn format_row(cells: &[impl AsRef<str>], widths: &[usize]) -> String {
    let mut line = String::new();
    for (cell, width) in cells.iter().zip(widths) {
        let cell = cell.as_ref();
        line += cell;
        line += &" ".repeat(width + COLUMN_GAP - cell.width());
    }
    line.trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::testing::unstyled;

    #[test]
    fn columns_are_aligned_by_their_width_on_screen() {
        let rows = [["日本語", "wide"], ["a\nb", ""]].map(|row| row.map(str::to_owned));
        assert_eq!(unstyled(&table(["NAME", "NOTE"], rows)), "NAME    NOTE\n日本語  wide\na\\nb\n");
    }
}
