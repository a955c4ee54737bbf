//! Masking secrets in a value without breaking its JSON, and marking a value as secret.

use super::{Fields, Value, ValueKind};
use crate::base::secrets;

/// Data that is nested deeper is masked as plain text, so that the recursion cannot overflow the stack.
const MAX_DEPTH: usize = 200;
/// A shorter part of a secret list or map would match other text by chance.
const MIN_PART_BYTES: usize = 4;

impl Value {
    /// The same data with no secret in it. Masking the JSON as plain text could make it invalid.
    pub fn masked(&self) -> Self {
        let has_secret =
            secrets::any() && (secrets::appear_in(&self.text()) || secrets::appear_in(&self.json()));
        if !has_secret {
            return self.clone();
        }
        let masked = self.masked_to_depth(MAX_DEPTH);
        let is_collection = matches!(self.kind(), ValueKind::List | ValueKind::Map);
        if is_collection && self.text() != self.compact_json() {
            masked.with_text(secrets::mask(&self.text()).into_owned())
        } else {
            masked
        }
    }

    fn masked_to_depth(&self, depth: usize) -> Self {
        match self.kind() {
            ValueKind::Map if depth > 0 => {
                let mut masked = Fields::new();
                for (key, field) in self.fields().unwrap_or_default() {
                    masked.insert(secrets::mask(&key).into_owned(), field.masked_to_depth(depth - 1));
                }
                masked.into()
            }
            ValueKind::List if depth > 0 => {
                let elements = self.elements().unwrap_or_default();
                elements.iter().map(|element| element.masked_to_depth(depth - 1)).collect()
            }
            _ if secrets::appear_in(&self.text()) => Self::string(mask_text(&self.text(), depth)),
            _ => self.clone(),
        }
    }

    /// Marks this value as secret if it was computed from a secret `source`, and masking would not recognise it.
    pub fn inherit_secrecy_from(&self, source: &Self) {
        if secrets::any()
            && secrets::mask(&source.text()) == secrets::MASK
            && !secrets::appear_in(&self.text())
        {
            self.mark_long_scalars_secret();
        }
    }

    /// Masks this value from now on. In a list or a map, each string and number is masked by itself.
    pub fn mark_secret(&self) {
        match self.kind() {
            ValueKind::String | ValueKind::Number => secrets::add_variable(&self.text()),
            ValueKind::List | ValueKind::Map => self.mark_long_scalars_secret(),
            ValueKind::Null | ValueKind::Boolean => {}
        }
    }

    fn mark_long_scalars_secret(&self) {
        let mut unvisited = vec![self.clone()];
        while let Some(value) = unvisited.pop() {
            match value.kind() {
                ValueKind::Map => unvisited.extend(value.fields().unwrap_or_default().into_values()),
                ValueKind::List => unvisited.extend(value.elements().unwrap_or_default()),
                ValueKind::String | ValueKind::Number if value.text().len() >= MIN_PART_BYTES => {
                    secrets::add_variable(&value.text());
                }
                _ => {}
            }
        }
    }
}

/// Masks text. If the text is JSON it stays valid JSON, even where a secret is a number in it.
pub fn without_secrets(text: &str) -> String {
    mask_text(text, MAX_DEPTH)
}

fn mask_text(text: &str, depth: usize) -> String {
    let masked = secrets::mask(text).into_owned();
    let is_data = |text: &str| Value::output(text).kind() != ValueKind::String;
    if depth > 0 && masked != text && is_data(text) && !is_data(&masked) {
        return Value::output(text).masked_to_depth(depth).compact_json().into_owned();
    }
    masked
}

/// Each test has a run scope and secrets of its own, so that no other test is affected.
#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::secrets::with_run_scope;

    #[tokio::test]
    async fn keys_strings_and_the_text_form_are_all_masked() {
        with_run_scope(async {
            Value::from("OnlyInTheKeysTest").mark_secret();
            let masked = Value::output("{'OnlyInTheKeysTest': ['a OnlyInTheKeysTest', 1.50]}").masked();
            assert_eq!(masked.json(), r#"{"***":["a ***",1.50]}"#);
            assert_eq!(masked.text(), "{'***': ['a ***', 1.50]}");
        })
        .await;
    }

    #[tokio::test]
    async fn json_stays_valid_when_a_number_in_it_is_secret() {
        with_run_scope(async {
            Value::from(730_194_628_551).mark_secret();
            assert_eq!(without_secrets(r#"{"pin": 730194628551}"#), r#"{"pin":"***"}"#);
            assert_eq!(without_secrets(r#"{"pin": "730194628551"}"#), r#"{"pin": "***"}"#);
        })
        .await;
    }

    #[tokio::test]
    async fn only_the_long_scalars_of_a_secret_map_are_masked() {
        with_run_scope(async {
            Value::output(r#"{"user": "ann", "keys": ["OnlyInTheMapTest"], "admin": true}"#).mark_secret();
            assert_eq!(without_secrets("user ann OnlyInTheMapTest true"), "user ann *** true");
        })
        .await;
    }

    #[tokio::test]
    async fn secrecy_is_inherited_only_from_a_value_that_is_wholly_secret() {
        with_run_scope(async {
            Value::from("OnlyInTheSourceTest").mark_secret();
            let derived = Value::from("ONLYINTHESOURCETEST");
            derived.inherit_secrecy_from(&"a OnlyInTheSourceTest".into());
            assert_eq!(derived.masked().text(), "ONLYINTHESOURCETEST");
            derived.inherit_secrecy_from(&"OnlyInTheSourceTest".into());
            assert_eq!(derived.masked().text(), "***");
        })
        .await;
    }
}
