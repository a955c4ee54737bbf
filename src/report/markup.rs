//! Escapes text for XML and HTML.

use std::fmt::{self, Write};

use super::printable::{starts_ci_command, without_controls};

/// Displays its text so that it is safe in an element and in a quoted attribute.
pub struct Escaped<T>(pub T);

impl<T: AsRef<str>> fmt::Display for Escaped<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let text = without_controls(self.0.as_ref());
        for (offset, character) in text.char_indices() {
            match character {
                _ if starts_ci_command(&text, offset) => write!(formatter, "&#{};", u32::from(character))?,
                '<' => formatter.write_str("&lt;")?,
                '>' => formatter.write_str("&gt;")?,
                '&' => formatter.write_str("&amp;")?,
                '"' => formatter.write_str("&quot;")?,
                '\'' => formatter.write_str("&#39;")?,
                // XML forbids these two characters, even as character references.
                '\u{fffe}' | '\u{ffff}' => formatter.write_char(char::REPLACEMENT_CHARACTER)?,
                _ => formatter.write_char(character)?,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_and_quotes_become_entities() {
        assert_eq!(Escaped(r#"<a b="c">'&amp;"#).to_string(), "&lt;a b=&quot;c&quot;&gt;&#39;&amp;amp;");
    }

    #[test]
    fn characters_that_xml_forbids_are_replaced() {
        assert_eq!(Escaped("\0\u{ffff}é\n").to_string(), "\\u0000\u{fffd}é\n");
    }
}
