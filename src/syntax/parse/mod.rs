//! From the YAML tree to a [`Rondo`]. A mistake is noted and reading goes on, so that one pass
//! finds them all.

mod action;
mod answers;
mod checks;
mod document;
mod file;
mod keys;
mod plugins;
mod server;
mod snapshot;
mod step;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

pub use self::document::Document;
use self::keys::Keys;
use super::yaml::{MapEntry, Node, NodeContent};
use super::{Binding, FromValue, Rondo, Setting, TemplatedValue};
use crate::base::diagnostic::{Code, Diagnostic, Span, Spanned};
use crate::base::value::{ValueKind, validate_variable_name};

struct Parser<'a> {
    step_kinds: &'a [&'a str],
    diagnostics: &'a mut Vec<Diagnostic>,
    /// By canonical path. `None` for one that could not be read.
    motifs: HashMap<PathBuf, Option<Arc<Rondo>>>,
    /// The canonical path and the spelling of each file from the rondo down to this motif.
    open_files: Vec<(PathBuf, PathBuf)>,
}

impl Parser<'_> {
    fn refuse<T>(&mut self, span: &Span, message: impl Into<String>) -> Option<T> {
        self.diagnostics.push(Diagnostic::error(Code::InvalidValue, message).at(span));
        None
    }

    fn mistake(&mut self, span: &Span, message: impl Into<String>) {
        self.refuse::<()>(span, message);
    }

    fn wrong_kind<T>(&mut self, what: &str, wanted: &str, node: &Node) -> Option<T> {
        // The loader may know better why there is no value, and has said so already.
        let is_explained = |mistake: &Diagnostic| {
            mistake.span.source == node.span.source && mistake.span.start.line == node.span.start.line
        };
        match node.is_blank() {
            true if self.diagnostics.iter().any(is_explained) => None,
            true => self.refuse(&node.span, format!("`{what}` has no value; it takes {wanted}")),
            false => self.refuse(&node.span, format!("`{what}` takes {wanted}, not {}", node.kind())),
        }
    }

    fn entries<'n>(&mut self, what: &str, node: &'n Node) -> Option<&'n [MapEntry]> {
        match &node.content {
            NodeContent::Map(entries) => Some(entries),
            _ => self.wrong_kind(what, "a map", node),
        }
    }

    fn keys<'n>(&mut self, what: &str, node: &'n Node) -> Option<Keys<'n>> {
        self.entries(what, node).map(Keys::new)
    }

    /// Any scalar, as it is spelt.
    fn text(&mut self, what: &str, node: &Node) -> Option<Spanned<String>> {
        match &node.content {
            NodeContent::Scalar { text, .. } if !node.is_blank() => {
                Some(Spanned::new(text.to_string(), &node.span))
            }
            _ => self.wrong_kind(what, "text", node),
        }
    }

    fn text_of(&mut self, entry: &MapEntry) -> Option<Spanned<String>> {
        self.text(&entry.key, &entry.value)
    }

    /// Text that is needed before any variable has a value.
    fn fixed_text(&mut self, what: &str, node: &Node) -> Option<Spanned<String>> {
        let text = self.text(what, node)?;
        if text.contains("{{") {
            self.refuse(&text.span, format!("`{what}` takes no template"))
        } else {
            Some(text)
        }
    }

    fn text_form(&mut self, entry: &MapEntry) -> Option<Spanned<TemplatedValue>> {
        self.text_of(entry).map(|text| Spanned::new(TemplatedValue::text(&text), &text.span))
    }

    fn variable_name(&mut self, entry: &MapEntry) -> Option<Spanned<String>> {
        let name = self.text_of(entry)?;
        self.valid_name(name)
    }

    fn valid_name(&mut self, name: Spanned<String>) -> Option<Spanned<String>> {
        validate_variable_name(&name).map_err(|error| self.mistake(&name.span, error.message)).ok()?;
        Some(name)
    }

    fn flag(&mut self, entry: Option<&MapEntry>) -> bool {
        let Some(entry) = entry else { return false };
        let flag = bool::from_value(&entry.value.form().as_written());
        flag.map_err(|error| self.mistake(&entry.value.span, error.message)).unwrap_or(false)
    }

    fn setting<T: FromValue>(&mut self, entry: &MapEntry) -> Option<Setting<T>> {
        let form = entry.value.form();
        match form.fixed().map(T::from_value) {
            Some(Ok(fixed)) => Some(Setting::Fixed(fixed)),
            Some(Err(error)) => self.refuse(&form.span, error.message),
            None => Some(Setting::Templated(Box::new(form))),
        }
    }

    /// A list or a map, or a template that is to give one.
    fn collection(&mut self, entry: &MapEntry, kind: ValueKind) -> Option<Spanned<TemplatedValue>> {
        let form = entry.value.form();
        if entry.value.kind() == kind || matches!(form.value, TemplatedValue::Template(_)) {
            return Some(form);
        }
        self.wrong_kind(&entry.key, &kind.to_string(), &entry.value)
    }

    /// A map of names to values. With nothing under it, it has none.
    fn bindings(&mut self, entry: Option<&MapEntry>) -> Vec<Binding> {
        let entry = entry.filter(|entry| !entry.value.is_blank());
        let entries = entry.and_then(|entry| self.entries(&entry.key, &entry.value)).unwrap_or_default();
        entries.iter().map(|entry| Binding { name: entry.key.clone(), value: entry.value.form() }).collect()
    }
}

/// Those that can be read. `collect` would leave room for four, where most steps have one.
fn each<N, T>(nodes: &[N], read: impl FnMut(&N) -> Option<T>) -> Vec<T> {
    let mut all = Vec::with_capacity(nodes.len());
    all.extend(nodes.iter().filter_map(read));
    all
}
