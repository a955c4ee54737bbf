//! Readers of the engine's events.

mod asides;
mod console;
mod coverage;
mod gate;
mod github;
mod html;
mod hum;
mod json;
mod junit;
pub mod markdown;
mod markup;
mod otlp;
mod printable;
mod snippet;
mod spinner;
mod style;
mod table;
mod taper;
mod text;
mod transcript;

use std::sync::{Arc, Mutex};

use self::asides::Asides;
pub use self::console::Console;
pub use self::coverage::coverage_text;
use self::gate::Gate;
pub use self::github::{annotations, job_summary};
pub use self::html::{html, page};
pub use self::hum::{HumReport, LastOutput};
pub use self::json::{diagnostic_json, json_report};
pub use self::junit::junit;
pub use self::markup::Text;
pub use self::otlp::Collector;
pub use self::printable::{one_line, preview, printable};
pub use self::style::{BAD, BOLD, DIM, GOOD, WARY, counted, elapsed};
pub use self::table::table;
pub use self::taper::{Tape, Taper};
pub use self::text::{TextReport, plain_tally, tally};
pub use self::transcript::{Transcriber, Transcript};
use crate::engine::{Event, Events};
use crate::lock;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verbosity {
    Quiet,
    Normal,
    Verbose,
}

#[derive(Clone, Copy)]
pub struct Detail {
    pub verbosity: Verbosity,
    pub trace: bool,
}

impl Detail {
    pub const USUAL: Self = Self { verbosity: Verbosity::Normal, trace: false };
}

pub trait Report: Send {
    fn read(&mut self, event: &Event, console: &Console);

    /// Otherwise they go to stderr.
    fn shows_logs(&self) -> bool {
        false
    }
}

/// Whatever the reports, mistakes, warnings and traces go to stderr.
pub fn events(console: &Arc<Console>, detail: Detail, mut reports: Vec<Box<dyn Report>>) -> Events {
    let shows_logs = !reports.iter().any(|report| report.shows_logs());
    reports.insert(0, Box::new(Asides::new(detail.verbosity, detail.trace, shows_logs)));
    let (gate, console) = (Mutex::new(Gate::new(reports)), console.clone());
    Arc::new(move |event| lock(&gate).read(event, &console))
}
