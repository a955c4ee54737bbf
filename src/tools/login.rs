//! `ocarina login` and `ocarina logout`.

use std::path::Path;
use std::sync::Arc;

use reqwest::Url;

use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::environment::Environment;
use crate::base::web::is_url;
use crate::engine::{RunStatus, observer};
use crate::mcp::{Endpoint, HttpEndpoint, Login, LogoutOutcome, McpError, NamedServers, logout};
use crate::project::{CommandInputs, find_server};
use crate::report::{self, Console, OutputOptions, one_line};
use crate::syntax::DEFAULT_SERVER;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BrowserUse {
    Open,
    PrintUrlOnly,
}

/// `server` is a URL, or the name of a server that has one. The login has the settings in its config file.
pub async fn find_http_server(
    server: &str,
    inputs: &CommandInputs,
    console: &Arc<Console>,
) -> Result<(Box<HttpEndpoint>, Result<Login, Diagnostic>), Diagnostic> {
    let events = report::event_sink(console, OutputOptions::default(), Vec::new());
    let found = find_server(&[server.to_owned()], inputs, &events).await?;
    let Endpoint::Http(endpoint) = found.target.endpoint else {
        let message = format!("`{server}` is a command, and only a server with a URL has a login");
        return Err(Diagnostic::error(Code::Usage, message));
    };
    if is_url(server) || found.project.is_some() {
        return Ok((endpoint, Ok(Login::default())));
    }
    let environment = Environment::with_files(&inputs.env_files)?;
    Ok((endpoint, NamedServers::load(Path::new(""))?.login_settings(server, &environment)))
}

pub async fn log_in(
    endpoint: &HttpEndpoint,
    login: &Login,
    browser: BrowserUse,
    output: OutputOptions,
    console: &Arc<Console>,
) -> Result<RunStatus, Diagnostic> {
    if login.client_secret.is_some() && login.client_id.is_none() {
        return Err(Diagnostic::error(Code::Usage, "a client secret needs `--client-id`"));
    }
    let address = endpoint.address();
    let print_error = |error: McpError| {
        console.print_diagnostic(&error.context(&format!("cannot log in to {address}")).into())
    };
    let events = report::event_sink(console, output, Vec::new());
    let challenge = match Login::challenge_of(endpoint, &observer(&events, DEFAULT_SERVER)).await {
        Ok(challenge) => challenge,
        Err(error) => {
            print_error(error);
            return Ok(RunStatus::Unreachable);
        }
    };
    match login.run(endpoint, challenge.as_deref(), |page| show_login_page(page, browser, console)).await {
        Ok(file) => {
            let line = format!("Logged in to {address}. The tokens are in {}", file.display());
            console.out(&(one_line(&line) + "\n"));
            Ok(RunStatus::Passed)
        }
        Err(error) => {
            print_error(error);
            Ok(RunStatus::Failed)
        }
    }
}

fn show_login_page(page: &Url, browser: BrowserUse, console: &Arc<Console>) {
    console.err(&format!("Log in at this page, which then comes back here:\n\n{page}\n\n"));
    if browser == BrowserUse::PrintUrlOnly {
        return;
    }
    let page = page.to_string();
    let console = console.clone();
    // Opening a text-mode browser blocks until the login is done, so the callback must be served meanwhile.
    std::thread::spawn(move || {
        if webbrowser::open(&page).is_err() {
            console.err("No browser could be started, so open it yourself.\n");
        }
    });
}

pub fn log_out(endpoint: &HttpEndpoint, console: &Console) -> Result<RunStatus, Diagnostic> {
    let address = endpoint.address();
    console.out(&match logout(endpoint)? {
        LogoutOutcome::Removed => format!("Logged out of {address}\n"),
        LogoutOutcome::NoLogin => format!("There is no login for {address}\n"),
    });
    Ok(RunStatus::Passed)
}
