//! `ocarina login` and `ocarina logout`.

use std::path::Path;
use std::sync::Arc;

use clap::Args;

use super::flags::{DetailFlags, EnvFileFlag};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::engine::{RunStatus, observer};
use crate::mcp::{self, Endpoint, HttpEndpoint, NamedServers};
use crate::report::{self, Console, one_line};
use crate::syntax::DEFAULT_SERVER;

#[derive(Args)]
pub struct LoginCommand {
    /// Ask for these scopes, and not for those that the server names (repeatable, or with commas)
    #[arg(long = "scope", value_name = "SCOPE", value_delimiter = ',')]
    scopes: Vec<String>,
    /// A client that is registered with the authorization server already
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// That client's secret, if it has one
    #[arg(long, value_name = "SECRET", env = "OCARINA_CLIENT_SECRET", hide_env_values = true)]
    client_secret: Option<String>,
    /// A client ID metadata document, for authorization servers that take one
    #[arg(long, value_name = "URL", conflicts_with = "client_id")]
    client_metadata_url: Option<String>,
    /// The port of the callback, http://127.0.0.1:PORT/callback [default: any]
    #[arg(long)]
    port: Option<u16>,
    /// Only print the page to open
    #[arg(long)]
    no_browser: bool,
    #[command(flatten)]
    detail: DetailFlags,
    #[command(flatten)]
    server: LogoutCommand,
}

#[derive(Args)]
pub struct LogoutCommand {
    #[command(flatten)]
    environment: EnvFileFlag,
    /// A server's name, or a URL
    server: String,
}

impl LoginCommand {
    pub async fn run(self, console: &Arc<Console>) -> Result<RunStatus, Diagnostic> {
        let web = self.server.web()?;
        if self.client_secret.is_some() && self.client_id.is_none() {
            return Err(Diagnostic::error(Code::Usage, "a client secret needs `--client-id`"));
        }
        let events = report::event_sink(console, self.detail.get(), Vec::new());
        let fail = |error: mcp::McpError, status| {
            console.print_diagnostic(&error.context(&format!("cannot log in to {}", web.address())).into());
            Ok(status)
        };
        let challenge = match mcp::Login::challenge_of(&web, &observer(&events, DEFAULT_SERVER)).await {
            Ok(challenge) => challenge,
            Err(error) => return fail(error, RunStatus::Unreachable),
        };
        let Self { scopes, client_id, client_secret, client_metadata_url, port, .. } = self;
        let login =
            mcp::Login { client_id, client_secret, client_metadata_url, scopes, port: port.unwrap_or(0) };
        let open = |page: &reqwest::Url| {
            console.err(&format!("Log in at this page, which then comes back here:\n\n{page}\n\n"));
            if !self.no_browser {
                // A browser in the terminal does not return until it has been to the callback.
                let (page, console) = (page.to_string(), console.clone());
                std::thread::spawn(move || {
                    webbrowser::open(&page)
                        .map_err(|_| console.err("No browser could be started, so open it yourself.\n"))
                });
            }
        };
        match login.run(&web, challenge.as_deref(), open).await {
            Ok(file) => {
                console.out(
                    &(one_line(&format!(
                        "Logged in to {}. The tokens are in {}",
                        web.address(),
                        file.display()
                    )) + "\n"),
                );
                Ok(RunStatus::Passed)
            }
            Err(error) => fail(error, RunStatus::Failed),
        }
    }
}

impl LogoutCommand {
    pub fn run(self, console: &Console) -> Result<RunStatus, Diagnostic> {
        let web = self.web()?;
        let said = if mcp::logout(&web)? { "Logged out of" } else { "There is no login for" };
        console.out(&format!("{said} {}\n", web.address()));
        Ok(RunStatus::Passed)
    }

    fn web(&self) -> Result<Box<HttpEndpoint>, Diagnostic> {
        if crate::base::web::is_url(&self.server) {
            return HttpEndpoint::new(&self.server);
        }
        match NamedServers::load(Path::new(""))?.find(&self.server, &self.environment.load()?)? {
            Endpoint::Http(web) => Ok(web),
            _ => Err(Diagnostic::error(
                Code::Usage,
                format!("`{}` is a command, and only a server with a URL has a login", self.server),
            )),
        }
    }
}
