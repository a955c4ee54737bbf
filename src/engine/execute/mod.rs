//! Runs a program's steps in order.
//!
//! [`Run`] is the state that all steps of a run share, and an [`Executor`] walks one sequence of steps.
//! A step passes through these files in turn:
//!
//! 1. `steps`: lists of steps, and loops. `branches` runs them side by side.
//! 2. `item`: one step or one item of its loop, from `when` to `expect`. `generate` repeats that with many arguments.
//! 3. `attempt`: `timeout` and `retry`.
//! 4. The action: `call`, `plugin_step`, `files`, `command`, or `groups`, which starts again at 1.
//!
//! `record` reports the outcomes, and `dry_run` walks the steps without running them. `debug` stops at a
//! failure, and `paused` runs the steps that a person then types.

mod attempt;
mod branches;
mod call;
mod clock;
mod command;
mod debug;
mod dry_run;
mod files;
mod generate;
mod groups;
mod item;
mod late_failures;
mod limits;
mod pages;
mod paused;
mod plugin_step;
mod record;
mod steps;
mod tool_call;
mod wait;

use std::path::Path;
use std::sync::Mutex;

use indexmap::IndexMap;
use tokio::sync::OnceCell;

use self::branches::BranchState;
use self::clock::Clock;
use self::limits::TimeLimits;
pub use self::paused::{PausedRun, StepOutput};
use super::evaluate::{Evaluator, FileScope, ScopeBuilder};
use super::snapshots::SnapshotLog;
use super::{ResultTracker, RunContext, ServerSet, SkipReason};
use crate::analysis::{Program, ProgramStep, RunNeeds, StepPath};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::value::{Value, Variables};
use crate::mcp::BacklogReader;
use crate::syntax::Action;

/// Which of a file's steps a run has.
pub enum RunPart {
    Setup,
    /// A test or the file's own steps, between `before_each` and `after_each`.
    Case {
        test: Option<usize>,
        snapshot_key: Option<String>,
    },
    Teardown,
}

