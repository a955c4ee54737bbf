//! Running the steps of a `parallel`, or the items of a loop with `concurrency`, side by side.
//!
//! Each branch has an [`Executor`] and variables of its own. Its results are held back until all earlier
//! branches have ended, so that reports see them in written order.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::clock::Clock;
use super::item::ItemResult;
use super::limits::TimeLimits;
use super::record::StepResult;
use super::steps::StepTotals;
use super::{ActiveStep, Executor, Outcome};
use crate::analysis::{OnFailure, ProgramStep};
use crate::base::value::{VariableChanges, Variables};
use crate::engine::evaluate::LoopItem;
use crate::syntax::Loop;

pub enum Branch<'a> {
    /// A step of a `parallel`, with the limits of that block.
    Step(&'a ProgramStep, TimeLimits),
    Item(&'a Loop, LoopItem),
}

pub struct BranchState {
    pub held_results: Vec<StepResult>,
    /// It is cancelled when a branch beside this one, or beside one round it, has failed.
    other_has_failed: CancellationToken,
    /// This branch's index with the count of branches that have been reported, and the same for those round it.
    positions: Vec<(usize, watch::Receiver<usize>)>,
}

struct EndedBranch {
    index: usize,
    result: ItemResult,
    held_results: Vec<StepResult>,
    changes: VariableChanges,
    time: Duration,
}

impl<'a> Executor<'a, '_> {
    /// Runs at most `limit` branches at a time. What is in flight after a failure is waited for.
    pub(super) async fn run_branches(
        &mut self,
        group: &ActiveStep<'a>,
        branches: Vec<Branch<'a>>,
        limit: usize,
        variables: &mut Variables,
        totals: &mut StepTotals,
    ) {
        let at_start = variables.clone();
        let has_failed = self
            .branch
            .as_ref()
            .map_or_else(CancellationToken::new, |own| own.other_has_failed.child_token());
        let (reported_sender, reported) = watch::channel(0);
        let mut waiting = branches.into_iter().enumerate();
        let mut running = FuturesUnordered::new();
        let mut ended = BTreeMap::new();
        let mut next_to_report = 0;
        loop {
            while running.len() < limit
                && let Some((index, branch)) = waiting.next()
            {
                let executor = self.for_branch(&has_failed, (index, reported.clone()));
                running.push(executor.run_branch(group, index, branch, &at_start, &has_failed));
            }
            let Some(branch) = running.next().await else { break };
            // The branch's clock may have stood still while a server started.
            self.clock = Clock::showing(branch.time);
            ended.insert(branch.index, branch);
            while let Some(branch) = ended.remove(&next_to_report) {
                for result in branch.held_results {
                    self.publish(result);
                }
                variables.apply(&branch.changes);
                totals.add(branch.result);
                next_to_report += 1;
                reported_sender.send_replace(next_to_report);
            }
        }
    }

    fn for_branch(&self, has_failed: &CancellationToken, position: (usize, watch::Receiver<usize>)) -> Self {
        let mut positions = self.branch.as_ref().map(|own| own.positions.clone()).unwrap_or_default();
        positions.push(position);
        Self {
            clock: Clock::showing(self.clock.now()),
            loop_labels: self.loop_labels.clone(),
            rescued_error: self.rescued_error.clone(),
            branch: Some(BranchState {
                held_results: Vec::new(),
                other_has_failed: has_failed.clone(),
                positions,
            }),
            ..Self::new(self.run)
        }
    }

    async fn run_branch(
        mut self,
        group: &ActiveStep<'a>,
        index: usize,
        branch: Branch<'a>,
        at_start: &Variables,
        has_failed: &CancellationToken,
    ) -> EndedBranch {
        let mut variables = at_start.clone();
        let (result, after_failure) = match branch {
            Branch::Step(step, limits) => {
                let outcome =
                    self.run_steps(std::slice::from_ref(step), &group.path, &mut variables, limits).await;
                (ItemResult::Ran { outcome, output: None }, OnFailure::Stop)
            }
            Branch::Item(looping, item) => {
                let result = self.run_loop_item(group, looping, item, &mut variables, Outcome::Passed).await;
                (result, group.step.after_failure)
            }
        };
        if matches!(result, ItemResult::Ran { outcome: Outcome::Failed, .. })
            && after_failure == OnFailure::Stop
        {
            // A branch that fails at once must not stop those that were to begin together with it.
            tokio::task::yield_now().await;
            has_failed.cancel();
        }
        EndedBranch {
            index,
            result,
            changes: variables.changes_since(at_start),
            time: self.clock.now(),
            held_results: self.branch.map(|own| own.held_results).unwrap_or_default(),
        }
    }

    /// Whether the step must not start, as a branch beside it has failed. A step in `always` still does.
    pub(super) fn is_stopped_by_other_branch(&self, step: &ProgramStep) -> bool {
        !step.is_cleanup && self.branch.as_ref().is_some_and(|own| own.other_has_failed.is_cancelled())
    }

    /// Waits until all that is written before this branch has ended.
    pub(super) async fn wait_for_earlier_branches(&mut self) {
        for (index, reported) in self.branch.iter_mut().flat_map(|own| &mut own.positions) {
            reported.wait_for(|count| *count >= *index).await.ok();
        }
    }
}
