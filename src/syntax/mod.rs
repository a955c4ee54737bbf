//! A rondo file as a tree with source spans. Nothing here knows about servers or plugins.
//!
//! Start with [`Rondo`] and [`Step`]. `yaml` reads the text and `parse` builds the tree, through
//! [`Document`]. `edit` rewrites the snapshots in a file, and `write` writes new YAML.

mod auth;
mod edit;
mod key_order;
mod parse;
mod plugin_declaration;
mod project;
mod sections;
mod server;
mod step;
mod templated_value;
pub mod write;
pub mod yaml;

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

pub use auth::{AuthFields, AuthSpec};
pub use edit::with_results;
pub use parse::Document;
pub use plugin_declaration::{Access, Allowance, PluginDeclaration, PluginReference};
pub use project::{AuditChecks, CheckList, FlagDefault, PARENT_PROJECT_VARIABLE, ProjectSettings};
pub use sections::{DataSource, Sections, Test};
pub use server::{DEFAULT_SERVER, ServerSpec};
pub use step::*;
pub use templated_value::{FromValue, Setting, TemplatedValue};

use crate::base::diagnostic::{Diagnostic, Source, Spanned};
use crate::base::value::Value;

/// The variables that every file starts with.
pub const BUILT_IN_NAMES: [&str; 3] = ["rondo_dir", "temp_dir", "run_id"];
/// The variables for the start of a run.
pub const TIME_NAMES: [&str; 2] = ["now", "today"];
/// The variable for the folder of a project.
pub const PROJECT_DIR: &str = "project_dir";
/// The variable for a port that nothing listens on. Only a server's settings have it.
pub const FREE_PORT: &str = "free_port";

/// The size limit for a rondo or a motif.
pub const MAX_RONDO_BYTES: usize = 64 << 20;

/// A parsed rondo, motif or project file.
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
    pub tags: Vec<String>,
    pub is_strict: bool,
    pub data: Option<DataSource>,
    /// The steps of the hooks and of all tests. `sections` says which are which.
    pub steps: Vec<Arc<Step>>,
    pub sections: Sections,
    /// Whether this is an `ocarina.yaml`, whose only steps are its `setup` and `teardown`.
    pub is_project: bool,
    pub audit: AuditChecks,
    /// The project that the rondo belongs to.
    pub project: Option<Arc<Rondo>>,
    /// How many steps there are, with a motif counted at each of its uses.
    step_count: usize,
    absolute_folder: OnceLock<Value>,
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
        Self {
            servers: vec![ServerSpec::unspecified()],
            step_count: steps.len(),
            sections: Sections { body: 0..steps.len(), ..Sections::default() },
            steps,
            ..Self::default()
        }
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

    /// Its `name`, or else its path.
    pub fn title(&self) -> Cow<'_, str> {
        self.name.as_deref().map_or_else(|| self.path().to_string_lossy(), Cow::from)
    }

    pub fn folder(&self) -> &Path {
        self.source.as_ref().map_or(Path::new(""), |source| source.folder())
    }

    /// The value of `rondo_dir` or `project_dir`. It is kept, because each data row needs it.
    pub fn absolute_folder(&self) -> Value {
        let value = self.absolute_folder.get_or_init(|| {
            let folder = Path::new(".").join(self.folder());
            let folder = std::path::absolute(&folder).unwrap_or(folder);
            // Going through the components drops a trailing slash.
            Value::string(folder.components().as_path().display().to_string())
        });
        value.clone()
    }

    /// Whether `--server NAME=…` means this server. The name can be the server's key, `default` for
    /// the only server or a project's first, or the name under its `use:` if no server has that key.
    pub fn server_matches_name(&self, server: &ServerSpec, name: &str) -> bool {
        let uses_name = || server.base.as_ref().is_some_and(|base| base.written_text() == name);
        let is_default = self.servers.len() == 1 || server.is_project_default;
        *server.key == name
            || (self.server_index(name).is_none() && ((name == DEFAULT_SERVER && is_default) || uses_name()))
    }

    pub fn has_shared_server(&self) -> bool {
        self.servers.iter().any(|server| server.is_shared)
    }

    pub fn server_index(&self, key: &str) -> Option<usize> {
        self.servers.iter().position(|server| *server.key == key)
    }
}

/// Reads YAML that is plain data, in which `{{` is no template.
pub fn read_yaml_data(source: &Arc<Source>) -> Result<Value, Diagnostic> {
    let mut diagnostics = Vec::new();
    let root = yaml::load(source, &mut diagnostics)?;
    match diagnostics.into_iter().find(Diagnostic::is_error) {
        Some(error) => Err(error),
        None => Ok(root.templated_value().as_written()),
    }
}
