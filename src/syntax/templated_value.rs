//! Values that may hold `{{templates}}`.

use std::num::NonZeroU32;
use std::time::Duration;

use crate::base::diagnostic::{Code, Diagnostic, Span, Spanned};
use crate::base::value::{Fields, Reference, Template, Value, ValueKind, parse_duration};

/// A value as the rondo writes it, with its templates still to be expanded.
#[derive(Clone)]
pub enum TemplatedValue {
    /// There is no template anywhere inside.
    Fixed(Value),
    Template(Template),
    List(Vec<Spanned<TemplatedValue>>),
    Map(Vec<(Spanned<TemplatedValue>, Spanned<TemplatedValue>)>),
}

impl TemplatedValue {
    pub fn text(text: &str) -> Self {
        if text.contains("{{") {
            Self::Template(Template::parse(text))
        } else {
            Self::Fixed(Value::string(text))
        }
    }

    pub fn list(elements: Vec<Spanned<Self>>) -> Self {
        let is_fixed = elements.iter().all(|element| element.fixed().is_some());
        let list = Self::List(elements);
        if is_fixed { Self::Fixed(list.as_written()) } else { list }
    }

    pub fn map(entries: Vec<(Spanned<Self>, Spanned<Self>)>) -> Self {
        let is_fixed = entries.iter().all(|(key, value)| key.fixed().is_some() && value.fixed().is_some());
        let map = Self::Map(entries);
        if is_fixed { Self::Fixed(map.as_written()) } else { map }
    }

    pub fn fixed(&self) -> Option<&Value> {
        match self {
            Self::Fixed(value) => Some(value),
            _ => None,
        }
    }

    /// The value with its templates left as text.
    pub fn as_written(&self) -> Value {
        match self {
            Self::Fixed(value) => value.clone(),
            Self::Template(template) => Value::string(template.source.as_str()),
            Self::List(elements) => elements.iter().map(|element| element.as_written()).collect(),
            Self::Map(entries) => {
                let field =
                    |(key, value): &(Spanned<Self>, Spanned<Self>)| (key.written_text(), value.as_written());
                entries.iter().map(field).collect::<Fields>().into()
            }
        }
    }

    pub fn written_text(&self) -> String {
        self.as_written().text().into_owned()
    }
}

impl Spanned<TemplatedValue> {
    /// The variables that its templates read. A name with a dot in it is found only if it `is_defined`.
    pub fn variable_names(&self, is_defined: impl Fn(&str) -> bool) -> Vec<&str> {
        let mut names = Vec::new();
        for placeholder in self.templates().into_iter().flat_map(|(template, _)| template.placeholders()) {
            if let Reference::Variable { name, .. } = placeholder.reference(&is_defined) {
                names.push(name);
            }
        }
        names
    }

    pub fn templates(&self) -> Vec<(&Template, &Span)> {
        match &self.value {
            TemplatedValue::Fixed(_) => Vec::new(),
            TemplatedValue::Template(template) => vec![(template, &self.span)],
            TemplatedValue::List(elements) => elements.iter().flat_map(Self::templates).collect(),
            TemplatedValue::Map(entries) => {
                entries.iter().flat_map(|(key, value)| [key, value]).flat_map(Self::templates).collect()
            }
        }
    }
}

/// A field of a fixed type that a template may supply.
pub enum Setting<T> {
    Fixed(T),
    Templated(Box<Spanned<TemplatedValue>>),
}

impl<T> Setting<T> {
    pub fn templated(&self) -> Option<&Spanned<TemplatedValue>> {
        match self {
            Self::Fixed(_) => None,
            Self::Templated(value) => Some(value),
        }
    }
}

/// A type that a [`Setting`] can have.
pub trait FromValue: Sized + Copy {
    fn from_value(value: &Value) -> Result<Self, Diagnostic>;
}

impl FromValue for Duration {
    fn from_value(value: &Value) -> Result<Self, Diagnostic> {
        parse_duration(&value.text())
            .map_err(|error| Diagnostic::error(Code::InvalidValue, error.to_string()))
    }
}

impl FromValue for bool {
    fn from_value(value: &Value) -> Result<Self, Diagnostic> {
        let text = if value.kind() == ValueKind::Boolean { value.json() } else { value.text() };
        text.parse().map_err(|_| {
            Diagnostic::error(
                Code::InvalidValue,
                format!("expected `true` or `false`, got {}", value.brief()),
            )
        })
    }
}

impl FromValue for u32 {
    fn from_value(value: &Value) -> Result<Self, Diagnostic> {
        value.text().parse().map_err(|_| {
            Diagnostic::error(
                Code::InvalidValue,
                format!("expected a whole number from 0 up, got {}", value.brief()),
            )
        })
    }
}

impl FromValue for NonZeroU32 {
    fn from_value(value: &Value) -> Result<Self, Diagnostic> {
        value.text().parse().map_err(|_| {
            let message = format!("expected a whole number from 1 up, got {}", value.brief());
            Diagnostic::error(Code::InvalidValue, message)
        })
    }
}

/// The only setting that is a fraction is `backoff`, a factor above zero.
impl FromValue for f64 {
    fn from_value(value: &Value) -> Result<Self, Diagnostic> {
        let factor = value.text().parse().ok().filter(|factor: &f64| factor.is_finite() && *factor > 0.0);
        factor.ok_or_else(|| {
            Diagnostic::error(Code::InvalidValue, format!("expected a number above 0, got {}", value.brief()))
        })
    }
}
