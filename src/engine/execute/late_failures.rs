//! The failures that show only after a run's last step.

use super::{Executor, Outcome};
use crate::analysis::{SnapshotMode, StepPath};
use crate::base::sync::lock;
use crate::base::value::Variables;
use crate::engine::{StepExecution, StepInfo, StepOutcome};

impl Executor<'_, '_> {
    pub(super) async fn report_late_failures(&mut self, run_outcome: Outcome, variables: &Variables) {
        let run = self.run;
        let mut errors = Vec::new();
        let is_updating = run.context.options.program.snapshots == SnapshotMode::Update;
        if is_updating {
            let warnings = lock(&run.snapshots).not_recorded_for_tags();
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
        self.report_crashed_servers().await;
    }

    async fn report_crashed_servers(&mut self) {
        for server in self.run.servers.all() {
            let Some(error) = server.take_unnoticed_crash().await else { continue };
            let info = StepInfo {
                name: "server".to_owned(),
                server: Some(server.key.value.clone()),
                span: server.key.span.clone(),
                ..StepInfo::default()
            };
            self.record(StepPath::root(), info, StepOutcome::failed(error), StepExecution::default());
        }
    }
}
