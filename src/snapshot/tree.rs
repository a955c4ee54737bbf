//! JSON as a tree whose numbers keep every digit, which serde_json's tree does not.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::base::value::{Value, ValueKind};

/// Deeper data is compared as text, so that the recursion cannot overflow the stack.
const MAX_DEPTH: usize = 128;

#[derive(Clone, Serialize)]
#[serde(untagged)]
pub enum JsonTree {
    Object(IndexMap<String, JsonTree>),
    Array(Vec<JsonTree>),
    String(String),
    Number(Box<RawValue>),
    /// `true`, `false` or `null`.
    Keyword(Option<bool>),
}

impl JsonTree {
    /// Returns `None` if the value is nested too deeply.
    pub fn of(value: &Value) -> Option<Self> {
        Self::at_depth(value, 0)
    }

    pub fn json(&self) -> String {
        serde_json::to_string(self).expect("every key is a string")
    }

    pub fn to_value(&self) -> Value {
        Value::parse(self.json()).expect("a tree is valid JSON")
    }

    /// How many levels of lists and maps it has.
    pub fn depth(&self) -> usize {
        match self {
            Self::Object(fields) => 1 + fields.values().map(Self::depth).max().unwrap_or(0),
            Self::Array(elements) => 1 + elements.iter().map(Self::depth).max().unwrap_or(0),
            _ => 0,
        }
    }

    fn at_depth(value: &Value, depth: usize) -> Option<Self> {
        if depth > MAX_DEPTH {
            return None;
        }
        Some(match value.kind() {
            ValueKind::Map => {
                let mut fields = IndexMap::new();
                for (key, field) in value.fields()? {
                    fields.insert(key, Self::at_depth(&field, depth + 1)?);
                }
                Self::Object(fields)
            }
            ValueKind::List => {
                let mut elements = Vec::new();
                for element in value.elements()? {
                    elements.push(Self::at_depth(&element, depth + 1)?);
                }
                Self::Array(elements)
            }
            ValueKind::String => Self::String(value.text().into_owned()),
            ValueKind::Number => Self::Number(RawValue::from_string(value.json().into_owned()).ok()?),
            ValueKind::Boolean => Self::Keyword(Some(value.is_true())),
            ValueKind::Null => Self::Keyword(None),
        })
    }
}
