//! Readers of the engine's events.

mod asides;
mod console;
mod hum;
mod json;
mod printable;
mod snippet;
mod spinner;
mod style;
mod table;
mod text;

use std::sync::{Arc, Mutex};

use self::asides::Asides;
pub use self::console::Console;
use self::hum::HumReport;
use self::json::JsonReport;
pub use self::json::diagnostic_json;
pub use self::printable::{one_line, preview, printable};
pub use self::style::{BAD, BOLD, DIM, GOOD, WARY, counted};
pub use self::table::table;
use self::text::TextReport;
use crate::engine::{Event, Events};
use crate::lock;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verbosity {
    Quiet,
    Normal,
    Verbose,
}

/// What goes to stdout.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
    /// One call's output and nothing else.
    Output,
    /// [`Json`](Self::Json), with that output in it.
    JsonWithOutput,
}

trait Report: Send {
    fn read(&mut self, event: &Event, console: &Console);
}

pub fn events(console: &Arc<Console>, format: Format, verbosity: Verbosity, trace: bool) -> Events {
    let main: Box<dyn Report> = match format {
        Format::Text => Box::new(TextReport::new(verbosity)),
        Format::Json | Format::JsonWithOutput => Box::new(JsonReport::new(format == Format::JsonWithOutput)),
        Format::Output => Box::new(HumReport { verbosity }),
    };
    let asides = Box::new(Asides::new(verbosity, trace, format != Format::Text));
    let reports: Mutex<[Box<dyn Report>; 2]> = Mutex::new([asides, main]);
    let console = console.clone();
    Arc::new(move |event| lock(&reports).iter_mut().for_each(|report| report.read(event, &console)))
}
