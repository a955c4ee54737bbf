//! A rondo file as a tree with source spans. Nothing here knows about servers or plugins.
//!
//! Start with [`Rondo`] and [`Step`]. `yaml` reads the text and `parse` builds the tree, through
//! [`Document`]. `edit` rewrites the snapshots in a file, and `write` writes new YAML.

mod edit;
mod key_order;
mod parse;
mod plugin_declaration;
mod server;
mod step;
mod templated_value;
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
pub use templated_value::{FromValue, Setting, TemplatedValue};

use crate::base::diagnostic::{Source, Spanned};

/// The variables that every file starts with.
pub const BUILT_IN_NAMES: [&str; 3] = ["rondo_dir", "temp_dir", "run_id"];

/// The size limit for a rondo or a motif.
pub const MAX_RONDO_BYTES: usize = 64 << 20;

/// A parsed rondo or motif file.
#[derive(Default)]
pub struct Rondo {
    pub source: Option<Arc<Source>>,
    pub name: Option<String>,
    pub description: Option<String>,
    /// `keys`, and the defaults of `params`.
    pub keys: Vec<Binding>,
    pub params: Vec<Param>,
    pub returns: Option<Spanned<String>>,
    /// The first server is the default.
    pub servers: Vec<ServerSpec>,
    pub timeout: Option<Setting<Duration>>,
    pub keep_going: bool,
    pub llm: Vec<LlmRound>,
    /// The names under `secrets:`. Each is a variable or `env.NAME`.
    pub secrets: Vec<Spanned<String>>,
    /// The secret names of this file and of its motifs.
    secrets_with_motifs: HashSet<String>,
    pub snapshot: Option<SnapshotSettings>,
    pub steps: Vec<Arc<Step>>,
    /// How many steps there are, with a motif counted at each of its uses.
    step_count: usize,
}

/// One entry of a map of names to values, such as `keys` or `env`.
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
    /// A rondo that was read from no file. Its one server, `default`, must come from the command line.
    pub fn from_steps(steps: Vec<Arc<Step>>) -> Self {
        Self { servers: vec![ServerSpec::unspecified()], step_count: steps.len(), steps, ..Self::default() }
    }

    pub fn is_secret(&self, variable: &str) -> bool {
        !self.secrets_with_motifs.is_empty() && self.secrets_with_motifs.contains(variable)
    }

    pub fn secret_names(&self) -> impl Iterator<Item = &str> {
        self.secrets_with_motifs.iter().map(String::as_str)
    }

    pub fn path(&self) -> &Path {
        self.source.as_ref().map_or(Path::new(""), |source| &source.path)
    }

    pub fn folder(&self) -> &Path {
        self.source.as_ref().map_or(Path::new(""), |source| source.folder())
    }

    /// Whether `--server NAME=…` means this server. The name can be the server's key, `default` for
    /// the only server, or the name under its `use:` if no server has that key.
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
