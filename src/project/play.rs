//! `ocarina play`: loading a suite, running it and writing its reports.

use std::sync::{Arc, Mutex};

use super::revisions::RevisionPass;
use super::selection::RunSelection;
use super::sinks::{ReportSinks, SinkOwner};
use super::suite_result::SuiteResult;
use super::suite_summary::{finish_suite, list_runs};
use super::watch::Watcher;
use super::{LoadedRondo, LoadedSuite, PlayMode, PlayOptions, ProtocolChoice, RunPolicy, SuiteRunner};
use crate::analysis::TagFilter;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::environment::Environment;
use crate::base::sync::lock;
use crate::engine::{Cancellation, Event, RunContext, RunStatus};
use crate::mcp::CassetteUpdate;
use crate::report::{Console, DIM, OtlpExporter, TextReport, WriteOutcome};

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
    console: &'a Console,
    /// Where the text report goes.
    text_console: Arc<Console>,
    /// An error in the settings for traces is shown as a warning after the run.
    trace_exporter: Result<Option<OtlpExporter>, Diagnostic>,
    sinks: ReportSinks<'a>,
}

impl<'a> SuitePlay<'a> {
    fn new(options: &'a PlayOptions, console: &'a Arc<Console>) -> Self {
        console.restart_sections();
        // An unreadable environment file is reported when the suite is loaded.
        let environment = Environment::with_files(&options.inputs.env_files).unwrap_or_default();
        let trace_exporter = OtlpExporter::from_environment(&environment);
        Self {
            options,
            console,
            text_console: if options.reports.prints_value() {
                console.all_on_stderr()
            } else {
                console.clone()
            },
            sinks: ReportSinks::new(options, matches!(trace_exporter, Ok(Some(_)))),
            trace_exporter,
        }
    }

    /// The error is for an output file that cannot be written. No report is written after it.
    async fn run(
        mut self,
        cancellation: &Cancellation,
        watcher: Option<&mut Watcher>,
    ) -> Result<RunStatus, Diagnostic> {
        let options = self.options;
        let events =
            self.sinks.add(SinkOwner::Suite, &self.text_console, TextReport::new(options.output.verbosity));
        let mut diagnostics = Vec::new();
        let context =
            options.run_context(&events, cancellation).map_err(|error| diagnostics.push(error)).ok();
        let mut suite = LoadedSuite::default();
        if let Some(context) = &context {
            suite = LoadedSuite::load(&options.paths, &options.inputs, context, &mut diagnostics).await;
        }
        options.check_output_files(&suite)?;
        if let PlayMode::Record(path) = &options.mode {
            self.sinks.cassette = Some(Arc::new(Mutex::new(CassetteUpdate::new(path)?)));
        }
        if let Some(watcher) = watcher {
            watcher.add_dependencies(&suite);
        }
        if let Some(context) = &context {
            self.narrow(&mut suite, context, &mut diagnostics).await;
        }
        for diagnostic in &diagnostics {
            events(&Event::Diagnostic(diagnostic));
        }
        let mut result = match context {
            Some(context) if !diagnostics.iter().any(Diagnostic::is_error) => {
                self.run_passes(&suite, context).await
            }
            _ => SuiteResult::with_status(RunStatus::Invalid),
        };
        if options.lists_runs {
            return Ok(result.summary.status);
        }
        if result.summary.status != RunStatus::Invalid {
            for error in self.finish(&suite, &result) {
                events(&Event::Diagnostic(&error));
                result.summary.status = result.summary.status.max(RunStatus::Failed);
            }
        }
        Ok(self.write_reports(result).await)
    }

    /// Reads `--data`, and leaves out the rondos that the tags or `--shard` do not want.
    async fn narrow(&self, suite: &mut LoadedSuite, context: &RunContext, diagnostics: &mut Vec<Diagnostic>) {
        let options = self.options;
        if let Some(path) = &options.data {
            diagnostics.extend(suite.read_data(path, context).await.err());
        }
        if diagnostics.iter().any(Diagnostic::is_error) {
            return;
        }
        suite.known_tags = known_tags(&suite.rondos, &options.program.tags);
        retain_selected(&mut suite.rondos, &options.program.tags);
        let may_return =
            |loaded: &LoadedRondo| loaded.rondo.as_ref().is_none_or(|rondo| rondo.returns.is_some());
        if options.reports.prints_value() && !suite.rondos.iter().any(may_return) {
            let error = Diagnostic::error(
                Code::Usage,
                "`--output value` prints a rondo's `return`, and there is none",
            );
            diagnostics.push(error.help("name a variable at the top of the rondo, as in `return: total`"));
        }
        if let Some(shard) = options.shard {
            shard.retain(&mut suite.rondos, |rondo| &rondo.path);
        }
        if suite.rondos.is_empty() {
            let message = "this shard has no rondo, as there are more shards than rondos";
            diagnostics.push(Diagnostic::warning(Code::NothingToRun, message));
        }
    }

