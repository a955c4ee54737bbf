//! `ocarina play`: loading a suite, running it and writing its reports.

use std::sync::{Arc, Mutex};

use super::prepare::read_data;
use super::runner::SuiteResult;
use super::suite_summary::finish_suite;
use super::watch::Watcher;
use super::{DataRows, LoadedRondo, PlayMode, PlayOptions, SuiteJob, SuiteRunner, load_suite};
use crate::analysis::TagFilter;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::environment::Environment;
use crate::base::sync::lock;
use crate::engine::{Cancellation, Event, EventSink, RunContext, RunMode, RunOptions, RunStatus};
use crate::mcp::{Cassette, CassetteUpdate};
use crate::report::{
    self, CassetteDestination, CassetteWriter, Console, DIM, OtlpExporter, Report, TextReport, Transcriber,
    Transcript, Verbosity, WriteOutcome,
};

/// Plays the suite once, or under `--watch` after every change until it is interrupted.
pub async fn play(
    options: &PlayOptions,
    console: &Arc<Console>,
    cancellation: &Cancellation,
) -> Result<RunStatus, Diagnostic> {
    if !options.watch {
        return SuitePlay::new(options, console).run(cancellation, None).await;
    }
    loop {
        let mut watcher = Watcher::new(&options.paths, options.input_files());
        if SuitePlay::new(options, console).run(cancellation, Some(&mut watcher)).await?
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
    cassette: Option<Arc<Mutex<CassetteUpdate>>>,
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
    data: Option<Arc<DataRows>>,
}

impl<'a> SuitePlay<'a> {
    fn new(options: &'a PlayOptions, console: &'a Arc<Console>) -> Self {
        // An unreadable environment file is reported when the suite is loaded.
        let environment = Environment::with_files(&options.inputs.env_files).unwrap_or_default();
        Self {
            options,
            console,
            trace_exporter: OtlpExporter::from_environment(&environment),
            cassette: None,
            sinks: Vec::new(),
        }
    }

    /// The error is for an output file that cannot be written. No report is written after it.
    async fn run(
        mut self,
        cancellation: &Cancellation,
        watcher: Option<&mut Watcher>,
    ) -> Result<RunStatus, Diagnostic> {
        let options = self.options;
        let events = self.add_sink(self.console.clone(), TextReport::new(options.output.verbosity));
        let mut diagnostics = Vec::new();
        let context = self.run_context(&events, cancellation);
        let mut rondos = Vec::new();
        if let Ok(context) = &context {
            rondos = load_suite(&options.paths, context, &mut diagnostics).await;
        }
        options.check_output_files(&rondos)?;
        if let PlayMode::Record(path) = &options.mode {
            self.cassette = Some(Arc::new(Mutex::new(CassetteUpdate::new(path)?)));
        }
        if let Some(watcher) = watcher {
            watcher.add_dependencies(&rondos);
        }
        let suite = match context {
            Ok(context) => self.select(context, rondos, &mut diagnostics).await,
            Err(error) => {
                diagnostics.push(error);
                None
            }
        };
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
        Ok(self.write_reports(result).await)
    }

    /// Chooses the rondos to play, and reads their data. Returns `None` if there is an error among the
    /// `diagnostics`.
    async fn select(
        &self,
        mut context: RunContext,
        mut rondos: Vec<LoadedRondo>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Option<LoadedSuite> {
        let options = self.options;
        let mut data = None;
        if let Some(path) = &options.data {
            match read_data(path, &rondos, &mut context).await {
                Ok(rows) => data = Some(Arc::new(rows)),
                Err(error) => diagnostics.push(error),
            }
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

    fn run_context(&self, events: &EventSink, cancellation: &Cancellation) -> Result<RunContext, Diagnostic> {
        let options = self.options;
        let run_options = RunOptions {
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
        options.inputs.run_context(run_options, events, cancellation)
    }

    async fn run_rondos(&mut self, suite: LoadedSuite) -> SuiteResult {
        let options = self.options;
        // Rondos that play side by side write to buffers, which are shown one after the other.
        let is_concurrent = options.jobs > 1 && suite.rondos.len() > 1;
        let has_several_files = suite.rondos.len() > 1 || options.paths.iter().any(|path| path.is_dir());
        let mut jobs = Vec::new();
        for rondo in suite.rondos {
            let console = if is_concurrent { self.console.buffered() } else { self.console.clone() };
            let text = TextReport::new(options.output.verbosity);
            let text = if has_several_files { text.naming_failed_files() } else { text };
            jobs.push(SuiteJob { rondo, events: self.add_sink(console, text) });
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

    fn add_sink(&mut self, console: Arc<Console>, text: TextReport) -> EventSink {
        let PlayOptions { reports: plan, output, .. } = self.options;
        let transcript = Arc::default();
        let mut reports: Vec<Box<dyn Report>> = Vec::new();
        if plan.stdout_is_text() {
            reports.push(Box::new(text));
        }
        if plan.needs_details() {
            reports.push(Box::new(Transcriber::with_details(&transcript)));
        } else if plan.needs_transcript() || matches!(self.trace_exporter, Ok(Some(_))) {
            reports.push(Box::new(Transcriber::new(&transcript)));
        }
        if let Some(cassette) = &self.cassette {
            reports.push(Box::new(CassetteWriter::new(CassetteDestination::Update(cassette.clone()))));
        }
        let events = report::event_sink(&console, *output, reports);
        self.sinks.push(ReportSink { console, transcript });
        events
    }

    fn finish(&self, result: &SuiteResult) -> Vec<Diagnostic> {
        let mut errors = finish_suite(self.options, result, self.console);
        if let Some(cassette) = &self.cassette
            && result.summary.status != RunStatus::Interrupted
        {
            errors.extend(lock(cassette).save(&self.options.paths).err());
        }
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
