//! Selectors, assertions and step kinds, each served by a WebAssembly component in a sandbox.
//! This is the only user of wasmtime.

mod bindings;
mod bundled;
mod cache;
mod capture;
mod code;
mod config;
mod contract;
mod download;
mod fault;
mod grants;
mod host;
mod instance;
mod limits;
mod loader;
mod manifest;
mod outbound;
mod places;
mod registry;
mod root;
mod runtime;
mod sandbox;
mod word;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use self::code::PluginCode;
use self::grants::Grants;
use self::limits::Limits;
use crate::base::diagnostic::{Code, Diagnostic};
pub use code::prefer_optimised_code;
pub use contract::is_core_module;
pub use fault::CallError;
pub use host::{LogLevel, PluginContext, Runner};
pub use loader::{Loader, PluginSource};
pub use manifest::{AccessNeed, Example, Manifest, ManifestEntry, SubjectForm, WordKind};
pub use places::PluginLocation;
pub use registry::Registry;
pub use sandbox::{Sandbox, Uses, Verdict};
pub use word::PluginWord;

pub struct Plugin {
    pub manifest: Manifest,
    pub origin: PluginOrigin,
    code: Arc<PluginCode>,
    limits: Limits,
    grants: Grants,
}

#[derive(Clone)]
pub struct PluginOrigin {
    pub place: PluginLocation,
    /// The file or the URL. A bundled plugin has none.
    pub source: Option<PluginSource>,
}

impl Plugin {
    /// With nothing granted.
    fn new(manifest: Manifest, origin: PluginOrigin, code: Arc<PluginCode>) -> Self {
        Self { grants: Grants::none(&manifest), manifest, origin, code, limits: Limits::default() }
    }

    /// Within one place nothing says which of two plugins should have a name.
    pub fn clash_with(&self, other: &Self) -> Option<Diagnostic> {
        let is_shared = |ours: &&ManifestEntry| {
            other
                .manifest
                .provides
                .iter()
                .any(|theirs| (theirs.kind, &theirs.name) == (ours.kind, &ours.name))
        };
        let claim = match self.manifest.provides.iter().find(is_shared) {
            _ if self.origin.place != other.origin.place => return None,
            Some(entry) => format!("the {} `{}`", entry.kind, entry.name),
            None if self.manifest.name == other.manifest.name => {
                format!("the plugin name `{}`", self.manifest.name)
            }
            None => return None,
        };
        Some(Diagnostic::error(
            Code::InvalidPlugin,
            format!("{} and {} both claim {claim}", self.origin, other.origin),
        ))
    }

    pub fn wasm(&self) -> &[u8] {
        &self.code.wasm
    }

    pub fn sha256(&self) -> &str {
        &self.code.sha256
    }

    pub fn file(&self) -> Option<&PathBuf> {
        match &self.origin.source {
            Some(PluginSource::File(path)) => Some(path),
            _ => None,
        }
    }
}

impl fmt::Display for PluginOrigin {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.source {
            Some(source) => source.fmt(formatter),
            None => formatter.write_str(self.place.word()),
        }
    }
}
