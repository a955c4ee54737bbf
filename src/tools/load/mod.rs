//! `ocarina load`: virtual users who play one rondo over and over.
//!
//! Start with [`run_load_test`]. `users` plays the iterations at the times that `schedule` gives, `stats`
//! collects the measurements, `threshold` judges them, and `results` and `html` show them.

mod html;
mod results;
mod schedule;
mod stats;
mod threshold;
mod users;

use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use self::html::html_report;
use self::results::LoadResults;
pub use self::schedule::Schedule;
use self::stats::LoadStats;
pub use self::threshold::Threshold;
use self::users::VirtualUsers;
use crate::analysis::StepPath;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::files;
use crate::base::secrets::mask;
use crate::base::sync::lock;
use crate::engine::{Cancellation, Event, PreparedRondo, RunContext, RunOptions, RunStatus, RunSummary};
use crate::mcp::ToolListRefresh;
use crate::plugin;
use crate::project::{
    CommandInputs, LoadedSuite, PreparedProject, PreparedSuite, RunningProjects, StepErrors,
};
use crate::report::{self, Console, OutputFormat, OutputOptions, WriteOutcome, printable};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

pub struct LoadOptions {
    pub rondo: PathBuf,
    pub inputs: CommandInputs,
    pub users: usize,
    pub schedule: Schedule,
    pub thresholds: Vec<Threshold>,
    pub reports: Vec<(LoadReportFormat, PathBuf)>,
    pub format: OutputFormat,
    pub output: OutputOptions,
}

#[derive(Clone, Copy)]
pub enum LoadReportFormat {
    Json,
    Html,
}

pub async fn run_load_test(
    options: &LoadOptions,
    console: &Arc<Console>,
    cancellation: &Cancellation,
) -> Result<RunStatus, Diagnostic> {
    plugin::prefer_optimised_code();
    let events = report::event_sink(console, options.output, Vec::new());
    let run_options = RunOptions { tool_list_refresh: ToolListRefresh::Never, ..RunOptions::default() };
    let context = options.inputs.run_context(run_options, &events, cancellation)?;
    let Some((mut projects, rondo)) = prepare(options, &context, console).await? else {
        return Ok(RunStatus::Invalid);
    };
    let running = RunningProjects::start(&mut projects).await;
    let status = if running.is_ready {
        measure(&Arc::new(rondo), options, &context, console).await
    } else {
        RunStatus::Passed
    };
    Ok(status.max(running.finish().await))
}

/// Reports what is wrong with the rondo. Returns `None` if that is an error.
async fn prepare(
    options: &LoadOptions,
    context: &RunContext,
    console: &Arc<Console>,
) -> Result<Option<(Vec<PreparedProject>, PreparedRondo)>, Diagnostic> {
    let path = &options.rondo;
    if path.is_dir() {
        return Err(Diagnostic::error(
            Code::Usage,
            format!("{} is a folder; give one rondo", path.display()),
        ));
    }
    let mut diagnostics = Vec::new();
    let suite =
        LoadedSuite::load(std::slice::from_ref(path), &options.inputs, context, &mut diagnostics).await;
    if !suite.whole_projects.is_empty() {
        return Err(Diagnostic::error(
            Code::Usage,
            format!("{} is a project; give one rondo", path.display()),
        ));
    }
    let mut in_use = [suite.input_files(), options.inputs.env_files.clone()].concat();
    for (_, file) in &options.reports {
        files::ensure_writable(file, &in_use)?;
        in_use.push(file.clone());
    }
    for diagnostic in &diagnostics {
        context.report(diagnostic);
    }
    let events = report::hook_events(console, options.output);
    let prepared = PreparedSuite::new(&suite, context, StepErrors::Report, |_| events.clone()).await;
    let valid = prepared.into_valid(context);
    if diagnostics.iter().any(Diagnostic::is_error) {
        return Ok(None);
    }
    Ok(valid.and_then(|(projects, mut rondos)| Some((projects, rondos.pop()?))))
}

async fn measure(
    rondo: &Arc<PreparedRondo>,
    options: &LoadOptions,
    context: &RunContext,
    console: &Arc<Console>,
) -> RunStatus {
    let title = mask(&rondo.rondo().title()).into_owned();
    let stats = Arc::new(Mutex::new(LoadStats::of(&rondo.program)));
    let users = VirtualUsers::new(rondo, options, console, &stats);
    // The whole test is shown as one step, so that it has a spinner.
    context.emit(&Event::StepStarted { path: StepPath::root(), name: &title, sets_secret: false });
    let outcome = tokio::select! {
        outcome = users.run() => outcome,
        never = show_progress(&stats, context) => match never {},
    };
    context.emit(&Event::RunFinished(&RunSummary::default()));
    let of_teardown = match outcome {
        Ok(status) => status,
        Err(status) => return status,
    };

    let stats = lock(&stats);
    let results =
        LoadResults::new(title, options.users, &stats, &options.thresholds, context.is_interrupted());
    let written = write_results(&results, options, console);
    if results.was_interrupted {
        RunStatus::Interrupted
    } else if results.passed() && written == WriteOutcome::Written {
        of_teardown
    } else {
        RunStatus::Failed
    }
}

async fn show_progress(stats: &Mutex<LoadStats>, context: &RunContext) -> Infallible {
    loop {
        tokio::time::sleep(PROGRESS_INTERVAL).await;
        let stats = lock(stats);
        let Some(time) = stats.running_for() else { continue };
        let count = stats.iterations.count();
        let rate = count as f64 / time.as_secs_f64();
        let failed = stats.iterations.errors;
        let p95 = stats.iterations.percentile_ms(95.0);
        let text = format!("{count} iterations · {rate:.0}/s · {failed} failed · p95 {p95:.1} ms");
        context.emit(&Event::Progress { path: StepPath::root(), text: &text });
    }
}

fn write_results(results: &LoadResults, options: &LoadOptions, console: &Console) -> WriteOutcome {
    let json = || printable(&format!("{:#}\n", results.json())).into_owned();
    console.out(&match options.format {
        OutputFormat::Json => json(),
        OutputFormat::Text => results.text(),
    });
    let mut outcome = WriteOutcome::Written;
    for (format, file) in &options.reports {
        let text = match format {
            LoadReportFormat::Json => json(),
            LoadReportFormat::Html => html_report(results),
        };
        if let Err(error) = files::save(file, text.as_bytes()) {
            console.print_diagnostic(&error);
            outcome = WriteOutcome::Failed;
        }
    }
    outcome
}
