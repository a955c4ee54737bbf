//! The Rust types and traits that wasmtime generates from `wit/plugin.wit`.

wasmtime::component::bindgen!({
    path: "wit",
    world: "full-plugin",
    imports: { default: async | trappable },
    exports: { default: async },
});

pub use exports::ocarina::plugin::{assertion, inspector, manifest, selector, step};
pub use ocarina::plugin::{context, runner, types};
