//! The report for people: a line a step, failures in full, and a tally.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::printable::{one_line, preview};
use super::stderr::log_lines;
use super::style::{BOLD, DIM, GREEN, RED, YELLOW, format_duration};
use super::{Console, Report, Verbosity, snippet};
use crate::base::value::Value;
use crate::engine::{Event, FailureHandling, RunStatus, RunSummary, SkipReason, StepOutcome, StepReport};
use crate::mcp::ServerActivity;
use crate::plugin::LogLevel;

/// After a failure the rest of a long rondo would push it off the screen.
const MOST_SKIPS_SHOWN: usize = 5;

/// More than this is printed ahead of the step's line, so that a plugin cannot fill the memory.
const MOST_LOG_BYTES_KEPT: usize = 64 << 10;

pub struct TextReport {
    verbosity: Verbosity,
    /// What the current step has logged, to go under its line.
    logs: String,
    /// The last that the server said of the current step's.
    progress: String,
    skips_in_a_row: usize,
    /// Under `-q` a failure waits for the end, as a rescue may yet clear it.
    waiting_failures: BTreeMap<usize, String>,
    is_dry_run: bool,
    /// The name of the run, if it is one data row.
    row: Option<String>,
}

impl TextReport {
    pub fn new(verbosity: Verbosity) -> Self {
        Self {
            verbosity,
            logs: String::new(),
            progress: String::new(),
            skips_in_a_row: 0,
            waiting_failures: BTreeMap::new(),
            is_dry_run: false,
            row: None,
        }
    }

    fn step(&mut self, report: &StepReport, console: &Console) {
        let logs = std::mem::take(&mut self.logs);
        let is_fallout = matches!(
            report.outcome,
            StepOutcome::Skipped(SkipReason::AfterFailure | SkipReason::Interrupted)
        );
        self.is_dry_run |= matches!(report.outcome, StepOutcome::Skipped(SkipReason::DryRun(_)));
        match (&report.outcome, self.verbosity) {
            (StepOutcome::Failed { handled: None, .. }, Verbosity::Quiet) => {
                self.waiting_failures.insert(report.id, self.lines(report, "", console.columns));
                console.out(&logs);
            }
            (_, Verbosity::Quiet) => console.out(&logs),
            (StepOutcome::Skipped(SkipReason::NotSelected), Verbosity::Normal) => {}
            (_, Verbosity::Normal) if is_fallout => {
                self.skips_in_a_row += 1;
                if self.skips_in_a_row <= MOST_SKIPS_SHOWN {
                    console.out(&self.lines(report, &logs, console.columns));
                }
            }
            _ => console.out_soon(&(self.skips_left_out() + &self.lines(report, &logs, console.columns))),
        }
    }

    fn skips_left_out(&mut self) -> String {
        match std::mem::take(&mut self.skips_in_a_row).saturating_sub(MOST_SKIPS_SHOWN) {
            0 => String::new(),
            left_out => format!("{DIM}- and {left_out} more{DIM:#}\n"),
        }
    }

    fn lines(&self, report: &StepReport, logs: &str, columns: usize) -> String {
        let name = one_line(&report.step.name);
        let action =
            report.step.action.as_ref().map(|action| format!(" ({})", one_line(action))).unwrap_or_default();
        let attempts = if report.execution.attempts > 1 {
            format!(", {} attempts", report.execution.attempts)
        } else {
            String::new()
        };
        let details = format!(
            "{DIM}{action} {}{attempts}{}{DIM:#}",
            format_duration(report.execution.duration),
            self.progress
        );
        match &report.outcome {
            StepOutcome::Passed { output } => {
                let output =
                    output.as_ref().map(|output| self.output(output, logs, columns)).unwrap_or_default();
                format!("{GREEN}✓{GREEN:#} {name}{details}\n{logs}{output}")
            }
            StepOutcome::Failed { diagnostics, handled: Some(_), .. }
                if self.verbosity != Verbosity::Verbose =>
            {
                let messages: String = diagnostics
                    .iter()
                    .map(|failure| format!("  {DIM}│ {}{DIM:#}\n", one_line(&failure.message)))
                    .collect();
                format!("{YELLOW}!{YELLOW:#} {name}{details} {YELLOW}ignored{YELLOW:#}\n{logs}{messages}")
            }
            StepOutcome::Failed { diagnostics, handled, .. } => {
                let ignored =
                    if handled.is_some() { format!(" {YELLOW}ignored{YELLOW:#}") } else { String::new() };
                let snippets: String =
                    diagnostics.iter().map(|failure| snippet::render(failure, self.verbosity)).collect();
                format!("{RED}✗{RED:#} {BOLD}{name}{BOLD:#}{details}{ignored}\n{logs}{snippets}\n")
            }
            StepOutcome::Skipped(SkipReason::DryRun(plan)) => {
                format!("· {name}{DIM}{}{DIM:#}\n", format!("{action} {}", one_line(plan)).trim_end())
            }
            StepOutcome::Skipped(reason) => {
                format!("{DIM}- {name}{action} skipped: {}{DIM:#}\n", one_line(&reason.to_string()))
            }
        }
    }

