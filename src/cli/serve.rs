//! The flags of `ocarina serve` and `ocarina mock`.

use std::num::NonZeroU16;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::Args;

use super::flags::{DetailFlags, RondoFlags, parse_positive_duration, tool_access};
use super::signals::cancel_on_signals;
use crate::base::diagnostic::Diagnostic;
use crate::engine::RunStatus;
use crate::report::Console;
use crate::tools::serve::{
    CallOptions, HttpOptions, ListenAddress, ServeOptions, ServerReuse, TlsFiles, serve_cassette,
    serve_rondos,
};

#[derive(Args)]
pub struct ServeCommand {
    /// Rondos, folders of them, or a project [default: the `rondos` of ocarina.yaml]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    http: HttpFlags,
    /// How long a call may take, its wait for a free place included
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = parse_positive_duration)]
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
pub struct MockCommand {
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
    fn into_options(self) -> Option<HttpOptions> {
        let tls = self.tls_cert.zip(self.tls_key).map(|(certificate, key)| TlsFiles { certificate, key });
        Some(HttpOptions { address: self.http?, token: self.token, tls })
    }
}

impl ServeCommand {
    pub async fn run(self, console: &Arc<Console>) -> Result<RunStatus, Diagnostic> {
        let options = ServeOptions {
            paths: self.paths,
            inputs: self.inputs.inputs(),
            tool_access: tool_access(self.safe),
            http: self.http.into_options(),
            calls: CallOptions {
                timeout: self.timeout,
                max_concurrent: self.max_concurrent.get().into(),
                server_reuse: if self.fresh {
                    ServerReuse::FreshForEachCall
                } else {
                    ServerReuse::KeepRunning
                },
                output: self.detail.get(),
            },
        };
        cancel_on_signals(async |signals| serve_rondos(options, console, signals).await).await
    }
}

impl MockCommand {
    /// A signal is the usual way to end a mock, so it is no failure.
    pub async fn run(self, console: &Console) -> Result<RunStatus, Diagnostic> {
        let serve = serve_cassette(&self.cassette, self.server.as_deref(), self.http.into_options(), console);
        cancel_on_signals(async |signals| signals.interrupt.run_until_cancelled(serve).await)
            .await
            .transpose()?;
        Ok(RunStatus::Passed)
    }
}
