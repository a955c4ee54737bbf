//! What a project's `ocarina.yaml` gives to its rondos.

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexSet;

use super::{Action, CheckGroup, Rondo, ServerSpec, SnapshotStore, Step, TemplatedValue};
use crate::base::diagnostic::Spanned;
use crate::base::value::Value;

/// The environment variable that tells a server which project has started it.
pub const PARENT_PROJECT_VARIABLE: &str = "OCARINA_PARENT_PROJECT";

/// The parts of a project that are needed before its plugins are loaded.
#[derive(Default)]
pub struct ProjectSettings {
    /// What a command with no path works on. The paths start at the working directory.
    pub rondos: Vec<Spanned<PathBuf>>,
    pub play: Vec<FlagDefault>,
    pub audit: Vec<FlagDefault>,
}

/// A team's own rules for `ocarina audit`.
#[derive(Default)]
pub struct AuditChecks {
    pub definitions: CheckList,
    pub results: CheckList,
}

#[derive(Default)]
pub struct CheckList {
    pub groups: Vec<CheckGroup>,
    /// One for each group.
    pub as_written: Vec<Value>,
}

/// One entry under `play` or `audit`.
pub struct FlagDefault {
    pub name: Spanned<String>,
    pub values: Vec<Spanned<String>>,
}

impl Rondo {
    /// Gives the rondo the project's secrets, and those of its servers that the rondo does not replace.
    pub fn join_project(&mut self, project: &Arc<Self>) {
        self.secrets_with_motifs.extend(project.secrets_with_motifs.iter().cloned());
        self.mark_fixed_secrets();

        let mut wanted = IndexSet::new();
        if self.servers.is_empty() {
            wanted.extend(project.servers.first().map(|first| first.key.value.clone()));
        }
        let has_own_default = wanted.is_empty();
        add_server_names(&self.steps, &mut wanted);
        for name in wanted {
            if let (None, Some(index)) = (self.server_index(&name), project.server_index(&name)) {
                let key = project.servers[index].key.clone();
                self.servers.push(ServerSpec {
                    base: Some(Spanned::new(TemplatedValue::Fixed(name.as_str().into()), &key.span)),
                    is_project_default: !has_own_default && index == 0,
                    ..ServerSpec::new(key)
                });
            }
        }
        for server in &mut self.servers {
            if let Some(definition) = server.fixed_base().and_then(|name| project.server_named(&name)) {
                server.from = server.from.or(definition.from);
                if server.error_if.is_empty() {
                    server.error_if = definition.error_if.clone();
                }
            }
        }
        self.project = Some(project.clone());
    }

    pub fn server_named(&self, key: &str) -> Option<&ServerSpec> {
        self.servers.iter().find(|server| *server.key == key)
    }

    /// The project's server that one of this rondo's servers names under `use`.
    pub fn project_server_behind(&self, server: &ServerSpec) -> Option<&ServerSpec> {
        self.project.as_ref()?.server_named(&server.fixed_base()?)
    }

    /// The file itself, and then its project.
    pub fn with_project(&self) -> impl DoubleEndedIterator<Item = &Self> {
        [Some(self), self.project.as_deref()].into_iter().flatten()
    }

    pub fn stores_snapshots_in_file(&self) -> bool {
        self.with_project().find_map(|file| file.snapshot.as_ref()?.store) == Some(SnapshotStore::File)
    }

    /// The project's file, which may be this one.
    pub fn project_file(&self) -> Option<&Self> {
        self.with_project().find(|file| file.is_project)
    }

    /// A diagnostic may quote the line that a secret is on, so it is marked before any key is evaluated.
    pub(super) fn mark_fixed_secrets(&self) {
        for key in &self.keys {
            if self.is_secret(&key.name)
                && let Some(value) = key.value.fixed()
            {
                value.mark_secret();
            }
        }
    }
}

fn add_server_names(steps: &[Arc<Step>], names: &mut IndexSet<String>) {
    for step in steps {
        names.extend(step.server.iter().map(|key| key.value.clone()));
        match &step.action {
            Action::Block(block) => {
                for members in [&block.steps, &block.rescue, &block.always] {
                    add_server_names(members, names);
                }
            }
            Action::Motif(motif) => add_server_names(&motif.rondo.steps, names),
            Action::Call(_) | Action::Plugin(_) | Action::Read(_) | Action::Run(_) => {}
        }
    }
}
