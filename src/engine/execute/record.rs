//! Reporting the outcomes of steps, including those that never get as far as their action.

use super::{Executor, Outcome};
use crate::analysis::{ProgramStep, StepPath};
use crate::base::diagnostic::Diagnostic;
use crate::base::sync::lock;
use crate::base::value::Variables;
use crate::engine::{FailureHandling, SkipReason, StepExecution, StepInfo, StepOutcome};
use crate::syntax::Action;

impl<'a> Executor<'a, '_> {
    pub(super) fn record(
        &mut self,
        path: &StepPath,
        info: StepInfo,
        outcome: StepOutcome,
        execution: StepExecution,
    ) {
        if !matches!(outcome, StepOutcome::Skipped(_)) {
            self.steps_run += 1;
        }
        lock(&self.run.results).record(path, info, outcome, execution);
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
            self.log_skipped_snapshot(step, reason);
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

    fn log_skipped_snapshot(&self, step: &'a ProgramStep, reason: &SkipReason) {
        if step.snapshot.is_none() {
            return;
        }
        let mut snapshots = lock(&self.run.snapshots);
        match reason {
            SkipReason::EmptyLoop => snapshots.add_empty_loop(step),
            SkipReason::AfterFailure | SkipReason::Interrupted => snapshots.mark_cut_short(step),
            SkipReason::NotSelected => snapshots.mark_filtered(step),
            SkipReason::When(_) | SkipReason::DryRun(_) => {}
        }
    }
}
