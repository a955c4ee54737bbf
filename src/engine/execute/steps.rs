//! Lists of steps, and loops.

use futures::future::BoxFuture;

use super::item::ItemResult;
use super::limits::TimeLimits;
use super::{ActiveStep, Executor, Outcome};
use crate::analysis::{OnFailure, ProgramStep, StepPath};
use crate::base::value::{Value, Variables, shorten};
use crate::engine::SkipReason;
use crate::engine::evaluate::{ShadowedVariables, forget_captures, set_loop_variables, set_variable};
use crate::syntax::Loop;

const MAX_LABEL_CHARACTERS: usize = 40;

/// The combined results of a step's items. A step with no loop has one item.
struct StepTotals {
    outcome: Outcome,
    has_run_an_item: bool,
    /// The outputs so far, if the step has `collect`.
    collected: Option<Vec<Value>>,
}

impl<'a> Executor<'a, '_> {
    /// `parent` is the path of the group that the steps are in. The future is boxed because groups recurse.
    pub(super) fn run_steps<'s>(
        &'s mut self,
        steps: &'a [ProgramStep],
        parent: &'s StepPath,
        variables: &'s mut Variables,
        limits: TimeLimits,
    ) -> BoxFuture<'s, Outcome> {
        Box::pin(async move {
            let mut outcome = Outcome::Passed;
            for step in steps {
                let path = step.path.under(parent);
                if !step.passes_tag_filter {
                    // Its variables are left alone, so that `-e` can supply what it would have set.
                    self.skip(step, &path, variables, &SkipReason::NotSelected).await;
                } else if let Some(reason) = self.reason_to_skip(step, outcome) {
                    outcome = Outcome::Failed;
                    self.skip(step, &path, variables, &reason).await;
                    forget_captures(step, variables);
                } else {
                    outcome = outcome.and(self.run_step(&ActiveStep { step, path, limits }, variables).await);
                }
            }
            outcome
        })
    }

    /// `so_far` is the outcome of the earlier steps of the list, or of the earlier items of the loop.
    fn reason_to_skip(&self, step: &ProgramStep, so_far: Outcome) -> Option<SkipReason> {
        if self.run.interrupts(step) {
            Some(SkipReason::Interrupted)
        } else if so_far == Outcome::Failed && step.after_failure == OnFailure::Stop {
            Some(SkipReason::AfterFailure)
        } else {
            None
        }
    }

    async fn run_step(&mut self, active: &ActiveStep<'a>, variables: &mut Variables) -> Outcome {
        let ActiveStep { step, path, .. } = active;
        let mut totals = StepTotals {
            outcome: Outcome::Passed,
            has_run_an_item: false,
            collected: step.syntax.collect.as_ref().map(|_| Vec::new()),
        };
        match &step.syntax.looping {
            None => totals.add(self.run_item(active, variables).await),
            Some(looping) => match self.run.evaluator(path, variables).loop_items(looping).await {
                Ok(items) if items.is_empty() => {
                    self.skip(step, path, variables, &SkipReason::EmptyLoop).await
                }
                Ok(items) => self.run_loop(active, looping, items, variables, &mut totals).await,
                Err(error) => {
                    totals.outcome = self.fail_before_action(step, path, variables, error).await;
                    totals.collected = None;
                }
            },
        }
        // After a loop, the variables are those of the last item that ran, even if later items were skipped.
        if !totals.has_run_an_item {
            forget_captures(step, variables);
        }
        if let (Some(name), Some(outputs)) = (&step.syntax.collect, totals.collected) {
            set_variable(&self.run.program.rondo, variables, name, outputs.into_iter().collect());
        }
        totals.outcome
    }

    async fn run_loop(
        &mut self,
        active: &ActiveStep<'a>,
        looping: &Loop,
        items: Vec<Value>,
        variables: &mut Variables,
        totals: &mut StepTotals,
    ) {
        let shadowed = ShadowedVariables::take(looping, variables);
        for (index, value) in items.into_iter().enumerate() {
            let item = ActiveStep { path: active.path.loop_item(index), ..*active };
            self.enter_loop_item(looping, index, value, variables);
            if let Some(reason) = self.reason_to_skip(item.step, totals.outcome) {
                totals.outcome = Outcome::Failed;
                self.skip(item.step, &item.path, variables, &reason).await;
            } else {
                totals.add(self.run_item(&item, variables).await);
            }
            self.leave_loop_item();
        }
        shadowed.restore(variables);
    }

    pub(super) fn enter_loop_item(
        &mut self,
        looping: &Loop,
        index: usize,
        item: Value,
        variables: &mut Variables,
    ) {
        // The variable is set first, so that a secret item is masked before its label is shortened.
        set_loop_variables(&self.run.program.rondo, variables, looping, index, item.clone());
        self.loop_labels.push(shorten(&item.text(), MAX_LABEL_CHARACTERS).into_owned());
    }

    pub(super) fn leave_loop_item(&mut self) {
        self.loop_labels.pop();
    }
}

impl StepTotals {
    fn add(&mut self, result: ItemResult) {
        let ItemResult::Ran { outcome, output } = result else { return };
        self.outcome = self.outcome.and(outcome);
        self.has_run_an_item = true;
        if let (Some(collected), Some(output)) = (&mut self.collected, output) {
            collected.push(output);
        }
    }
}
