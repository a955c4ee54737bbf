//! From the YAML tree to a [`Rondo`].
//!
//! Start with [`Document`]. [`Parser`] has one method for each part of a rondo, spread over the files
//! of this folder; this file has those for plain values. A method that finds an error reports it and
//! returns `None`, and parsing goes on, so that one pass finds all errors.

mod action;
mod answers;
mod auth;
mod checks;
mod document;
mod file;
mod from_values;
mod map_reader;
mod plugins;
mod project;
mod sections;
mod server;
mod snapshot;
mod step;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

pub use self::document::Document;
use self::map_reader::MapReader;
use super::yaml::{MapEntry, Node, NodeContent};
use super::{Binding, FromValue, Rondo, Setting, TemplatedValue};
use crate::base::diagnostic::{Code, Diagnostic, Span, Spanned};
use crate::base::value::{ValueKind, validate_variable_name};

struct Parser<'a> {
    /// The plugin words that name an action.
    step_kinds: &'a [&'a str],
    diagnostics: &'a mut Vec<Diagnostic>,
    /// The motifs parsed so far, by canonical path. `None` for one that could not be read.
    motifs: HashMap<PathBuf, Option<Arc<Rondo>>>,
    /// The files being parsed, from the rondo down to the current motif.
    open_files: Vec<OpenFile>,
    /// The key of the hook whose steps are being parsed.
    hook: Option<String>,
}

struct OpenFile {
    canonical_path: PathBuf,
    /// The path as messages show it.
    path: PathBuf,
}

