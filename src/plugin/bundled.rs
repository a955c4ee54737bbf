//! The plugins that ship inside the binary. `cargo bundle-plugins` rebuilds them.

use std::sync::{Arc, OnceLock};

use serde::Deserialize;

use super::loaded::PluginOrigin;
use super::wasm::PluginCode;
use super::{Manifest, Plugin, PluginLocation};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::syntax::Access;

macro_rules! include_dist {
    ($file:literal) => {
        include_bytes!(concat!("../../plugins/dist/", $file))
    };
}

/// These are in the same order as the entries of `index.json`.
const COMPONENTS: [&[u8]; 6] = [
    include_dist!("basics.wasm"),
    include_dist!("path.wasm"),
    include_dist!("jsonpath.wasm"),
    include_dist!("regex.wasm"),
    include_dist!("cel.wasm"),
    include_dist!("schema.wasm"),
];

/// The rondos of a suite share each component's code, so that it is loaded only once.
static SHARED_CODE: [OnceLock<Arc<PluginCode>>; COMPONENTS.len()] =
    [const { OnceLock::new() }; COMPONENTS.len()];

/// One entry of `index.json`. With the index, a run need not hash or compile a plugin that it does not use.
#[derive(Deserialize)]
struct BundleIndexEntry {
    sha256: String,
    manifest: Manifest,
}

/// The bundled plugins. They are trusted, so they may read every secret.
pub fn plugins() -> Vec<Plugin> {
    let index: Vec<BundleIndexEntry> =
        serde_json::from_slice(include_dist!("index.json")).expect("the embedded index is valid");
    let mut plugins = Vec::with_capacity(index.len());
    for (position, entry) in index.into_iter().enumerate() {
        let code = SHARED_CODE[position]
            .get_or_init(|| Arc::new(PluginCode::bundled(COMPONENTS[position], entry.sha256)));
        let origin = PluginOrigin { location: PluginLocation::Bundled, source: None };
        let mut plugin = Plugin::new(entry.manifest, origin, code.clone());
        plugin.grants.secrets.push(Access::EVERY_SECRET.to_owned());
        plugins.push(plugin);
    }
    plugins
}

pub fn is_bundled_name(name: &str) -> bool {
    plugins().iter().any(|plugin| plugin.manifest.name == name)
}

/// A new plugin cannot have a bundled plugin's name, because `plugin test NAME` would find the bundled one.
pub fn ensure_name_is_not_bundled(name: &str) -> Result<(), Diagnostic> {
    if is_bundled_name(name) {
        return Err(Diagnostic::error(
            Code::InvalidPlugin,
            format!("a bundled plugin has the name `{name}`"),
        ));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::digest::sha256_hex;

    #[test]
    fn the_index_describes_the_components_in_order() {
        let indexed: Vec<String> = plugins().iter().map(|plugin| plugin.sha256().to_owned()).collect();
        assert_eq!(indexed, COMPONENTS.map(sha256_hex));
    }

    #[test]
    fn a_bundled_plugins_name_is_taken() {
        assert_eq!(
            ensure_name_is_not_bundled("cel").unwrap_err().message,
            "a bundled plugin has the name `cel`"
        );
        assert_eq!(ensure_name_is_not_bundled("weather"), Ok(()));
    }
}
