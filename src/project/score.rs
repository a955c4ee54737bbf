use std::path::PathBuf;

use indexmap::IndexSet;

use crate::analysis::{self, Findings, Inputs};
use crate::base::diagnostic::Diagnostic;
use crate::engine::{Engine, Stage};
use crate::plugin::{Loader, Registry, WordKind};
use crate::syntax::{Document, PluginReference, Rondo};

/// A rondo file with its plugins.
pub struct LoadedRondo {
    pub path: PathBuf,
    /// Missing where a mistake leaves nothing to go on with.
    pub rondo: Option<Rondo>,
    pub registry: Registry,
    /// Those that reading it found.
    pub diagnostics: Vec<Diagnostic>,
    pub(super) motifs: Vec<PathBuf>,
    /// Those under `plugins`, whether or not they could be loaded.
    pub(super) plugin_files: Vec<PathBuf>,
    /// It is YAML with none of a rondo's main keys.
    pub(super) is_foreign: bool,
}

impl LoadedRondo {
    pub fn of(rondo: Rondo) -> Self {
        Self { rondo: Some(rondo), registry: Registry::bundled(), ..Self::unread(PathBuf::new()) }
    }

    fn unread(path: PathBuf) -> Self {
        let (registry, motifs, plugin_files) = (Registry::of([]), Vec::new(), Vec::new());
        Self { path, rondo: None, registry, diagnostics: Vec::new(), motifs, plugin_files, is_foreign: false }
    }

    pub(super) async fn read(path: PathBuf, loader: &Loader<'_>) -> Self {
        let mut score = Self::unread(path);
        let diagnostics = &mut score.diagnostics;
        let Some(document) = Document::load(&score.path, diagnostics) else {
            return Self { is_foreign: Document::is_data_list(&score.path), ..score };
        };
        score.is_foreign = document.is_foreign();
        let before = diagnostics.len();
        let entries = document.plugins(diagnostics);
        for entry in &entries {
            if let PluginReference::Source { source, .. } = &entry.reference {
                score.plugin_files.push(document.folder().join(source.as_str()));
            }
        }
        score.registry = loader.registry(&entries, document.folder(), diagnostics).await;
        // Without one of its plugins, every word of that plugin would look like a mistake too.
        if !diagnostics[before..].iter().any(Diagnostic::is_error) {
            (score.rondo, score.motifs) =
                document.into_rondo(&score.registry.words(WordKind::Step), diagnostics);
        }
        let variables =
            score.rondo.iter().flat_map(Rondo::secret_names).filter_map(|name| name.strip_prefix("env."));
        variables
            .filter_map(|name| loader.environment.get(name))
            .for_each(|value| crate::base::secrets::add(&value));
        score
    }

    /// All that can be found with no server, in the order of the files. There is an engine unless
    /// one of those is an error.
    pub async fn prepare<'a>(&'a self, stage: Stage<'a>) -> (Option<Engine<'a>>, Vec<Diagnostic>) {
        self.prepare_heeding(stage, true).await
    }

    /// For a command that is about the servers, and need not be given what the steps need.
    pub async fn prepare_servers<'a>(&'a self, stage: Stage<'a>) -> (Option<Engine<'a>>, Vec<Diagnostic>) {
        self.prepare_heeding(stage, false).await
    }

    async fn prepare_heeding<'a>(
        &'a self,
        stage: Stage<'a>,
        heeds_steps: bool,
    ) -> (Option<Engine<'a>>, Vec<Diagnostic>) {
        let Some(rondo) = &self.rondo else { return (None, self.diagnostics.clone()) };
        let Stage { registry, sandbox, environment, options, .. } = stage;
        let inputs = Inputs {
            registry,
            sandbox,
            environment: (!options.offline).then_some(environment),
            tags: &options.tags,
            extra_vars: options.extra_vars.iter().map(|(name, _)| name.as_str()).collect(),
            is_replay: options.replay.is_some(),
            columns: &options.columns,
            header_hints: &options.header_hints,
            params_come_later: options.params_come_later,
        };
        let Findings { diagnostics, used_servers, uses_temp_dir } = analysis::check(rondo, &inputs).await;
        // A motif is checked for each of its uses, and an alias for each of its places.
        let mut found: IndexSet<Diagnostic> =
            self.diagnostics.iter().cloned().chain(diagnostics.into_iter().filter(|_| heeds_steps)).collect();
        let engine = Engine::prepare(rondo, stage, &used_servers, uses_temp_dir).await;
        for mistake in engine.as_ref().err().into_iter().flatten() {
            if !found.iter().any(|known| known.is_error() && known.span == mistake.span) {
                found.insert(mistake.clone());
            }
        }
        found.sort_by(|left, right| {
            (left.span.path(), left.span.start).cmp(&(right.span.path(), right.span.start))
        });
        (engine.ok().filter(|_| !found.iter().any(Diagnostic::is_error)), found.into_iter().collect())
    }
}
