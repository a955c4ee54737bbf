use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::value::{Fields, Value};
use crate::mcp::ServerActivity;
use crate::plugin::LogLevel;

/// Servers are read by tasks of their own, so events may come from any of them.
pub type EventSink = Arc<dyn Fn(&Event) + Send + Sync>;

pub enum Event<'a> {
    /// A mistake found before the run, or a warning at any time.
    Diagnostic(&'a Diagnostic),
    /// A plugin, by name, is taking its time to compile.
    Compiling(&'a str),
    /// The rondo has passed its checks and begins.
    RunStarted {
        title: &'a str,
        description: Option<&'a str>,
        file: &'a Path,
        /// The label of its data row.
        row: Option<&'a str>,
        /// `rondo_dir`, `temp_dir` and `run_id`, as the servers see them.
        built_in: &'a Fields,
    },
    StepStarted {
        name: &'a str,
        /// Its output is to become a secret variable.
        sets_secret: bool,
    },
    /// What the current step is waiting for, or `None` once it is back at its own work.
    Waiting(Option<&'a str>),
    Retrying {
        attempt: u32,
        delay: Duration,
        because: &'a str,
    },
    Log(LogLevel, &'a str),
    Server {
        key: &'a str,
        activity: &'a ServerActivity<'a>,
    },
    StepFinished(&'a StepReport),
    /// Earlier failures, by their ids, have been dealt with by a step round them.
    FailuresHandled {
        steps: &'a [usize],
        how: FailureHandling,
    },
    RunFinished(&'a RunSummary),
}

pub struct StepReport {
    /// The position among the run's reports, from 0.
    pub id: usize,
    pub step: StepInfo,
    pub outcome: StepOutcome,
    pub execution: StepExecution,
}

#[derive(Clone, Default)]
pub struct StepInfo {
    pub name: String,
    /// The tool or the action's key, where the name does not already say it.
    pub action: Option<String>,
    pub server: Option<String>,
    pub tool: Option<String>,
    pub resource: Option<String>,
    pub span: Span,
}

#[derive(Default)]
pub struct StepExecution {
    pub duration: Duration,
    pub attempts: u32,
    pub sent: Option<Value>,
    /// The output before any grab.
    pub received: Option<Value>,
    /// The whole MCP result.
    pub result: Option<Value>,
}

pub enum StepOutcome {
    Passed { output: Option<Value> },
    Failed { diagnostics: Vec<Diagnostic>, handled: Option<FailureHandling>, is_unreachable: bool },
    Skipped(SkipReason),
}

#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FailureHandling {
    Ignored,
    Rescued,
}

impl std::fmt::Display for FailureHandling {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(if *self == Self::Ignored { "ignored" } else { "rescued" })
    }
}

#[derive(Clone, PartialEq, Eq)]
pub enum SkipReason {
    NotSelected,
    /// With the expression.
    When(String),
    EmptyLoop,
    AfterFailure,
    Interrupted,
    /// With what the step would do.
    DryRun(String),
}

impl std::fmt::Display for SkipReason {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::NotSelected => formatter.write_str("the tag filter leaves it out"),
            Self::When(expression) => write!(formatter, "`{}` is false", expression.trim()),
            Self::EmptyLoop => formatter.write_str("the loop has no items"),
            Self::AfterFailure => formatter.write_str("an earlier step failed"),
            Self::Interrupted => formatter.write_str("the run was interrupted"),
            Self::DryRun(plan) => write!(formatter, "dry run: {plan}"),
        }
    }
}

#[derive(Clone, Default)]
pub struct RunSummary {
    pub passed: usize,
    pub failed: usize,
    pub handled: usize,
    pub skipped: usize,
    pub duration: Duration,
    pub status: RunStatus,
}

impl RunSummary {
    pub fn of(status: RunStatus) -> Self {
        Self { status, ..Self::default() }
    }

    pub fn add(&mut self, other: &Self) {
        self.passed += other.passed;
        self.failed += other.failed;
        self.handled += other.handled;
        self.skipped += other.skipped;
        self.status = self.status.max(other.status);
    }

    pub fn total(&self) -> usize {
        self.passed + self.failed + self.handled + self.skipped
    }
}

/// Of several, the greatest counts.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum RunStatus {
    Passed,
    Failed,
    Unreachable,
    /// Nothing was called.
    #[default]
    Invalid,
    Interrupted,
}
