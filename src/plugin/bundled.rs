//! The components that ship inside the binary. `cargo bundle-plugins` rebuilds them.

use std::sync::{Arc, OnceLock};

use serde::Deserialize;

use super::{Manifest, Plugin, PluginCode, PluginLocation, PluginOrigin};
use crate::syntax::Access;

macro_rules! dist {
    ($file:literal) => {
        include_bytes!(concat!("../../plugins/dist/", $file))
    };
}

/// In the order of the index.
const COMPONENTS: [&[u8]; 6] = [
    dist!("basics.wasm"),
    dist!("path.wasm"),
    dist!("jsonpath.wasm"),
    dist!("regex.wasm"),
    dist!("cel.wasm"),
    dist!("schema.wasm"),
];

/// The index spares every run the hashing and compiling of plugins that it does not use.
#[derive(Deserialize)]
struct Indexed {
    sha256: String,
    manifest: Manifest,
}

pub fn plugins() -> impl Iterator<Item = Plugin> {
    let index: Vec<Indexed> =
        serde_json::from_slice(dist!("index.json")).expect("the embedded index is valid");
    // The rondos of a suite share the native code, which is loaded once.
    static CODE: [OnceLock<Arc<PluginCode>>; 6] = [const { OnceLock::new() }; 6];
    index.into_iter().zip(COMPONENTS).zip(&CODE).map(|((indexed, wasm), code)| {
        let code = code.get_or_init(|| PluginCode::bundled(wasm, indexed.sha256).into());
        let mut plugin = Plugin::new(
            indexed.manifest,
            PluginOrigin { place: PluginLocation::Bundled, source: None },
            code.clone(),
        );
        plugin.grants.secrets.push(Access::EVERY_SECRET.to_owned());
        plugin
    })
}
