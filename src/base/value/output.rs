//! Reading the data that a server's text holds.

use bytestring::ByteString;

use super::{Value, ValueKind, ValueRepr, python};
use crate::base::secrets;

/// How much of the text an error quotes, from the fault on.
const QUOTED_CHARACTERS: usize = 30;

impl Value {
    /// Makes a value of text from a server or a selector.
    ///
    /// If the text is a JSON object or array, or a Python literal of one, that data is the value's JSON
    /// form and the text stays its text form. Any other text is a string.
    pub fn output(text: impl Into<ByteString>) -> Self {
        let text = text.into();
        if !looks_like_data(&text) {
            return Self::string(text);
        }
        let data = Self::parse_repaired(&text).or_else(|| Self::parse(python::to_json(&text).ok()?).ok());
        match data {
            Some(data) => data.with_text(text),
            None => Self::string(text),
        }
    }

    /// Reads a string as [`Self::output`] does, and leaves any other value as it is.
    pub fn into_output(self) -> Self {
        match self.0 {
            ValueRepr::String(text) => Self::output(text),
            _ => self,
        }
    }

    /// Like [`Self::into_output`], for a part of other data. [`Self::as_sent`] still gives the string.
    pub fn into_field_output(self) -> Self {
        let ValueRepr::String(text) = self.0 else { return self };
        let mut output = Self::output(text);
        if let ValueRepr::Json { was_string, .. } = &mut output.0 {
            *was_string = true;
        }
        output
    }

    /// The value with the type that the server gave it. A field that holds JSON is a string.
    pub fn as_sent(&self) -> Self {
        match &self.0 {
            ValueRepr::Json { was_string: true, text: Some(text), .. } => Self::string(text.clone()),
            _ => self.clone(),
        }
    }

    /// Whether this is a list that was read from text, and not written or selected as a list.
    pub fn is_list_from_text(&self) -> bool {
        self.kind() == ValueKind::List && matches!(self.0, ValueRepr::Json { text: Some(_), .. })
    }

    /// For text that starts like a list or a map, says why it is not one.
    pub fn why_not_data(&self) -> Option<String> {
        let text = self.as_str().filter(|text| looks_like_data(text))?;
        // Masking comes first, because a part of a secret might not be recognised.
        let masked = secrets::mask(text);
        let (read, rest) = masked.split_at(python::to_json(&masked).err()?);
        if rest.is_empty() {
            return Some("it ends before its brackets and quotes are closed".to_owned());
        }
        let position = read.chars().count() + 1;
        Some(format!(
            "it cannot be read from character {position}: {}",
            super::shorten(rest, QUOTED_CHARACTERS)
        ))
    }
}

fn looks_like_data(text: &str) -> bool {
    text.trim_start().starts_with(['{', '['])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn invalid_json_from_python_is_data_and_keeps_its_text() {
        let text = r#"{"mean": NaN, "cut \ud83c": "\ud83c\udf89"}"#;
        let output = Value::output(text);
        assert_eq!(output.compact_json(), "{\"mean\":\"NaN\",\"cut \u{fffd}\":\"🎉\"}");
        assert_eq!(output.text(), text);
    }

    #[test]
    fn only_a_field_remembers_that_it_was_a_string() {
        let field = Value::string("[1]").into_field_output();
        assert_eq!((field.kind(), field.as_sent().kind()), (ValueKind::List, ValueKind::String));
        assert_eq!(Value::output("[1]").as_sent().kind(), ValueKind::List);
    }

    #[test]
    fn the_reason_names_the_fault() {
        let reason = |text: &str| Value::output(text).why_not_data();
        assert_eq!(reason("[1, 2] (2 rows)").unwrap(), "it cannot be read from character 8: (2 rows)");
        assert_eq!(reason(r#"{"a": [1"#).unwrap(), "it ends before its brackets and quotes are closed");
        assert_eq!((reason("plain"), reason("[1]")), (None, None));
    }
}
