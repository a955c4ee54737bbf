//! A run from its first event to its last.

use std::sync::atomic::Ordering;

use super::event::{Event, RunStatus, RunSummary, StepExecution, StepInfo, StepOutcome};
use super::frame::Frame;
use super::item::Item;
use super::scope::{Scope, built_in};
use super::{Engine, Given, Player, Recording, ResultTracker, Snapshots, Stage};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::value::Value;

pub struct Finish {
    pub summary: RunSummary,
    /// The value of the rondo's `return`.
    pub returned: Option<Value>,
    /// Under `--update`.
    pub recordings: Vec<Recording>,
}

impl Engine<'_> {
    pub async fn play(&self) -> Finish {
        self.play_as(None).await
    }

    /// A run of its own on the same servers. `label` is asked for once the secrets among the inputs are known.
    pub async fn play_again(
        &self,
        stage: Stage<'_>,
        inputs: Given<'_>,
        label: impl Fn() -> Option<String>,
    ) -> Finish {
        // A replay can then put its own first id in the place of the recording's.
        let run_id = format!("{}-{}", self.run_id, self.band.later_runs.fetch_add(1, Ordering::Relaxed) + 1);
        let mut run = Engine::new(self.rondo, stage, self.band.clone(), run_id);
        let Err(mistake) = run.work_out_keys(Some(inputs)).await else {
            return run.play_as(label().as_deref()).await;
        };
        run.announce(label().as_deref());
        let mut ledger = ResultTracker::new(stage.events);
        let step = StepInfo { name: "keys".to_owned(), span: mistake.span.clone(), ..StepInfo::default() };
        ledger.record(
            step,
            StepOutcome::Failed { diagnostics: vec![mistake], handled: None, is_unreachable: false },
            StepExecution::default(),
        );
        let summary = ledger.close(false);
        run.emit(&Event::RunFinished(&summary));
        Finish { summary, returned: None, recordings: Vec::new() }
    }

    fn announce(&self, row: Option<&str>) {
        let (rondo, file) = (self.rondo, self.rondo.path());
        let title = rondo.name.as_deref().map_or_else(|| file.to_string_lossy(), Into::into);
        self.emit(&Event::RunStarted {
            title: &title,
            description: rondo.description.as_deref(),
            file,
            row,
            built_in: &built_in(&self.band.keys),
        });
    }

    async fn play_as(&self, row: Option<&str>) -> Finish {
        let options = self.stage.options;
        self.announce(row);
        let (mut scope, mut player, frame) = (self.keys.clone(), Player::new(self), Frame::top(self));
        let steps = async {
            if options.dry_run {
                return player.preview(&self.rondo.steps, &mut scope, frame, Vec::new()).await;
            }
            let held = player.steps(&self.rondo.steps, &mut scope, frame).await;
            player.settle_snapshots(held, &scope, frame).await;
        };
        let is_whole = self.stage.stop.run_until_cancelled(steps).await.is_some();
        let summary = player.ledger.close(self.stage.interrupt.is_cancelled());
        if summary.skipped == summary.total()
            && summary.status == RunStatus::Passed
            && !options.dry_run
            && row.is_none()
        {
            self.emit(&Event::Diagnostic(&Diagnostic::warning(
                Code::InvalidValue,
                "every step was skipped, so this run shows nothing",
            )));
        }
        self.emit(&Event::RunFinished(&summary));
        let recordings = if is_whole && options.snapshots == Snapshots::Update {
            player.takes.recordings()
        } else {
            Vec::new()
        };
        Finish {
            summary,
            returned: self.rondo.returns.as_ref().and_then(|name| scope.remove(name.as_str())),
            recordings,
        }
    }
}

impl<'a> Player<'a> {
    /// What shows only once every step has run.
    async fn settle_snapshots(&mut self, held: bool, scope: &Scope, frame: Frame<'a>) {
        if self.engine.stage.options.snapshots == Snapshots::Update {
            return self
                .takes
                .kept_back_by_tags()
                .for_each(|warning| self.engine.emit(&Event::Diagnostic(&warning)));
        }
        let faults: Vec<_> =
            self.takes.shortfalls().chain(self.takes.without_baseline().filter(|_| held)).collect();
        for (step, fault) in faults {
            let identity = self.identify(&Item { step, frame: frame.within(step, self.engine) }, scope).await;
            let outcome =
                StepOutcome::Failed { diagnostics: vec![fault], handled: None, is_unreachable: false };
            self.ledger.record(identity, outcome, StepExecution::default());
        }
    }
}
