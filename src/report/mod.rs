//! Readers of the engine's events.

mod cassette_writer;
mod console;
mod coverage;
mod github;
mod html;
mod hum;
mod json;
mod junit;
pub mod markdown;
mod markup;
mod otlp;
mod plan;
mod printable;
mod secret_filter;
mod snippet;
mod spinner;
mod stderr;
mod style;
mod table;
mod text;
mod transcript;

use std::sync::{Arc, Mutex};

pub use self::cassette_writer::{CassetteFile, CassetteWriter};
pub use self::console::{Console, WriteOutcome};
pub use self::coverage::coverage_text;
pub use self::html::html_page;
pub use self::hum::{HumReport, LastOutput};
pub use self::json::{diagnostic_json, json_report};
pub use self::markup::Escaped;
pub use self::otlp::OtlpExporter;
pub use self::plan::{ReportFormat, ReportPlan};
pub use self::printable::{one_line, preview, printable};
use self::secret_filter::SecretFilter;
use self::stderr::StderrReport;
pub use self::style::{BOLD, DIM, GREEN, RED, YELLOW, format_duration, pluralize};
pub use self::table::table;
pub use self::text::{TextReport, plain_summary_line, summary_line};
pub use self::transcript::{Transcriber, Transcript};
use crate::base::sync::lock;
use crate::engine::{Event, EventSink};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verbosity {
    Quiet,
    #[default]
    Normal,
    Verbose,
}

#[derive(Clone, Copy, Default)]
pub struct OutputOptions {
    pub verbosity: Verbosity,
    pub trace: bool,
}

pub trait Report: Send {
    fn on_event(&mut self, event: &Event, console: &Console);

    /// Otherwise they go to stderr.
    fn shows_logs(&self) -> bool {
        false
    }
}

/// Whatever the reports, mistakes, warnings and traces go to stderr.
pub fn event_sink(
    console: &Arc<Console>,
    detail: OutputOptions,
    mut reports: Vec<Box<dyn Report>>,
) -> EventSink {
    let shows_logs = !reports.iter().any(|report| report.shows_logs());
    reports.insert(0, Box::new(StderrReport::new(detail.verbosity, detail.trace, shows_logs)));
    let (gate, console) = (Mutex::new(SecretFilter::new(reports)), console.clone());
    Arc::new(move |event| lock(&gate).on_event(event, &console))
}
