//! Flags that several commands share, each defined once.

use clap::{Args, ValueEnum};

use crate::report::Verbosity;

#[derive(Args)]
pub struct OutputFlag {
    /// What to print on stdout
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    pub output: Output,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Output {
    Text,
    Json,
}

/// For commands that talk to a server.
#[derive(Args)]
pub struct DetailFlags {
    /// Print every JSON-RPC frame on stderr
    #[arg(long)]
    pub trace: bool,
    /// Show only failures, warnings and the tally
    #[arg(short, long, conflicts_with = "verbose")]
    quiet: bool,
    /// Show whole outputs, and what servers write to stderr
    #[arg(short, long)]
    verbose: bool,
}

impl DetailFlags {
    pub fn verbosity(&self) -> Verbosity {
        match (self.quiet, self.verbose) {
            (true, _) => Verbosity::Quiet,
            (_, true) => Verbosity::Verbose,
            _ => Verbosity::Normal,
        }
    }
}

pub fn assignment(text: &str) -> Result<(String, String), String> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}