    /// There is one pass, unless `--protocol all` asks for more.
    async fn run_passes(&mut self, suite: &LoadedSuite, mut context: RunContext) -> SuiteResult {
        let options = self.options;
        let selection = RunSelection::new(&options.filters, options.only_failed, suite);
        let first_pass = (options.protocol == ProtocolChoice::All).then(RevisionPass::default);
        let policy = RunPolicy { pass: first_pass.clone(), ..options.run_policy() };
        let mut result = self.run_pass(suite, &selection, &context, policy.clone()).await;
        for pass in first_pass.iter().flat_map(RevisionPass::later_passes) {
            if context.is_interrupted() || policy.has_stopped() {
                break;
            }
            let mut suite = suite.clone();
            suite.rondos.retain(|loaded| pass.includes(&loaded.path));
            Arc::make_mut(&mut context.options).protocol = pass.revision;
            let policy = RunPolicy { pass: Some(pass), ..policy.clone() };
            result.merge(self.run_pass(&suite, &selection, &context, policy).await);
        }
        result
    }

    async fn run_pass(
        &mut self,
        suite: &LoadedSuite,
        selection: &RunSelection,
        context: &RunContext,
        policy: RunPolicy,
    ) -> SuiteResult {
        let options = self.options;
        let runner = SuiteRunner { context, concurrency: options.concurrency_for(suite, context), policy };
        // Rondos that play side by side write to buffers, which are shown one after the other.
        let is_concurrent = runner.concurrency > 1 && suite.rondos.len() > 1;
        let has_several_files =
            suite.projects.len() + suite.rondos.len() > 1 || suite.paths.iter().any(|path| path.is_dir());
        let mut rondo_consoles = Vec::new();
        let events_for = |loaded: &LoadedRondo| {
            let text = TextReport::new(options.output.verbosity);
            let text = if has_several_files { text.naming_failed_files() } else { text };
            if loaded.rondo.as_ref().is_some_and(|file| file.is_project) {
                return self.sinks.add(SinkOwner::Project, &self.text_console, text.separating_runs());
            }
            let console =
                if is_concurrent { self.text_console.buffered() } else { self.text_console.clone() };
            rondo_consoles.push(console.clone());
            self.sinks.add(SinkOwner::Rondo, &console, text)
        };
        let selected = match runner.prepare(suite, selection, events_for).await {
            Ok(selected) => selected,
            Err(status) => return SuiteResult::with_status(status),
        };
        if selected.rondos.is_empty() && !suite.rondos.is_empty() {
            // The runs may be in another shard.
            let mut diagnostic = selection.nothing_chosen();
            if options.shard.is_some() {
                diagnostic =
                    Diagnostic::warning(diagnostic.code, format!("in this shard, {}", diagnostic.message));
            }
            context.report(&diagnostic);
            return SuiteResult::with_status(if diagnostic.is_error() {
                RunStatus::Invalid
            } else {
                RunStatus::Passed
            });
        }
        if options.lists_runs {
            return SuiteResult::with_status(
                list_runs(&selected.rondos, options, context, self.console).await,
            );
        }
        let result = runner.run(selected, |index| rondo_consoles[index].release_buffer()).await;
        self.sinks.collect();
        result
    }

    fn finish(&self, suite: &LoadedSuite, result: &SuiteResult) -> Vec<Diagnostic> {
        let mut errors = finish_suite(self.options, result, &self.text_console);
        if let Some(cassette) = &self.sinks.cassette
            && result.summary.status != RunStatus::Interrupted
        {
            errors.extend(lock(cassette).save(&suite.paths).err());
        }
        errors
    }

    async fn write_reports(self, result: SuiteResult) -> RunStatus {
        let mut status = result.summary.status;
        let mut transcript = self.sinks.into_transcript();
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

fn known_tags(rondos: &[LoadedRondo], tags: &TagFilter) -> Vec<String> {
    let is_known = |tag: &&String| {
        let filter = TagFilter { only: vec![(*tag).clone()], skip: Vec::new() };
        rondos.iter().filter_map(|loaded| loaded.rondo.as_ref()).any(|rondo| filter.selects_any_step(rondo))
    };
    tags.only.iter().chain(&tags.skip).filter(is_known).cloned().collect()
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
