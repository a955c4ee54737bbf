//! The flags of `ocarina record`.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use super::flags::{DetailFlags, ServerFlags};
use super::signals::cancel_on_signals;
use crate::base::diagnostic::Diagnostic;
use crate::engine::RunStatus;
use crate::report::Console;
use crate::tools::record::{RecordOptions, record_session};

#[derive(Args)]
#[command(
    after_help = "Put this in an MCP host's config in the place of the server's own command:\n  ocarina record session.yaml uvx mcp-server-time"
)]
pub struct RecordCommand {
    /// Leave out the `result` of each step
    #[arg(long)]
    no_result: bool,
    /// Keep each argument as it was sent, also where it came from an earlier output
    #[arg(long)]
    no_link: bool,
    /// Write the exchanges to this cassette too
    #[arg(long, value_name = "FILE")]
    cassette: Option<PathBuf>,
    /// Overwrite files that are there
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    server: ServerFlags,
    #[command(flatten)]
    detail: DetailFlags,
    /// The rondo to write
    out: PathBuf,
    /// A server's name, a URL, or a command with its arguments
    #[arg(value_name = "SERVER", required = true, trailing_var_arg = true)]
    words: Vec<String>,
}

impl RecordCommand {
    pub async fn run(self, console: &Arc<Console>) -> Result<RunStatus, Diagnostic> {
        let options = RecordOptions {
            server: self.words,
            rondo: self.out,
            cassette: self.cassette,
            overwrite: self.force,
            with_results: !self.no_result,
            with_links: !self.no_link,
            inputs: self.server.inputs(),
            output: self.detail.get(),
        };
        cancel_on_signals(async |cancellation| {
            record_session(&options, console, cancellation.interrupt.cancelled()).await
        })
        .await
    }
}
