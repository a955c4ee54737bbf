//! What the bundled plugins share.
//!
//! A plugin implements the trait [`Plugin`], which stands for the five interfaces of `wit/plugin.wit`,
//! and passes its type to [`export!`]. Start reading at that trait.
//!
//! The host's functions, in [`context`] and [`runner`], exist only in WebAssembly. They panic in a native
//! build, so unit tests cover only the code that does not call them.

mod cache;
mod excerpt;
mod plugin;
mod verdict;

/// The code that wit-bindgen generates from the plugin contract.
pub mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "full-plugin",
        pub_export_macro: true,
        default_bindings_module: "kit::bindings",
    });
}

pub use bindings::exports::ocarina::plugin::assertion::Verdict;
pub use bindings::ocarina::plugin::types::Value;
pub use bindings::ocarina::plugin::{context, runner};
pub use cache::CompileCache;
pub use excerpt::{excerpt, json_excerpt, quote};
pub use plugin::{Exports, Plugin, VariableUses};

/// A check is mostly small allocations, on which the standard allocator is slow in baseline code.
#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

/// An error is a sentence for the rondo's author, as the contract demands.
pub type Result<T> = std::result::Result<T, String>;

/// Parses JSON text, such as a config or a subject.
pub fn decode<'a, T: serde::Deserialize<'a>>(json: &'a str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| format!("cannot read {}: {error}", excerpt(json)))
}

/// Asks the host for one field of the step's response, such as `is_error`. The field may be absent.
pub fn response_field(name: &str) -> Result<Option<serde_json::Value>> {
    context::response(name).as_deref().map(decode).transpose()
}

/// Makes a [`Plugin`] the component's exports. In a native build it expands to nothing.
#[macro_export]
macro_rules! export {
    ($plugin:ty) => {
        #[cfg(target_family = "wasm")]
        type Exports = $crate::Exports<$plugin>;
        #[cfg(target_family = "wasm")]
        $crate::bindings::export!(Exports);
    };
}
