//! The components that ship inside the binary. `cargo bundle-plugins` rebuilds them.

use serde::Deserialize;

use super::{Code, Manifest, Origin, Place, Plugin};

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
    index.into_iter().zip(COMPONENTS).map(|(indexed, wasm)| {
        Plugin::new(
            indexed.manifest,
            Origin { place: Place::Bundled, source: None },
            Code::bundled(wasm, indexed.sha256),
        )
    })
}
