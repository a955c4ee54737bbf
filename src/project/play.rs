//! `ocarina play`: loading a suite, running it and writing its reports.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::runner::SuiteResult;
use super::suite_summary::finish_suite;
use super::watch::Watcher;
use super::{CommandInputs, DataRows, LoadedRondo, Shard, SuiteJob, SuiteRunner, load_suite};
use crate::analysis::{ProgramOptions, TagFilter};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::environment::Environment;
use crate::base::files;
use crate::base::sync::lock;
use crate::engine::{Cancellation, Event, EventSink, RunContext, RunMode, RunOptions, RunStatus, ToolAccess};
use crate::mcp::Cassette;
use crate::report::{
    self, CassetteFile, CassetteWriter, Console, DIM, OtlpExporter, OutputOptions, Report, ReportPlan,
    TextReport, Transcriber, Transcript, Verbosity, WriteOutcome,
};

pub struct PlayOptions {
    /// Rondos, or folders of them.
    pub paths: Vec<PathBuf>,
    pub inputs: CommandInputs,
    pub data: Option<PathBuf>,
    pub mode: PlayMode,
    pub program: ProgramOptions,
    pub tool_access: ToolAccess,
    /// How many rondos play side by side.
    pub jobs: usize,
    pub shard: Option<Shard>,
    pub watch: bool,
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

impl PlayOptions {
    pub(super) fn is_dry_run(&self) -> bool {
        matches!(self.mode, PlayMode::DryRun)
    }

    /// The files that are read besides the rondos.
    fn input_files(&self) -> Vec<PathBuf> {
        let mut files = Vec::from_iter(self.data.clone());
        if let PlayMode::Replay(cassette) = &self.mode {
            files.push(cassette.clone());
        }
        files.extend_from_slice(&self.inputs.env_files);
        files
    }

    /// Checks that every output file can be written, and is no input or other output.
    fn check_output_files(&self) -> Result<(), Diagnostic> {
        let input_files = self.input_files();
        let mut taken: Vec<&Path> = self.paths.iter().chain(&input_files).map(PathBuf::as_path).collect();
        if let PlayMode::Record(cassette) = &self.mode {
            files::ensure_writable(cassette, &taken)?;
            Cassette::ensure_overwritable(cassette)?;
            taken.push(cassette);
        }
        self.reports.validate(&taken)
    }
}

/// Plays the suite once, or under `--watch` after every change until it is interrupted.
pub async fn play(
    options: &PlayOptions,
    console: &Arc<Console>,
    cancellation: &Cancellation,
) -> Result<RunStatus, Diagnostic> {
    options.check_output_files()?;
    if !options.watch {
        return Ok(SuitePlay::new(options, console).run(cancellation, None).await);
    }
    loop {
        let mut watcher = Watcher::new(&options.paths, options.input_files());
        if SuitePlay::new(options, console).run(cancellation, Some(&mut watcher)).await
            == RunStatus::Interrupted
        {
            break;
        }
        console.err(&format!("{DIM}Waiting for a change. Ctrl-C ends this.{DIM:#}\n\n"));
        if cancellation.interrupt.run_until_cancelled(watcher.wait_for_change()).await.is_none() {
            break;
        }
    }
    Ok(RunStatus::Interrupted)
}

/// One play of the whole suite.
struct SuitePlay<'a> {
    options: &'a PlayOptions,
    console: &'a Arc<Console>,
    /// An error in the settings for traces is shown as a warning after the run.
    trace_exporter: Result<Option<OtlpExporter>, Diagnostic>,
    cassette: Option<Arc<CassetteFile>>,
    /// The first is for the suite as a whole, and then there is one for each rondo.
    sinks: Vec<ReportSink>,
}

/// Where the output of one rondo, or of the suite as a whole, is collected.
struct ReportSink {
    console: Arc<Console>,
    transcript: Arc<Mutex<Transcript>>,
}

struct LoadedSuite {
    context: RunContext,
    rondos: Vec<LoadedRondo>,
    data: Option<DataRows>,
}

impl<'a> SuitePlay<'a> {
    fn new(options: &'a PlayOptions, console: &'a Arc<Console>) -> Self {
        // An unreadable environment file is reported when the suite is loaded.
        let environment = Environment::with_files(&options.inputs.env_files).unwrap_or_default();
        let cassette = match &options.mode {
            PlayMode::Record(path) => Some(CassetteFile::new(path)),
            _ => None,
        };
        Self {
            options,
            console,
            trace_exporter: OtlpExporter::from_environment(&environment),
            cassette,
            sinks: Vec::new(),
        }
    }

    async fn run(mut self, cancellation: &Cancellation, watcher: Option<&mut Watcher>) -> RunStatus {
        let events = self.add_sink(self.console.clone());
        let mut diagnostics = Vec::new();
        let suite = self.load(&events, cancellation, watcher, &mut diagnostics).await;
        for diagnostic in &diagnostics {
            events(&Event::Diagnostic(diagnostic));
        }
        let mut result = match suite {
            Some(suite) => self.run_rondos(suite).await,
            None => SuiteResult::with_status(RunStatus::Invalid),
        };
        if result.summary.status != RunStatus::Invalid {
            for error in self.finish(&result) {
                events(&Event::Diagnostic(&error));
                result.summary.status = result.summary.status.max(RunStatus::Failed);
            }
        }
        self.write_reports(result).await
    }

