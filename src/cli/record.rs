use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use super::flags::{DetailFlags, EnvFileFlag};
use super::signals::Signals;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::folders;
use crate::base::secrets::SecretSubstitutions;
use crate::engine::{RunStatus, observer};
use crate::mcp::{Relay, ServerArgument};
use crate::report::{
    self, CassetteFile, CassetteWriter, Console, OutputOptions, Report, Verbosity, counted, one_line,
};
use crate::syntax::DEFAULT_SERVER;
use crate::tools::record::{Recorder, Settings};

#[derive(Args)]
#[command(
    after_help = "Put this in an MCP host's config in the place of the server's own command:\n  ocarina record session.yaml uvx mcp-server-time"
)]
pub struct Record {
    /// Leave out the `result` of each step
    #[arg(long)]
    no_result: bool,
    /// Keep each argument as it was sent, also where it came from an earlier output
    #[arg(long)]
    no_link: bool,
    /// Write the exchanges to this cassette too
    #[arg(long, value_name = "FILE")]
    cassette: Option<PathBuf>,
    /// Overwrite files that are there
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    environment: EnvFileFlag,
    #[command(flatten)]
    detail: DetailFlags,
    /// The rondo to write
    out: PathBuf,
    /// A server's name, a URL, or a command with its arguments
    #[arg(value_name = "SERVER", required = true, trailing_var_arg = true)]
    words: Vec<String>,
}

impl Record {
    pub async fn run(self, console: &Arc<Console>) -> Result<RunStatus, Diagnostic> {
        let mut signals = Signals::listen();
        self.refuse_unusable_files()?;
        let stand_ins = SecretSubstitutions::for_server(&self.words);
        let server = ServerArgument::find(&self.words, &self.environment.load()?)?;
        let settings = Settings {
            path: self.out.clone(),
            force: self.force,
            with_results: !self.no_result,
            with_links: !self.no_link,
        };
        let mut recorder = Recorder::new(settings, &server.as_written, stand_ins);
        let tape = self.cassette.as_deref().map(CassetteFile::new);
        // A host shows a server's stderr in its logs, so that is passed on.
        let OutputOptions { verbosity, trace } = self.detail.get();
        let detail = OutputOptions {
            verbosity: if verbosity == Verbosity::Quiet { verbosity } else { Verbosity::Verbose },
            trace,
        };
        let events = report::events(
            console,
            detail,
            tape.iter().map(|tape| Box::new(CassetteWriter::new(tape)) as Box<dyn Report>).collect(),
        );

        let relay = match Relay::open(&server.endpoint, &observer(&events, DEFAULT_SERVER)).await {
            Ok(relay) => relay,
            Err(error) => {
                console
                    .diagnose(&error.within(&format!("cannot {} the server", server.endpoint.verb())).into());
                return Ok(RunStatus::Unreachable);
            }
        };
        // The host's session goes on, and a later write has all the calls.
        let mut unwritten = None;
        let note = |direction, message: &_| {
            let before = recorder.step_count();
            let noted = recorder.note(direction, message).map_err(Diagnostic::from);
            recorder.doubts.drain(..).for_each(|doubt| console.diagnose(&doubt));
            if recorder.step_count() > before {
                unwritten = noted.err().inspect(|failure| console.diagnose(failure));
                if verbosity == Verbosity::Verbose {
                    console.err(&format!("recorded step {}\n", recorder.step_count()));
                }
            }
        };
        let relayed = relay.run(note, signals.next()).await;
        let failures: Vec<Diagnostic> = relayed
            .err()
            .map(Diagnostic::from)
            .into_iter()
            .chain(tape.and_then(|tape| tape.failure()))
            .collect();
        failures.iter().for_each(|failure| console.diagnose(failure));
        let path = one_line(&self.out.display().to_string());
        match recorder.step_count() {
            0 => console.diagnose(&Diagnostic::warning(
                Code::Usage,
                format!("the host made no call, so {path} was not written"),
            )),
            count if unwritten.is_none() && verbosity != Verbosity::Quiet => {
                console.err(&format!("Recorded {} in {path}\n", counted(count, "step")))
            }
            _ => {}
        }
        Ok(if failures.is_empty() && unwritten.is_none() { RunStatus::Passed } else { RunStatus::Failed })
    }

    fn refuse_unusable_files(&self) -> Result<(), Diagnostic> {
        if let Some(taken) = [&self.out]
            .into_iter()
            .chain(&self.cassette)
            .find(|path| !self.force && path.symlink_metadata().is_ok())
        {
            return Err(Diagnostic::error(Code::Usage, format!("{} is there already", taken.display()))
                .help("`--force` overwrites it"));
        }
        folders::refuse_unwritable(&self.out, &[])?;
        Ok(self
            .cassette
            .iter()
            .try_for_each(|cassette| folders::refuse_unwritable(cassette, &[&self.out]))?)
    }
}
