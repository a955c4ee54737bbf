//! The flags of `ocarina login` and `ocarina logout`.

use std::sync::Arc;

use clap::Args;

use super::flags::{DetailFlags, LookupFlags};
use crate::base::diagnostic::Diagnostic;
use crate::engine::RunStatus;
use crate::mcp::CallbackAddress;
use crate::report::Console;
use crate::tools::login::{BrowserUse, find_http_server, log_in, log_out};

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
    lookup: LookupFlags,
    /// A server's name, or a URL
    server: String,
}

impl LoginCommand {
    pub async fn run(self, console: &Arc<Console>) -> Result<RunStatus, Diagnostic> {
        let (endpoint, login) =
            find_http_server(&self.server.server, &self.server.lookup.inputs(), console).await?;
        let mut login = login?;
        // The configured secret belongs to the configured client.
        if self.client_id.is_some() || self.client_metadata_url.is_some() {
            login.client_id = self.client_id;
            login.client_secret = None;
        }
        login.client_secret = self.client_secret.or(login.client_secret);
        login.client_metadata_url = self.client_metadata_url;
        if !self.scopes.is_empty() {
            login.scopes = self.scopes;
        }
        if let Some(port) = self.port {
            login.callback = CallbackAddress::Ip(port);
        }
        let browser = if self.no_browser { BrowserUse::PrintUrlOnly } else { BrowserUse::Open };
        log_in(&endpoint, &login, browser, self.detail.get(), console).await
    }
}

impl LogoutCommand {
    pub async fn run(self, console: &Arc<Console>) -> Result<RunStatus, Diagnostic> {
        let (endpoint, _) = find_http_server(&self.server, &self.lookup.inputs(), console).await?;
        log_out(&endpoint, console)
    }
}
