//! YAML 1.2 as a tree of [`Node`]s that keeps every position, and every scalar's text as written.
//!
//! Start with [`load`]. For an editor, [`repair`] makes half-typed text loadable.

mod comments;
mod events;
mod load;
mod repair;
mod scalar;

use std::rc::Rc;

pub use load::load;
pub use repair::repair;
pub use scalar::resolve;

use super::TemplatedValue;
use crate::base::diagnostic::{Span, Spanned};
use crate::base::value::{Value, ValueKind};

#[derive(Clone)]
pub struct Node {
    pub span: Span,
    pub content: NodeContent,
}

#[derive(Clone)]
pub enum NodeContent {
    /// A `plain` scalar has no quotes. Only those can be numbers, booleans or null.
    Scalar {
        text: Rc<str>,
        plain: bool,
    },
    List(Rc<[Node]>),
    Map(Rc<[MapEntry]>),
}

#[derive(Clone)]
pub struct MapEntry {
    pub key: Spanned<String>,
    pub value: Node,
}

impl MapEntry {
    pub fn span(&self) -> Span {
        self.key.span.to(&self.value.span)
    }
}

impl Node {
    /// The tree that this value would have in a file, without any spans.
    pub fn from_value(value: &Value) -> Self {
        let span = Span::default();
        let content = if let Some(fields) = value.fields() {
            let entry =
                |(key, field)| MapEntry { key: Spanned::new(key, &span), value: Self::from_value(&field) };
            NodeContent::Map(fields.into_iter().map(entry).collect())
        } else if let Some(elements) = value.elements() {
            NodeContent::List(elements.iter().map(Self::from_value).collect())
        } else {
            NodeContent::Scalar { text: value.text().into(), plain: value.as_str().is_none() }
        };
        Self { span, content }
    }

    /// A key with nothing after it.
    pub fn is_blank(&self) -> bool {
        matches!(&self.content, NodeContent::Scalar { text, plain: true } if text.is_empty())
    }

    pub fn kind(&self) -> ValueKind {
        match &self.content {
            NodeContent::Scalar { text, plain: true } => scalar::resolve(text).kind(),
            NodeContent::Scalar { .. } => ValueKind::String,
            NodeContent::List(_) => ValueKind::List,
            NodeContent::Map(_) => ValueKind::Map,
        }
    }

    /// It is empty if the node is no map.
    pub fn entries(&self) -> &[MapEntry] {
        if let NodeContent::Map(entries) = &self.content { entries } else { &[] }
    }

    pub fn entry(&self, key: &str) -> Option<&MapEntry> {
        self.entries().iter().find(|entry| *entry.key == key)
    }

    pub fn scalar_text(&self) -> Option<&str> {
        if let NodeContent::Scalar { text, .. } = &self.content { Some(text) } else { None }
    }

    /// A list's elements, or else the node alone.
    pub fn one_or_many(&self) -> &[Self] {
        match &self.content {
            NodeContent::List(elements) => elements,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn templated_value(&self) -> Spanned<TemplatedValue> {
        let value = match &self.content {
            NodeContent::Scalar { text, plain: true } if !text.contains("{{") => {
                TemplatedValue::Fixed(scalar::resolve(text))
            }
            NodeContent::Scalar { text, .. } => TemplatedValue::text(text),
            NodeContent::List(elements) => {
                TemplatedValue::list(elements.iter().map(Self::templated_value).collect())
            }
            NodeContent::Map(entries) => {
                let key_and_value = |entry: &MapEntry| {
                    (
                        Spanned::new(TemplatedValue::text(&entry.key), &entry.key.span),
                        entry.value.templated_value(),
                    )
                };
                TemplatedValue::map(entries.iter().map(key_and_value).collect())
            }
        };
        Spanned::new(value, &self.span)
    }
}
