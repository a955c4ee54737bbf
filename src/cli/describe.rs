//! `ocarina docs` and `ocarina init`, which both write up what a server offers.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;

use super::flags::{DetailFlags, EnvFileFlag, Output, OutputFlag};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::files;
use crate::base::output_tail::OutputTail;
use crate::base::secrets::SecretSubstitutions;
use crate::contract::{self, Contract};
use crate::engine::{RunStatus, observer};
use crate::mcp::{ServerArgument, ServerTarget, Session};
use crate::report::{self, Console, Verbosity, one_line, printable};
use crate::syntax::{DEFAULT_SERVER, write};

#[derive(Args)]
pub struct Docs {
    #[command(flatten)]
    format: OutputFlag,
    #[command(flatten)]
    flags: Init,
}

#[derive(Args)]
pub struct Init {
    /// Write to this file, and not to stdout
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    environment: EnvFileFlag,
    #[command(flatten)]
    detail: DetailFlags,
    /// A server's name, a URL, or a command with its arguments
    #[arg(value_name = "SERVER", required = true, trailing_var_arg = true)]
    words: Vec<String>,
}

impl Docs {
    pub async fn run(self, console: &Arc<Console>) -> Result<RunStatus, Diagnostic> {
        let compose = |contract: &Contract, _: &ServerArgument| match self.format.output {
            Output::Text => contract::markdown(contract),
            Output::Json => printable(&format!("{:#}\n", contract.to_json())).into_owned(),
        };
        self.flags.write_up(console, compose, files::save).await
    }
}

impl Init {
    pub async fn run(self, console: &Arc<Console>) -> Result<RunStatus, Diagnostic> {
        if let Some(taken) = self.out.as_ref().filter(|path| path.symlink_metadata().is_ok()) {
            return Err(Diagnostic::error(
                Code::Usage,
                format!("{} is there already, and `init` overwrites nothing", taken.display()),
            ));
        }
        let stand_ins = SecretSubstitutions::for_server(&self.words);
        self.write_up(
            console,
            |contract, server| {
                contract::starter(contract, &write::without_secrets(&server.as_written, &stand_ins))
            },
            files::save_new,
        )
        .await
    }

    async fn write_up(
        &self,
        console: &Arc<Console>,
        compose: impl Fn(&Contract, &ServerArgument) -> String,
        save: fn(&Path, &[u8]) -> Result<(), Diagnostic>,
    ) -> Result<RunStatus, Diagnostic> {
        let server = ServerArgument::find(&self.words, &self.environment.load()?)?;
        let events = report::event_sink(console, self.detail.get(), Vec::new());
        let (target, stderr) = (ServerTarget::new(server.endpoint.clone()), OutputTail::default());
        let fail = |failure: Diagnostic, status| {
            console.print_diagnostic(
                &stderr.take().into_iter().fold(failure, |failure, tail| failure.note("stderr", tail)),
            );
            Ok(status)
        };
        let session = match Session::start(&target, &observer(&events, DEFAULT_SERVER), &stderr).await {
            Ok(session) => session,
            Err(error) => {
                return fail(
                    error.within(&format!("cannot {} the server", target.endpoint.verb())).into(),
                    RunStatus::Unreachable,
                );
            }
        };
        let text = match Contract::of(&session).await {
            Ok(contract) => {
                contract.gaps.iter().for_each(|gap| console.print_diagnostic(gap));
                compose(&contract, &server)
            }
            Err(error) => {
                return fail(error.within("cannot read what the server offers").into(), RunStatus::Failed);
            }
        };
        session.close().await;
        stderr.take();
        match &self.out {
            None => console.out(&text),
            Some(path) => match save(path, text.as_bytes()) {
                Ok(()) if self.detail.get().verbosity == Verbosity::Quiet => {}
                Ok(()) => console.err(&format!("Wrote {}\n", one_line(&path.display().to_string()))),
                Err(error) => return fail(error, RunStatus::Failed),
            },
        }
        Ok(RunStatus::Passed)
    }
}
