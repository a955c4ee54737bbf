//! What every layer says when something is wrong: a sentence, a place in a file, and notes.

mod code;
mod nearest;
mod source;
mod span;

pub use code::Code;
pub use nearest::nearest;
pub use source::Source;
pub use span::{Position, Span, Spanned};

use crate::base::secrets::mask;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[error("{message}")]
pub struct Diagnostic {
    pub code: Code,
    pub severity: Severity,
    pub message: String,
    pub span: Span,
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Note {
    pub label: &'static str,
    pub text: String,
}

impl Diagnostic {
    pub fn error(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            severity: Severity::Error,
            message: message.into(),
            span: Span::default(),
            notes: Vec::new(),
        }
    }

    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, message) }
    }

    /// The first place given stays, as it comes from the code nearest to the cause.
    pub fn at(mut self, span: &Span) -> Self {
        if self.span.source.is_none() {
            self.span = span.clone();
        }
        self
    }

    pub fn note(mut self, label: &'static str, text: impl Into<String>) -> Self {
        self.notes.push(Note { label, text: text.into() });
        self
    }

    pub fn help(self, text: impl Into<String>) -> Self {
        self.note("help", text)
    }

    /// Offers the name nearest to `wrong`, or else all of them.
    pub fn suggest<'a>(self, wrong: &str, names: impl IntoIterator<Item = &'a str>) -> Self {
        let names: Vec<&str> = names.into_iter().collect();
        match nearest(wrong, names.iter().copied()) {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None if names.is_empty() => self,
            None => self.note("known", names.join(", ")),
        }
    }

    pub fn masked(&self) -> Self {
        let note = |note: &Note| Note { label: note.label, text: mask(&note.text).into_owned() };
        Self {
            message: mask(&self.message).into_owned(),
            notes: self.notes.iter().map(note).collect(),
            code: self.code,
            severity: self.severity,
            span: self.span.clone(),
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}
