use std::ops::{Deref, Range};
use std::path::Path;
use std::sync::Arc;

use super::Source;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// From 1.
    pub line: u32,
    /// In characters, from 0.
    pub column: u32,
}

/// A stretch of a file. The default is nowhere, for what came from the command line.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub source: Option<Arc<Source>>,
    pub start: Position,
    pub end: Position,
}

impl Span {
    pub fn to(&self, other: &Self) -> Self {
        // An alias puts a value before its key, and then the key alone is the place to look.
        Self { end: other.end.max(self.end), ..self.clone() }
    }

    pub fn path(&self) -> Option<&Path> {
        self.source.as_ref().map(|source| source.path.as_path())
    }

    /// Empty for nowhere.
    pub fn file(&self) -> String {
        self.path().map(|path| path.display().to_string()).unwrap_or_default()
    }

    /// Such as `clock.yaml:11:28`. Empty for nowhere.
    pub fn location(&self) -> String {
        self.path()
            .map(|path| format!("{}:{}:{}", path.display(), self.start.line, self.start.column + 1))
            .unwrap_or_default()
    }

    /// The line where the span starts, and the bytes of it that the span covers.
    pub fn first_line(&self) -> Option<(&str, Range<usize>)> {
        let line = self.source.as_ref()?.line(self.start.line);
        let offset = |column: u32| line.char_indices().nth(column as usize).map_or(line.len(), |(at, _)| at);
        let start = offset(self.start.column);
        let end = if self.end.line == self.start.line { offset(self.end.column) } else { line.len() };
        Some((line, start..start + line[start..end.max(start)].trim_end().len()))
    }
}

#[derive(Clone, Debug)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

impl<T> Spanned<T> {
    pub fn new(value: T, span: &Span) -> Self {
        Self { value, span: span.clone() }
    }
}

impl<T> Deref for Spanned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}
