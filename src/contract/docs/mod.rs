//! The work of `ocarina docs` and `ocarina init`: start a server, read its contract, and write it up.
//!
//! Start at [`ServerDescriber`]. `markdown.rs` writes the page of `docs`, and `starter.rs` the rondo of
//! `init`. Both show a step from `example_step.rs` for each tool.

mod example_step;
mod markdown;
mod schema_table;
mod starter;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::markdown::markdown_page;
use self::starter::starter_rondo;
use super::Contract;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::environment::Environment;
use crate::base::files;
use crate::base::output_tail::OutputTail;
use crate::base::secrets::SecretSubstitutions;
use crate::engine::{RunStatus, observer};
use crate::mcp::{McpError, NamedServers, ServerArgument, ServerTarget, Session};
use crate::report::{self, Console, OutputOptions, Verbosity, one_line, printable};
use crate::syntax::{DEFAULT_SERVER, write};

#[derive(Clone, Copy)]
pub enum DocsFormat {
    Markdown,
    Json,
}

/// Writes up the one server that a command line names.
///
/// Its methods return `Err` for bad usage, before anything is started. A later failure is printed on
/// the console, and the status says what kind it was.
pub struct ServerDescriber<'a> {
    /// A server's name, a URL, or a command with its arguments.
    pub server_words: &'a [String],
    pub env_files: &'a [PathBuf],
    /// The file to write. Without one, the text goes to stdout.
    pub out_file: Option<&'a Path>,
    pub output_options: OutputOptions,
    pub console: &'a Arc<Console>,
}

/// What to do when the output file exists.
#[derive(Clone, Copy)]
enum IfFileExists {
    Replace,
    Fail,
}

impl ServerDescriber<'_> {
    pub async fn write_docs(&self, format: DocsFormat) -> Result<RunStatus, Diagnostic> {
        if let Some(path) = self.out_file {
            let inputs = [NamedServers::config_paths(Path::new("")), self.env_files.to_vec()].concat();
            files::ensure_not_in_use(path, &inputs)?;
        }
        let server = self.find_server()?;
        let contract = match self.read_contract(&server).await {
            Ok(contract) => contract,
            Err(status) => return Ok(status),
        };
        let text = match format {
            DocsFormat::Markdown => markdown_page(&contract),
            DocsFormat::Json => printable(&format!("{:#}\n", contract.to_json())).into_owned(),
        };
        Ok(self.write_output(&text, IfFileExists::Replace))
    }

    pub async fn write_starter_rondo(&self) -> Result<RunStatus, Diagnostic> {
        if let Some(path) = self.out_file
            && path.symlink_metadata().is_ok()
        {
            let message = format!("{} is there already, and `init` overwrites nothing", path.display());
            return Err(Diagnostic::error(Code::Usage, message));
        }
        let substitutions = SecretSubstitutions::for_server(self.server_words);
        let server = self.find_server()?;
        let contract = match self.read_contract(&server).await {
            Ok(contract) => contract,
            Err(status) => return Ok(status),
        };
        let server_settings = write::without_secrets(&server.as_written, &substitutions);
        Ok(self.write_output(&starter_rondo(&contract, &server_settings), IfFileExists::Fail))
    }

    fn find_server(&self) -> Result<ServerArgument, Diagnostic> {
        ServerArgument::find(self.server_words, &Environment::with_files(self.env_files)?)
    }

    /// Starts the server, reads its contract and stops it. Errors and warnings are printed here.
    async fn read_contract(&self, server: &ServerArgument) -> Result<Contract, RunStatus> {
        let events = report::event_sink(self.console, self.output_options, Vec::new());
        let target = ServerTarget::new(server.endpoint.clone());
        let stderr = OutputTail::default();
        let session = match Session::start(&target, &observer(&events, DEFAULT_SERVER), &stderr).await {
            Ok(session) => session,
            Err(error) => {
                let context = format!("cannot {} the server", target.endpoint.verb());
                self.print_server_error(error.context(&context), &stderr);
                return Err(RunStatus::Unreachable);
            }
        };
        let contract = match Contract::read(&session).await {
            Ok(contract) => contract,
            Err(error) => {
                self.print_server_error(error.context("cannot read what the server offers"), &stderr);
                return Err(RunStatus::Failed);
            }
        };
        for warning in &contract.warnings {
            self.console.print_diagnostic(warning);
        }
        session.close().await;
        Ok(contract)
    }

    /// Prints an error together with the last lines that the server wrote to its stderr.
    fn print_server_error(&self, error: McpError, stderr: &OutputTail) {
        let mut diagnostic = Diagnostic::from(error);
        if let Some(last_lines) = stderr.take() {
            diagnostic = diagnostic.note("stderr", last_lines);
        }
        self.console.print_diagnostic(&diagnostic);
    }

    fn write_output(&self, text: &str, if_exists: IfFileExists) -> RunStatus {
        let Some(path) = self.out_file else {
            self.console.out(text);
            return RunStatus::Passed;
        };
        let saved = match if_exists {
            IfFileExists::Replace => files::save(path, text.as_bytes()),
            IfFileExists::Fail => files::save_new(path, text.as_bytes()),
        };
        if let Err(error) = saved {
            self.console.print_diagnostic(&error);
            return RunStatus::Failed;
        }
        if self.output_options.verbosity != Verbosity::Quiet {
            self.console.err(&format!("Wrote {}\n", one_line(&path.display().to_string())));
        }
        RunStatus::Passed
    }
}
