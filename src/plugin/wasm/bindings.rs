//! The Rust types and traits that wasmtime generates from `wit/`.

wasmtime::component::bindgen!({
    path: "wit",
    world: "plugin-with-access",
    // A large subject is then copied only once, into the plugin's memory.
    ownership: Borrowing { duplicate_if_necessary: true },
    imports: { default: async | trappable },
    exports: { default: async },
});

pub use exports::ocarina::plugin::{assertion, inspector, manifest, selector, step};
pub use ocarina::access::{environment, files, http};
pub use ocarina::plugin::{context, runner, types};
