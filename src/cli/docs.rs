//! `ocarina docs`, which writes a page about everything that a server offers.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use super::flags::{DetailFlags, OutputFlag, ServerFlags};
use crate::base::diagnostic::Diagnostic;
use crate::contract::{DocsFormat, ServerDescriber};
use crate::engine::RunStatus;
use crate::report::{Console, OutputFormat};

#[derive(Args)]
pub struct DocsCommand {
    /// Describe only this tool (repeatable)
    #[arg(long = "tool", value_name = "NAME")]
    tools: Vec<String>,
    #[command(flatten)]
    format: OutputFlag,
    #[command(flatten)]
    flags: DescribeFlags,
}

impl DocsCommand {
    pub async fn run(self, console: &Arc<Console>) -> Result<RunStatus, Diagnostic> {
        let format = match self.format.get() {
            OutputFormat::Text => DocsFormat::Markdown,
            OutputFormat::Json => DocsFormat::Json,
        };
        self.flags.describer(console).write_docs(format, &self.tools).await
    }
}

/// The flags that `docs` and `init` share.
#[derive(Args)]
pub struct DescribeFlags {
    /// Write to this file, and not to stdout
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    server: ServerFlags,
    #[command(flatten)]
    detail: DetailFlags,
    /// A server's name, a URL, or a command with its arguments
    #[arg(value_name = "SERVER", required = true, trailing_var_arg = true)]
    words: Vec<String>,
}

impl DescribeFlags {
    pub fn describer<'a>(&'a self, console: &'a Arc<Console>) -> ServerDescriber<'a> {
        ServerDescriber {
            server_words: &self.words,
            inputs: self.server.inputs(),
            out_file: self.out.as_deref(),
            output_options: self.detail.get(),
            console,
        }
    }
}
