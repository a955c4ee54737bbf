//! Finding the plugins that a rondo can use, and reading their manifests.

use std::fmt;
use std::path::{Path, PathBuf};

use super::code::PluginCode;
use super::download::download;
use super::grants::Grants;
use super::{Manifest, Plugin, PluginLocation, PluginOrigin, Registry, Sandbox, bundled};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::environment::Environment;
use crate::base::output_tail::OutputTail;
use crate::base::web;
use crate::base::{files, folders};
use crate::syntax::{Document, PluginDeclaration, PluginReference};

#[derive(Clone)]
pub enum PluginSource {
    File(PathBuf),
    Url(String),
}

impl PluginSource {
    pub fn new(source: &str, relative_to: &Path) -> Self {
        if web::is_url(source) { Self::Url(source.to_owned()) } else { Self::File(relative_to.join(source)) }
    }
}

impl fmt::Display for PluginSource {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(formatter),
            Self::Url(url) => formatter
                .write_str(&reqwest::Url::parse(url).map_or_else(|_| url.clone(), |url| web::address(&url))),
        }
    }
}

pub struct Loader<'a> {
    pub sandbox: &'a Sandbox,
    pub environment: &'a Environment,
}

impl Loader<'_> {
    /// The plugins for a rondo in `folder` with these `entries`. One that cannot be loaded is left
    /// out, with an error in `diagnostics`.
    pub async fn registry(
        &self,
        entries: &[PluginDeclaration],
        folder: &Path,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Registry {
        let mut plugins = Vec::new();
        for entry in entries {
            let PluginReference::Source { source, sha256 } = &entry.which else { continue };
            match self
                .open(
                    PluginLocation::Listed,
                    PluginSource::new(source, folder),
                    sha256.as_ref().map(|pin| pin.as_str()),
                )
                .await
            {
                Ok(mut plugin) => {
                    self.apply(entry, &mut plugin, folder, diagnostics);
                    plugins.push(plugin);
                }
                Err(mistake) => diagnostics.push(mistake.at(&source.span)),
            }
        }
        let listed = plugins.len();
        plugins.extend(bundled::plugins());
        for place in PluginLocation::search_path(folder) {
            plugins.extend(self.installed(&place, diagnostics).await);
        }
        let mut named = Vec::new();
        for entry in entries {
            let PluginReference::Name(name) = &entry.which else { continue };
            match plugins.iter().position(|plugin| plugin.manifest.name == **name) {
                Some(index) if index < listed || named.contains(&index) => {
                    diagnostics.push(
                        Diagnostic::error(
                            Code::InvalidPlugin,
                            format!("the plugin `{}` is listed twice", **name),
                        )
                        .at(&name.span),
                    );
                }
                Some(index) => {
                    named.push(index);
                    self.apply(entry, &mut plugins[index], folder, diagnostics);
                }
                None => {
                    let unknown = Diagnostic::error(
                        Code::InvalidPlugin,
                        format!("no plugin named `{}` is installed", **name),
                    )
                    .at(&name.span);
                    diagnostics.push(
                        unknown.suggest(name, plugins.iter().map(|plugin| plugin.manifest.name.as_str())),
                    );
                }
            }
        }
        for (index, plugin) in plugins.iter().enumerate() {
            diagnostics.extend(plugins[index + 1..].iter().filter_map(|other| plugin.clash_with(other)));
        }
        Registry::of(plugins)
    }

    /// What this rondo can use, or without one, a rondo in the working directory.
    pub async fn visible_to(&self, rondo: Option<&Path>, diagnostics: &mut Vec<Diagnostic>) -> Registry {
        let document = rondo.and_then(|path| Document::load(path, diagnostics));
        let entries = document.as_ref().map(|document| document.plugins(diagnostics)).unwrap_or_default();
        let folder = document.as_ref().map_or(Path::new(""), Document::folder);
        self.registry(&entries, folder, diagnostics).await
    }

    pub async fn installed(&self, place: &PluginLocation, diagnostics: &mut Vec<Diagnostic>) -> Vec<Plugin> {
        let files = place.files().unwrap_or_else(|error| {
            let folder = place.folder().unwrap_or(Path::new("")).display();
            diagnostics
                .push(Diagnostic::error(Code::InvalidPlugin, format!("cannot read {folder}: {error}")));
            Vec::new()
        });
        let mut plugins = Vec::new();
        for file in files {
            plugins.extend(
                self.open(place.clone(), PluginSource::File(file), None)
                    .await
                    .map_err(|mistake| diagnostics.push(mistake))
                    .ok(),
            );
        }
        plugins
    }

    fn apply(
        &self,
        entry: &PluginDeclaration,
        plugin: &mut Plugin,
        folder: &Path,
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        plugin.limits.running_time = entry.timeout.unwrap_or(plugin.limits.running_time);
        plugin.limits.memory_bytes = entry.memory_bytes.unwrap_or(plugin.limits.memory_bytes);
        let mut secrets = std::mem::take(&mut plugin.grants.secrets);
        plugin.grants = Grants::of(&plugin.manifest, entry, folder, self.environment, diagnostics);
        plugin.grants.secrets.append(&mut secrets);
    }

    pub async fn open(
        &self,
        place: PluginLocation,
        source: PluginSource,
        pin: Option<&str>,
    ) -> Result<Plugin, Diagnostic> {
        let wasm = match &source {
            PluginSource::File(path) => std::fs::read(path).map_err(|error| error.to_string()),
            PluginSource::Url(url) => download(url, pin).await,
        };
        let wasm = wasm.map_err(|cause| unusable(&source, &cause))?;
        self.open_bytes(place, source, wasm, pin).await
    }

    /// The pin is checked before anything of the file is compiled or run.
    pub async fn open_bytes(
        &self,
        place: PluginLocation,
        source: PluginSource,
        wasm: Vec<u8>,
        pin: Option<&str>,
    ) -> Result<Plugin, Diagnostic> {
        let code = PluginCode::outside(wasm);
        if let Some(pin) = pin.filter(|pin| *pin != code.sha256) {
            return Err(unusable(&source, "its sha256 is not the one that is pinned")
                .note("pinned", pin)
                .note("found", &code.sha256));
        }
        let printed = OutputTail::default();
        let manifest =
            self.manifest(&code, &source, &printed).await.map_err(|cause| match printed.take() {
                Some(printed) => unusable(&source, &cause).note("printed", printed),
                None => unusable(&source, &cause),
            })?;
        Ok(Plugin::new(manifest, PluginOrigin { place, source: Some(source) }, code.into()))
    }

    /// It is kept beside the native code, so that a plugin that is not used is not loaded.
    async fn manifest(
        &self,
        code: &PluginCode,
        source: &PluginSource,
        printed: &OutputTail,
    ) -> Result<Manifest, String> {
        let name = format!("{}-{}.json", code.sha256, env!("CARGO_PKG_VERSION"));
        let kept = folders::cache().map(|cache| cache.join("manifests").join(name));
        if let Some(manifest) =
            kept.as_ref().and_then(|path| serde_json::from_slice(&std::fs::read(path).ok()?).ok())
        {
            return Ok(manifest);
        }
        let (json, linked) = self.sandbox.describe(code, &source.to_string(), printed).await?;
        // Most plugins embed a manifest.json, byte order mark and all.
        let json = json.trim_start_matches('\u{feff}');
        let manifest = Manifest::parse(json).map_err(|cause| format!("its manifest is wrong: {cause}"))?;
        if let Some(entry) = manifest.provides.iter().find(|entry| !linked.serves(entry.kind)) {
            let (kind, name) = (entry.kind, &entry.name);
            return Err(format!(
                "its manifest has the {kind} `{name}`, but it does not export `ocarina:plugin/{kind}`"
            ));
        }
        if let Some(path) = kept {
            files::write_atomically(&path, &[json.as_bytes()]).ok();
        }
        Ok(manifest)
    }
}

fn unusable(source: &PluginSource, cause: &str) -> Diagnostic {
    Diagnostic::error(Code::InvalidPlugin, format!("cannot load the plugin {source}: {cause}"))
}
