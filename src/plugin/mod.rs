//! Selectors, assertions and step kinds, each served by a WebAssembly component in a sandbox.
//! This is the only user of wasmtime.

mod bindings;
mod bundled;
mod cache;
mod capture;
mod component;
mod config;
mod host;
mod instance;
mod limits;
mod manifest;
mod registry;
mod runtime;
mod sandbox;

pub use host::{Context, LogLevel, Runner};
pub use manifest::{Kind, Manifest, SubjectForm};
pub use registry::{Provision, Registry};
pub use sandbox::{Sandbox, Uses, Verdict};
