use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

/// What a plugin's `describe` returns. Keys that are not known here are ignored, since that is
/// how the contract grows.
#[derive(Debug, Deserialize, Serialize)]
pub struct Manifest {
    pub name: String,
    pub version: String,
    #[serde(default)]
    pub description: String,
    pub provides: Vec<Entry>,
}

#[derive(Debug, Deserialize, Serialize)]
pub struct Entry {
    pub kind: Kind,
    pub name: String,
    #[serde(default)]
    pub summary: String,
    /// A JSON Schema.
    #[serde(default = "any_config")]
    pub config: Json,
    /// The config is code, so no templates are expanded in it.
    #[serde(default, skip_serializing)]
    pub literal: bool,
    /// Makes the step a negative test.
    #[serde(default, skip_serializing)]
    pub expects_error: bool,
    /// Lets such a test call a tool that the server does not list.
    #[serde(default, skip_serializing)]
    pub expects_rejection: bool,
    /// The step always talks to its server, which must therefore be known before the run.
    #[serde(default, skip_serializing)]
    pub uses_server: bool,
    /// The only form of the subject that is read.
    #[serde(default, skip_serializing)]
    pub subject: Option<SubjectForm>,
}

fn any_config() -> Json {
    Json::Bool(true)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Selector,
    Assertion,
    Step,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SubjectForm {
    Text,
    Json,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Assertion, Self::Selector, Self::Step];

    /// The core's own words in the map where a rondo writes a name of this kind.
    pub fn neighbours(self) -> &'static [&'static str] {
        match self {
            Self::Selector => &["default"],
            Self::Assertion => &["grab", "exists", "not", "message"],
            Self::Step => &[],
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Selector => "selector",
            Self::Assertion => "assertion",
            Self::Step => "step",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}
