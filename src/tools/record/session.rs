//! Runs `ocarina record`: relays between the host and the server, and tells the user what was written.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::recorder::Recorder;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::files;
use crate::base::secrets::SecretSubstitutions;
use crate::engine::{EventSink, RunStatus, observer};
use crate::mcp::{Direction, Message, NamedServers, Relay};
use crate::project::{CommandInputs, find_server};
use crate::report::{
    self, CassetteDestination, CassetteFile, CassetteWriter, Console, OutputOptions, Report, Verbosity,
    one_line, pluralize,
};
use crate::syntax::DEFAULT_SERVER;

/// What to record, and where to write it.
pub struct RecordOptions {
    /// A server's name, a URL, or a command with its arguments.
    pub server: Vec<String>,
    pub rondo: PathBuf,
    pub cassette: Option<PathBuf>,
    /// Whether files that already exist may be replaced.
    pub overwrite: bool,
    /// Whether each step gets its output as a `result`.
    pub with_results: bool,
    /// Whether an argument that came from an earlier output is written as a variable.
    pub with_links: bool,
    pub inputs: CommandInputs,
    pub output: OutputOptions,
}

/// Records until the host disconnects, the server exits or `stop` completes.
pub async fn record_session(
    options: &RecordOptions,
    console: &Arc<Console>,
    stop: impl Future<Output = ()>,
) -> Result<RunStatus, Diagnostic> {
    validate_files(options)?;
    let substitutions =
        SecretSubstitutions::for_server(&[&options.server[..], &options.inputs.headers].concat());
    let cassette = options.cassette.as_deref().map(CassetteFile::new);
    let events = event_sink(console, options.output, cassette.as_ref());
    let server = find_server(&options.server, &options.inputs, &events).await?;
    let recorder = Recorder::new(options, &server.as_written, substitutions);

    let relay = match Relay::open(&server.target.endpoint, &observer(&events, DEFAULT_SERVER)).await {
        Ok(relay) => relay,
        Err(error) => {
            let error = error.context(&format!("cannot {} the server", server.target.endpoint.verb()));
            console.print_diagnostic(&error.into());
            return Ok(RunStatus::Unreachable);
        }
    };
    let mut session =
        RecordSession { recorder, console, verbosity: options.output.verbosity, last_save_failed: false };
    let relayed = relay.run(|direction, message| session.on_message(direction, message), stop).await;

    let mut errors = Vec::new();
    errors.extend(relayed.err().map(Diagnostic::from));
    errors.extend(cassette.and_then(|cassette| cassette.error()));
    for error in &errors {
        console.print_diagnostic(error);
    }
    session.print_summary(&options.rondo);
    Ok(if errors.is_empty() && !session.last_save_failed { RunStatus::Passed } else { RunStatus::Failed })
}

/// Checks before the session that its files can be written.
fn validate_files(options: &RecordOptions) -> Result<(), Diagnostic> {
    if !options.overwrite {
        ensure_absent(&options.rondo)?;
        if let Some(cassette) = &options.cassette {
            ensure_absent(cassette)?;
        }
    }
    let mut in_use = [NamedServers::config_paths(Path::new("")), options.inputs.env_files.clone()].concat();
    files::ensure_writable(&options.rondo, &in_use)?;
    in_use.push(options.rondo.clone());
    if let Some(cassette) = &options.cassette {
        files::ensure_writable(cassette, &in_use)?;
    }
    Ok(())
}

fn ensure_absent(path: &Path) -> Result<(), Diagnostic> {
    if path.symlink_metadata().is_ok() {
        return Err(Diagnostic::error(Code::UnwritableFile, format!("{} is there already", path.display()))
            .help("`--force` overwrites it"));
    }
    Ok(())
}

fn event_sink(
    console: &Arc<Console>,
    mut output: OutputOptions,
    cassette: Option<&Arc<CassetteFile>>,
) -> EventSink {
    // A host shows a server's stderr in its logs, so it is passed on even without `-v`.
    if output.verbosity == Verbosity::Normal {
        output.verbosity = Verbosity::Verbose;
    }
    let mut reports: Vec<Box<dyn Report>> = Vec::new();
    if let Some(cassette) = cassette {
        reports.push(Box::new(CassetteWriter::new(CassetteDestination::File(cassette.clone()))));
    }
    report::event_sink(console, output, reports)
}

/// Feeds the recorder, and prints its progress and its warnings.
struct RecordSession<'a> {
    recorder: Recorder,
    console: &'a Console,
    verbosity: Verbosity,
    /// A failed save does not end the host's session, because a later save contains all the calls.
    last_save_failed: bool,
}

impl RecordSession<'_> {
    fn on_message(&mut self, direction: Direction, message: &Message) {
        let Some(added) = self.recorder.on_message(direction, message) else { return };
        for warning in &added.warnings {
            self.console.print_diagnostic(warning);
        }
        self.last_save_failed = added.saved.is_err();
        if let Err(error) = &added.saved {
            self.console.print_diagnostic(error);
        }
        if self.verbosity == Verbosity::Verbose {
            self.console.err(&format!("recorded step {}\n", self.recorder.step_count()));
        }
    }

    fn print_summary(&self, rondo: &Path) {
        let path = one_line(&rondo.display().to_string());
        let steps = self.recorder.step_count();
        if steps == 0 {
            let message = format!("the host made no call, so {path} was not written");
            self.console.print_diagnostic(&Diagnostic::warning(Code::ReviewRecording, message));
        } else if !self.last_save_failed && self.verbosity != Verbosity::Quiet {
            self.console.err(&format!("Recorded {} in {path}\n", pluralize(steps, "step")));
        }
    }
}
