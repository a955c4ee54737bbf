//! Flags that several commands share, each defined once.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, ValueEnum};

use crate::base::value::parse_duration;
use crate::base::web::is_url;
use crate::engine::{ServerRedirect, ToolAccess};
use crate::project::{CommandInputs, split_assignment};
use crate::report::{OutputFormat, OutputOptions, Verbosity};

#[derive(Args)]
pub struct OutputFlag {
    /// What to print on stdout
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    output: OutputValue,
}

impl OutputFlag {
    pub fn get(&self) -> OutputFormat {
        match self.output {
            OutputValue::Text => OutputFormat::Text,
            OutputValue::Json => OutputFormat::Json,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum OutputValue {
    Text,
    Json,
}

/// For commands that talk to a server.
#[derive(Args)]
pub struct DetailFlags {
    /// Print every JSON-RPC frame on stderr
    #[arg(long)]
    trace: bool,
    /// Show only failures, warnings, `print` and the tally
    #[arg(short, long, conflicts_with = "verbose")]
    quiet: bool,
    /// Show whole outputs, and what servers write to stderr
    #[arg(short, long)]
    verbose: bool,
}

impl DetailFlags {
    pub fn get(&self) -> OutputOptions {
        let verbosity = match (self.quiet, self.verbose) {
            (true, _) => Verbosity::Quiet,
            (_, true) => Verbosity::Verbose,
            _ => Verbosity::Normal,
        };
        OutputOptions { verbosity, trace: self.trace }
    }
}

/// For commands that look up a server, which may be a project's.
#[derive(Args)]
pub struct LookupFlags {
    /// Read environment variables that are not yet set from this file (repeatable)
    #[arg(long, value_name = "FILE")]
    env_file: Vec<PathBuf>,
    /// Use this one of the project's profiles [env: OCARINA_PROFILE]
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
}

impl LookupFlags {
    pub fn inputs(&self) -> CommandInputs {
        CommandInputs {
            env_files: self.env_file.clone(),
            profile: self.profile.clone(),
            ..CommandInputs::default()
        }
    }
}

/// For commands that take a server, which may be a URL.
#[derive(Args)]
pub struct ServerFlags {
    #[command(flatten)]
    lookup: LookupFlags,
    /// Send this header to a server whose URL is on the command line (repeatable)
    #[arg(short = 'H', long = "header", value_name = "NAME:VALUE")]
    headers: Vec<String>,
}

impl ServerFlags {
    pub fn inputs(&self) -> CommandInputs {
        CommandInputs { headers: self.headers.clone(), ..self.lookup.inputs() }
    }
}

/// For commands that read a rondo.
#[derive(Args)]
pub struct RondoFlags {
    /// Set a variable, over the rondo's `keys` (repeatable)
    #[arg(short, long, value_name = "NAME=VALUE", value_parser = parse_assignment)]
    extra_vars: Vec<(String, String)>,
    /// The same, for a value that is to be masked (repeatable)
    #[arg(long = "secret", value_name = "NAME=VALUE")]
    secrets: Vec<String>,
    #[command(flatten)]
    server: ServerFlags,
    /// Use another server in place of the rondo's NAME, or `default` for a lone one: a configured name, a URL or a command (repeatable)
    #[arg(long = "server", value_name = "NAME=TARGET", value_parser = parse_redirect)]
    redirects: Vec<ServerRedirect>,
}

impl RondoFlags {
    pub fn inputs(&self) -> CommandInputs {
        CommandInputs {
            variables: self.extra_vars.clone(),
            secrets: self.secrets.clone(),
            redirects: self.redirects.clone(),
            ..self.server.inputs()
        }
    }
}

/// The meaning of `--safe`.
pub fn tool_access(is_safe: bool) -> ToolAccess {
    if is_safe { ToolAccess::ReadOnly } else { ToolAccess::Any }
}

fn parse_redirect(text: &str) -> Result<ServerRedirect, &'static str> {
    const EXPECTED: &str = "expected NAME=TARGET, as in default=https://staging.example.com/mcp";
    // A bare URL with a query has a `=` too.
    let (name, target) = split_assignment(text).filter(|(name, _)| !is_url(name)).ok_or(EXPECTED)?;
    let target = if is_url(target) || Path::new(target).is_file() {
        vec![target.to_owned()]
    } else {
        shlex::split(target).ok_or("a quote in the command is never closed")?
    };
    if target.is_empty() {
        return Err(EXPECTED);
    }
    Ok(ServerRedirect { name: name.to_owned(), target, resolved: None })
}

pub fn parse_positive_duration(text: &str) -> Result<Duration, String> {
    let duration = parse_duration(text).map_err(|error| error.to_string())?;
    if duration.is_zero() {
        return Err("it has to be more than 0".into());
    }
    Ok(duration)
}

fn parse_assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = split_assignment(text).ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}
