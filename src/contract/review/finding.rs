//! One problem that a review finds with a call.

use serde::Serialize;

use crate::base::diagnostic::Diagnostic;
use crate::schema::ViolationKind;

/// It serializes as the `kind` in the output of `ocarina diff --output json`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum FindingKind {
    /// The server has no such tool, prompt or resource.
    #[serde(rename = "gone")]
    NotOffered,
    #[serde(rename = "argument_required")]
    MissingArgument,
    #[serde(rename = "argument_gone")]
    UnknownArgument,
    #[serde(rename = "argument_retyped")]
    InvalidArgument,
    /// A grab asks for a field that the tool's `outputSchema` does not have.
    #[serde(rename = "grab")]
    ImpossibleGrab,
    /// The arguments could not be checked, because their schema cannot be compiled.
    #[serde(rename = "unchecked")]
    NotChecked,
}

impl From<ViolationKind> for FindingKind {
    fn from(kind: ViolationKind) -> Self {
        match kind {
            ViolationKind::Missing => Self::MissingArgument,
            ViolationKind::Unknown => Self::UnknownArgument,
            ViolationKind::Invalid => Self::InvalidArgument,
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Finding {
    pub kind: FindingKind,
    /// The tool, prompt or resource, after its server's key if the rondo has several servers.
    pub subject: String,
    /// The dotted path of the argument that the finding is about.
    pub argument: Option<String>,
    /// The likely new name of a tool or prompt that is not offered.
    pub successor: Option<String>,
    /// An error if the step would fail, and otherwise a warning.
    pub diagnostic: Diagnostic,
}
