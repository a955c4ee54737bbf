//! Why a step failed, in the form that `retry`, `ignore_errors` and negative tests need.

use crate::base::diagnostic::{Code, Diagnostic, Span};
use crate::base::value::Value;
use crate::mcp::{McpError, McpErrorKind, RpcError};

#[derive(Clone)]
pub struct StepFailure {
    pub kind: FailureKind,
    pub diagnostics: Vec<Diagnostic>,
    /// The error's own text, if the server sent one.
    server_text: Option<Box<Value>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FailureKind {
    /// The server answered with an error. Only this can satisfy a negative test.
    ServerError,
    /// Another attempt might succeed.
    Transient,
    /// Another attempt would fail in the same way.
    Permanent,
    /// The server could not be started or reached.
    Unreachable,
    /// A step inside this block or motif failed, and has its own report.
    InnerStep,
    Interrupted,
}

impl StepFailure {
    pub fn new(kind: FailureKind, diagnostic: Diagnostic) -> Self {
        Self::with_all(kind, vec![diagnostic])
    }

    pub fn with_all(kind: FailureKind, diagnostics: Vec<Diagnostic>) -> Self {
        Self { kind, diagnostics, server_text: None }
    }

    pub fn server_error(message: String, server_text: Value) -> Self {
        Self {
            kind: FailureKind::ServerError,
            diagnostics: vec![Diagnostic::error(Code::ServerError, message)],
            server_text: Some(Box::new(server_text)),
        }
    }

    /// The diagnostics, with `span` on those that have no span yet.
    pub fn into_diagnostics_at(self, span: &Span) -> Vec<Diagnostic> {
        self.diagnostics.into_iter().map(|diagnostic| diagnostic.at(span)).collect()
    }

    /// Notes are about the whole step, so they go under the last diagnostic.
    pub fn note(&mut self, label: &'static str, text: impl Into<String>) {
        if let Some(last) = self.diagnostics.pop() {
            self.diagnostics.push(last.note(label, text));
        }
    }

    pub fn with_message(mut self, message: String) -> Self {
        if let Some(first) = self.diagnostics.first_mut() {
            first.message = message;
        }
        self
    }

    pub fn message(&self) -> &str {
        self.diagnostics.first().map_or("a step inside it failed", |first| &first.message)
    }

    /// What replaces the step's output under `ignore_errors` and in a negative test.
    pub fn output(&self) -> Option<Value> {
        match &self.server_text {
            Some(text) => Some(Value::clone(text)),
            None => self.diagnostics.first().map(|first| Value::string(first.message.as_str())),
        }
    }

    pub fn is_worth_retrying(&self) -> bool {
        !matches!(self.kind, FailureKind::Permanent | FailureKind::Interrupted)
    }
}

impl From<Diagnostic> for StepFailure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::new(FailureKind::Permanent, diagnostic)
    }
}

impl From<McpError> for StepFailure {
    fn from(error: McpError) -> Self {
        let McpErrorKind::Rpc(rpc_error) = &error.kind else {
            let kind = if error.is_transient() { FailureKind::Transient } else { FailureKind::Permanent };
            return Self::new(kind, error.into());
        };
        let message = format!("the server answered with an error: {error}");
        let mut failure = Self::server_error(message, Value::output(rpc_error.message.as_str()));
        if let Some(data) = rpc_error.raw.get("data") {
            failure.note("data", data.text());
        }
        if rpc_error.code == RpcError::MISSING_CAPABILITY {
            let help = "a capability is declared only where the rondo has `answers`, `llm` or `roots` for it";
            failure.note("help", help);
        }
        failure
    }
}
