//! `ocarina init`, which writes a first rondo for a server.

use std::sync::Arc;

use clap::Args;

use super::docs::DescribeFlags;
use crate::base::diagnostic::Diagnostic;
use crate::engine::RunStatus;
use crate::report::Console;

#[derive(Args)]
pub struct InitCommand {
    #[command(flatten)]
    flags: DescribeFlags,
}

impl InitCommand {
    pub async fn run(self, console: &Arc<Console>) -> Result<RunStatus, Diagnostic> {
        self.flags.describer(console).write_starter_rondo().await
    }
}
