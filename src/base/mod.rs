//! What every other layer needs. Nothing here imports from another layer.
//!
//! Start with [`value::Value`], the data that flows through a run, and [`diagnostic::Diagnostic`], the
//! errors and warnings that users read.

pub mod buffers;
pub mod ctrl_c;
pub mod diagnostic;
pub mod digest;
pub mod environment;
pub mod files;
pub mod locations;
pub mod memory;
pub mod output_tail;
pub mod process_group;
pub mod program;
pub mod run_folder;
pub mod secrets;
pub mod sync;
#[cfg(test)]
pub mod testing;
pub mod value;
pub mod web;
