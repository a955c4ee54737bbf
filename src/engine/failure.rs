use crate::base::diagnostic::{Code, Diagnostic, Span};
use crate::base::value::Value;
use crate::mcp::{self, McpErrorKind, RpcError};

#[derive(Clone)]
pub struct Failure {
    pub cause: Cause,
    pub diagnostics: Vec<Diagnostic>,
    /// The error's own text, where the server sent one.
    text: Option<Box<Value>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// The server answered with an error. Only this can satisfy a negative test.
    Answered,
    /// Something else that another attempt might get past.
    Transient,
    /// Something that another attempt would only meet again.
    Permanent,
    Unreachable,
    /// A step inside this block or motif, which has its own report.
    Member,
    Interrupted,
}

impl Failure {
    pub fn new(cause: Cause, diagnostic: Diagnostic) -> Self {
        Self::of(cause, vec![diagnostic])
    }

    pub fn of(cause: Cause, diagnostics: Vec<Diagnostic>) -> Self {
        Self { cause, diagnostics, text: None }
    }

    pub fn answered(message: String, text: Value) -> Self {
        Self {
            text: Some(Box::new(text)),
            ..Self::new(Cause::Answered, Diagnostic::error(Code::InvalidValue, message))
        }
    }

    pub fn at(self, span: &Span) -> Self {
        Self {
            diagnostics: self.diagnostics.into_iter().map(|diagnostic| diagnostic.at(span)).collect(),
            ..self
        }
    }

    /// Notes go under the last diagnostic, as they are about the whole step.
    pub fn note(&mut self, label: &'static str, text: impl Into<String>) {
        let last = self.diagnostics.pop();
        self.diagnostics.extend(last.map(|last| last.note(label, text)));
    }

    pub fn reworded(mut self, message: String) -> Self {
        if let Some(first) = self.diagnostics.first_mut() {
            first.message = message;
        }
        self
    }

    pub fn message(&self) -> &str {
        self.diagnostics.first().map_or("a step inside it failed", |first| &first.message)
    }

    /// What stands in for the output under `ignore_errors` and in a negative test.
    pub fn output(&self) -> Option<Value> {
        let message = || self.diagnostics.first().map(|first| Value::string(first.message.as_str()));
        self.text.as_deref().cloned().or_else(message)
    }

    pub fn is_worth_retrying(&self) -> bool {
        !matches!(self.cause, Cause::Permanent | Cause::Interrupted)
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::new(Cause::Permanent, diagnostic)
    }
}

impl From<mcp::McpError> for Failure {
    fn from(error: mcp::McpError) -> Self {
        match &error.kind {
            McpErrorKind::Rpc(refusal) => {
                let message = format!("the server answered with an error: {error}");
                let mut failure = Self::answered(message, Value::output(refusal.message.as_str()));
                if let Some(data) = refusal.raw.get("data") {
                    failure.note("data", data.text());
                }
                if refusal.code == RpcError::MISSING_CAPABILITY {
                    failure.note("help", "a capability is declared only where the rondo has `answers`, `llm` or `roots` for it");
                }
                failure
            }
            _ if error.is_transient() => Self::new(Cause::Transient, error.into()),
            _ => Self::new(Cause::Permanent, error.into()),
        }
    }
}
