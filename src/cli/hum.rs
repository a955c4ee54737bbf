//! The flags of `ocarina hum`.

use std::sync::Arc;

use clap::Args;

use super::flags::{DetailFlags, OutputFlag, ServerFlags};
use super::signals::cancel_on_signals;
use crate::engine::RunStatus;
use crate::report::Console;
use crate::tools::hum::{HUM_USAGE, HumOptions, hum};

#[derive(Args)]
#[command(override_usage = HUM_USAGE, after_help = "Example:\n  ocarina hum demo -- add_task title='Tune the ocarina'")]
pub struct HumCommand {
    #[command(flatten)]
    format: OutputFlag,
    #[command(flatten)]
    detail: DetailFlags,
    #[command(flatten)]
    server: ServerFlags,
    /// A server's name, a URL, or a command with its arguments; then `--`, the tool and its arguments
    #[arg(value_name = "SERVER... -- TOOL [NAME=VALUE]", required = true, trailing_var_arg = true)]
    words: Vec<String>,
}

impl HumCommand {
    pub async fn run(self, console: &Arc<Console>) -> RunStatus {
        let options = HumOptions {
            words: self.words,
            inputs: self.server.inputs(),
            format: self.format.get(),
            output: self.detail.get(),
        };
        cancel_on_signals(async |cancellation| hum(&options, console, cancellation).await).await
    }
}
