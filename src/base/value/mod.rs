//! The data that flows through a run, and the syntax of the templates that refer to it.
//!
//! Start with [`Value`], in this file. [`Variables`] gives values names, and a [`Template`] is text with
//! `{{placeholders}}` for them. `brief` and `masked` prepare a value for showing, `output` reads data
//! out of a server's text, and `json`, `python` and `repair` work on that text.

mod brief;
mod decimal;
mod duration;
mod json;
mod masked;
mod output;
mod python;
mod repair;
mod template;
#[cfg(test)]
mod tests;
mod variables;

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, OnceLock};

pub use brief::shorten;
use bytestring::ByteString;
pub use decimal::Decimal;
pub use duration::parse_duration;
use indexmap::IndexMap;
pub use masked::without_secrets;
use repair::parse_repaired;
pub use repair::replace_lone_surrogates;
use serde_json::value::RawValue;
pub use template::{Placeholder, Reference, Template, TemplatePart, validate_variable_name};
pub use variables::{Origin, VariableChanges, Variables};

/// The entries of a map, in their order.
pub type Fields = IndexMap<String, Value>;

/// JSON data that also has a text form. It is cheap to clone.
///
/// The two forms can differ: YAML's `0x10` has that [text](Self::text) and the [JSON](Self::json) `16`.
#[derive(Clone, Debug)]
pub struct Value(ValueRepr);

#[derive(Clone, Debug)]
enum ValueRepr {
    String(ByteString),
    /// Any JSON but a string, kept as it came and parsed one level at a time. That way numbers keep
    /// their digits, and a large reply reaches a plugin without ever being built as a tree.
    Json {
        json: ByteString,
        /// The text form. Without one, the text is the compact JSON.
        text: Option<ByteString>,
        /// For an object or an array, its top level once `get` has parsed it. A loop may ask for it on every item.
        parsed: Option<Arc<OnceLock<Value>>>,
        /// Whether the data was inside a string field. That string is the text form.
        was_string: bool,
    },
    List(Arc<[Value]>),
    Map(Arc<Fields>),
}

/// The JSON type of a value. It is displayed as words for a sentence, such as "a list".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    Null,
    Boolean,
    Number,
    String,
    List,
    Map,
}

impl Value {
    pub const NULL: Self = Self(ValueRepr::Json {
        json: ByteString::from_static("null"),
        text: None,
        parsed: None,
        was_string: false,
    });

    pub fn string(text: impl Into<ByteString>) -> Self {
        Self(ValueRepr::String(text.into()))
    }

    pub fn map<const N: usize>(entries: [(&str, Self); N]) -> Self {
        fields(entries).into()
    }

    pub fn parse(json: impl Into<ByteString>) -> serde_json::Result<Self> {
        let json = json.into();
        Ok(Self::from_slice_of(&json, serde_json::from_str(&json)?))
    }

    /// Like [`Self::fields_in`], for a server's JSON, which may need [repair](repair).
    pub fn repaired_fields_in(json: &ByteString) -> Option<Fields> {
        parse_repaired(json, Self::fields_in)
    }

    /// Like [`Self::parse`], for a server's JSON, which may need [repair](repair).
    pub fn parse_repaired(json: &ByteString) -> Option<Self> {
        parse_repaired(json, |json| Self::parse(json.clone()).ok())
    }

    /// Parses the fields of a JSON object in one pass. Any other text gives `None`.
    pub fn fields_in(json: &ByteString) -> Option<Fields> {
        let raw_fields: IndexMap<String, &RawValue> = serde_json::from_str(json).ok()?;
        Some(raw_fields.into_iter().map(|(key, raw)| (key, Self::from_slice_of(json, raw))).collect())
    }

    /// Like [`Self::pick`], for a server's JSON, which may need [repair](repair).
    pub fn pick_repaired<const N: usize>(json: &ByteString, keys: [&str; N]) -> Option<[Option<Self>; N]> {
        parse_repaired(json, |json| Self::pick_in(json, keys))
    }

    fn pick_in<const N: usize>(json: &ByteString, keys: [&str; N]) -> Option<[Option<Self>; N]> {
        Some(json::pick(json, keys)?.map(|raw| Some(Self::from_slice_of(json, raw?))))
    }

    /// `json` must be valid, must not be a string, and must not start with white space.
    fn from_json(json: ByteString, text: Option<ByteString>) -> Self {
        let parsed = if json.starts_with(['{', '[']) { Some(Arc::default()) } else { None };
        Self(ValueRepr::Json { json, text, parsed, was_string: false })
    }

