//! A rondo file as a tree with source spans. Nothing here knows a server or a plugin.

mod edit;
mod key_order;
mod parse;
mod plugin_declaration;
mod server;
mod step;
mod tags;
mod templated_value;
mod walk;
pub mod write;
mod yaml;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub use edit::with_results;
pub use parse::Document;
pub use plugin_declaration::{Access, Allowance, PluginDeclaration, PluginReference};
pub use server::{AuthSpec, DEFAULT_SERVER, ServerSpec};
pub use step::*;
pub use tags::{Standing, TagFilter};
pub use templated_value::{FromValue, Setting, TemplatedValue};

use crate::base::diagnostic::{Source, Spanned};

/// The variables that every file starts with.
pub const BUILT_IN_NAMES: [&str; 3] = ["rondo_dir", "temp_dir", "run_id"];

/// In bytes, for a rondo or a motif.
pub const MAX_RONDO_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct Rondo {
    pub source: Option<Arc<Source>>,
    pub name: Option<String>,
    pub description: Option<String>,
    /// `keys`, and the defaults of `params`.
    pub keys: Vec<Binding>,
    pub params: Vec<Param>,
    pub returns: Option<Spanned<String>>,
    /// The first is the default.
    pub servers: Vec<ServerSpec>,
    pub timeout: Option<Setting<Duration>>,
    pub keep_going: bool,
    pub llm: Vec<LlmRound>,
    /// Variables, and `env.NAME`s.
    pub secrets: Vec<Spanned<String>>,
    /// Those of this file and of its motifs.
    all_secrets: HashSet<String>,
    pub snapshot: Option<SnapshotSettings>,
    pub steps: Vec<Step>,
    /// How many steps there are, with a motif counted at each of its uses.
    size: usize,
}

pub struct Binding {
    pub name: Spanned<String>,
    pub value: Spanned<TemplatedValue>,
}

pub struct Param {
    pub name: Spanned<String>,
    /// One of JSON Schema's type names.
    pub type_name: Option<String>,
    pub description: Option<String>,
    pub required: bool,
}

/// A recorded answer to a sampling request.
pub struct LlmRound {
    pub prompt: String,
    pub response: String,
    pub model: Option<String>,
}

impl Rondo {
    /// For a server that the command line gives, as `default`.
    pub fn from_steps(steps: Vec<Step>) -> Self {
        Self { servers: vec![ServerSpec::unspecified()], size: steps.len(), steps, ..Self::default() }
    }

    pub fn is_secret(&self, variable: &str) -> bool {
        !self.all_secrets.is_empty() && self.all_secrets.contains(variable)
    }

    pub fn secret_names(&self) -> impl Iterator<Item = &str> {
        self.all_secrets.iter().map(String::as_str)
    }

    pub fn path(&self) -> &Path {
        self.source.as_ref().map_or(Path::new(""), |source| &source.path)
    }

    pub fn folder(&self) -> &Path {
        self.source.as_ref().map_or(Path::new(""), |source| source.folder())
    }

    /// Whether `--server NAME=…` means this server: by its key, as a lone one's `default`, or else
    /// by the configured name that it uses.
    pub fn server_matches_name(&self, server: &ServerSpec, name: &str) -> bool {
        let uses_name = || server.base.as_ref().is_some_and(|base| base.written_text() == name);
        *server.key == name
            || (name == DEFAULT_SERVER && self.servers.len() == 1)
            || (self.server_index(name).is_none() && uses_name())
    }

    pub fn server_index(&self, key: &str) -> Option<usize> {
        self.servers.iter().position(|server| *server.key == key)
    }
}
