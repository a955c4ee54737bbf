//! What a command line gives to rondos: variables, environment files and other servers.

use std::path::PathBuf;

use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::environment::Environment;
use crate::base::secrets;
use crate::base::value::Value;
use crate::engine::{Cancellation, EventSink, RunContext, RunOptions, ServerRedirect};

#[derive(Default)]
pub struct CommandInputs {
    /// The names and values from `-e`.
    pub variables: Vec<(String, String)>,
    /// Each `--secret NAME=VALUE` as it was typed. The flag parser would quote a malformed one in its error.
    pub secrets: Vec<String>,
    pub env_files: Vec<PathBuf>,
    pub redirects: Vec<ServerRedirect>,
}

impl CommandInputs {
    /// Reads the environment files, and adds the variables and the redirects to `options`.
    pub fn run_context(
        &self,
        mut options: RunOptions,
        events: &EventSink,
        cancellation: &Cancellation,
    ) -> Result<RunContext, Diagnostic> {
        options.variables.command_line.clone_from(&self.variables);
        for assignment in &self.secrets {
            let Some((name, value)) = split_assignment(assignment) else {
                return Err(Diagnostic::error(Code::Usage, "`--secret` takes NAME=VALUE"));
            };
            // If the value is JSON, its parts are secrets too.
            Value::output(value).mark_secret();
            secrets::add(value);
            options.variables.command_line.push((name.to_owned(), value.to_owned()));
        }
        options.redirects.clone_from(&self.redirects);
        let mut environment = Environment::with_files(&self.env_files)?;
        environment.needs_no_credentials = options.mode.is_replay();
        Ok(RunContext::new(options, environment, events.clone(), cancellation.clone()))
    }
}

/// Splits `NAME=VALUE`. The value may be empty, and the name may not.
pub fn split_assignment(text: &str) -> Option<(&str, &str)> {
    text.split_once('=').filter(|(name, _)| !name.is_empty())
}