    fn output(&self, output: &Value, logs: &str, columns: usize) -> String {
        let text = output.text();
        let whole = || log_lines(LogLevel::Info, &text, self.verbosity);
        // `print` has shown its output already, and `sleep` has none worth a line.
        if text.trim().is_empty()
            || (text == "null" && output.as_str().is_none())
            || (!logs.is_empty() && logs == whole())
        {
            return String::new();
        }
        if self.verbosity == Verbosity::Verbose {
            whole()
        } else {
            format!("  {DIM}│ {}{DIM:#}\n", preview(&text, columns - 4))
        }
    }

    fn handled(&mut self, steps: &[usize], how: FailureHandling, console: &Console) {
        for step in steps {
            self.waiting_failures.remove(step);
        }
        if self.verbosity != Verbosity::Quiet {
            let failures = if steps.len() == 1 {
                "the failure above is".to_owned()
            } else {
                format!("{} failures above are", steps.len())
            };
            console.out(&format!(
                "{}{YELLOW}!{YELLOW:#} {failures} {YELLOW}{how}{YELLOW:#}\n",
                self.skips_left_out()
            ));
        }
    }

    fn end(&mut self, summary: &RunSummary, console: &Console) {
        let failures: String = std::mem::take(&mut self.waiting_failures).into_values().collect();
        let gap = if self.verbosity == Verbosity::Quiet { "" } else { "\n" };
        let left_out = self.skips_left_out();
        console.out(&match &self.row {
            // Rows are tallied together, after the last.
            Some(_) if failures.is_empty() => left_out,
            Some(row) => format!("{BOLD}♪ {row}{BOLD:#}\n{failures}"),
            None if self.is_dry_run && summary.status == RunStatus::Passed => {
                format!("{gap}{BOLD}dry run{BOLD:#}: nothing was started or called\n")
            }
            None => format!("{left_out}{failures}{gap}{}\n", summary_line(summary)),
        });
    }
}

/// Such as "3 passed, 1 failed in 12 ms".
pub fn summary_line(summary: &RunSummary) -> String {
    let style = if summary.status == RunStatus::Passed { GREEN } else { BOLD };
    let mut tally = format!("{style}{} passed{style:#}", summary.passed);
    for (count, word, style) in [
        (summary.failed, "failed", RED),
        (summary.handled, "handled", YELLOW),
        (summary.skipped, "skipped", DIM),
    ] {
        if count > 0 {
            write!(tally, ", {style}{count} {word}{style:#}").ok();
        }
    }
    let interrupted = if summary.status == RunStatus::Interrupted {
        format!("{RED}interrupted{RED:#}: ")
    } else {
        String::new()
    };
    format!("{interrupted}{tally} {DIM}in {}{DIM:#}", format_duration(summary.duration))
}

pub fn plain_summary_line(summary: &RunSummary) -> String {
    anstream::adapter::strip_str(&summary_line(summary)).to_string()
}

impl Report for TextReport {
    fn on_event(&mut self, event: &Event, console: &Console) {
        match event {
            Event::RunStarted { title, description, row, .. } => {
                let title = one_line(title);
                self.row = row.map(|row| format!("{title} [{}]", one_line(row)));
                let description = description.filter(|_| row.is_none());
                let description =
                    description.map(|text| format!("{DIM}{}{DIM:#}\n", preview(text, console.columns)));
                if self.verbosity != Verbosity::Quiet {
                    console.out(&format!(
                        "{BOLD}♪ {}{BOLD:#}\n{}",
                        self.row.as_ref().unwrap_or(&title),
                        description.unwrap_or_default()
                    ));
                }
            }
            Event::Log(level, text) => {
                self.logs.push_str(&log_lines(*level, text, self.verbosity));
                if self.logs.len() > MOST_LOG_BYTES_KEPT {
                    console.out(&std::mem::take(&mut self.logs));
                }
            }
            Event::Retrying { attempt, because, .. } if self.verbosity == Verbosity::Verbose => {
                console.out(&format!("{DIM}↻ attempt {attempt} failed: {}{DIM:#}\n", one_line(because)));
            }
            Event::Server { activity: ServerActivity::Progress(progress), .. } => {
                self.progress = format!(" · {}", preview(progress, console.columns / 2));
            }
            Event::StepStarted { .. } => self.progress.clear(),
            Event::StepFinished(step) => self.step(step, console),
            Event::FailuresHandled { steps, how } => self.handled(steps, *how, console),
            Event::RunFinished(summary) => self.end(summary, console),
            _ => {}
        }
    }

    fn shows_logs(&self) -> bool {
        true
    }
}
