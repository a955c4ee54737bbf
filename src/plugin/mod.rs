//! Plugins: WebAssembly components that provide a rondo's selectors, assertions and step kinds.
//!
//! - A [`Plugin`] is a component, its [`Manifest`], and what the rondo grants it.
//! - The [`Loader`] finds the plugins for one rondo and returns a [`Registry`].
//! - The registry turns a name in the rondo into a [`PluginWord`], which validates its own config.
//! - The [`Sandbox`] calls a word. The plugin calls back through [`PluginContext`] and [`Runner`].
//!
//! Start with `loader.rs`, then read `wasm/sandbox.rs`. Only `wasm/` uses wasmtime.

mod bundled;
mod config;
mod context;
mod download;
mod grants;
mod install;
mod kept_code;
mod loaded;
mod loader;
mod location;
mod manifest;
mod oci;
mod registry;
mod source;
#[cfg(test)]
pub mod testing;
mod wasm;
mod word;

pub use bundled::ensure_name_is_not_bundled;
pub use context::{ErrorMessage, LogLevel, PluginContext, Runner};
pub use grants::messages::allow_line;
pub use install::{install, uninstall};
pub use loaded::Plugin;
pub use loader::Loader;
pub use location::{InstallScope, PluginLocation};
pub use manifest::{AccessNeed, Example, Manifest, ManifestEntry, SubjectForm, WordKind, validate_name};
pub use oci::Artifact;
pub use registry::Registry;
pub use source::PluginSource;
pub use wasm::{
    CallError, CallErrorKind, Sandbox, VariableUses, Verdict, is_core_module, prefer_optimised_code,
};
pub use word::PluginWord;
