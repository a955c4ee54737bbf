//! The flags of `ocarina load`.

use std::num::{NonZeroU16, NonZeroU64};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::Args;

use super::flags::{DetailFlags, OutputFlag, RondoFlags, parse_positive_duration};
use super::signals::cancel_on_signals;
use crate::base::diagnostic::Diagnostic;
use crate::engine::RunStatus;
use crate::report::Console;
use crate::tools::load::{LoadOptions, LoadReportFormat, Schedule, Threshold, run_load_test};

#[derive(Args)]
pub struct LoadCommand {
    rondo: PathBuf,
    /// How many virtual users play side by side, each with servers of its own
    #[arg(long, value_name = "N", default_value = "1")]
    vus: NonZeroU16,
    /// How long to start iterations for [default: 10s, unless there is --iterations]
    #[arg(long, value_parser = parse_positive_duration)]
    duration: Option<Duration>,
    /// How many iterations all users play together
    #[arg(long, value_name = "N")]
    iterations: Option<NonZeroU64>,
    /// Start this many iterations a second, and count any wait for a free user as latency
    #[arg(long, value_name = "N", value_parser = parse_rate)]
    rate: Option<f64>,
    /// Fail unless this holds, such as 'p95<500ms', 'errors<1%' or 'throughput>100' (repeatable)
    #[arg(long = "threshold", value_name = "RULE")]
    thresholds: Vec<Threshold>,
    /// Also write a report, json or html (repeatable)
    #[arg(long = "report", value_name = "FORMAT=FILE", value_parser = parse_report)]
    reports: Vec<(LoadReportFormat, PathBuf)>,
    #[command(flatten)]
    inputs: RondoFlags,
    #[command(flatten)]
    format: OutputFlag,
    #[command(flatten)]
    detail: DetailFlags,
}

impl LoadCommand {
    pub async fn run(self, console: &Arc<Console>) -> Result<RunStatus, Diagnostic> {
        let options = LoadOptions {
            rondo: self.rondo,
            inputs: self.inputs.inputs(),
            users: self.vus.get().into(),
            schedule: Schedule::new(self.duration, self.iterations.map(NonZeroU64::get), self.rate),
            thresholds: self.thresholds,
            reports: self.reports,
            format: self.format.get(),
            output: self.detail.get(),
        };
        cancel_on_signals(async |cancellation| run_load_test(&options, console, cancellation).await).await
    }
}

fn parse_report(text: &str) -> Result<(LoadReportFormat, PathBuf), &'static str> {
    match text.split_once('=') {
        Some(("json", file)) if !file.is_empty() => Ok((LoadReportFormat::Json, file.into())),
        Some(("html", file)) if !file.is_empty() => Ok((LoadReportFormat::Html, file.into())),
        _ => Err("expected json=FILE or html=FILE"),
    }
}

fn parse_rate(text: &str) -> Result<f64, &'static str> {
    match text.trim_end_matches("/s").parse() {
        Ok(rate @ 0.001..=1e7) => Ok(rate),
        _ => Err("expected a number of iterations a second"),
    }
}
