const MOST_CHARACTERS: usize = 200;

/// The start of `text`, short enough for a sentence.
pub fn brief(text: &str) -> String {
    match text.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

pub fn quote(text: &str) -> String {
    serde_json::Value::from(brief(text)).to_string()
}
