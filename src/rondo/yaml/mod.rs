//! YAML 1.2 as a tree that keeps every position and every scalar's spelling.

mod load;
mod scalar;

use std::rc::Rc;

pub use load::load;
pub use scalar::resolve;

use super::Form;
use crate::diagnostic::{Span, Spanned};
use crate::value::Kind;

#[derive(Clone)]
pub struct Node {
    pub span: Span,
    pub content: Content,
}

#[derive(Clone)]
pub enum Content {
    /// Only a scalar that is `plain`, with no quotes, can be anything but text.
    Scalar {
        text: Rc<str>,
        plain: bool,
    },
    List(Rc<[Node]>),
    Map(Rc<[Entry]>),
}

#[derive(Clone)]
pub struct Entry {
    pub key: Spanned<String>,
    pub value: Node,
}

impl Entry {
    pub fn span(&self) -> Span {
        self.key.span.to(&self.value.span)
    }
}

impl Node {
    /// A key with nothing after it.
    pub fn is_blank(&self) -> bool {
        matches!(&self.content, Content::Scalar { text, plain: true } if text.is_empty())
    }

    pub fn kind(&self) -> Kind {
        match &self.content {
            Content::Scalar { text, plain: true } => scalar::resolve(text).kind(),
            Content::Scalar { .. } => Kind::String,
            Content::List(_) => Kind::List,
            Content::Map(_) => Kind::Map,
        }
    }

    /// A list's elements, or else the node alone.
    pub fn one_or_many(&self) -> &[Self] {
        match &self.content {
            Content::List(elements) => elements,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn form(&self) -> Spanned<Form> {
        let settled =
            |form: Form, is_fixed: bool| if is_fixed { Form::Fixed(form.as_written()) } else { form };
        let form = match &self.content {
            Content::Scalar { text, plain: true } if !text.contains("{{") => {
                Form::Fixed(scalar::resolve(text))
            }
            Content::Scalar { text, .. } => Form::text(text),
            Content::List(elements) => {
                let elements: Vec<_> = elements.iter().map(Self::form).collect();
                let is_fixed = elements.iter().all(|element| element.fixed().is_some());
                settled(Form::List(elements), is_fixed)
            }
            Content::Map(entries) => {
                let entry = |entry: &Entry| {
                    (Spanned::new(Form::text(&entry.key), &entry.key.span), entry.value.form())
                };
                let entries: Vec<_> = entries.iter().map(entry).collect();
                let is_fixed = entries.iter().all(|(key, value)| key.fixed().and(value.fixed()).is_some());
                settled(Form::Map(entries), is_fixed)
            }
        };
        Spanned::new(form, &self.span)
    }
}
