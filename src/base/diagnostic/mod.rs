//! The errors and warnings that users read.
//!
//! Start with [`Diagnostic`]: a [`Code`], a message, a [`Span`] in a [`Source`] file, and notes.

mod code;
mod nearest;
mod source;
mod span;

pub use code::Code;
pub use nearest::nearest;
pub use source::{Source, first_non_text};
pub use span::{FilePosition, Position, Span, Spanned};

use crate::base::secrets::{appear_in, mask};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Severity {
    Error,
    Warning,
}

/// An error or a warning for the user.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[error("{message}")]
pub struct Diagnostic {
    pub code: Code,
    pub severity: Severity,
    pub message: String,
    pub span: Span,
    pub notes: Vec<Note>,
    pub suggestion: Option<Box<Suggestion>>,
}

/// A misspelt name with the one that was probably meant, which an editor offers as a fix.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Suggestion {
    pub written: String,
    pub meant: String,
}

/// An extra line under a diagnostic's message, shown as `label: text`.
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
            suggestion: None,
        }
    }

    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self::error(code, message).into_warning()
    }

    pub fn into_warning(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }

    /// Sets the span unless there is one already, since the first comes from the code nearest to the cause.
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

    pub fn did_you_mean(mut self, written: &str, meant: &str) -> Self {
        self.suggestion = Some(Box::new(Suggestion { written: written.to_owned(), meant: meant.to_owned() }));
        self.help(format!("did you mean `{meant}`?"))
    }

    /// Suggests the name that is nearest to `unknown`, or lists all `names` if none is near.
    pub fn suggest<'a>(self, unknown: &str, names: impl IntoIterator<Item = &'a str>) -> Self {
        let names: Vec<&str> = names.into_iter().collect();
        match nearest(unknown, names.iter().copied()) {
            Some(name) => self.did_you_mean(unknown, name),
            None if names.is_empty() => self,
            None => self.note("known", names.join(", ")),
        }
    }

    /// A copy with no secret in its message or notes.
    pub fn masked(&self) -> Self {
        let mask_note = |note: &Note| Note { label: note.label, text: mask(&note.text).into_owned() };
        Self {
            message: mask(&self.message).into_owned(),
            notes: self.notes.iter().map(mask_note).collect(),
            code: self.code,
            severity: self.severity,
            span: self.span.clone(),
            suggestion: self
                .suggestion
                .clone()
                .filter(|both| !appear_in(&both.written) && !appear_in(&both.meant)),
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    fn error() -> Diagnostic {
        Diagnostic::error(Code::UnknownKey, "unknown key")
    }

    #[test]
    fn the_first_span_is_kept() {
        let source = Source::new(Path::new("a.yaml"), "one\ntwo\n".to_owned());
        let diagnostic = error().at(&Span::default()).at(&source.span_at(5)).at(&source.span_at(0));
        assert_eq!(diagnostic.span.location(), "a.yaml:2:2");
    }

    #[test]
    fn suggest_gives_the_nearest_name_or_else_all_names() {
        assert_eq!(
            error().suggest("tol", ["tool", "args"]).notes,
            error().help("did you mean `tool`?").notes
        );
        assert_eq!(error().suggest("banana", ["tool", "args"]), error().note("known", "tool, args"));
        assert_eq!(error().suggest("banana", []), error());
    }
}
