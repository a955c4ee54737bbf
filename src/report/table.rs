use unicode_width::UnicodeWidthStr;

use super::printable::one_line;
use super::style::BOLD;

/// Columns as wide as their widest cells.
pub fn table<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<[String; N]> = rows.into_iter().map(|row| row.map(|cell| one_line(&cell))).collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].width()).fold(headings[column].len(), usize::max);
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |cells: [&str; N]| {
        let padded = cells
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell}{}", " ".repeat(width + 2 - cell.width())));
        padded.collect::<String>().trim_end().to_owned()
    };
    let body: String = rows.iter().map(|row| line(row.each_ref().map(String::as_str)) + "\n").collect();
    format!("{BOLD}{}{BOLD:#}\n{body}", line(headings))
}
