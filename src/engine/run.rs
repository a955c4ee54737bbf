//! A run from its first event to its last.

use super::event::{Effort, Ending, Event, Identity, Outcome, Summary};
use super::frame::Frame;
use super::item::Item;
use super::{Engine, Given, Ledger, Player, Recording, Snapshots};
use crate::diagnostic::Diagnostic;

pub struct Finish {
    pub summary: Summary,
    /// Under `--update`.
    pub recordings: Vec<Recording>,
}

impl Engine<'_> {
    pub async fn play(&self) -> Finish {
        self.play_as(None).await
    }

    /// A run of its own on the same servers. `label` is asked for once the row's secrets are known.
    pub async fn play_row(&self, row: Given<'_>, label: impl Fn() -> String) -> Finish {
        let mut run = Engine::new(self.rondo, self.stage, self.band.clone());
        let Err(mistake) = run.work_out_keys(Some(row)).await else {
            return run.play_as(Some(&label())).await;
        };
        self.announce(Some(&label()));
        let mut ledger = Ledger::new(self.stage.events);
        let step = Identity { name: "keys".to_owned(), span: mistake.span.clone(), ..Identity::default() };
        ledger.record(
            step,
            Outcome::Failed { diagnostics: vec![mistake], handled: None, is_unreachable: false },
            Effort::default(),
        );
        let summary = ledger.close(false);
        self.emit(&Event::Ended(&summary));
        Finish { summary, recordings: Vec::new() }
    }

    fn announce(&self, row: Option<&str>) {
        let (rondo, file) = (self.rondo, self.rondo.path());
        let title = rondo.name.as_deref().map_or_else(|| file.to_string_lossy(), Into::into);
        self.emit(&Event::Playing { title: &title, description: rondo.description.as_deref(), file, row });
    }

    async fn play_as(&self, row: Option<&str>) -> Finish {
        let options = self.stage.options;
        self.announce(row);
        let (mut scope, mut player, frame) = (self.keys.clone(), Player::new(self), Frame::top(self));
        let steps = async {
            if options.dry_run {
                return player.preview(&self.rondo.steps, &mut scope, frame, Vec::new()).await;
            }
            player.steps(&self.rondo.steps, &mut scope, frame).await;
            let shortfalls: Vec<_> =
                player.takes.shortfalls().filter(|_| options.snapshots != Snapshots::Update).collect();
            for (step, shortfall) in shortfalls {
                player.fail_early(&Item { step, frame: frame.within(step, self) }, &scope, shortfall).await;
            }
        };
        let is_whole = self.stage.stop.run_until_cancelled(steps).await.is_some();
        let summary = player.ledger.close(self.stage.interrupt.is_cancelled());
        if summary.skipped == summary.total()
            && summary.ending == Ending::Held
            && !options.dry_run
            && row.is_none()
        {
            self.emit(&Event::Diagnostic(&Diagnostic::warning(
                "every step was skipped, so this run shows nothing",
            )));
        }
        self.emit(&Event::Ended(&summary));
        let recordings = if is_whole && options.snapshots == Snapshots::Update {
            player.takes.recordings()
        } else {
            Vec::new()
        };
        Finish { summary, recordings }
    }
}
