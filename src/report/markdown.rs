//! Text that stays text in Markdown.

use super::printable::printable;

fn folded(text: &str) -> String {
    printable(&text.split_whitespace().collect::<Vec<_>>().join(" ")).into_owned()
}

/// One line with nothing in it that Markdown would act on. A table escapes `|` for itself.
pub fn line(text: &str) -> String {
    let text = folded(text);
    let mut escaped = String::new();
    for (at, character) in text.char_indices() {
        let is_inside_word = text[..at].ends_with(char::is_alphanumeric)
            && text[at..].chars().nth(1).is_some_and(char::is_alphanumeric);
        match character {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '\\' => escaped.push_str("&#92;"),
            '_' if is_inside_word => escaped.push('_'),
            '`' | '*' | '_' | '[' | ']' | '~' | '#' | '$' => escaped.extend(['\\', character]),
            '-' | '+' | '=' | ':' if at == 0 => escaped.extend(['\\', character]),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// The lines stay lines.
pub fn paragraphs(text: &str) -> String {
    let lines: Vec<String> = text.lines().map(|text| cell(&line(text))).collect();
    let paragraphs = lines.split(String::is_empty).filter(|lines| !lines.is_empty());
    paragraphs.map(|lines| lines.join("  \n")).collect::<Vec<_>>().join("\n\n")
}

pub fn code(text: &str) -> String {
    let text = folded(text);
    // Renderers disagree on what these do to a code span in a table.
    if text.is_empty() || text.contains(['`', '<']) || text.contains("\\|") {
        line(&text)
    } else {
        format!("`{text}`")
    }
}

pub fn fenced(language: &str, text: &str) -> String {
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat((longest_run + 1).max(3));
    format!("{fence}{language}\n{}\n{fence}", printable(text).trim_end())
}

/// Markdown that cannot end its cell of a table.
pub fn cell(markdown: &str) -> String {
    markdown.replace('|', "\\|")
}
