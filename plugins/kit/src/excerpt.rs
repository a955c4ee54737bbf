//! Shortens values so that they fit into a message.

use serde_json::Value as Json;

const MAX_CHARACTERS: usize = 200;

/// The start of `text`, with an ellipsis if it was cut.
pub fn excerpt(text: &str) -> String {
    if text.len() <= MAX_CHARACTERS {
        return text.to_owned();
    }
    match text.char_indices().nth(MAX_CHARACTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The start of a value's compact JSON text.
pub fn json_excerpt(json: &Json) -> String {
    excerpt(&json.to_string())
}

/// The start of `text` as a JSON string, with quotes and escapes.
pub fn quote(text: &str) -> String {
    // Most checks quote their config, and that is seldom long or in need of an escape.
    if text.len() <= MAX_CHARACTERS && !text.bytes().any(|byte| matches!(byte, ..b' ' | b'"' | b'\\')) {
        return ["\"", text, "\""].concat();
    }
    Json::from(excerpt(text)).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_counts_characters() {
        assert_eq!(excerpt(&"é".repeat(200)), "é".repeat(200));
        assert_eq!(excerpt(&"é".repeat(201)), "é".repeat(200) + "…");
    }

    #[test]
    fn quoted_text_is_escaped() {
        assert_eq!(quote("a \"b\"\n"), r#""a \"b\"\n""#);
    }
}
