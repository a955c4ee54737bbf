//! What goes to stderr whatever the report format is: errors, warnings, `--trace` and the spinner.

use std::collections::HashSet;
use std::fmt::Write;

use super::printable::{one_line, printable};
use super::spinner::Spinner;
use super::step_texts::StepTexts;
use super::style::{DIM, YELLOW, format_duration};
use super::{Console, OutputOptions, Report, Verbosity, snippet};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::engine::Event;
use crate::mcp::{Direction, ServerActivity};
use crate::plugin::LogLevel;
use crate::syntax::{DEFAULT_SERVER, ServerSpec};

/// Limits the memory that is used to recognise repeated diagnostics.
const MAX_REMEMBERED_DIAGNOSTICS: usize = 1000;

pub struct StderrReport {
    options: OutputOptions,
    logs: LogDestination,
    /// Each diagnostic is printed once, because a step in a loop would repeat its warning for every item.
    printed: HashSet<Diagnostic>,
    /// The names of the steps that the spinner stands for.
    running_steps: StepTexts,
}

/// Where the log messages of plugins are shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LogDestination {
    Stderr,
    /// The text report, for example, shows them under their steps.
    AnotherReport,
}

impl Report for StderrReport {
    fn on_event(&mut self, event: &Event, console: &Console) {
        match event {
            Event::Diagnostic(diagnostic) => self.print_once(diagnostic, console),
            Event::Server { key, activity, .. } => self.on_server_activity(key, activity, console),
            Event::Log { level, text, .. } if self.logs == LogDestination::Stderr => {
                console.err(&log_lines(*level, text, self.options.verbosity));
            }
            _ => {
                if let Some(spinner) = &console.spinner
                    && self.options.verbosity != Verbosity::Quiet
                {
                    show_progress(event, &mut self.running_steps, spinner, console);
                }
            }
        }
    }

    fn reads_server_output(&self) -> bool {
        self.options.trace || self.options.verbosity == Verbosity::Verbose
    }
}

impl StderrReport {
    pub fn new(options: OutputOptions, logs: LogDestination) -> Self {
        Self { options, logs, printed: HashSet::new(), running_steps: StepTexts::default() }
    }

    fn print_once(&mut self, diagnostic: &Diagnostic, console: &Console) {
        if self.printed.len() == MAX_REMEMBERED_DIAGNOSTICS {
            self.printed.clear();
        }
        if self.printed.insert(diagnostic.clone()) {
            let blank_line = if diagnostic.span.source.is_some() { "\n" } else { "" };
            console.err(&(snippet::render(diagnostic, self.options.verbosity) + blank_line));
        }
    }

    fn on_server_activity(&mut self, key: &str, activity: &ServerActivity, console: &Console) {
        match activity {
            ServerActivity::Frame(direction, frame) if self.options.trace => {
                let arrow = if let Direction::Sent = direction { '→' } else { '←' };
                // A line break in JSON is only ever white space, so this keeps the meaning.
                let frame = frame.replace(['\r', '\n'], " ");
                console.err(&format!("{DIM}{arrow} {}{DIM:#} {}\n", server_label(key), printable(&frame)));
            }
            ServerActivity::Stderr(line) if self.options.verbosity == Verbosity::Verbose => {
                console.err(&format!("{DIM}{} stderr: {}{DIM:#}\n", server_label(key), one_line(line)));
            }
            ServerActivity::Warning(warning) => self.print_once(&server_warning(key, warning), console),
            _ => {}
        }
    }
}

pub fn server_warning(key: &str, warning: &str) -> Diagnostic {
    Diagnostic::warning(Code::ProtocolError, format!("{} {warning}", ServerSpec::describe(key)))
}

fn server_label(key: &str) -> String {
    one_line(if key == DEFAULT_SERVER { "server" } else { key })
}

/// Tells a person at a terminal what the run is waiting for.
fn show_progress(event: &Event, running: &mut StepTexts, spinner: &Spinner, console: &Console) {
    match event {
        Event::Compiling(plugin) => {
            let plugin = one_line(plugin);
            console.err(&format!("{DIM}compiling the plugin `{plugin}`; later runs reuse it{DIM:#}\n"));
        }
        Event::StepStarted { path, name, .. } => {
            *running.of(path) = one_line(name);
            show_running_steps(running, spinner);
        }
        Event::Waiting { reason, .. } => spinner.set_detail(reason.map(one_line)),
        Event::Progress { text, .. } => spinner.set_detail(Some(one_line(text))),
        Event::Retrying { attempt, delay, .. } => {
            spinner.set_detail(Some(format!("attempt {} after {}", attempt + 1, format_duration(*delay))));
        }
        Event::StepFinished(report) => {
            running.take_up_to(&report.path);
            show_running_steps(running, spinner);
        }
        Event::RunFinished(_) => {
            running.take_all();
            spinner.hide();
        }
        _ => {}
    }
}

fn show_running_steps(running: &StepTexts, spinner: &Spinner) {
    match (running.first(), running.count()) {
        (None, _) => spinner.hide(),
        (Some(name), 1) => spinner.show(name.clone()),
        (Some(name), count) => spinner.show(format!("{name} and {} more", count - 1)),
    }
}

/// A log message with a bar in front of each line. Debug messages give an empty string without `-v`.
pub fn log_lines(level: LogLevel, text: &str, verbosity: Verbosity) -> String {
    let mut lines = String::new();
    for line in printable(text).lines() {
        match level {
            LogLevel::Info => writeln!(lines, "  {DIM}│{DIM:#} {line}"),
            LogLevel::Warn => writeln!(lines, "  {YELLOW}│ warning:{YELLOW:#} {line}"),
            LogLevel::Debug if verbosity == Verbosity::Verbose => writeln!(lines, "  {DIM}│ {line}{DIM:#}"),
            LogLevel::Debug => break,
        }
        .ok();
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::testing::unstyled;

    #[test]
    fn every_line_of_a_log_gets_a_bar() {
        let lines = log_lines(LogLevel::Warn, "one\n::error::two", Verbosity::Quiet);
        assert_eq!(unstyled(&lines), "  │ warning: one\n  │ warning: \\u003a:error::two\n");
    }

    #[test]
    fn debug_messages_are_shown_only_when_verbose() {
        assert_eq!(log_lines(LogLevel::Debug, "detail", Verbosity::Normal), "");
        assert_eq!(unstyled(&log_lines(LogLevel::Debug, "detail", Verbosity::Verbose)), "  │ detail\n");
    }
}
