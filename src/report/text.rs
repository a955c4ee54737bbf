//! The report for people: one line for each step, failures in full, and a summary.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};
use std::path::Path;

use super::printable::{one_line, preview};
use super::stderr::log_lines;
use super::step_texts::StepTexts;
use super::style::{BOLD, DIM, GREEN, RED, YELLOW, format_duration};
use super::summary::{dry_run_line, server_start_line, summary_line};
use super::{Console, Report, Verbosity, snippet};
use crate::base::value::Value;
use crate::engine::{
    Event, FailureHandling, RunName, RunStatus, RunSummary, SkipReason, StepOutcome, StepReport,
};
use crate::plugin::LogLevel;

/// The steps that are skipped after a failure would otherwise push that failure off the screen.
const MAX_SKIPS_SHOWN: usize = 5;

/// A longer log is printed before its step's line, so that a plugin cannot fill the memory.
const MAX_BUFFERED_LOG_BYTES: usize = 64 << 10;

/// The width of the `  │ ` in front of a step's output.
const OUTPUT_PREFIX_COLUMNS: usize = 4;
const USUAL_STEP_BYTES: usize = 256;

pub struct TextReport {
    verbosity: Verbosity,
    /// What each step has logged. It is printed under the step's line.
    logs: StepTexts,
    /// The server's latest progress message for each step, formatted for the end of the step's line.
    progress: StepTexts,
    /// The lines about servers that started before their run did.
    early_server_lines: String,
    /// How many steps in a row were skipped because of a failure or an interruption.
    consecutive_skips: usize,
    /// The text of each failure, by step id. Under `-q` failures are printed at the end of the run, because
    /// a `rescue` may still handle them.
    deferred_failures: BTreeMap<usize, String>,
    is_dry_run: bool,
    /// It is there during a run.
    run: Option<RunName>,
    attempt: u32,
    has_begun_file: bool,
    /// Whether each run stands apart, as a project's do, with its rondos between them.
    separates_runs: bool,
    names_failed_files: bool,
    /// Under `-q` a run has no heading, unless this one has to say where its failures are.
    failure_heading: Option<String>,
}

impl Report for TextReport {
    fn on_event(&mut self, event: &Event, console: &Console) {
        match event {
            Event::RunStarted { name, description, file, attempt, .. } => {
                self.attempt = *attempt;
                self.failure_heading = self.failure_heading_for(name, file);
                self.on_run_started(name, *description, console);
            }
            Event::ServerStarted { key, duration } if self.verbosity != Verbosity::Quiet => {
                self.early_server_lines +=
                    &format!("{DIM}↑ {}{DIM:#}\n", one_line(&server_start_line(key, *duration)));
                if self.run.is_some() {
                    console.out_deferred(&std::mem::take(&mut self.early_server_lines));
                }
            }
            Event::Log { path, level, text } => {
                let logs = self.logs.of(path);
                logs.push_str(&log_lines(*level, text, self.verbosity));
                if logs.len() > MAX_BUFFERED_LOG_BYTES {
                    console.out(&std::mem::take(logs));
                }
            }
            Event::Retrying { attempt, because, .. } if self.verbosity == Verbosity::Verbose => {
                console.out(&format!("{DIM}↻ attempt {attempt} failed: {}{DIM:#}\n", one_line(because)));
            }
            Event::Progress { path, text } => {
                *self.progress.of(path) = format!(" · {}", preview(text, console.columns / 2));
            }
            Event::StepFinished(report) => self.on_step_finished(report, console),
            Event::FailuresHandled { steps, how, .. } => self.on_failures_handled(steps, *how, console),
            Event::RunFinished(summary) => self.on_run_finished(summary, console),
            _ => {}
        }
    }

    fn shows_logs(&self) -> bool {
        true
    }
}

impl TextReport {
    pub fn new(verbosity: Verbosity) -> Self {
        Self {
            verbosity,
            logs: StepTexts::default(),
            progress: StepTexts::default(),
            early_server_lines: String::new(),
            consecutive_skips: 0,
            deferred_failures: BTreeMap::new(),
            is_dry_run: false,
            run: None,
            attempt: 1,
            has_begun_file: false,
            separates_runs: false,
            names_failed_files: false,
            failure_heading: None,
        }
    }

    /// For a rondo of a suite.
    pub fn naming_failed_files(self) -> Self {
        Self { names_failed_files: true, ..self }
    }

    pub fn separating_runs(self) -> Self {
        Self { separates_runs: true, ..self }
    }

