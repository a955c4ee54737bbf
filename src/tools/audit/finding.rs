//! What a rule objects to, and what an audit reports.

use std::path::PathBuf;

use serde_json::Value as Json;

use super::call::AuditCall;
use super::rules::Rule;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FindingSeverity {
    #[default]
    Error,
    Warning,
}

/// What a rule says about one definition or one reply.
#[derive(Clone, Debug, Default)]
pub struct Symptom {
    pub severity: FindingSeverity,
    pub message: String,
    /// Symptoms of one rule and target are one finding if this is the same.
    pub cause: String,
    /// The end of a stack trace, or other text that shows the fault.
    pub evidence: Option<String>,
    /// It is there if the fault is not that of the call that showed it.
    pub target: Option<String>,
    /// Whether seeing it once proves it. A timeout, for one, may come from a busy machine.
    pub is_certain: bool,
    /// How a rondo fails on it. It is `None` if no rondo can.
    pub check: Option<RondoCheck>,
}

#[derive(Clone, Debug)]
pub enum RondoCheck {
    /// The last step has to succeed.
    Succeeds,
    /// The last step's `expect`.
    Expect(Json),
    /// The same, on the raw result.
    ExpectOfRaw(Json),
    /// The rondo is strict, and the last step may get an error.
    Strict,
    /// The part of the output that this selects has to be as in the first read.
    Unchanged(Json),
}

pub struct AuditFinding {
    pub rule: &'static Rule,
    /// The tool's or prompt's name, the resource's URI, or nothing for the server itself.
    pub target: String,
    pub symptom: Symptom,
    /// The calls that show it, if any do.
    pub steps: Vec<PlayedCall>,
    /// The reproducer, once it has been written.
    pub rondo: Option<PathBuf>,
}

/// A call with what a rondo needs to know about how it went.
#[derive(Clone)]
pub struct PlayedCall {
    pub call: AuditCall,
    pub has_succeeded: bool,
    /// As in [`Observation`](super::call::Observation).
    pub questions: Vec<bool>,
}

impl Symptom {
    pub fn error(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self { severity: FindingSeverity::Warning, ..Self::error(message) }
    }

    pub fn about(self, target: &str) -> Self {
        Self { target: Some(target.to_owned()), ..self }
    }

    pub fn expecting(self, checks: Json) -> Self {
        Self { check: Some(RondoCheck::Expect(checks)), ..self }
    }
}

impl AuditFinding {
    pub fn new(rule: &'static Rule, target: &str, symptom: Symptom) -> Self {
        Self { rule, target: target.to_owned(), symptom, steps: Vec::new(), rondo: None }
    }

    pub fn is_error(&self) -> bool {
        self.symptom.severity == FindingSeverity::Error
    }

    pub fn shown_target(&self) -> &str {
        if self.target.is_empty() { "the server" } else { &self.target }
    }
}
