//! Reporting the outcomes of steps, including those that never get as far as their action.

use std::time::SystemTime;

use super::{Executor, Outcome};
use crate::analysis::{ProgramStep, StepPath};
use crate::base::diagnostic::Diagnostic;
use crate::base::sync::lock;
use crate::base::value::{Value, Variables};
use crate::engine::{FailureHandling, SkipReason, StepExecution, StepInfo, StepOutcome};
use crate::syntax::Action;

/// What the run's [`ResultTracker`](crate::engine::ResultTracker) has to be told.
pub enum StepResult {
    Finished(Box<(StepPath, StepInfo, StepOutcome, StepExecution)>),
    /// The failures inside this group have been handled.
    Handled(StepPath, FailureHandling),
}

impl<'a> Executor<'a, '_> {
    pub(super) fn record(
        &mut self,
        path: &StepPath,
        info: StepInfo,
        outcome: StepOutcome,
        mut execution: StepExecution,
    ) {
        if self.branch.is_some() {
            execution.finished_at = Some(SystemTime::now());
        }
        self.publish(StepResult::Finished(Box::new((path.clone(), info, outcome, execution))));
    }

    pub(super) fn handle_failures_in(&mut self, group: &StepPath, how: FailureHandling) {
        self.publish(StepResult::Handled(group.clone(), how));
    }

    /// A branch holds its results back, and the executor that started it publishes them again.
    pub(super) fn publish(&mut self, result: StepResult) {
        self.take_note_of(&result);
        match (&mut self.branch, result) {
            (Some(branch), result) => branch.held_results.push(result),
            (None, StepResult::Finished(finished)) => {
                let (path, info, outcome, execution) = *finished;
                lock(&self.run.results).record(&path, info, outcome, execution);
            }
            (None, StepResult::Handled(group, how)) => {
                lock(&self.run.results).handle_failures_in(&group, how)
            }
        }
    }

    fn take_note_of(&mut self, result: &StepResult) {
        match result {
            StepResult::Finished(finished) => {
                let (path, info, outcome, _) = &**finished;
                if !matches!(outcome, StepOutcome::Skipped(_)) {
                    self.steps_run += 1;
                }
                if let StepOutcome::Failed { diagnostics, handled: None, .. } = outcome
                    && self.run.needs.error
                {
                    let message = diagnostics.first().map_or("", |first| &first.message);
                    let error =
                        Value::map([("message", message.into()), ("step", info.name.as_str().into())]);
                    self.unhandled_errors.push((path.clone(), error));
                }
            }
            StepResult::Handled(group, _) => self.unhandled_errors.truncate(self.first_error_in(group)),
        }
    }

    /// The index in `unhandled_errors` from which on they are of this group, which has been running last.
    pub(super) fn first_error_in(&self, group: &StepPath) -> usize {
        self.unhandled_errors
            .iter()
            .rposition(|(path, _)| !path.starts_with(group))
            .map_or(0, |before| before + 1)
    }

    pub(super) async fn record_without_action(
        &mut self,
        step: &ProgramStep,
        path: &StepPath,
        variables: &Variables,
        outcome: StepOutcome,
    ) {
        let evaluator = self.run.evaluator(path, variables);
        let action = evaluator.action(step).await;
        let info = evaluator.step_info(step, &action, &self.loop_labels).await;
        self.record(path, info, outcome, StepExecution::default());
    }

    /// Reports a step whose `loop` or `when` could not be evaluated.
    pub(super) async fn fail_before_action(
        &mut self,
        step: &ProgramStep,
        path: &StepPath,
        variables: &Variables,
        error: Diagnostic,
    ) -> Outcome {
        let (handled, outcome) = if step.syntax.ignore_errors {
            (Some(FailureHandling::Ignored), Outcome::Passed)
        } else {
            (None, Outcome::Failed)
        };
        let failed = StepOutcome::Failed { diagnostics: vec![error], handled, is_unreachable: false };
        self.record_without_action(step, path, variables, failed).await;
        outcome
    }

    /// Reports a step as skipped. For a group, it reports each step inside it.
    pub(super) async fn skip(
        &mut self,
        step: &'a ProgramStep,
        path: &StepPath,
        variables: &Variables,
        reason: &SkipReason,
    ) {
        if !step.is_group() {
            if step.snapshot.is_some() {
                lock(&self.run.snapshots).add_skipped(step, reason);
            }
            self.record_without_action(step, path, variables, StepOutcome::Skipped(reason.clone())).await;
            return;
        }
        // The keys of a skipped motif are never evaluated, so its steps are named without variables.
        let no_variables = Variables::default();
        let variables = if let Action::Motif(_) = step.syntax.action { &no_variables } else { variables };
        for inner in step.body_and_always() {
            let reason = if inner.passes_tag_filter { reason } else { &SkipReason::NotSelected };
            Box::pin(self.skip(inner, &inner.path.under(path), variables, reason)).await;
        }
    }
}
