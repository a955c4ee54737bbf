//! What the `ocarina plugin` commands share, and the shorter commands.

use std::path::Path;
use std::sync::Arc;

use super::info::describe_needs;
use super::scaffold::scaffold;
use super::staleness::staleness_warning;
use super::{Language, toolchain};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::environment::Environment;
use crate::base::files;
use crate::engine::{Event, EventSink, RunStatus, new_sandbox};
use crate::plugin::{
    Artifact, InstallScope, Loader, Plugin, PluginLocation, PluginSource, Sandbox, WordKind, allow_line,
    install, uninstall,
};
use crate::report::{self, Console, OutputOptions, TextReport, Verbosity, one_line, printable};
use crate::syntax::Access;

pub struct PluginManager<'a> {
    pub(super) console: &'a Arc<Console>,
    pub(super) sandbox: Arc<Sandbox>,
    events: EventSink,
    environment: Environment,
}

impl<'a> PluginManager<'a> {
    pub fn new(console: &'a Arc<Console>) -> Self {
        let events = report::event_sink(
            console,
            OutputOptions::default(),
            vec![Box::new(TextReport::new(Verbosity::Normal))],
        );
        Self { console, sandbox: new_sandbox(&events), events, environment: Environment::default() }
    }

    pub fn create(&self, name: &str, language: Language, kind: WordKind) -> Result<RunStatus, Diagnostic> {
        scaffold(name, language, kind)?;
        let source = language.layout().source_file;
        self.print_line(&format!(
            "created {name}: its function is in {source}, and its description in manifest.json"
        ));
        self.print_line(&format!(
            "next: cd {name} && ocarina plugin build && ocarina plugin test {name}.wasm"
        ));
        Ok(RunStatus::Passed)
    }

    /// The new plugin is loaded before it is written, so a broken one never replaces a good one.
    pub async fn build(&self, folder: &Path) -> Result<RunStatus, Diagnostic> {
        let mut warnings = Vec::new();
        let wasm = toolchain::build(folder, self.console, &mut warnings).await?;
        self.console.err(&format!("checking that its {} KiB load\n", wasm.len().div_ceil(1024)));
        let source = PluginSource::File(dunce::canonicalize(folder).unwrap_or_default());
        let plugin = self.loader().load_bytes(PluginLocation::Listed, source, wasm, None).await?;
        let path = folder.join(format!("{}.wasm", plugin.manifest.name));
        files::save(&path, plugin.wasm())?;
        self.print_line(&format!("built {} ({} KiB)", path.display(), plugin.wasm().len().div_ceil(1024)));
        for key in plugin.manifest.unknown_needs() {
            let warning =
                Diagnostic::warning(Code::InvalidPlugin, format!("`needs.{key}` gives the plugin nothing"));
            warnings.push(warning.suggest(key, Access::ALL.map(Access::key)));
        }
        Ok(self.report(&warnings))
    }

    pub async fn add(
        &self,
        source: &str,
        pinned_sha256: Option<&str>,
        scope: InstallScope,
    ) -> Result<RunStatus, Diagnostic> {
        let installation = install(&self.loader(), source, pinned_sha256, scope).await?;
        let manifest = &installation.plugin.manifest;
        let mut line =
            format!("added {} {} as {}", manifest.name, manifest.version, installation.path.display());
        if let Some(version) = &installation.replaced_version {
            line += &format!(", in place of {version}");
        }
        self.print_line(&line);
        self.print_line(&format!("sha256 {}", installation.plugin.sha256()));
        if manifest.needs().next().is_some() {
            self.print_line(&format!("a rondo that uses it has to grant {}", describe_needs(manifest)));
        }
        if let address @ PluginSource::Url(_) = PluginSource::new(source, Path::new("")) {
            self.print_lines_to_paste(&address, &installation.plugin);
        }
        Ok(self.report(&installation.finish(&self.sandbox).await))
    }

    /// The file is loaded first, so that nothing but a working plugin is published.
    pub async fn push(&self, file: &Path, address: &str) -> Result<RunStatus, Diagnostic> {
        let plugin =
            self.loader().load(PluginLocation::Listed, PluginSource::File(file.to_owned()), None).await?;
        let destination = PluginSource::Url(address.to_owned());
        let cannot_push =
            |error| Diagnostic::error(Code::InvalidPlugin, format!("cannot push to {destination}: {error}"));
        let warnings = Vec::from_iter(staleness_warning(file));
        self.report(&warnings);
        Artifact::at(address).await.map_err(cannot_push)?.push(&plugin).await.map_err(cannot_push)?;
        self.print_line(&format!(
            "pushed {} {} to {destination}",
            plugin.manifest.name, plugin.manifest.version
        ));
        self.print_lines_to_paste(&destination, &plugin);
        Ok(RunStatus::Passed)
    }

    fn print_lines_to_paste(&self, address: &PluginSource, plugin: &Plugin) {
        let mut lines = format!("plugins:\n  - source: {address}\n    sha256: {}\n", plugin.sha256());
        if plugin.manifest.needs().next().is_some() {
            lines += &format!("    {}\n", allow_line(&plugin.manifest));
        }
        self.console.out(&format!(
            "with these lines, a rondo or a project fetches it by itself:\n{}",
            printable(&lines)
        ));
        if address.has_hidden_parts() {
            self.print_line("the address's user, password or query is left out above, as it may be a secret");
        }
    }

    pub async fn remove(&self, name: &str, scope: InstallScope) -> Result<RunStatus, Diagnostic> {
        let path = uninstall(&self.loader(), name, scope).await?;
        self.print_line(&format!("removed {}", path.display()));
        Ok(RunStatus::Passed)
    }

    /// With no `targets`, it compiles all bundled and installed plugins.
    pub async fn compile(&self, targets: &[String]) -> Result<RunStatus, Diagnostic> {
        let loader = self.loader();
        let mut diagnostics = Vec::new();
        let mut registries = Vec::new();
        if targets.is_empty() {
            registries.push(loader.visible_to(None, &mut diagnostics).await);
        }
        for target in targets {
            if target.ends_with(".yaml") || target.ends_with(".yml") {
                registries.push(loader.visible_to(Some(Path::new(target)), &mut diagnostics).await);
            } else {
                registries.push(loader.single(target).await?);
            }
        }
        for plugin in registries.iter().flat_map(|registry| registry.plugins()) {
            match self.sandbox.optimise(plugin).await {
                Ok(()) => {
                    self.print_line(&format!("compiled {} {}", plugin.manifest.name, plugin.manifest.version))
                }
                Err(error) => diagnostics.push(error),
            }
        }
        Ok(self.report(&diagnostics))
    }

    /// Shows the diagnostics, and returns the status that they give the command.
    pub fn report(&self, diagnostics: &[Diagnostic]) -> RunStatus {
        for diagnostic in diagnostics {
            (self.events)(&Event::Diagnostic(diagnostic));
        }
        if diagnostics.iter().any(Diagnostic::is_error) { RunStatus::Invalid } else { RunStatus::Passed }
    }

    pub(super) fn loader(&self) -> Loader<'_> {
        Loader { sandbox: &self.sandbox, environment: &self.environment }
    }

    fn print_line(&self, line: &str) {
        self.console.out(&(one_line(line) + "\n"));
    }
}