    fn on_run_started(&mut self, name: &RunName, description: Option<&str>, console: &Console) {
        self.run = Some(name.clone());
        if self.verbosity == Verbosity::Quiet {
            return;
        }
        let is_first_run = !std::mem::replace(&mut self.has_begun_file, true);
        if is_first_run || self.separates_runs || name.is_whole_file() {
            console.begin_section();
        }
        let mut heading =
            format!("{BOLD}♪ {}{BOLD:#}{}\n", one_line(&name.to_string()), self.attempt_label());
        // Every data row would repeat the same description.
        if is_first_run
            && name.row.is_none()
            && let Some(description) = description
        {
            writeln!(heading, "{DIM}{}{DIM:#}", preview(description, console.columns)).ok();
        }
        console.out_deferred(&(heading + &std::mem::take(&mut self.early_server_lines)));
    }

    fn attempt_label(&self) -> String {
        if self.attempt > 1 { format!(" {YELLOW}attempt {}{YELLOW:#}", self.attempt) } else { String::new() }
    }

    fn failure_heading_for(&self, name: &RunName, file: &Path) -> Option<String> {
        let heading = one_line(&name.to_string());
        if !self.names_failed_files {
            return (!name.is_whole_file() || self.attempt > 1).then_some(heading);
        }
        let file = file.to_string_lossy();
        Some(if name.title == file { heading } else { format!("{heading} ({})", one_line(&file)) })
    }

    fn on_step_finished(&mut self, report: &StepReport, console: &Console) {
        let logs = self.logs.take_up_to(&report.path);
        let progress = self.progress.take_up_to(&report.path);
        if let StepOutcome::Skipped(SkipReason::DryRun(_)) = report.outcome {
            self.is_dry_run = true;
        }
        match (self.verbosity, &report.outcome) {
            (Verbosity::Quiet, StepOutcome::Failed { handled: None, .. }) => {
                self.deferred_failures
                    .insert(report.id, self.format_step(report, "", &progress, console.columns));
                console.out(&logs);
            }
            (Verbosity::Quiet, _) => console.out(&logs),
            (Verbosity::Normal, StepOutcome::Skipped(SkipReason::NotSelected)) => {}
            (Verbosity::Normal, StepOutcome::Skipped(SkipReason::AfterFailure | SkipReason::Interrupted)) => {
                self.consecutive_skips += 1;
                if self.consecutive_skips <= MAX_SKIPS_SHOWN {
                    console.out(&self.format_step(report, &logs, &progress, console.columns));
                }
            }
            _ => {
                if self.consecutive_skips > 0 {
                    console.out_deferred(&self.take_hidden_skips_line());
                }
                console.out_deferred(&self.format_step(report, &logs, &progress, console.columns));
            }
        }
    }

    fn on_failures_handled(&mut self, step_ids: &[usize], how: FailureHandling, console: &Console) {
        for id in step_ids {
            self.deferred_failures.remove(id);
        }
        if self.verbosity == Verbosity::Quiet {
            return;
        }
        let hidden_skips = self.take_hidden_skips_line();
        let subject = match step_ids.len() {
            1 => "the failure above is".to_owned(),
            count => format!("{count} failures above are"),
        };
        console.out(&format!("{hidden_skips}{YELLOW}!{YELLOW:#} {subject} {YELLOW}{how}{YELLOW:#}\n"));
    }

    fn on_run_finished(&mut self, summary: &RunSummary, console: &Console) {
        let mut failures: String = std::mem::take(&mut self.deferred_failures).into_values().collect();
        if let Some(heading) = &self.failure_heading
            && !failures.is_empty()
        {
            failures = format!("{BOLD}♪ {heading}{BOLD:#}{}\n{failures}", self.attempt_label());
        }
        self.progress.take_all();
        let mut text = self.take_hidden_skips_line() + &self.logs.take_all() + &failures;
        let name = self.run.take().unwrap_or_default();
        if summary.flaky > 0 {
            let name = one_line(&name.to_string());
            writeln!(text, "{YELLOW}! flaky:{YELLOW:#} {name} passed on attempt {}", self.attempt).ok();
        }
        // A test or a row has no summary of its own. All share one, after the last.
        if name.is_whole_file() {
            let blank_line = if self.verbosity == Verbosity::Quiet { "" } else { "\n" };
            if self.is_dry_run && summary.status == RunStatus::Passed {
                text = format!("{blank_line}{}", dry_run_line());
            } else {
                writeln!(text, "{blank_line}{}", summary_line(summary)).ok();
            }
            console.out(&text);
        } else if !text.is_empty() {
            console.out_deferred(&text);
        }
    }

    /// Ends a series of skipped steps. Returns a line that counts those that were not shown, or an empty string.
    fn take_hidden_skips_line(&mut self) -> String {
        match std::mem::take(&mut self.consecutive_skips).saturating_sub(MAX_SKIPS_SHOWN) {
            0 => String::new(),
            hidden => format!("{DIM}- and {hidden} more{DIM:#}\n"),
        }
    }

