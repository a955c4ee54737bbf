//! Shortening text and values, to quote them in messages.

use std::borrow::Cow;

use super::{Value, ValueKind, json};
use crate::base::secrets;

const MAX_BRIEF_CHARACTERS: usize = 200;
/// How far past the cut a secret is looked for. This bounds the work on a very long text.
const MAX_SECRET_BYTES: usize = 64 << 10;

impl Value {
    /// The start of the JSON form.
    pub fn brief(&self) -> String {
        shorten(&self.compact_json(), MAX_BRIEF_CHARACTERS).into_owned()
    }

    /// The start of the text form, on one line. It is in quotes unless it looks like data.
    pub fn brief_text(&self) -> String {
        let text = self.text();
        let is_prose = match self.kind() {
            ValueKind::String => true,
            // A tool's structured output can have a sentence as its text form.
            ValueKind::Map => !text.trim_start().starts_with('{'),
            _ => false,
        };
        if is_prose {
            json::quote(&shorten(&text, MAX_BRIEF_CHARACTERS))
        } else if text.contains('\n') || text.is_empty() {
            self.brief()
        } else {
            shorten(&text, MAX_BRIEF_CHARACTERS).into_owned()
        }
    }
}

/// Cuts text after `max_characters` and adds an ellipsis. Shorter text is returned as it is, unmasked.
///
/// Secrets are masked before the cut, because a part of one might not be recognised afterwards.
pub fn shorten(text: &str, max_characters: usize) -> Cow<'_, str> {
    if text.len() <= max_characters {
        return text.into();
    }
    let Some((cut, _)) = text.char_indices().nth(max_characters) else { return text.into() };
    let searched = &text[..text.floor_char_boundary(cut + MAX_SECRET_BYTES)];
    let masked = secrets::mask(searched);
    // Masking changes the length, so the cut has to be found again.
    match masked.char_indices().nth(max_characters) {
        Some((cut, _)) => format!("{}…", &masked[..cut]).into(),
        None if searched.len() < text.len() => format!("{masked}…").into(),
        None => masked,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shorten_counts_characters() {
        assert_eq!(shorten("ééé", 3), "ééé");
        assert_eq!(shorten("éééé", 3), "ééé…");
    }

    #[tokio::test]
    async fn shorten_masks_a_secret_that_crosses_the_cut() {
        secrets::with_run_scope(async {
            secrets::add_variable("OnlyInTheShortenTest");
            assert_eq!(shorten("a OnlyInTheShortenTest", 8), "a ***");
            assert_eq!(shorten("a OnlyInTheShortenTest and more", 8), "a *** an…");
        })
        .await;
    }

    #[test]
    fn brief_text_quotes_prose_and_puts_data_on_one_line() {
        assert_eq!(Value::output("two\nlines").brief_text(), r#""two\nlines""#);
        assert_eq!(Value::output("{'a': 1}").brief_text(), "{'a': 1}");
        assert_eq!(Value::output("[\n  1\n]").brief_text(), "[1]");
        assert_eq!(Value::map([]).with_text("Done.").brief_text(), r#""Done.""#);
    }
}
