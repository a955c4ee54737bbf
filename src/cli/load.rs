use std::num::{NonZeroU16, NonZeroU64};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use clap::Args;

use super::flags::{DetailFlags, Output, OutputFlag, RondoFlags, assignment, positive_duration};
use super::setup::{Setup, sandbox};
use super::signals::Signals;
use crate::base::diagnostic::Diagnostic;
use crate::base::files;
use crate::base::secrets::mask;
use crate::base::sync::lock;
use crate::engine::{Event, EventSink, Options, RunStatus};
use crate::plugin;
use crate::report::{self, Console, printable};
use crate::tools::load::{self, LoadResults, LoadStats, Threshold};

const USUAL_DURATION: Duration = Duration::from_secs(10);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Args)]
pub struct Load {
    rondo: PathBuf,
    /// How many virtual users play side by side, each with servers of its own
    #[arg(long, value_name = "N", default_value = "1")]
    vus: NonZeroU16,
    /// How long to start iterations for [default: 10s, unless there is --iterations]
    #[arg(long, value_parser = positive_duration)]
    duration: Option<Duration>,
    /// How many iterations all users play together
    #[arg(long, value_name = "N")]
    iterations: Option<NonZeroU64>,
    /// Start this many iterations a second, and count any wait for a free user as latency
    #[arg(long, value_name = "N", value_parser = rate)]
    rate: Option<f64>,
    /// Fail unless this holds, such as 'p95<500ms', 'errors<1%' or 'throughput>100' (repeatable)
    #[arg(long = "threshold", value_name = "RULE")]
    thresholds: Vec<Threshold>,
    /// Also write a report, json or html (repeatable)
    #[arg(long = "report", value_name = "FORMAT=FILE", value_parser = report_file)]
    reports: Vec<(Format, PathBuf)>,
    #[command(flatten)]
    inputs: RondoFlags,
    #[command(flatten)]
    format: OutputFlag,
    #[command(flatten)]
    detail: DetailFlags,
}

#[derive(Clone, Copy)]
enum Format {
    Json,
    Html,
}

fn report_file(text: &str) -> Result<(Format, PathBuf), &'static str> {
    match assignment(text).ok().filter(|(_, file)| !file.is_empty()) {
        Some((format, file)) if format == "json" => Ok((Format::Json, file.into())),
        Some((format, file)) if format == "html" => Ok((Format::Html, file.into())),
        _ => Err("expected json=FILE or html=FILE"),
    }
}

fn rate(text: &str) -> Result<f64, &'static str> {
    text.trim_end_matches("/s")
        .parse()
        .ok()
        .filter(|rate| (0.001..=1e7).contains(rate))
        .ok_or("expected a number of iterations a second")
}

impl Load {
    pub async fn run(self, console: &Arc<Console>) -> Result<RunStatus, Diagnostic> {
        plugin::prefer_optimised_code();
        let mut signals = Signals::listen();
        self.reports.iter().try_for_each(|(_, file)| files::ensure_writable(file, &[&self.rondo]))?;
        let events = report::event_sink(console, self.detail.get(), Vec::new());
        let setup = Setup::new(&self.inputs, Options::default(), &events)?;
        let (score, sandbox) = (setup.read_one(&self.rondo).await?, sandbox(&events));
        let (engine, found) = score.prepare(setup.stage(&score, &sandbox)).await;
        found.iter().for_each(|diagnostic| events(&Event::Diagnostic(diagnostic)));
        let Some(engine) = engine else { return Ok(RunStatus::Invalid) };

        let load = load::Load {
            users: self.vus.get().into(),
            duration: self.duration.or(self.iterations.is_none().then_some(USUAL_DURATION)),
            iterations: self.iterations.map(NonZeroU64::get),
            rate: self.rate,
            console,
            detail: self.detail.get(),
            stats: Arc::new(Mutex::new(LoadStats::of(engine.rondo))),
        };
        let title =
            mask(&engine.rondo.name.clone().unwrap_or_else(|| self.rondo.display().to_string())).into_owned();
        events(&Event::StepStarted { name: &title, sets_secret: false });
        let outcome = tokio::select! {
            outcome = load.run(&engine) => outcome,
            never = setup.heed(&mut signals) => never,
            never = show_progress(&load.stats, &events) => never,
        };
        events(&Event::RunFinished(&crate::engine::RunSummary::default()));
        if let Err(failure) = outcome {
            console.print_diagnostic(&failure);
            return Ok(RunStatus::Unreachable);
        }
        let (stats, was_interrupted) = (lock(&load.stats), setup.interrupt.is_cancelled());
        let results = LoadResults::new(title, load.users, &stats, &self.thresholds, was_interrupted);
        let is_written = self.write(&results, console);
        Ok(if was_interrupted {
            RunStatus::Interrupted
        } else if results.passed() && is_written {
            RunStatus::Passed
        } else {
            RunStatus::Failed
        })
    }

    fn write(&self, results: &LoadResults, console: &Console) -> bool {
        let json = || printable(&format!("{:#}\n", results.json())).into_owned();
        console.out(&if self.format.output == Output::Json { json() } else { results.text() });
        let save = |(format, file): &(Format, PathBuf)| {
            let text = match format {
                Format::Json => json(),
                Format::Html => load::html_report(results),
            };
            files::save(file, text.as_bytes()).map_err(|error| console.print_diagnostic(&error))
        };
        self.reports.iter().map(save).filter(Result::is_err).count() == 0
    }
}

async fn show_progress<T>(stats: &Mutex<LoadStats>, events: &EventSink) -> T {
    loop {
        tokio::time::sleep(PROGRESS_INTERVAL).await;
        let stats = lock(stats);
        let Some(time) = stats.running_for() else { continue };
        let (count, failed, p95) =
            (stats.iterations.count(), stats.iterations.errors, stats.iterations.percentile(95.0));
        let rate = count as f64 / time.as_secs_f64();
        events(&Event::Waiting(Some(&format!(
            "{count} iterations · {rate:.0}/s · {failed} failed · p95 {p95:.1} ms"
        ))));
    }
}