    /// Returns `None` if there is an error among the `diagnostics`.
    async fn load(
        &self,
        events: &EventSink,
        cancellation: &Cancellation,
        watcher: Option<&mut Watcher>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Option<LoadedSuite> {
        let options = self.options;
        let (context, data) = match self.read_inputs(events, cancellation) {
            Ok(inputs) => inputs,
            Err(error) => {
                diagnostics.push(error);
                return None;
            }
        };
        let mut rondos = load_suite(&options.paths, &context, diagnostics).await;
        if let Some(watcher) = watcher {
            watcher.add_dependencies(&rondos);
        }
        if diagnostics.iter().any(Diagnostic::is_error) {
            return None;
        }
        retain_selected(&mut rondos, &options.program.tags);
        if let Some(shard) = options.shard {
            shard.retain(&mut rondos, |rondo| &rondo.path);
        }
        if rondos.is_empty() {
            let message = "this shard has no rondo, as there are more shards than rondos";
            diagnostics.push(Diagnostic::warning(Code::NothingToRun, message));
        }
        Some(LoadedSuite { context, rondos, data })
    }

    fn read_inputs(
        &self,
        events: &EventSink,
        cancellation: &Cancellation,
    ) -> Result<(RunContext, Option<DataRows>), Diagnostic> {
        let options = self.options;
        let data = options.data.as_deref().map(DataRows::read).transpose()?;
        let mut run_options = RunOptions {
            mode: match &options.mode {
                PlayMode::Live | PlayMode::Record(_) => RunMode::Live,
                PlayMode::Replay(cassette) => RunMode::Replay(Arc::new(Cassette::read(cassette)?)),
                PlayMode::DryRun => RunMode::DryRun,
            },
            program: options.program.clone(),
            tool_access: options.tool_access,
            collect_coverage: options.min_coverage.is_some(),
            ..RunOptions::default()
        };
        if let Some(data) = &data {
            data.add_columns_to(&mut run_options.variables);
        }
        Ok((options.inputs.run_context(run_options, events, cancellation)?, data))
    }

    async fn run_rondos(&mut self, suite: LoadedSuite) -> SuiteResult {
        let options = self.options;
        // Rondos that play side by side write to buffers, which are shown one after the other.
        let is_concurrent = options.jobs > 1 && suite.rondos.len() > 1;
        let mut jobs = Vec::new();
        for rondo in suite.rondos {
            let console = if is_concurrent { self.console.buffered() } else { self.console.clone() };
            jobs.push(SuiteJob { rondo, events: self.add_sink(console) });
        }
        let rondo_sinks = &self.sinks[1..];
        let show_output_of = |index: usize| {
            if index > 0 && options.reports.stdout_is_text() && options.output.verbosity != Verbosity::Quiet {
                self.console.out("\n");
            }
            rondo_sinks[index].console.release_buffer();
        };
        let runner =
            SuiteRunner { context: &suite.context, data: suite.data.as_ref(), concurrency: options.jobs };
        runner.run(jobs, show_output_of).await
    }

    fn add_sink(&mut self, console: Arc<Console>) -> EventSink {
        let PlayOptions { reports: plan, output, .. } = self.options;
        let transcript = Arc::default();
        let mut reports: Vec<Box<dyn Report>> = Vec::new();
        if plan.stdout_is_text() {
            reports.push(Box::new(TextReport::new(output.verbosity)));
        }
        if plan.needs_details() {
            reports.push(Box::new(Transcriber::with_details(&transcript)));
        } else if plan.needs_transcript() || matches!(self.trace_exporter, Ok(Some(_))) {
            reports.push(Box::new(Transcriber::new(&transcript)));
        }
        if let Some(cassette) = &self.cassette {
            reports.push(Box::new(CassetteWriter::new(cassette)));
        }
        let events = report::event_sink(&console, *output, reports);
        self.sinks.push(ReportSink { console, transcript });
        events
    }

    fn finish(&self, result: &SuiteResult) -> Vec<Diagnostic> {
        // A run that passed without any exchange still gets a cassette, so that it can be replayed.
        if let Some(cassette) = &self.cassette
            && result.summary.status == RunStatus::Passed
        {
            cassette.create();
        }
        let mut errors = finish_suite(self.options, result, self.console);
        errors.extend(self.cassette.as_ref().and_then(|cassette| cassette.error()));
        errors
    }

    async fn write_reports(self, result: SuiteResult) -> RunStatus {
        let mut status = result.summary.status;
        let mut transcript = Transcript::default();
        for sink in &self.sinks {
            transcript.append(std::mem::take(&mut *lock(&sink.transcript)));
        }
        transcript.summary = result.summary;
        if self.options.min_coverage.is_some() {
            transcript.coverage = Some(result.coverage);
        }
        transcript.mask_again();
        if self.options.reports.write_all(&transcript, self.console) == WriteOutcome::Failed {
            status = status.max(RunStatus::Failed);
        }
        let exported = match self.trace_exporter {
            Ok(Some(exporter)) if !self.options.is_dry_run() => exporter.export(&transcript).await,
            Ok(_) => Ok(()),
            Err(warning) => Err(warning),
        };
        if let Err(warning) = exported {
            self.console.print_diagnostic(&warning);
        }
        status
    }
}

/// Leaves out the rondos in which the tags select nothing. If that is all of them, they stay, so that
/// their checks can say what is wrong with the tags.
fn retain_selected(rondos: &mut Vec<LoadedRondo>, tags: &TagFilter) {
    let is_wanted = |loaded: &LoadedRondo| {
        !loaded.diagnostics.is_empty()
            || loaded.rondo.as_ref().is_some_and(|rondo| tags.selects_any_step(rondo))
    };
    if rondos.iter().any(is_wanted) {
        rondos.retain(is_wanted);
    }
}
