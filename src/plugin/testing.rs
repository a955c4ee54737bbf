//! Plugins for unit tests. They have a manifest but no code, so they cannot be called.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::loaded::PluginOrigin;
use super::wasm::PluginCode;
use super::{Manifest, Plugin, PluginLocation, PluginSource, WordKind};

/// A plugin that a rondo lists as `NAME.wasm`. Each of its words takes any config.
pub fn plugin_with_words(name: &str, words: &[(WordKind, &str)]) -> Plugin {
    let provides: Vec<Json> =
        words.iter().map(|(kind, word)| json!({ "kind": kind, "name": word })).collect();
    plugin_with_manifest(&json!({ "name": name, "version": "1.0.0", "provides": provides }))
}

/// A plugin that a rondo lists as `NAME.wasm`.
pub fn plugin_with_manifest(manifest: &Json) -> Plugin {
    let manifest = Manifest::parse(&manifest.to_string()).unwrap();
    let source = PluginSource::File(PathBuf::from(format!("{}.wasm", manifest.name)));
    let origin = PluginOrigin { location: PluginLocation::Listed, source: Some(source) };
    Plugin::new(manifest, origin, Arc::new(PluginCode::external(Vec::new())))
}

/// A manifest for the plugin `demo`, with this as its `needs`.
pub fn manifest_with_needs(needs: &Json) -> Manifest {
    let provides = json!([{ "kind": "step", "name": "work" }]);
    plugin_with_manifest(&json!({ "name": "demo", "version": "1", "provides": provides, "needs": needs }))
        .manifest
}
