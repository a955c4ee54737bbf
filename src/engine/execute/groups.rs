//! Blocks and motifs.

use super::limits::TimeLimits;
use super::{ActiveStep, Executor, Outcome};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::sync::lock;
use crate::base::value::{Value, Variables};
use crate::engine::FailureHandling;
use crate::engine::failure::{FailureKind, StepFailure};
use crate::syntax::MotifUse;

impl<'a> Executor<'a, '_> {
    /// `body_limits` include the block's own timeout. It does not apply to `rescue`, which has to be able
    /// to handle it, and no deadline applies to `always`.
    pub(super) async fn run_block(
        &mut self,
        block: &ActiveStep<'a>,
        variables: &mut Variables,
        body_limits: TimeLimits,
    ) -> Result<(), StepFailure> {
        let ActiveStep { step, path, limits } = block;
        let mut outcome = self.run_steps(step.body(), path, variables, body_limits).await;
        if outcome == Outcome::Failed && !self.run.interrupts(step) {
            outcome = self.run_rescue(block, variables).await;
        }
        // Each step is a list of its own, so that it runs even if the one before it has failed.
        for cleanup in step.always().chunks(1) {
            let limits = TimeLimits { deadline: None, ..*limits };
            outcome = outcome.and(self.run_steps(cleanup, path, variables, limits).await);
        }
        outcome.into_result()
    }

    async fn run_rescue(&mut self, block: &ActiveStep<'a>, variables: &mut Variables) -> Outcome {
        let steps_run_before = self.steps_run;
        let outcome = self.run_steps(block.step.rescue(), &block.path, variables, block.limits).await;
        // A rescue that is missing, or whose steps were all skipped, has handled nothing.
        if outcome == Outcome::Failed || self.steps_run == steps_run_before {
            return Outcome::Failed;
        }
        lock(&self.run.results).handle_failures_in(&block.path, FailureHandling::Rescued);
        Outcome::Passed
    }

    /// Returns the value of the motif's `return`, if it has one.
    pub(super) async fn run_motif(
        &mut self,
        active: &ActiveStep<'a>,
        motif: &MotifUse,
        variables: &Variables,
        limits: TimeLimits,
    ) -> Result<Option<Value>, StepFailure> {
        let mut scope =
            self.run.scopes.motif_scope(motif, self.run.evaluator(&active.path, variables)).await?;
        let limits =
            TimeLimits { default_timeout: scope.default_timeout.or(limits.default_timeout), ..limits };
        self.run_steps(active.step.body(), &active.path, &mut scope.variables, limits).await.into_result()?;

        let Some(name) = motif.rondo.returns.as_deref() else { return Ok(None) };
        match scope.variables.remove(name) {
            Some(returned) => Ok(Some(returned)),
            None => {
                let message = format!("{} ended without setting `{name}`, which it returns", motif.path);
                Err(Diagnostic::error(Code::UndefinedVariable, message).into())
            }
        }
    }
}

impl Outcome {
    fn into_result(self) -> Result<(), StepFailure> {
        match self {
            Self::Passed => Ok(()),
            Self::Failed => Err(StepFailure::with_all(FailureKind::InnerStep, Vec::new())),
        }
    }
}
