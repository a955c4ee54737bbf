use std::path::Path;

use super::NamedServers;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::environment::Environment;
use crate::base::value::{Value, fields};
use crate::mcp::{Endpoint, HttpEndpoint, ServerCommand};

/// `SERVER…` on a command line: a URL, a name, or a command with its arguments.
pub struct ServerArgument {
    pub endpoint: Endpoint,
    /// As a rondo would say it under `server`.
    pub as_written: Value,
}

impl ServerArgument {
    /// For a command that has no rondo.
    pub fn find(words: &[String], environment: &Environment) -> Result<Self, Diagnostic> {
        let named = std::sync::OnceLock::new();
        let load =
            || named.get_or_init(|| NamedServers::load(Path::new(""))).as_ref().map_err(Diagnostic::clone);
        let mut given = Self::find_with(words, load, environment)?;
        given.endpoint.inherit_environment(environment);
        Ok(given)
    }

    /// `named` is called only where the words could be a name.
    pub fn find_with<'n>(
        words: &[String],
        named: impl FnOnce() -> Result<&'n NamedServers, Diagnostic>,
        environment: &Environment,
    ) -> Result<Self, Diagnostic> {
        let (first, rest) = words
            .split_first()
            .ok_or_else(|| Diagnostic::error(Code::InvalidServer, "no server is given"))?;
        let misplaced = |extra: &String| {
            Diagnostic::error(Code::InvalidServer, format!("`{extra}` cannot follow a server's name or URL"))
                .help("Ocarina's own flags come before the server")
        };
        if crate::base::web::is_url(first) {
            let endpoint = Endpoint::Http(HttpEndpoint::new(first)?);
            let given = Self { endpoint, as_written: Value::map([("url", first.as_str().into())]) };
            return rest.first().map_or(Ok(given), |extra| Err(misplaced(extra)));
        }
        let is_program = first.contains(['/', '\\']) || which::which(first).is_ok();
        if is_program && !rest.is_empty() {
            return Ok(Self::command(first, rest));
        }
        let named = named()?;
        match rest.first() {
            None if named.has(first) || !is_program => {
                Ok(Self { endpoint: named.find(first, environment)?, as_written: first.as_str().into() })
            }
            Some(extra) if named.has(first) => Err(misplaced(extra)),
            _ => Ok(Self::command(first, rest)),
        }
    }

    fn command(program: &str, args: &[String]) -> Self {
        let mut written = fields([("command", program.into())]);
        written.extend(
            (!args.is_empty())
                .then(|| ("args".to_owned(), args.iter().map(|arg| arg.as_str().into()).collect())),
        );
        let launch =
            ServerCommand { command: program.into(), args: args.to_vec(), ..ServerCommand::default() };
        Self { endpoint: Endpoint::Stdio(launch), as_written: written.into() }
    }

    pub fn is_named(&self) -> bool {
        self.as_written.as_str().is_some()
    }
}
