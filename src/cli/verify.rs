//! The flags of `ocarina validate`, `ocarina diff` and `ocarina lock`.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use super::flags::{DetailFlags, OutputFlag, RondoFlags};
use crate::base::diagnostic::Diagnostic;
use crate::engine::RunStatus;
use crate::report::Console;
use crate::tools::verify::{self, LockAction, LockOptions, ValidateOptions, VerifyOptions};

#[derive(Args)]
pub struct ValidateCommand {
    /// Rondos, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Take the columns of this CSV, TSV, JSON or JSON Lines file as variables
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Start nothing and need no environment; check against RONDO.lock where there is one
    #[arg(long)]
    offline: bool,
    #[command(flatten)]
    shared: VerifyFlags,
}

#[derive(Args)]
pub struct DiffCommand {
    rondo: PathBuf,
    #[command(flatten)]
    shared: VerifyFlags,
}

#[derive(Args)]
pub struct LockCommand {
    rondo: PathBuf,
    /// Compare the servers with the lock file, and fail on anything removed or changed
    #[arg(long)]
    check: bool,
    /// The lock file [default: RONDO.lock]
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    shared: VerifyFlags,
}

#[derive(Args)]
struct VerifyFlags {
    #[command(flatten)]
    inputs: RondoFlags,
    #[command(flatten)]
    format: OutputFlag,
    #[command(flatten)]
    detail: DetailFlags,
}

impl VerifyFlags {
    fn into_options(self) -> VerifyOptions {
        VerifyOptions {
            inputs: self.inputs.into_inputs(),
            format: self.format.get(),
            output: self.detail.get(),
        }
    }
}

impl ValidateCommand {
    pub async fn run(self, console: &Arc<Console>) -> Result<RunStatus, Diagnostic> {
        let Self { paths, data, strict, offline, shared } = self;
        let options = ValidateOptions { paths, data, is_strict: strict, is_offline: offline };
        verify::validate(&options, &shared.into_options(), console).await
    }
}

impl DiffCommand {
    pub async fn run(self, console: &Arc<Console>) -> Result<RunStatus, Diagnostic> {
        verify::diff(&self.rondo, &self.shared.into_options(), console).await
    }
}

impl LockCommand {
    pub async fn run(self, console: &Arc<Console>) -> Result<RunStatus, Diagnostic> {
        let action = if self.check { LockAction::Check } else { LockAction::Write };
        let options = LockOptions { rondo: self.rondo, file: self.out, action };
        verify::lock(&options, &self.shared.into_options(), console).await
    }
}
