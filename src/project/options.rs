//! What the command line of `ocarina play` asks for.

use std::path::PathBuf;
use std::sync::Arc;

use super::files::yaml_files_with_motifs;
use super::{CommandInputs, LoadedSuite, RunPolicy, Shard};
use crate::analysis::ProgramOptions;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::files;
use crate::engine::{Cancellation, Debugger, EventSink, RunContext, RunMode, RunOptions, ToolAccess};
use crate::mcp::{Cassette, Revision};
use crate::report::{OutputOptions, ReportPlan, Verbosity};

pub struct PlayOptions {
    /// Rondos, folders of them, or projects. None means the project of the working directory.
    pub paths: Vec<PathBuf>,
    pub inputs: CommandInputs,
    pub data: Option<PathBuf>,
    pub mode: PlayMode,
    pub program: ProgramOptions,
    pub tool_access: ToolAccess,
    /// How many rondos play side by side.
    pub jobs: usize,
    pub shard: Option<Shard>,
    /// The texts of `--filter`.
    pub filters: Vec<String>,
    pub only_failed: bool,
    /// Whether the runs are only listed.
    pub lists_runs: bool,
    pub retries: u32,
    pub fails_fast: bool,
    pub protocol: ProtocolChoice,
    pub watch: bool,
    pub debugger: Option<Arc<dyn Debugger>>,
    /// In percent. It is `None` if coverage is not measured, and 0 if it is only shown.
    pub min_coverage: Option<f64>,
    pub reports: ReportPlan,
    pub output: OutputOptions,
}

pub enum PlayMode {
    Live,
    /// A live run that also writes this cassette.
    Record(PathBuf),
    /// A run from this cassette.
    Replay(PathBuf),
    DryRun,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ProtocolChoice {
    /// Each server's own `protocol`, or else the newest revision that it speaks.
    AsWritten,
    Only(Revision),
    All,
}

impl PlayOptions {
    pub(super) fn run_context(
        &self,
        events: &EventSink,
        cancellation: &Cancellation,
    ) -> Result<RunContext, Diagnostic> {
        let run_options = RunOptions {
            mode: match &self.mode {
                // Listing needs no server, and so none of the environment that a server reads.
                _ if self.lists_runs => RunMode::Offline,
                PlayMode::Live | PlayMode::Record(_) => RunMode::Live,
                PlayMode::Replay(cassette) => RunMode::Replay(Arc::new(Cassette::read(cassette)?)),
                PlayMode::DryRun => RunMode::DryRun,
            },
            program: self.program.clone(),
            tool_access: self.tool_access,
            collect_coverage: self.min_coverage.is_some(),
            protocol: if let ProtocolChoice::Only(revision) = self.protocol { Some(revision) } else { None },
            is_recording: matches!(self.mode, PlayMode::Record(_)),
            debugger: self.debugger.clone(),
            ..RunOptions::default()
        };
        self.inputs.run_context(run_options, events, cancellation)
    }

    pub(super) fn run_policy(&self) -> RunPolicy {
        RunPolicy {
            retries: self.retries,
            fails_fast: self.fails_fast,
            remembers_failures: !self.is_dry_run(),
            ..RunPolicy::default()
        }
    }

    /// What a shared server says cannot be told apart by rondo. A cassette needs that, and so does holding back
    /// the output of a server while a step sets a secret.
    pub(super) fn concurrency_for(&self, suite: &LoadedSuite, context: &RunContext) -> usize {
        let files =
            || suite.projects.iter().chain(&suite.rondos).filter_map(|loaded| loaded.rondo.as_deref());
        let has_shared_server = files().any(|file| file.has_shared_server());
        let shows_server_output = self.output.trace || self.output.verbosity == Verbosity::Verbose;
        let reason = if context.options.is_recording {
            "a cassette is written"
        } else if shows_server_output && files().any(|file| file.secret_names().next().is_some()) {
            "they have secrets and the server's output is shown"
        } else {
            return self.jobs;
        };
        if !has_shared_server || self.jobs == 1 || suite.rondos.len() == 1 || context.options.mode.is_replay()
        {
            return self.jobs;
        }
        let message = format!("rondos that share a server play one at a time while {reason}");
        context.report(&Diagnostic::warning(Code::Usage, message));
        1
    }

    pub(super) fn is_dry_run(&self) -> bool {
        matches!(self.mode, PlayMode::DryRun)
    }

    /// The files that are read besides the rondos.
    pub(super) fn input_files(&self) -> Vec<PathBuf> {
        let mut files = Vec::from_iter(self.data.clone());
        if let PlayMode::Replay(cassette) = &self.mode {
            files.push(cassette.clone());
        }
        files.extend_from_slice(&self.inputs.env_files);
        files
    }

    /// Checks that every output file can be written, and is no input or other output.
    pub(super) fn check_output_files(&self, suite: &LoadedSuite) -> Result<(), Diagnostic> {
        let mut in_use = self.input_files();
        let has_output_file = self.reports.has_file() || matches!(self.mode, PlayMode::Record(_));
        if has_output_file {
            in_use.extend(yaml_files_with_motifs(&suite.paths));
            in_use.extend(suite.input_files());
        }
        if let PlayMode::Record(cassette) = &self.mode {
            files::ensure_writable(cassette, &in_use)?;
            in_use.push(cassette.clone());
        }
        self.reports.validate(in_use)
    }
}
