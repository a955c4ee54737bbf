//! From the paths on a command line to a finished suite.
//!
//! Start with [`play`], which is all of `ocarina play`. Other commands use its stages by themselves:
//!
//! 1. [`CommandInputs`] (`inputs`) turns the shared flags into a [`RunContext`](crate::engine::RunContext).
//! 2. [`LoadedSuite`] (`load`) finds the rondos and their projects, and reads each (`rondo_file`).
//! 3. [`PreparedSuite`] (`prepare`) checks them and makes them ready to run.
//! 4. [`SuiteRunner`] (`runner`) plays each rondo (`rondo_runs`), between the projects' hooks (`hooks`).
//!
//! [`CheckedFile`] takes one file through the second and third stages, and goes on after errors.

mod checked_file;
mod files;
mod hooks;
mod inputs;
mod last_failures;
mod load;
mod options;
mod play;
mod prepare;
mod program_data;
mod project_file;
mod redirects;
mod revisions;
mod rondo_file;
mod rondo_runs;
mod runner;
mod selection;
mod server_lookup;
mod shard;
mod sinks;
mod suite_result;
mod suite_summary;
mod thread;
mod update;
mod watch;

pub use self::checked_file::CheckedFile;
pub use self::hooks::{PreparedProject, RunningProjects};
pub use self::inputs::{CommandInputs, split_assignment};
pub use self::load::LoadedSuite;
pub use self::options::{PlayMode, PlayOptions, ProtocolChoice};
pub use self::play::play;
pub use self::prepare::{PreparedSuite, StepErrors};
pub use self::project_file::flag_defaults;
pub use self::rondo_file::LoadedRondo;
pub use self::rondo_runs::RunPolicy;
pub use self::runner::SuiteRunner;
pub use self::server_lookup::{FoundServer, find_server, project_servers, project_with_audit_checks};
pub use self::shard::Shard;
pub use self::thread::{on_own_thread, stack_bytes_for};
