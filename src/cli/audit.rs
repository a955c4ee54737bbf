//! The flags of `ocarina audit`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::{Args, ValueEnum};

use super::flag_defaults::parse_with_defaults;
use super::flags::{DetailFlags, RondoFlags, parse_positive_duration};
use super::signals::cancel_on_signals;
use crate::base::diagnostic::Diagnostic;
use crate::engine::RunStatus;
use crate::project::flag_defaults;
use crate::report::Console;
use crate::tools::audit::{
    AuditFormat, AuditOptions, AuditReports, CallScope, IgnoredFinding, McpHost, audit, rondo_among,
    rules_page,
};

/// A chosen seed is short, so that it is easy to type again.
const MAX_CHOSEN_SEED: u64 = 1_000_000;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  ocarina audit uvx my-server\n  ocarina audit --call all --out found/ my-server\n  ocarina audit tests/seed.yaml"
)]
pub struct AuditCommand {
    /// Which tools to call; resources and prompts are read unless it is `none`
    #[arg(long, value_name = "WHICH", default_value = "read-only")]
    call: CallScope,
    /// Audit only the tools with this name or glob (repeatable)
    #[arg(long = "tool", value_name = "NAME")]
    tools: Vec<String>,
    /// Leave out the tools with this name or glob (repeatable)
    #[arg(long = "skip-tool", value_name = "NAME")]
    skipped_tools: Vec<String>,
    /// Send the same calls as the audit that printed this seed [default: a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How many random cases each tool gets, after the systematic ones
    #[arg(long, value_name = "N", default_value = "30")]
    runs: u32,
    /// How long one call may take
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = parse_positive_duration)]
    timeout: Duration,
    /// Judge the definitions for this host only (repeatable) [default: all]
    #[arg(long = "host", value_name = "NAME", value_delimiter = ',', ignore_case = true)]
    hosts: Vec<McpHost>,
    /// Leave out a rule's findings, or those of it about one name or glob (repeatable)
    #[arg(long = "ignore", value_name = "RULE[:TARGET]")]
    ignored: Vec<IgnoredFinding>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Write a rondo to this folder for each finding that a call showed
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// What to print on stdout
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    output: AuditFormat,
    /// Also write a report: text, json, junit, html or sarif to FILE, or github (repeatable)
    #[arg(long = "report", value_name = "FORMAT[=FILE]", value_parser = parse_report)]
    reports: Vec<(AuditFormat, Option<PathBuf>)>,
    /// Print the rules as Markdown, and audit nothing
    #[arg(long, exclusive = true)]
    rules: bool,
    #[command(flatten)]
    inputs: RondoFlags,
    #[command(flatten)]
    detail: DetailFlags,
    /// A server's name, a URL, a command with its arguments, or a rondo to play first [default: the project's first server]
    #[arg(value_name = "TARGET", trailing_var_arg = true)]
    words: Vec<String>,
}

impl AuditCommand {
    pub async fn run(self, console: &Arc<Console>) -> Result<RunStatus, Diagnostic> {
        if self.rules {
            console.out(&rules_page());
            return Ok(RunStatus::Passed);
        }
        let defaults = flag_defaults(&Vec::from_iter(rondo_among(&self.words)), &self.inputs.inputs()).audit;
        let command = if defaults.is_empty() { self } else { parse_with_defaults("audit", &defaults)? };
        let options = command.into_options();
        cancel_on_signals(async |cancellation| audit(&options, console, cancellation).await).await
    }

    fn into_options(self) -> AuditOptions {
        let mut reports = self.reports;
        let has_other_on_stdout =
            reports.iter().any(|(format, file)| file.is_none() && *format != AuditFormat::Github);
        if self.output != AuditFormat::Text || !has_other_on_stdout {
            reports.insert(0, (self.output, None));
        }
        AuditOptions {
            target: self.words,
            inputs: self.inputs.inputs(),
            calls: self.call,
            tools: self.tools,
            skipped_tools: self.skipped_tools,
            seed: self.seed.unwrap_or_else(|| fastrand::u64(..MAX_CHOSEN_SEED)),
            runs: self.runs as usize,
            timeout: self.timeout,
            hosts: self.hosts,
            ignored: self.ignored,
            is_strict: self.strict,
            out: self.out,
            reports: AuditReports(reports),
            output: self.detail.get(),
        }
    }
}

fn parse_report(text: &str) -> Result<(AuditFormat, Option<PathBuf>), &'static str> {
    let (name, file) = text.split_once('=').map_or((text, None), |(name, file)| (name, Some(file)));
    let format = AuditFormat::from_str(name, true)
        .map_err(|_| "the formats are text, json, junit, html, github and sarif")?;
    if file == Some("") {
        return Err("a file's name has to follow `=`");
    }
    Ok((format, file.map(PathBuf::from)))
}
