use super::{Fields, Value, ValueKind};
use crate::base::secrets;

/// Deeper than this, data is treated as the text that it is.
const DEEPEST: usize = 200;

impl Value {
    /// The same data with no secret in it. Masking its JSON as text could leave that broken.
    pub fn masked(&self) -> Self {
        if !secrets::any() || !(secrets::appear_in(&self.text()) || secrets::appear_in(&self.json())) {
            return self.clone();
        }
        let masked = self.masked_within(DEEPEST);
        match self.kind() {
            ValueKind::List | ValueKind::Map if self.text() != self.compact_json() => {
                masked.with_text(secrets::mask(&self.text()).into_owned())
            }
            _ => masked,
        }
    }

    fn masked_within(&self, depth: usize) -> Self {
        let field =
            |(key, value): (String, Self)| (secrets::mask(&key).into_owned(), value.masked_within(depth - 1));
        match self.kind() {
            ValueKind::Map if depth > 0 => {
                self.fields().into_iter().flatten().map(field).collect::<Fields>().into()
            }
            ValueKind::List if depth > 0 => {
                self.elements().iter().flatten().map(|element| element.masked_within(depth - 1)).collect()
            }
            _ if secrets::appear_in(&self.text()) => Self::string(masked_text(&self.text(), depth)),
            _ => self.clone(),
        }
    }

    /// For a value that was made from `source`, where the masks would no longer know it.
    pub fn inherit_secrecy_from(&self, source: &Self) {
        if secrets::any()
            && secrets::mask(&source.text()) == secrets::MASK
            && !secrets::appear_in(&self.text())
        {
            Self::from_iter([self.clone()]).mark_secret();
        }
    }

    /// From now on it is masked. In a list or a map, so is each text or number by itself.
    pub fn mark_secret(&self) {
        let mut unvisited = vec![self.clone()];
        while let Some(value) = unvisited.pop() {
            match value.kind() {
                ValueKind::Map => unvisited.extend(value.fields().into_iter().flat_map(Fields::into_values)),
                ValueKind::List => unvisited.extend(value.elements().into_iter().flatten()),
                ValueKind::String | ValueKind::Number
                    if self.kind() == value.kind() || value.text().len() >= 4 =>
                {
                    secrets::add_variable(&value.text())
                }
                _ => {}
            }
        }
    }
}

/// Text that is JSON stays JSON, also where a secret is a number in it.
pub fn without_secrets(text: &str) -> String {
    masked_text(text, DEEPEST)
}

fn masked_text(text: &str, depth: usize) -> String {
    let masked = secrets::mask(text).into_owned();
    let is_data = |text: &str| Value::output(text).kind() != ValueKind::String;
    if depth > 0 && masked != text && is_data(text) && !is_data(&masked) {
        return Value::output(text).masked_within(depth).compact_json().into_owned();
    }
    masked
}
