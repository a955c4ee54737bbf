//! Flags that several commands share, each defined once.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, ValueEnum};

use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::environment::Environment;
use crate::base::value::{Value, parse_duration};
use crate::report::{OutputOptions, Verbosity};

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

#[derive(Args)]
pub struct EnvFileFlag {
    /// Read environment variables that are not yet set from this file (repeatable)
    #[arg(long, value_name = "FILE")]
    env_file: Vec<PathBuf>,
}

impl EnvFileFlag {
    pub fn files(&self) -> &[PathBuf] {
        &self.env_file
    }

    pub fn load(&self) -> Result<Environment, Diagnostic> {
        Environment::with_files(&self.env_file)
    }
}

/// For commands that read a rondo.
#[derive(Args)]
pub struct RondoFlags {
    /// Set a variable, over the rondo's `keys` (repeatable)
    #[arg(short, long, value_name = "NAME=VALUE", value_parser = assignment)]
    extra_vars: Vec<(String, String)>,
    /// The same, for a value that is to be masked (repeatable)
    #[arg(long = "secret", value_name = "NAME=VALUE")]
    secrets: Vec<String>,
    #[command(flatten)]
    pub environment: EnvFileFlag,
    /// Use another server in place of the rondo's NAME, or `default` for a lone one: a configured name, a URL or a command (repeatable)
    #[arg(long = "server", value_name = "NAME=TARGET", value_parser = redirect)]
    pub redirects: Vec<(String, Vec<String>)>,
}

impl RondoFlags {
    /// Those of `-e` and `--secret`. The parser's own message for a bad one would show it.
    pub fn variables(&self) -> Result<Vec<(String, String)>, Diagnostic> {
        let mut variables = self.extra_vars.clone();
        for word in &self.secrets {
            let (name, value) = assignment(word)
                .map_err(|_| Diagnostic::error(Code::Usage, "`--secret` takes NAME=VALUE"))?;
            Value::output(value.as_str()).mark_secret();
            crate::base::secrets::add(&value);
            variables.push((name, value));
        }
        Ok(variables)
    }
}

fn redirect(text: &str) -> Result<(String, Vec<String>), String> {
    let expected = "expected NAME=TARGET, as in default=https://staging.example.com/mcp";
    let (name, target) =
        assignment(text).ok().filter(|(name, _)| !crate::base::web::is_url(name)).ok_or(expected)?;
    if crate::base::web::is_url(&target) || Path::new(&target).is_file() {
        return Ok((name, vec![target]));
    }
    let words = shlex::split(&target).ok_or("a quote in the command is never closed")?;
    if words.is_empty() { Err(expected.into()) } else { Ok((name, words)) }
}

pub fn positive_duration(text: &str) -> Result<Duration, String> {
    parse_duration(text).map_err(|error| error.to_string()).and_then(|duration| {
        if duration.is_zero() { Err("it has to be more than 0".into()) } else { Ok(duration) }
    })
}

pub fn assignment(text: &str) -> Result<(String, String), String> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}
