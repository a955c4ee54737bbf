//! `ocarina init`, which writes a first rondo or project for a server.

use std::sync::Arc;

use clap::Args;

use super::docs::DescribeFlags;
use crate::base::diagnostic::Diagnostic;
use crate::engine::RunStatus;
use crate::report::Console;

#[derive(Args)]
pub struct InitCommand {
    /// Write an ocarina.yaml and a first test in this folder
    #[arg(long, conflicts_with = "out")]
    project: bool,
    #[command(flatten)]
    flags: DescribeFlags,
}

impl InitCommand {
    pub async fn run(self, console: &Arc<Console>) -> Result<RunStatus, Diagnostic> {
        let describer = self.flags.describer(console);
        if self.project {
            describer.write_starter_project().await
        } else {
            describer.write_starter_rondo().await
        }
    }
}