    /// A step's line, followed by its logs and by its output or its errors.
    fn format_step(&self, report: &StepReport, logs: &str, progress: &str, columns: usize) -> String {
        let name = one_line(&report.step.name);
        let action = match &report.step.action {
            Some(action) => format!(" ({})", one_line(action)),
            None => String::new(),
        };
        let details = Self::format_details(report, &action, progress);
        match &report.outcome {
            StepOutcome::Passed { output } => {
                let mut text = String::with_capacity(USUAL_STEP_BYTES);
                write!(text, "{GREEN}✓{GREEN:#} {name}{details}\n{logs}").ok();
                if let Some(output) = output {
                    self.write_output(&mut text, output, logs, columns);
                }
                text
            }
            StepOutcome::Failed { diagnostics, handled: Some(_), .. }
                if self.verbosity != Verbosity::Verbose =>
            {
                let mut text =
                    format!("{YELLOW}!{YELLOW:#} {name}{details} {YELLOW}ignored{YELLOW:#}\n{logs}");
                for diagnostic in diagnostics {
                    writeln!(text, "  {DIM}│ {}{DIM:#}", one_line(&diagnostic.message)).ok();
                }
                text
            }
            StepOutcome::Failed { diagnostics, handled, .. } => {
                let ignored =
                    if handled.is_some() { format!(" {YELLOW}ignored{YELLOW:#}") } else { String::new() };
                let snippets: String = diagnostics
                    .iter()
                    .map(|diagnostic| snippet::render(diagnostic, self.verbosity))
                    .collect();
                format!("{RED}✗{RED:#} {BOLD}{name}{BOLD:#}{details}{ignored}\n{logs}{snippets}\n")
            }
            StepOutcome::Skipped(SkipReason::DryRun(plan)) => {
                let plan = format!("{action} {}", one_line(plan));
                format!("· {name}{DIM}{}{DIM:#}\n", plan.trim_end())
            }
            StepOutcome::Skipped(reason) => {
                format!("{DIM}- {name}{action} skipped: {}{DIM:#}\n", one_line(&reason.to_string()))
            }
        }
    }

    /// The dim text after a step's name, such as " (add_task) 12 ms, 2 attempts · 3/10".
    fn format_details(report: &StepReport, action: &str, progress: &str) -> impl Display {
        let duration = format_duration(report.execution.duration);
        let attempts = match report.execution.attempts {
            0 | 1 => String::new(),
            count => format!(", {count} attempts"),
        };
        fmt::from_fn(move |formatter| {
            write!(formatter, "{DIM}{action} {duration}{attempts}{progress}{DIM:#}")
        })
    }

    /// The whole output under `-v`, and otherwise as much of it as fits on one line.
    fn write_output(&self, lines: &mut String, output: &Value, logs: &str, columns: usize) {
        let text = output.text();
        // A step such as `sleep` gives null, which is not worth a line.
        let is_null = text == "null" && output.as_str().is_none();
        if is_null || text.trim().is_empty() {
            return;
        }
        // A `print` step has already logged its output.
        if !logs.is_empty() && logs == log_lines(LogLevel::Info, &text, self.verbosity) {
            return;
        }
        if self.verbosity == Verbosity::Verbose {
            *lines += &log_lines(LogLevel::Info, &text, self.verbosity);
        } else {
            writeln!(lines, "  {DIM}│ {}{DIM:#}", preview(&text, columns - OUTPUT_PREFIX_COLUMNS)).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::testing::unstyled;

    fn shown(verbosity: Verbosity, output: Value, logs: &str) -> String {
        let mut lines = String::new();
        TextReport::new(verbosity).write_output(&mut lines, &output, logs, 14);
        unstyled(&lines)
    }

    #[test]
    fn output_is_cut_to_one_line_unless_verbose() {
        assert_eq!(shown(Verbosity::Normal, "first\nsecond".into(), ""), "  │ first sec…\n");
        assert_eq!(shown(Verbosity::Verbose, "first\nsecond".into(), ""), "  │ first\n  │ second\n");
    }

    #[test]
    fn null_and_blank_output_get_no_line_but_the_word_null_does() {
        assert_eq!(shown(Verbosity::Normal, Value::NULL, ""), "");
        assert_eq!(shown(Verbosity::Normal, " \n".into(), ""), "");
        assert_eq!(shown(Verbosity::Normal, "null".into(), ""), "  │ null\n");
    }

    #[test]
    fn output_that_was_logged_is_not_repeated() {
        let logs = log_lines(LogLevel::Info, "hello", Verbosity::Normal);
        assert_eq!(shown(Verbosity::Normal, "hello".into(), &logs), "");
        assert_eq!(shown(Verbosity::Normal, "other".into(), &logs), "  │ other\n");
    }

    #[test]
    fn hidden_skips_are_counted_once() {
        let mut report = TextReport { consecutive_skips: 7, ..TextReport::new(Verbosity::Normal) };
        assert_eq!(unstyled(&report.take_hidden_skips_line()), "- and 2 more\n");
        assert_eq!(report.take_hidden_skips_line(), "");
    }
}
