//! Ocarina plays YAML playbooks against MCP servers. docs/architecture.md describes the layout.
//!
//! This library exists for the binary, the unit tests and the fuzz targets. It promises no Rust API.

// The layers, lowest first. A module never uses one from a later group.
mod base;

mod data;
mod schema;
mod snapshot;
mod syntax;

mod mcp;
mod plugin;

mod analysis;
mod engine;

mod contract;
mod project;
mod report;

mod tools;

mod cli;

#[doc(hidden)]
pub mod fuzzing;

#[doc(hidden)]
pub use cli::main;
