//! Escapes text for Markdown, so that text from a server cannot add links, HTML or formatting.

use super::printable::printable;

/// Escapes text as a single line. In a table, pass the result through [`cell`] as well.
pub fn escape_line(text: &str) -> String {
    let text = collapse_whitespace(text);
    let mut escaped = String::new();
    for (offset, character) in text.char_indices() {
        match character {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '\\' => escaped.push_str("&#92;"),
            // An underscore inside a word, as in `add_task`, starts no emphasis.
            '_' if is_inside_word(&text, offset) => escaped.push('_'),
            '`' | '*' | '_' | '[' | ']' | '~' | '#' | '$' => escaped.extend(['\\', character]),
            // These have a meaning only at the start of a line.
            '-' | '+' | '=' | ':' if offset == 0 => escaped.extend(['\\', character]),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// Escapes text and keeps its line breaks and paragraphs.
pub fn escape_paragraphs(text: &str) -> String {
    let lines: Vec<String> = text.lines().map(|text| cell(&escape_line(text))).collect();
    let paragraphs = lines.split(String::is_empty).filter(|lines| !lines.is_empty());
    paragraphs.map(|lines| lines.join("  \n")).collect::<Vec<_>>().join("\n\n")
}

/// Text as an inline code span, or as an escaped [`escape_line`] if a code span would not be safe.
pub fn code(text: &str) -> String {
    let text = collapse_whitespace(text);
    // Renderers disagree about what these characters do to a code span in a table.
    if text.is_empty() || text.contains(['`', '<']) || text.contains("\\|") {
        escape_line(&text)
    } else {
        format!("`{text}`")
    }
}

/// Text as a code block. The fence is longer than any run of backticks inside it.
pub fn fenced(language: &str, text: &str) -> String {
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat((longest_run + 1).max(3));
    format!("{fence}{language}\n{}\n{fence}", printable(text).trim_end())
}

/// Escapes `|`, so that Markdown which is otherwise safe cannot end its table cell.
pub fn cell(markdown: &str) -> String {
    markdown.replace('|', "\\|")
}

fn collapse_whitespace(text: &str) -> String {
    printable(&text.split_whitespace().collect::<Vec<_>>().join(" ")).into_owned()
}

/// Whether the ASCII character at `offset` has a letter or a digit on both sides.
fn is_inside_word(text: &str, offset: usize) -> bool {
    text[..offset].ends_with(char::is_alphanumeric) && text[offset + 1..].starts_with(char::is_alphanumeric)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_has_no_links_html_or_emphasis() {
        assert_eq!(escape_line("[a](b) <i>\n *c* & \\"), r"\[a\](b) &lt;i&gt; \*c\* &amp; &#92;");
    }

    #[test]
    fn some_characters_are_escaped_only_where_they_have_a_meaning() {
        assert_eq!(escape_line("add_task _private_"), r"add_task \_private\_");
        assert_eq!(escape_line("- a - b"), r"\- a - b");
    }

    #[test]
    fn paragraphs_keep_line_breaks_and_merge_blank_lines() {
        assert_eq!(escape_paragraphs("\none\ntwo|three\n\n \n# four\n"), "one  \ntwo\\|three\n\n\\# four");
    }

    #[test]
    fn code_falls_back_to_plain_text_when_a_span_would_be_unsafe() {
        assert_eq!(code("a *b*"), "`a *b*`");
        assert_eq!(code("a`b"), r"a\`b");
        assert_eq!(code("<b>"), "&lt;b&gt;");
        assert_eq!(code(" "), "");
    }

    #[test]
    fn text_cannot_close_its_fence() {
        assert_eq!(fenced("text", "plain\n"), "```text\nplain\n```");
        assert_eq!(fenced("", "````"), "`````\n````\n`````");
    }
}