/// The state that all steps of one run share.
pub struct Run<'a> {
    program: &'a Program,
    context: &'a RunContext,
    servers: &'a ServerSet,
    scopes: ScopeBuilder<'a>,
    needs: &'a RunNeeds,
    part: RunPart,
    /// The keys and inputs, before any step has set a variable. `error_if` reads these.
    initial_variables: Variables,
    /// The first request of each step that the cassette did not have.
    replay_misses: Mutex<IndexMap<&'a Span, (&'a ProgramStep, Diagnostic)>>,
    notifications: BacklogReader,
    plugins_loaded: OnceCell<()>,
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
    /// The value of `error` for each failure that nothing has handled, if the rondo reads that.
    unhandled_errors: Vec<(StepPath, Value)>,
    /// The value of `error` in the `rescue` that is running.
    rescued_error: Option<Value>,
    /// They take the place of `args` while a step with `generate` tries a case.
    generated_arguments: Option<Value>,
    /// It is there for an executor that runs beside others.
    branch: Option<BranchState>,
    /// How many of the groups round the current step may still handle its failure.
    open_handlers: usize,
    /// Whether `last_output` is filled in, for a prompt to look at.
    keeps_output: bool,
    last_output: Option<StepOutput>,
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
    pub fn new(
        scopes: ScopeBuilder<'a>,
        servers: &'a ServerSet,
        needs: &'a RunNeeds,
        part: RunPart,
        variables: &Variables,
    ) -> Self {
        let snapshot_key =
            if let RunPart::Case { snapshot_key, .. } = &part { snapshot_key.clone() } else { None };
        Self {
            program: scopes.program,
            context: scopes.context,
            servers,
            scopes,
            needs,
            part,
            initial_variables: variables.clone(),
            replay_misses: Mutex::default(),
            notifications: BacklogReader::from_now(),
            plugins_loaded: OnceCell::new(),
            results: Mutex::new(ResultTracker::new(&scopes.context.events)),
            snapshots: Mutex::new(SnapshotLog::new(
                scopes.program,
                snapshot_key,
                scopes.built_in_values(variables),
            )),
        }
    }

    /// Runs all steps, or shows what they would do if this is a dry run.
    pub async fn execute(&self, scope: &mut FileScope) {
        let mut executor = Executor::new(self);
        let [preparation, body, cleanup] = self.steps();
        let root = StepPath::root();
        let variables = &mut scope.variables;
        if self.context.options.mode.is_dry() {
            for steps in [preparation, body, cleanup] {
                executor.preview_steps(steps, root, variables, &[]).await;
            }
            return;
        }
        let first_step = preparation.first().or(body.first());
        if !first_step.is_some_and(|step| self.begins_by_starting_server(step)) {
            self.load_plugins().await;
        }
        let limits = TimeLimits { default_timeout: scope.default_timeout, deadline: None };
        let mut outcome = executor.run_steps(preparation, root, variables, limits).await;
        if outcome == Outcome::Passed {
            outcome = executor.run_steps(body, root, variables, limits).await;
        } else {
            let reason = if self.context.is_interrupted() {
                SkipReason::Interrupted
            } else {
                SkipReason::AfterFailure
            };
            for step in body {
                executor.skip(step, &step.path, variables, &reason).await;
            }
        }
        outcome = outcome.and(executor.run_cleanup(cleanup, root, variables, limits).await);
        executor.report_late_failures(outcome, variables).await;
    }

    /// Whether a step calls no plugin before it has started its server. The plugins then load during that start.
    fn begins_by_starting_server(&self, step: &ProgramStep) -> bool {
        let syntax = &step.syntax;
        let server = step.server.and_then(|index| self.servers.all().get(index));
        matches!(syntax.action, Action::Call(_))
            && step.passes_tag_filter
            && syntax.when.is_none()
            && syntax.looping.is_none()
            && !self.needs.filters
            && server.is_some_and(|server| server.running_session().is_none())
    }

    /// Pause the step clock first, so that no `timeout` counts this.
    async fn load_plugins(&self) {
        let load = self.plugins_loaded.get_or_init(|| self.context.warm_up_plugins(self.needs));
        self.context.cancellation.interrupt.run_until_cancelled(load).await;
    }

    /// The steps that prepare, those that are tested, and those that clean up.
    fn steps(&self) -> [&'a [ProgramStep]; 3] {
        let sections = &self.program.rondo.sections;
        let ranges = match &self.part {
            RunPart::Setup => [sections.setup.clone(), 0..0, 0..0],
            RunPart::Case { test, .. } => {
                [sections.before_each.clone(), sections.steps_of(*test), sections.after_each.clone()]
            }
            RunPart::Teardown => [0..0, 0..0, sections.teardown.clone()],
        };
        ranges.map(|range| &self.program.steps[range])
    }

    /// Where the paths of `save` and the commands of `run` start.
    fn working_directory(&self) -> &Path {
        let rondo = &self.program.rondo;
        if rondo.is_project { rondo.folder() } else { Path::new("") }
    }

    fn evaluator<'e>(&'e self, path: &'e StepPath, variables: &'e Variables) -> Evaluator<'e> {
        Evaluator { path, ..Evaluator::new(self.program, self.context, variables) }
    }

    /// Whether an interrupt has come that applies to this step. It never applies inside `always`.
    fn interrupts(&self, step: &ProgramStep) -> bool {
        !step.is_cleanup && self.context.is_interrupted()
    }
}

impl<'a, 'run> Executor<'a, 'run> {
    fn new(run: &'run Run<'a>) -> Self {
        Self {
            run,
            clock: Clock::new(),
            loop_labels: Vec::new(),
            steps_run: 0,
            unhandled_errors: Vec::new(),
            rescued_error: None,
            generated_arguments: None,
            branch: None,
            open_handlers: 0,
            keeps_output: run.context.options.debugger.is_some(),
            last_output: None,
        }
    }
}

impl Outcome {
    fn and(self, other: Self) -> Self {
        if self == Self::Passed { other } else { self }
    }
}
