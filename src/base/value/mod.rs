//! Values with a text form and a JSON form, templates, and fitting to a schema.

mod duration;
mod json;
mod masked;
mod python;
mod template;
mod variables;

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use bytestring::ByteString;
use indexmap::IndexMap;
use serde_json::value::RawValue;

pub use duration::parse_duration;
pub use masked::without_secrets;
pub use template::{Placeholder, Reference, Template, TemplatePart, validate_variable_name};
pub use variables::Variables;

const BRIEF: usize = 200;

pub type Fields = IndexMap<String, Value>;

#[derive(Clone, Debug)]
pub struct Value(Repr);

#[derive(Clone, Debug)]
enum Repr {
    String(ByteString),
    /// JSON is kept as it came and read one level at a time. That way numbers keep their
    /// spelling, and a large reply reaches a plugin without ever being built as a tree.
    /// A level that `get` has read stays in `parts`, as a loop may ask for it on every item.
    Encoded {
        json: ByteString,
        own_text: Option<ByteString>,
        parts: Option<Arc<OnceLock<Value>>>,
    },
    List(Arc<[Value]>),
    Map(Arc<Fields>),
}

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
    pub const NULL: Self =
        Self(Repr::Encoded { json: ByteString::from_static("null"), own_text: None, parts: None });

    pub fn string(text: impl Into<ByteString>) -> Self {
        Self(Repr::String(text.into()))
    }

    pub fn map<const N: usize>(entries: [(&str, Self); N]) -> Self {
        fields(entries).into()
    }

    /// Text from a server or a selector. A JSON object or array, or a Python literal of one,
    /// keeps its text and has that data as its JSON form.
    pub fn output(text: impl Into<ByteString>) -> Self {
        let text = text.into();
        if !text.trim_start().starts_with(['{', '[']) {
            return Self::string(text);
        }
        let data = Self::parse(text.clone()).ok().or_else(|| Self::parse(python::to_json(&text)?).ok());
        data.map_or_else(|| Self::string(text.clone()), |data| data.with_text(text.clone()))
    }

    pub fn parse(json: impl Into<ByteString>) -> serde_json::Result<Self> {
        let json = json.into();
        Ok(Self::part_of(&json, serde_json::from_str(&json)?))
    }

    /// The fields of a JSON object, in one pass over it.
    pub fn fields_in(json: &ByteString) -> Option<Fields> {
        let parts: IndexMap<String, &RawValue> = serde_json::from_str(json).ok()?;
        Some(parts.into_iter().map(|(key, part)| (key, Self::part_of(json, part))).collect())
    }

    fn encoded(json: ByteString, own_text: Option<ByteString>) -> Self {
        let parts = json.starts_with(['{', '[']).then(Arc::default);
        Self(Repr::Encoded { json, own_text, parts })
    }

    fn part_of(whole: &ByteString, part: &RawValue) -> Self {
        match part.get() {
            quoted if quoted.starts_with('"') && quoted.contains('\\') => Self::string(json::unquote(quoted)),
            quoted if quoted.starts_with('"') => Self::string(whole.slice_ref(&quoted[1..quoted.len() - 1])),
            data => Self::encoded(whole.slice_ref(data), None),
        }
    }

    /// The same data under another text form.
    pub fn with_text(self, text: impl Into<ByteString>) -> Self {
        let json = match self.0 {
            Repr::String(_) => return Self::string(text),
            Repr::Encoded { json, .. } => json,
            _ => self.json().into_owned().into(),
        };
        Self::encoded(json, Some(text.into()))
    }

    /// A string read as an [output](Self::output), and anything else as it is.
    pub fn into_output(self) -> Self {
        match self.0 {
            Repr::String(text) => Self::output(text),
            _ => self,
        }
    }

    pub fn text(&self) -> Cow<'_, str> {
        match &self.0 {
            Repr::String(text) | Repr::Encoded { own_text: Some(text), .. } => Cow::Borrowed(text),
            _ => self.compact_json(),
        }
    }

    pub fn json(&self) -> Cow<'_, str> {
        match &self.0 {
            Repr::String(text) => json::quote(text).into(),
            Repr::Encoded { json, .. } => Cow::Borrowed(json),
            Repr::List(_) | Repr::Map(_) => {
                let mut json = String::with_capacity(128);
                self.write_json(&mut json);
                json.into()
            }
        }
    }

    fn write_json(&self, json: &mut String) {
        match &self.0 {
            Repr::String(text) => json::quote_into(json, text),
            Repr::Encoded { .. } => json.push_str(&self.compact_json()),
            Repr::List(elements) => {
                json.push('[');
                for (index, element) in elements.iter().enumerate() {
                    json.extend((index > 0).then_some(','));
                    element.write_json(json);
                }
                json.push(']');
            }
            Repr::Map(fields) => {
                json.push('{');
                for (index, (key, value)) in fields.iter().enumerate() {
                    json.extend((index > 0).then_some(','));
                    json::quote_into(json, key);
                    json.push(':');
                    value.write_json(json);
                }
                json.push('}');
            }
        }
    }

    pub fn compact_json(&self) -> Cow<'_, str> {
        match &self.0 {
            Repr::Encoded { json, .. } => json::compact(json),
            _ => self.json(),
        }
    }

    /// What is left of `budget` bytes after about as many as this takes when it is written out.
    /// Parts may be shared many times over, so it stops as soon as nothing is.
    pub fn remaining_budget(&self, budget: usize) -> Option<usize> {
        const BYTES_PER_VALUE: usize = 16;
        let budget = budget.checked_sub(BYTES_PER_VALUE)?;
        match &self.0 {
            Repr::String(text) | Repr::Encoded { json: text, .. } => budget.checked_sub(text.len()),
            Repr::List(elements) => {
                elements.iter().try_fold(budget, |left, element| element.remaining_budget(left))
            }
            Repr::Map(fields) => fields
                .iter()
                .try_fold(budget, |left, (key, field)| field.remaining_budget(left.checked_sub(key.len())?)),
        }
    }

    /// For libraries that want a tree. It fails on nesting deeper than theirs.
    pub fn to_tree(&self) -> serde_json::Result<serde_json::Value> {
        serde_json::from_str(&self.json())
    }

    pub fn kind(&self) -> ValueKind {
        match &self.0 {
            Repr::String(_) => ValueKind::String,
            Repr::List(_) => ValueKind::List,
            Repr::Map(_) => ValueKind::Map,
            Repr::Encoded { json, .. } => match json.bytes().next() {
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
            Repr::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn is_true(&self) -> bool {
        self.kind() == ValueKind::Boolean && self.json() == "true"
    }

    pub fn elements(&self) -> Option<Vec<Self>> {
        match &self.0 {
            Repr::List(elements) => Some(elements.to_vec()),
            Repr::Encoded { json, .. } => {
                let parts: Vec<&RawValue> = serde_json::from_str(json).ok()?;
                Some(parts.into_iter().map(|part| Self::part_of(json, part)).collect())
            }
            _ => None,
        }
    }

    pub fn fields(&self) -> Option<Fields> {
        match &self.0 {
            Repr::Map(fields) => Some(Fields::clone(fields)),
            Repr::Encoded { json, parts, .. } => match parts.as_ref()?.get() {
                Some(read) => read.fields(),
                None => Self::fields_in(json),
            },
            _ => None,
        }
    }

    /// A map's field, or a list's element by its index.
    pub fn get(&self, key: &str) -> Option<Self> {
        let read = || {
            self.fields()
                .map(Self::from)
                .or_else(|| self.elements().map(Self::from_iter))
                .unwrap_or(Self::NULL)
        };
        match &self.0 {
            Repr::Map(fields) => fields.get(key).cloned(),
            Repr::List(elements) => elements.get(key.parse::<usize>().ok()?).cloned(),
            Repr::Encoded { parts, .. } => parts.as_ref()?.get_or_init(read).get(key),
            Repr::String(_) => None,
        }
    }

    /// Where JSON gives a key twice, the last one counts everywhere else.
    pub fn repeated_key(&self) -> Option<String> {
        json::repeated_key(&self.json())
    }

    /// A map's field, where that is a string.
    pub fn get_string(&self, key: &str) -> Option<String> {
        self.get(key)?.as_str().map(str::to_owned)
    }

    /// The start of the JSON form, for quoting in a sentence.
    pub fn brief(&self) -> String {
        shorten(&self.compact_json(), BRIEF).into_owned()
    }

    /// The start of the text form, in quotes unless it reads as data.
    pub fn brief_text(&self) -> String {
        let text = self.text();
        let is_prose = self.kind() == ValueKind::String
            || (self.kind() == ValueKind::Map && !text.trim_start().starts_with('{'));
        if is_prose {
            json::quote(&shorten(&text, BRIEF))
        } else if text.contains('\n') || text.is_empty() {
            self.brief()
        } else {
            shorten(&text, BRIEF).into_owned()
        }
    }
}

pub fn fields<const N: usize>(entries: [(&str, Value); N]) -> Fields {
    Fields::from(entries.map(|(key, value)| (key.to_owned(), value)))
}

/// Secrets are masked before the cut, as the start of one would no longer be recognised.
pub fn shorten(text: &str, most_characters: usize) -> Cow<'_, str> {
    const LONGEST_SECRET: usize = 64 << 10;
    let Some((end, _)) = text.char_indices().nth(most_characters) else { return text.into() };
    let looked_at = &text[..text.floor_char_boundary(end + LONGEST_SECRET)];
    let masked = crate::base::secrets::mask(looked_at);
    match masked.char_indices().nth(most_characters) {
        None if looked_at.len() == text.len() => masked,
        cut => format!("{}…", &masked[..cut.map_or(masked.len(), |(end, _)| end)]).into(),
    }
}

impl From<serde_json::Value> for Value {
    fn from(tree: serde_json::Value) -> Self {
        match tree {
            serde_json::Value::String(text) => Self::string(text),
            data => Self::encoded(data.to_string().into(), None),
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
        Self::encoded(ByteString::from_static(if flag { "true" } else { "false" }), None)
    }
}

impl From<u64> for Value {
    fn from(number: u64) -> Self {
        Self::encoded(number.to_string().into(), None)
    }
}

impl From<Fields> for Value {
    fn from(fields: Fields) -> Self {
        Self(Repr::Map(Arc::new(fields)))
    }
}

impl From<Arc<Fields>> for Value {
    fn from(fields: Arc<Fields>) -> Self {
        Self(Repr::Map(fields))
    }
}

impl FromIterator<Self> for Value {
    fn from_iter<I: IntoIterator<Item = Self>>(elements: I) -> Self {
        Self(Repr::List(elements.into_iter().collect()))
    }
}

impl std::fmt::Display for ValueKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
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
