//! YAML 1.2 as a tree that keeps every position and every scalar's spelling.

mod load;
mod scalar;

use std::rc::Rc;

pub use load::load;
pub use scalar::resolve;

use super::TemplatedValue;
use crate::base::diagnostic::{Span, Spanned};
use crate::base::value::ValueKind;

#[derive(Clone)]
pub struct Node {
    pub span: Span,
    pub content: NodeContent,
}

#[derive(Clone)]
pub enum NodeContent {
    /// Only a scalar that is `plain`, with no quotes, can be anything but text.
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

    /// A list's elements, or else the node alone.
    pub fn one_or_many(&self) -> &[Self] {
        match &self.content {
            NodeContent::List(elements) => elements,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn templated_value(&self) -> Spanned<TemplatedValue> {
        let settled = |form: TemplatedValue, is_fixed: bool| {
            if is_fixed { TemplatedValue::Fixed(form.as_written()) } else { form }
        };
        let form = match &self.content {
            NodeContent::Scalar { text, plain: true } if !text.contains("{{") => {
                TemplatedValue::Fixed(scalar::resolve(text))
            }
            NodeContent::Scalar { text, .. } => TemplatedValue::text(text),
            NodeContent::List(elements) => {
                let elements: Vec<_> = elements.iter().map(Self::form).collect();
                let is_fixed = elements.iter().all(|element| element.fixed().is_some());
                settled(TemplatedValue::List(elements), is_fixed)
            }
            NodeContent::Map(entries) => {
                let entry = |entry: &MapEntry| {
                    (Spanned::new(TemplatedValue::text(&entry.key), &entry.key.span), entry.value.templated_value())
                };
                let entries: Vec<_> = entries.iter().map(entry).collect();
                let is_fixed = entries.iter().all(|(key, value)| key.fixed().and(value.fixed()).is_some());
                settled(TemplatedValue::Map(entries), is_fixed)
            }
        };
        Spanned::new(form, &self.span)
    }
}
