//! What a command line gives to rondos: variables, environment files and other servers.

use std::path::PathBuf;

use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::environment::Environment;
use crate::base::secrets;
use crate::base::value::Value;
use crate::base::web::is_url;
use crate::engine::{Cancellation, EventSink, RunContext, RunOptions, ServerRedirect};

#[derive(Clone, Default)]
pub struct CommandInputs {
    /// The names and values from `-e`.
    pub variables: Vec<(String, String)>,
    /// Each `--secret NAME=VALUE` as it was typed. The flag parser would quote a malformed one in its error.
    pub secrets: Vec<String>,
    pub env_files: Vec<PathBuf>,
    pub redirects: Vec<ServerRedirect>,
    /// Each `--header NAME:VALUE` as it was typed, for the same reason as `secrets`.
    pub headers: Vec<String>,
    pub profile: Option<String>,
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
        options.headers = self.headers_for(self.redirects.iter().map(|redirect| &redirect.target[0]))?;
        let mut environment = Environment::with_files(&self.env_files)?;
        environment.needs_no_credentials = options.mode.is_replay();
        let context = RunContext::new(options, environment, events.clone(), cancellation.clone());
        for (name, value) in self.secrets.iter().filter_map(|assignment| split_assignment(assignment)) {
            context.warn_if_weak_secret(name, value);
        }
        Ok(context)
    }

    /// The names and values from `--header`. `servers` are the first words of the servers on the command line.
    pub(super) fn headers_for<'s>(
        &self,
        mut servers: impl Iterator<Item = &'s String>,
    ) -> Result<Vec<(String, String)>, Diagnostic> {
        let mut headers = Vec::new();
        for header in &self.headers {
            let Some((name, value)) = header.split_once(':') else {
                return Err(Diagnostic::error(Code::Usage, "`--header` takes NAME:VALUE"));
            };
            headers.push((name.trim().to_owned(), value.trim().to_owned()));
        }
        if !headers.is_empty() && !servers.any(|server| is_url(server)) {
            let error = Diagnostic::error(
                Code::Usage,
                "`--header` is for a URL on the command line, and there is none",
            );
            return Err(error.help("a server in a file takes `headers` there"));
        }
        Ok(headers)
    }
}

/// Splits `NAME=VALUE`. The value may be empty, and the name may not.
pub fn split_assignment(text: &str) -> Option<(&str, &str)> {
    text.split_once('=').filter(|(name, _)| !name.is_empty())
}
