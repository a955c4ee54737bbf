//! What goes to stderr in every format: mistakes, warnings, traces and the spinner.

use std::collections::HashSet;

use super::printable::{one_line, printable};
use super::style::{DIM, YELLOW, format_duration};
use super::{Console, Report, Verbosity, snippet};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::engine::Event;
use crate::mcp::{Direction, ServerActivity};
use crate::plugin::LogLevel;
use crate::syntax::{DEFAULT_SERVER, ServerSpec};

const MOST_REMEMBERED: usize = 1000;

pub struct StderrReport {
    verbosity: Verbosity,
    trace: bool,
    /// The text report shows them under their steps instead.
    shows_logs: bool,
    /// A step in a loop would repeat its warning for every item.
    warned: HashSet<Diagnostic>,
}

impl StderrReport {
    pub fn new(verbosity: Verbosity, trace: bool, shows_logs: bool) -> Self {
        Self { verbosity, trace, shows_logs, warned: HashSet::new() }
    }

    fn diagnostic(&mut self, diagnostic: &Diagnostic, console: &Console) {
        if self.warned.len() == MOST_REMEMBERED {
            self.warned.clear();
        }
        if self.warned.insert(diagnostic.clone()) {
            let gap = if diagnostic.span.source.is_some() { "\n" } else { "" };
            console.err(&(snippet::render(diagnostic, self.verbosity) + gap));
        }
    }

    fn server(&mut self, key: &str, activity: &ServerActivity, console: &Console) {
        let name = || one_line(if key == DEFAULT_SERVER { "server" } else { key });
        match activity {
            ServerActivity::Frame(direction, frame) if self.trace => {
                let arrow = if let Direction::Sent = direction { '→' } else { '←' };
                // A line break in JSON is only ever white space.
                console.err(&format!(
                    "{DIM}{arrow} {}{DIM:#} {}\n",
                    name(),
                    printable(&frame.replace(['\r', '\n'], " "))
                ));
            }
            ServerActivity::Stderr(line) if self.verbosity == Verbosity::Verbose => {
                console.err(&format!("{DIM}{} stderr: {}{DIM:#}\n", name(), one_line(line)));
            }
            ServerActivity::Warning(warning) => {
                self.diagnostic(
                    &Diagnostic::warning(
                        Code::ProtocolError,
                        format!("{} {warning}", ServerSpec::describe(key)),
                    ),
                    console,
                );
            }
            ServerActivity::Progress(progress) => {
                if let Some(spinner) = &console.spinner {
                    spinner.detail(Some(one_line(progress)));
                }
            }
            ServerActivity::Frame(..) | ServerActivity::Stderr(_) => {}
        }
    }
}

impl Report for StderrReport {
    fn on_event(&mut self, event: &Event, console: &Console) {
        match (event, console.spinner.as_ref().filter(|_| self.verbosity != Verbosity::Quiet)) {
            (Event::Diagnostic(diagnostic), _) => self.diagnostic(diagnostic, console),
            (Event::Server { key, activity }, _) => self.server(key, activity, console),
            (Event::Log(level, text), _) if self.shows_logs => {
                console.err(&log_lines(*level, text, self.verbosity))
            }
            (Event::Compiling(plugin), Some(_)) => {
                console.err(&format!(
                    "{DIM}compiling the plugin `{}`; later runs reuse it{DIM:#}\n",
                    one_line(plugin)
                ));
            }
            (Event::StepStarted { name, .. }, Some(spinner)) => spinner.begin(one_line(name)),
            (Event::Waiting(detail), Some(spinner)) => spinner.detail(detail.map(one_line)),
            (Event::Retrying { attempt, delay, .. }, Some(spinner)) => {
                spinner.detail(Some(format!("attempt {} after {}", attempt + 1, format_duration(*delay))));
            }
            (Event::StepFinished(_) | Event::RunFinished(_), Some(spinner)) => spinner.end(),
            _ => {}
        }
    }
}

/// Empty for a level that is not shown.
pub fn log_lines(level: LogLevel, text: &str, verbosity: Verbosity) -> String {
    let line = |line: &str| match level {
        LogLevel::Info => format!("  {DIM}│{DIM:#} {line}\n"),
        LogLevel::Warn => format!("  {YELLOW}│ warning:{YELLOW:#} {line}\n"),
        LogLevel::Debug if verbosity == Verbosity::Verbose => format!("  {DIM}│ {line}{DIM:#}\n"),
        LogLevel::Debug => String::new(),
    };
    printable(text).lines().map(line).collect()
}
