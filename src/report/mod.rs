//! Turns the engine's events into output: text for a terminal, report files, traces and cassettes.
//!
//! Start at [`event_sink`]. It masks the secrets in each event, and passes the event to every [`Report`].
//!
//! - [`TextReport`], [`HumReport`] and [`CassetteWriter`] write while the run goes on.
//! - [`Transcriber`] collects the events in a [`Transcript`]. When the run has ended, [`ReportPlan`] writes
//!   that as JSON, JUnit, HTML or GitHub annotations, and [`OtlpExporter`] sends it as traces.
//! - [`Console`] is the only way to stdout and stderr.
//!
//! Text from a server or a file is not trusted. It goes through [`printable`], [`Escaped`] or [`markdown`]
//! before it is shown.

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
mod output_buffer;
mod plan;
mod printable;
mod secret_filter;
mod snippet;
mod spinner;
mod standard_streams;
mod stderr;
mod step_texts;
mod style;
mod summary;
mod table;
#[cfg(test)]
mod testing;
mod text;
mod transcriber;
mod transcript;

use std::sync::{Arc, Mutex};

pub use self::cassette_writer::{CassetteDestination, CassetteFile, CassetteWriter};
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
pub use self::standard_streams::stop_waiting_for_readers;
use self::stderr::{LogDestination, StderrReport};
pub use self::style::{BOLD, DIM, GREEN, RED, YELLOW, format_duration, pluralize};
pub use self::summary::{dry_run_line, plain_summary_line, summary_line};
pub use self::table::table;
pub use self::text::TextReport;
pub use self::transcriber::Transcriber;
pub use self::transcript::Transcript;
use crate::base::sync::lock;
use crate::engine::{Event, EventSink};

/// How much is printed: `-q`, no flag, or `-v`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verbosity {
    Quiet,
    #[default]
    Normal,
    Verbose,
}

/// What a command prints on stdout.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OutputFormat {
    Text,
    Json,
}

#[derive(Clone, Copy, Default)]
pub struct OutputOptions {
    pub verbosity: Verbosity,
    /// Whether every message to and from a server is printed on stderr.
    pub trace: bool,
}

/// A reader of events. Secrets have been masked before an event arrives here.
pub trait Report: Send {
    fn on_event(&mut self, event: &Event, console: &Console);

    /// Whether this report handles what plugins log. If no report does, the logs go to stderr.
    fn shows_logs(&self) -> bool {
        false
    }

    /// Whether this report reads the frames or the stderr of servers, which can be long to mask.
    fn reads_server_output(&self) -> bool {
        false
    }
}

/// Makes a sink that passes events to `reports`. Diagnostics and traces always go to stderr as well.
pub fn event_sink(
    console: &Arc<Console>,
    options: OutputOptions,
    mut reports: Vec<Box<dyn Report>>,
) -> EventSink {
    let logs = if reports.iter().any(|report| report.shows_logs()) {
        LogDestination::AnotherReport
    } else {
        LogDestination::Stderr
    };
    reports.insert(0, Box::new(StderrReport::new(options, logs)));
    let filter = Mutex::new(SecretFilter::new(reports));
    let console = console.clone();
    Arc::new(move |event| lock(&filter).on_event(event, &console))
}

/// A sink for the hooks of a command that has no report of steps. It shows only their failures, on stderr.
pub fn hook_events(console: &Arc<Console>, options: OutputOptions) -> EventSink {
    event_sink(&console.all_on_stderr(), options, vec![Box::new(TextReport::new(Verbosity::Quiet))])
}