    /// `raw` must point into `document`. The value shares the document's memory where it can.
    fn from_slice_of(document: &ByteString, raw: &RawValue) -> Self {
        let json = raw.get();
        if !json.starts_with('"') {
            Self::from_json(document.slice_ref(json), None)
        } else if json.contains('\\') {
            Self::string(json::unquote(json))
        } else {
            Self::string(document.slice_ref(&json[1..json.len() - 1]))
        }
    }

    /// The same data with another text form. A string has only one form, so it is replaced.
    pub fn with_text(self, text: impl Into<ByteString>) -> Self {
        let json = match self.0 {
            ValueRepr::String(_) => return Self::string(text),
            ValueRepr::Json { json, .. } => json,
            ValueRepr::List(_) | ValueRepr::Map(_) => self.json().into_owned().into(),
        };
        Self::from_json(json, Some(text.into()))
    }

    /// The text form, which is what a placeholder inside longer text expands to.
    pub fn text(&self) -> Cow<'_, str> {
        match &self.0 {
            ValueRepr::String(text) | ValueRepr::Json { text: Some(text), .. } => Cow::Borrowed(text),
            _ => self.compact_json(),
        }
    }

    /// The JSON form, with whatever white space it came with.
    pub fn json(&self) -> Cow<'_, str> {
        match &self.0 {
            ValueRepr::String(text) => json::quote(text).into(),
            ValueRepr::Json { json, .. } => Cow::Borrowed(json),
            ValueRepr::List(_) | ValueRepr::Map(_) => {
                let mut json = String::with_capacity(128);
                self.write_json(&mut json);
                json.into()
            }
        }
    }

    /// The JSON form without white space or needless escapes.
    pub fn compact_json(&self) -> Cow<'_, str> {
        match &self.0 {
            ValueRepr::Json { json, .. } => json::compact(json),
            _ => self.json(),
        }
    }

    /// Appends the compact JSON.
    pub fn write_json(&self, output: &mut String) {
        match &self.0 {
            ValueRepr::String(text) => json::quote_into(output, text),
            ValueRepr::Json { .. } => output.push_str(&self.compact_json()),
            ValueRepr::List(elements) => {
                output.push('[');
                for (index, element) in elements.iter().enumerate() {
                    if index > 0 {
                        output.push(',');
                    }
                    element.write_json(output);
                }
                output.push(']');
            }
            ValueRepr::Map(fields) => {
                output.push('{');
                for (index, (key, value)) in fields.iter().enumerate() {
                    if index > 0 {
                        output.push(',');
                    }
                    json::quote_into(output, key);
                    output.push(':');
                    value.write_json(output);
                }
                output.push('}');
            }
        }
    }

    /// Subtracts the value's approximate size in bytes from `budget`. `None` means that it does not fit.
    ///
    /// A value can share its parts many times over, so counting stops as soon as the budget runs out.
    pub fn remaining_budget(&self, budget: usize) -> Option<usize> {
        const BYTES_PER_VALUE: usize = 16;
        let budget = budget.checked_sub(BYTES_PER_VALUE)?;
        match &self.0 {
            ValueRepr::String(text) => budget.checked_sub(text.len()),
            ValueRepr::Json { json, .. } => budget.checked_sub(json.len()),
            ValueRepr::List(elements) => {
                elements.iter().try_fold(budget, |budget, element| element.remaining_budget(budget))
            }
            ValueRepr::Map(fields) => fields.iter().try_fold(budget, |budget, (key, field)| {
                field.remaining_budget(budget.checked_sub(key.len())?)
            }),
        }
    }

    /// Converts the value for libraries that need a tree. It fails if the nesting is too deep for serde_json.
    pub fn to_tree(&self) -> serde_json::Result<serde_json::Value> {
        match &self.0 {
            ValueRepr::String(text) => Ok(serde_json::Value::from(&**text)),
            _ => serde_json::from_str(&self.json()),
        }
    }

    pub fn kind(&self) -> ValueKind {
        match &self.0 {
            ValueRepr::String(_) => ValueKind::String,
            ValueRepr::List(_) => ValueKind::List,
            ValueRepr::Map(_) => ValueKind::Map,
            ValueRepr::Json { json, .. } => match json.bytes().next() {
                Some(b'{') => ValueKind::Map,
                Some(b'[') => ValueKind::List,
                Some(b't' | b'f') => ValueKind::Boolean,
                Some(b'n') => ValueKind::Null,
                _ => ValueKind::Number,
            },
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.0 {
            ValueRepr::String(text) => Some(text),
            _ => None,
        }
    }

    /// Whether this is the boolean `true`. The string "true" is not.
    pub fn is_true(&self) -> bool {
        self.kind() == ValueKind::Boolean && self.json() == "true"
    }

    /// The elements, if this is a list.
    pub fn elements(&self) -> Option<Vec<Self>> {
        match &self.0 {
            ValueRepr::List(elements) => Some(elements.to_vec()),
            ValueRepr::Json { json, .. } => {
                let raw_elements: Vec<&RawValue> = serde_json::from_str(json).ok()?;
                Some(raw_elements.into_iter().map(|raw| Self::from_slice_of(json, raw)).collect())
            }
            _ => None,
        }
    }

    /// The fields, if this is a map.
    pub fn fields(&self) -> Option<Fields> {
        match &self.0 {
            ValueRepr::Map(fields) => Some(Fields::clone(fields)),
            ValueRepr::Json { json, parsed: Some(parsed), .. } => match parsed.get() {
                Some(top_level) => top_level.fields(),
                None => Self::fields_in(json),
            },
            _ => None,
        }
    }

    /// Like [`Self::fields`], and copies nothing if it can.
    pub fn borrow_fields(&self) -> Option<Cow<'_, Fields>> {
        match &self.0 {
            ValueRepr::Map(fields) => Some(Cow::Borrowed(fields)),
            _ => self.fields().map(Cow::Owned),
        }
    }

    pub fn into_fields(self) -> Option<Fields> {
        match self.0 {
            ValueRepr::Map(fields) => Some(Arc::unwrap_or_clone(fields)),
            _ => self.fields(),
        }
    }

    /// The fields with these keys, if this is a map. It is quicker than building the whole map.
    pub fn pick<const N: usize>(&self, keys: [&str; N]) -> Option<[Option<Self>; N]> {
        match &self.0 {
            ValueRepr::Map(fields) => Some(keys.map(|key| fields.get(key).cloned())),
            ValueRepr::Json { json, parsed: Some(parsed), .. } => match parsed.get() {
                Some(top_level) => top_level.pick(keys),
                None => Self::pick_in(json, keys),
            },
            _ => None,
        }
    }

    /// A map's field by its key, or a list's element by its index.
    pub fn get(&self, key: &str) -> Option<Self> {
        match &self.0 {
            ValueRepr::Map(fields) => fields.get(key).cloned(),
            ValueRepr::List(elements) => elements.get(key.parse::<usize>().ok()?).cloned(),
            ValueRepr::Json { parsed: Some(parsed), .. } => {
                parsed.get_or_init(|| self.parse_top_level()).get(key)
            }
            _ => None,
        }
    }

    fn parse_top_level(&self) -> Self {
        match self.fields() {
            Some(fields) => fields.into(),
            None => self.elements().map_or(Self::NULL, Self::from_iter),
        }
    }

    /// A map's field, if that field is a string.
    pub fn get_string(&self, key: &str) -> Option<String> {
        self.get(key)?.as_str().map(str::to_owned)
    }

    /// The first key that a JSON object has twice. All other methods silently use the key's last value.
    pub fn repeated_key(&self) -> Option<String> {
        json::repeated_key(&self.json())
    }
}

pub fn fields<const N: usize>(entries: [(&str, Value); N]) -> Fields {
    Fields::from(entries.map(|(key, value)| (key.to_owned(), value)))
}

impl From<serde_json::Value> for Value {
    fn from(tree: serde_json::Value) -> Self {
        match tree {
            serde_json::Value::String(text) => Self::string(text),
            data => Self::from_json(data.to_string().into(), None),
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::string(text)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::from_json(ByteString::from_static(if flag { "true" } else { "false" }), None)
    }
}

impl From<u64> for Value {
    fn from(number: u64) -> Self {
        Self::from_json(number.to_string().into(), None)
    }
}

impl From<Fields> for Value {
    fn from(fields: Fields) -> Self {
        Self(ValueRepr::Map(Arc::new(fields)))
    }
}

impl FromIterator<Self> for Value {
    fn from_iter<I: IntoIterator<Item = Self>>(elements: I) -> Self {
        Self(ValueRepr::List(elements.into_iter().collect()))
    }
}

impl fmt::Display for ValueKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Null => "null",
            Self::Boolean => "a boolean",
            Self::Number => "a number",
            Self::String => "text",
            Self::List => "a list",
            Self::Map => "a map",
        })
    }
}