impl Parser<'_> {
    fn report(&mut self, code: Code, span: &Span, message: impl Into<String>) {
        self.diagnostics.push(Diagnostic::error(code, message).at(span));
    }

    /// Reports an error and returns `None`.
    fn reject<T>(&mut self, code: Code, span: &Span, message: impl Into<String>) -> Option<T> {
        self.report(code, span, message);
        None
    }

    fn ok_or_report<T>(&mut self, result: Result<T, Diagnostic>, span: &Span) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(error) => {
                self.diagnostics.push(error.at(span));
                None
            }
        }
    }

    /// Reports that the value of `key` is not of the `wanted` kind, and returns `None`.
    fn reject_kind<T>(&mut self, key: &str, wanted: &str, node: &Node) -> Option<T> {
        if !node.is_blank() {
            let message = format!("`{key}` takes {wanted}, not {}", node.kind());
            return self.reject(Code::InvalidValue, &node.span, message);
        }
        // The YAML loader may have reported already why there is no value.
        let is_on_same_line = |diagnostic: &Diagnostic| {
            diagnostic.span.source == node.span.source && diagnostic.span.start.line == node.span.start.line
        };
        if !self.diagnostics.iter().any(is_on_same_line) {
            self.report(Code::InvalidValue, &node.span, format!("`{key}` has no value; it takes {wanted}"));
        }
        None
    }

    fn entries<'n>(&mut self, key: &str, node: &'n Node) -> Option<&'n [MapEntry]> {
        match &node.content {
            NodeContent::Map(entries) => Some(entries),
            _ => self.reject_kind(key, "a map", node),
        }
    }

    fn map_reader<'n>(&mut self, key: &str, node: &'n Node) -> Option<MapReader<'n>> {
        self.entries(key, node).map(MapReader::new)
    }

    /// The text of any scalar, so `1.10` stays `1.10`.
    fn text(&mut self, key: &str, node: &Node) -> Option<Spanned<String>> {
        match &node.content {
            NodeContent::Scalar { text, .. } if !node.is_blank() => {
                Some(Spanned::new(text.to_string(), &node.span))
            }
            _ => self.reject_kind(key, "text", node),
        }
    }

    fn text_of(&mut self, entry: &MapEntry) -> Option<Spanned<String>> {
        self.text(&entry.key, &entry.value)
    }

    /// Text that may hold no template, because it is needed before any variable has a value.
    fn fixed_text(&mut self, key: &str, node: &Node) -> Option<Spanned<String>> {
        let text = self.text(key, node)?;
        if text.contains("{{") {
            self.reject(Code::InvalidValue, &text.span, format!("`{key}` takes no template"))
        } else {
            Some(text)
        }
    }

    fn templated_text(&mut self, entry: &MapEntry) -> Option<Spanned<TemplatedValue>> {
        self.text_of(entry).map(|text| Spanned::new(TemplatedValue::text(&text), &text.span))
    }

    /// The path of a file to read or write.
    fn file_path(&mut self, entry: &MapEntry) -> Option<Spanned<TemplatedValue>> {
        let path = self.text_of(entry)?;
        if path.is_empty() {
            return self.reject(Code::InvalidValue, &path.span, format!("`{}` needs a path", *entry.key));
        }
        Some(Spanned::new(TemplatedValue::text(&path), &path.span))
    }

    fn variable_name(&mut self, entry: &MapEntry) -> Option<Spanned<String>> {
        let name = self.text_of(entry)?;
        self.valid_name(name)
    }

    fn valid_name(&mut self, name: Spanned<String>) -> Option<Spanned<String>> {
        self.ok_or_report(validate_variable_name(&name), &name.span)?;
        Some(name)
    }

    /// A boolean that is `false` when the key is missing.
    fn flag(&mut self, entry: Option<&MapEntry>) -> bool {
        let Some(entry) = entry else { return false };
        let flag = bool::from_value(&entry.value.templated_value().as_written());
        self.ok_or_report(flag, &entry.value.span).unwrap_or(false)
    }

    fn setting<T: FromValue>(&mut self, entry: &MapEntry) -> Option<Setting<T>> {
        let value = entry.value.templated_value();
        match value.fixed() {
            Some(fixed) => self.ok_or_report(T::from_value(fixed), &value.span).map(Setting::Fixed),
            None => Some(Setting::Templated(Box::new(value))),
        }
    }

    /// One of a few words, each with its meaning. `noun` says in the error what the words are.
    fn choice<T: Copy>(&mut self, entry: &MapEntry, noun: &str, choices: &[(&str, T)]) -> Option<T> {
        let word = self.text_of(entry)?;
        let chosen = choices.iter().find(|(name, _)| *name == *word);
        if chosen.is_none() {
            let unknown = Diagnostic::error(Code::InvalidValue, format!("unknown {noun} `{}`", *word));
            self.diagnostics
                .push(unknown.at(&word.span).suggest(&word, choices.iter().map(|(name, _)| *name)));
        }
        chosen.map(|(_, meaning)| *meaning)
    }

    /// Takes a key that a plugin may have as a step kind of its own, and then keeps.
    fn take_unless_plugin_word<'n>(
        &self,
        keys: &mut MapReader<'n>,
        key: &'static str,
    ) -> Option<&'n MapEntry> {
        if keys.has(key) && self.step_kinds.contains(&key) { None } else { keys.take(key) }
    }

    /// A list or a map, or a template that must expand to one.
    fn collection(&mut self, entry: &MapEntry, kind: ValueKind) -> Option<Spanned<TemplatedValue>> {
        let value = entry.value.templated_value();
        if entry.value.kind() == kind || matches!(value.value, TemplatedValue::Template(_)) {
            return Some(value);
        }
        self.reject_kind(&entry.key, &kind.to_string(), &entry.value)
    }

    /// A map of names to values. A key with nothing under it counts as an empty map.
    fn bindings(&mut self, entry: Option<&MapEntry>) -> Vec<Binding> {
        let Some(entry) = unless_blank(entry) else { return Vec::new() };
        let entries = self.entries(&entry.key, &entry.value).unwrap_or_default();
        entries
            .iter()
            .map(|entry| Binding { name: entry.key.clone(), value: entry.value.templated_value() })
            .collect()
    }
}

/// Treats a key with no value as a missing key.
fn unless_blank(entry: Option<&MapEntry>) -> Option<&MapEntry> {
    entry.filter(|entry| !entry.value.is_blank())
}

/// Parses every node and leaves out those with errors. `collect` is avoided because it allocates
/// room for four items, and most lists in a step have one.
fn parse_each<N, T>(nodes: &[N], parse: impl FnMut(&N) -> Option<T>) -> Vec<T> {
    let mut parsed = Vec::with_capacity(nodes.len());
    parsed.extend(nodes.iter().filter_map(parse));
    parsed
}
