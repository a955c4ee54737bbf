//! `ocarina serve` and `ocarina mock`.

use std::num::NonZeroU16;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::Args;

use super::flags::{DetailFlags, RondoFlags, positive_duration};
use super::setup::{Setup, sandbox};
use super::signals::Signals;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::secrets;
use crate::engine::{Event, Options, RunStatus};
use crate::mcp::Cassette;
use crate::plugin;
use crate::project;
use crate::report::{self, Console, one_line, pluralize};
use crate::tools::serve::{
    HttpListener, Limits, ListenAddress, RondoTool, TlsFiles, Toolbox, mock_over_http, mock_over_stdio,
};

#[derive(Args)]
pub struct Serve {
    /// Rondos, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    http: HttpFlags,
    /// How long a call may take, its wait for a free place included
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = positive_duration)]
    timeout: Duration,
    /// How many calls run at once; others wait
    #[arg(long, value_name = "N", default_value = "8")]
    max_concurrent: NonZeroU16,
    /// Refuse downstream tools that their servers do not mark read-only
    #[arg(long)]
    safe: bool,
    /// Start the downstream servers anew for each call
    #[arg(long)]
    fresh: bool,
    #[command(flatten)]
    inputs: RondoFlags,
    #[command(flatten)]
    detail: DetailFlags,
}

#[derive(Args)]
pub struct Mock {
    cassette: PathBuf,
    /// Which of the cassette's servers to be [default: the first]
    #[arg(long, value_name = "KEY")]
    server: Option<String>,
    #[command(flatten)]
    http: HttpFlags,
}

#[derive(Args)]
struct HttpFlags {
    /// Speak Streamable HTTP, and not stdio: :PORT for loopback, or HOST:PORT
    #[arg(long, value_name = "ADDR")]
    http: Option<ListenAddress>,
    /// The bearer token that clients must show [env: OCARINA_TOKEN]
    #[arg(long, requires = "http")]
    token: Option<String>,
    /// A certificate chain in PEM, for HTTPS
    #[arg(long, value_name = "FILE", requires_all = ["http", "tls_key"])]
    tls_cert: Option<PathBuf>,
    /// Its private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
}

impl HttpFlags {
    async fn open(&self, from_environment: Option<String>) -> Result<Option<HttpListener>, Diagnostic> {
        from_environment.as_deref().into_iter().for_each(secrets::add);
        let Some(address) = self.http else { return Ok(None) };
        let token = self.token.clone().or(from_environment).map(|token| token.trim().to_owned());
        if token.as_deref() == Some("") {
            return Err(Diagnostic::error(Code::Usage, "the token is empty"));
        }
        token.as_deref().into_iter().for_each(secrets::add);
        let tls = self
            .tls_cert
            .clone()
            .zip(self.tls_key.clone())
            .map(|(certificate, key)| TlsFiles { certificate, key });
        Ok(Some(HttpListener::bind(address, token, tls).await?))
    }
}

fn announce(what: &str, door: Option<&HttpListener>, console: &Console) {
    console.err(&format!("Serving {} on {}\n", one_line(what), door.map_or("stdio", |door| &door.url)));
}

impl Serve {
    pub async fn run(self, console: &Arc<Console>) -> Result<RunStatus, Diagnostic> {
        plugin::prefer_optimised_code();
        let (events, mut signals) =
            (report::event_sink(console, self.detail.get(), Vec::new()), Signals::listen());
        let options = Options { params_come_later: true, safe: self.safe, ..Options::default() };
        // Calls are tasks of their own, and these are theirs until the process ends.
        let setup: &'static Setup = Box::leak(Box::new(Setup::new(&self.inputs, options, &events)?));
        let mut found = Vec::new();
        let (mut tools, mut of_rondos) = (Vec::<RondoTool>::new(), Vec::new());
        for score in setup.read(&self.paths, &mut found).await.leak() {
            let sandbox = &*Box::leak(Box::new(sandbox(&events)));
            let (engine, diagnostics) = score.prepare(setup.stage(score, sandbox)).await;
            sandbox.clear();
            of_rondos.push(diagnostics);
            if let Some(tool) = engine.map(RondoTool::new) {
                found.extend(tools.iter().find_map(|other| other.clash_with(&tool)));
                tools.push(tool);
            }
        }
        found.extend(
            of_rondos.iter().flatten().filter(|diagnostic| project::holds(diagnostic, &of_rondos)).cloned(),
        );
        found.iter().for_each(|diagnostic| events(&Event::Diagnostic(diagnostic)));
        if found.iter().any(Diagnostic::is_error) {
            return Ok(RunStatus::Invalid);
        }
        let door = self.http.open(setup.environment.get("OCARINA_TOKEN")).await?;
        announce(&pluralize(tools.len(), "tool"), door.as_ref(), console);
        let limits = Limits {
            timeout: self.timeout,
            max_concurrent: self.max_concurrent.get().into(),
            is_fresh: self.fresh,
        };
        let toolbox = &*Box::leak(Box::new(Toolbox::new(tools, limits, console, self.detail.get())));
        tokio::select! { () = toolbox.serve(door) => {}, () = signals.next() => {} }
        toolbox.wind_down(signals.next()).await;
        Ok(RunStatus::Passed)
    }
}

impl Mock {
    pub async fn run(self, console: &Console) -> Result<RunStatus, Diagnostic> {
        let (cassette, mut signals) = (Cassette::read(&self.cassette)?, Signals::listen());
        let (servers, path) = (cassette.servers(), self.cassette.display());
        let key = match (self.server.as_deref(), servers.first()) {
            (_, None) => return Err(Diagnostic::error(Code::Usage, format!("{path} has no exchange"))),
            (Some(key), _) if !servers.contains(key) => {
                return Err(Diagnostic::error(Code::Usage, format!("{path} has no server `{key}`"))
                    .suggest(key, servers));
            }
            (key, Some(first)) => key.unwrap_or(first),
        };
        let (deck, door) = (
            Arc::new(cassette.reader_for_server(key)),
            self.http.open(std::env::var("OCARINA_TOKEN").ok()).await?,
        );
        announce(
            &if servers.len() > 1 { format!("`{key}` of {path}") } else { path.to_string() },
            door.as_ref(),
            console,
        );
        let serve = async {
            match door {
                Some(door) => match mock_over_http(deck, door).await {},
                None => mock_over_stdio(&deck).await,
            }
        };
        tokio::select! { () = serve => {}, () = signals.next() => {} }
        Ok(RunStatus::Passed)
    }
}
