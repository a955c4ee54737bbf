//! Runs a program's steps in order.
//!
//! [`Run`] is the state that all steps of a run share, and an [`Executor`] walks one sequence of steps.
//! A step passes through these files in turn:
//!
//! 1. `steps`: lists of steps, and loops.
//! 2. `item`: one step or one item of its loop, from `when` to `expect`.
//! 3. `attempt`: `timeout` and `retry`.
//! 4. The action: `call`, `plugin_step`, or `groups`, which starts again at 1.
//!
//! `record` reports the outcomes, and `dry_run` walks the steps without running them.

mod attempt;
mod call;
mod clock;
mod dry_run;
mod groups;
mod item;
mod late_failures;
mod limits;
mod plugin_step;
mod record;
mod steps;
mod tool_call;

use std::sync::Mutex;

use indexmap::IndexMap;

use self::clock::Clock;
use self::limits::TimeLimits;
use super::evaluate::{Evaluator, FileScope, ScopeBuilder, built_in_values};
use super::snapshot_log::SnapshotLog;
use super::{ResultTracker, RunContext, ServerSet};
use crate::analysis::{Program, ProgramStep, StepPath};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::value::Variables;

/// The state that all steps of one run share.
pub struct Run<'a> {
    program: &'a Program,
    context: &'a RunContext,
    servers: &'a ServerSet,
    scopes: ScopeBuilder<'a>,
    /// The keys and inputs, before any step has set a variable. `error_if` reads these.
    initial_variables: Variables,
    /// The first request of each step that the cassette did not have.
    replay_misses: Mutex<IndexMap<&'a Span, (&'a ProgramStep, Diagnostic)>>,
    pub results: Mutex<ResultTracker>,
    pub snapshots: Mutex<SnapshotLog<'a>>,
}

/// Walks one sequence of steps. It holds what steps that run side by side could not share.
struct Executor<'a, 'run> {
    run: &'run Run<'a>,
    clock: Clock,
    /// A label for the current item of each loop that the current step is in.
    loop_labels: Vec<String>,
    /// How many steps have passed or failed so far.
    steps_run: usize,
}

/// A step, or one item of its loop, at its place in a run.
struct ActiveStep<'a> {
    step: &'a ProgramStep,
    path: StepPath,
    /// The limits that the step inherits, without its own `timeout`.
    limits: TimeLimits,
}

/// Whether some steps have left a failure that nothing has handled.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Passed,
    Failed,
}

impl<'a> Run<'a> {
    pub fn new(scopes: ScopeBuilder<'a>, servers: &'a ServerSet, variables: &Variables) -> Self {
        Self {
            program: scopes.program,
            context: scopes.context,
            servers,
            scopes,
            initial_variables: variables.clone(),
            replay_misses: Mutex::default(),
            results: Mutex::new(ResultTracker::new(&scopes.context.events)),
            snapshots: Mutex::new(SnapshotLog::new(built_in_values(variables))),
        }
    }

    /// Runs all steps, or shows what they would do if this is a dry run.
    pub async fn execute(&self, scope: &mut FileScope) {
        let mut executor = Executor { run: self, clock: Clock::new(), loop_labels: Vec::new(), steps_run: 0 };
        let steps = &self.program.steps;
        if self.context.options.mode.is_dry() {
            executor.preview_steps(steps, StepPath::root(), &mut scope.variables, &[]).await;
        } else {
            let limits = TimeLimits { default_timeout: scope.default_timeout, deadline: None };
            let outcome = executor.run_steps(steps, StepPath::root(), &mut scope.variables, limits).await;
            executor.report_late_failures(outcome, &scope.variables).await;
        }
    }

    fn evaluator<'e>(&'e self, path: &'e StepPath, variables: &'e Variables) -> Evaluator<'e> {
        Evaluator { path, ..Evaluator::new(self.program, self.context, variables) }
    }

    /// Whether an interrupt has come that applies to this step. It never applies inside `always`.
    fn interrupts(&self, step: &ProgramStep) -> bool {
        !step.is_cleanup && self.context.is_interrupted()
    }
}

impl Outcome {
    fn and(self, other: Self) -> Self {
        if self == Self::Passed { other } else { self }
    }
}
