//! From the paths on a command line to a finished suite.
//!
//! Start with [`play`], which is all of `ocarina play`. Other commands use its stages by themselves:
//!
//! 1. [`CommandInputs`] (`inputs`) turns the shared flags into a [`RunContext`](crate::engine::RunContext).
//! 2. [`load_suite`] (`load`) finds the rondo files and reads them, with their plugins.
//! 3. [`prepare_suite`] (`prepare`) checks them and makes them ready to run.
//! 4. [`SuiteRunner`] (`runner`) plays them, once for each row of [`DataRows`].

mod data;
mod files;
mod inputs;
mod load;
mod options;
mod play;
mod prepare;
mod runner;
mod shard;
mod suite_summary;
mod thread;
mod update;
mod watch;

pub use self::data::{DataRow, DataRows, WantedNames};
pub use self::inputs::{CommandInputs, split_assignment};
pub use self::load::{LoadedRondo, load_rondo, load_suite};
pub use self::options::{PlayMode, PlayOptions};
pub use self::play::play;
pub use self::prepare::{Preparation, StepErrors, prepare, prepare_suite, read_data};
pub use self::runner::{SuiteJob, SuiteRunner};
pub use self::shard::Shard;
