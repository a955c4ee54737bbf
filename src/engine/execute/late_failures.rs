//! The failures that show only after a run's last step.

use super::{Executor, Outcome};
use crate::analysis::{SnapshotMode, StepPath};
use crate::base::sync::lock;
use crate::base::value::Variables;
use crate::engine::{StepExecution, StepOutcome};

impl Executor<'_, '_> {
    pub(super) async fn report_late_failures(&mut self, run_outcome: Outcome, variables: &Variables) {
        let run = self.run;
        let mut errors = Vec::new();
        let is_updating = run.context.options.program.snapshots == SnapshotMode::Update;
        if is_updating {
            let warnings = lock(&run.snapshots).inline.not_recorded_for_tags();
            for warning in &warnings {
                run.context.report(warning);
            }
        } else {
            errors.extend(lock(&run.snapshots).missing_outputs());
        }
        // These steps have failed already. If `ignore_errors` or a rescue has hidden that, the run would
        // pass without having compared or replayed them.
        if run_outcome == Outcome::Passed {
            if !is_updating {
                errors.extend(lock(&run.snapshots).missing_baselines());
            }
            for (step, miss) in std::mem::take(&mut *lock(&run.replay_misses)).into_values() {
                let help = "a replay cannot tell how this would have gone, so record the rondo again";
                errors.push((step, miss.at(&step.syntax.action_span).help(help)));
            }
        }
        for (step, error) in errors {
            self.record_without_action(step, &step.path, variables, StepOutcome::failed(error)).await;
        }
        self.report_server_faults().await;
    }

    async fn report_server_faults(&mut self) {
        for server in self.run.servers.all() {
            for fault in server.take_faults(self.run.program.is_strict).await {
                let (info, error) = fault.into_failure();
                self.record(StepPath::root(), info, StepOutcome::failed(error), StepExecution::default());
            }
        }
    }
}
