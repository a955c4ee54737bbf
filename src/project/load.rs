//! Reading rondo files and loading their plugins.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexSet;

use super::files::find_yaml_files;
use crate::base::diagnostic::{Code, Diagnostic, nearest};
use crate::base::secrets;
use crate::engine::RunContext;
use crate::mcp::NamedServers;
use crate::plugin::{Loader, Registry, WordKind};
use crate::syntax::{DEFAULT_SERVER, Document, PluginReference, Rondo, ServerSpec};

/// A parsed rondo file with its plugins.
pub struct LoadedRondo {
    pub path: PathBuf,
    /// It is `None` if an error left no tree.
    pub(super) rondo: Option<Arc<Rondo>>,
    pub(super) registry: Arc<Registry>,
    /// The errors and warnings from reading the file.
    pub(super) diagnostics: Vec<Diagnostic>,
    pub(super) motif_files: Vec<PathBuf>,
    /// The files under `plugins`, whether or not they could be loaded.
    pub(super) plugin_files: Vec<PathBuf>,
    /// Whether it is some other YAML, with none of a rondo's main keys.
    is_foreign: bool,
}

/// Loads the rondos at these paths, each once. Errors in a rondo stay with it. Those about the paths or
/// about `--server` are added to `diagnostics`.
pub async fn load_suite(
    paths: &[PathBuf],
    context: &RunContext,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<LoadedRondo> {
    let mut files = Vec::new();
    for file in find_yaml_files(paths, diagnostics) {
        files.push((LoadedRondo::read(file.path, context).await, file.is_named));
    }
    let motif_files: HashSet<PathBuf> =
        files.iter().flat_map(|(loaded, _)| loaded.motif_files.clone()).collect();
    let is_motif =
        |loaded: &LoadedRondo| loaded.path.canonicalize().is_ok_and(|path| motif_files.contains(&path));

    let mut suite = Vec::new();
    for (loaded, is_named) in files {
        if !is_named && loaded.is_foreign {
            let message = format!("{} is not a rondo, and is left out", loaded.path.display());
            diagnostics.push(Diagnostic::warning(Code::NothingToRun, message));
        } else if is_named || !is_motif(&loaded) {
            suite.push(loaded);
        }
    }
    if suite.is_empty() && !diagnostics.iter().any(Diagnostic::is_error) {
        let paths: Vec<String> = paths.iter().map(|path| path.display().to_string()).collect();
        let message = format!("there is no rondo in {}", paths.join(" or "));
        diagnostics.push(Diagnostic::error(Code::NothingToRun, message));
    }
    for redirect in &context.options.redirects {
        if let Err(error) = accept_redirect(&redirect.name, &mut suite) {
            diagnostics.push(error);
        }
    }
    suite
}

/// Loads the rondo for a command that takes one file and no folder.
pub async fn load_rondo(path: &Path, context: &RunContext) -> Result<LoadedRondo, Diagnostic> {
    if path.is_dir() {
        return Err(Diagnostic::error(
            Code::Usage,
            format!("{} is a folder; give one rondo", path.display()),
        ));
    }
    let mut diagnostics = Vec::new();
    let mut loaded = load_suite(&[path.to_owned()], context, &mut diagnostics).await.remove(0);
    loaded.diagnostics.append(&mut diagnostics);
    Ok(loaded)
}

impl LoadedRondo {
    /// A rondo that comes from no file, and uses only the bundled plugins.
    pub fn in_memory(rondo: Rondo) -> Self {
        Self {
            rondo: Some(rondo.into()),
            registry: Registry::bundled().into(),
            ..Self::empty(PathBuf::new())
        }
    }

    /// The files that playing this rondo reads, which no output may replace.
    pub fn input_files(&self) -> Vec<PathBuf> {
        let config_files = NamedServers::config_paths(self.path.parent().unwrap_or(Path::new("")));
        [vec![self.path.clone()], self.motif_files.clone(), self.plugin_files.clone(), config_files].concat()
    }

    fn empty(path: PathBuf) -> Self {
        Self {
            path,
            rondo: None,
            registry: Registry::of([]).into(),
            diagnostics: Vec::new(),
            motif_files: Vec::new(),
            plugin_files: Vec::new(),
            is_foreign: false,
        }
    }

    async fn read(path: PathBuf, context: &RunContext) -> Self {
        let mut loaded = Self::empty(path);
        let diagnostics = &mut loaded.diagnostics;
        let Some(document) = Document::load(&loaded.path, diagnostics) else {
            loaded.is_foreign = Document::is_data_list(&loaded.path);
            return loaded;
        };
        loaded.is_foreign = document.is_foreign();

        let yaml_diagnostics = diagnostics.len();
        let declarations = document.plugins(diagnostics);
        for declaration in &declarations {
            if let PluginReference::Source { source, .. } = &declaration.reference {
                loaded.plugin_files.push(document.folder().join(source.as_str()));
            }
        }
        let loader = Loader { sandbox: &context.sandbox, environment: &context.environment };
        loaded.registry = loader.registry(&declarations, document.folder(), diagnostics).await.into();
        // If a plugin is missing, parsing would add an error for every use of its words.
        if diagnostics[yaml_diagnostics..].iter().any(Diagnostic::is_error) {
            return loaded;
        }

        let (rondo, motif_files) = document.into_rondo(&loaded.registry.words(WordKind::Step), diagnostics);
        loaded.rondo = rondo.map(Arc::new);
        loaded.motif_files = motif_files;
        for name in loaded.rondo.iter().flat_map(|rondo| rondo.secret_names()) {
            if let Some(variable) = name.strip_prefix("env.")
                && let Some(value) = context.environment.get(variable)
            {
                secrets::add(&value);
            }
        }
        loaded
    }
}

/// Checks that `--server NAME=…` applies to at least one rondo. For `default`, a rondo with no server gets one.
fn accept_redirect(name: &str, suite: &mut [LoadedRondo]) -> Result<(), Diagnostic> {
    let mut rondos: Vec<&mut Rondo> =
        suite.iter_mut().filter_map(|loaded| Arc::get_mut(loaded.rondo.as_mut()?)).collect();
    for rondo in &mut rondos {
        if name == DEFAULT_SERVER && rondo.servers.is_empty() {
            rondo.servers.push(ServerSpec::unspecified());
        }
    }
    let has_server =
        |rondo: &&mut Rondo| rondo.servers.iter().any(|server| rondo.server_matches_name(server, name));
    if rondos.is_empty() || rondos.iter().any(has_server) {
        return Ok(());
    }
    let mut known = IndexSet::new();
    for server in rondos.iter().flat_map(|rondo| &rondo.servers) {
        known.insert(server.key.value.clone());
        known
            .extend(server.base.iter().filter(|base| base.fixed().is_some()).map(|base| base.written_text()));
    }
    let known: Vec<&str> = known.iter().map(String::as_str).collect();
    let message = format!("`--server` names `{name}`, and no rondo has such a server");
    let mut error = Diagnostic::error(Code::UnknownServer, message);
    if let Some(nearest) = nearest(name, known.iter().copied()) {
        error = error.help(format!("did you mean `{nearest}`?"));
    }
    Err(if known.is_empty() { error } else { error.note("known", known.join(", ")) })
}
