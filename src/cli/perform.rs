//! From rondos to their ending: the checks, the runs and the signals. `play` and `hum` share it.

use std::sync::Mutex;
use std::time::Instant;

use futures::{StreamExt, stream};
use indexmap::IndexSet;

use super::setup::{Setup, sandbox};
use super::signals::Signals;
use crate::base::diagnostic::Diagnostic;
use crate::base::sync::lock;
use crate::engine::{Coverage, Engine, Event, EventSink, Given, Recording, RunStatus, RunSummary, Stage};
use crate::project::{self, DataRows, LoadedRondo};

/// One rondo of a performance, with the events that are its own.
pub struct Part<'a> {
    pub score: &'a LoadedRondo,
    pub events: EventSink,
}

pub struct Performance<'a> {
    pub setup: &'a Setup,
    pub data: Option<&'a DataRows>,
    /// How many rondos play side by side.
    pub jobs: usize,
}

#[derive(Default)]
pub struct Performed {
    pub summary: RunSummary,
    /// How many rondos or rows ran, and how many of them failed.
    pub runs: usize,
    pub failed_runs: usize,
    pub coverage: Coverage,
    pub recordings: Vec<Recording>,
}

impl Performance<'_> {
    /// No rondo starts unless all have passed their checks. `on_turn` gets the index of each part
    /// once all those before it have finished.
    pub async fn give(
        &self,
        parts: &[Part<'_>],
        signals: &mut Signals,
        on_turn: impl Fn(usize),
    ) -> Performed {
        let sandboxes: Vec<_> = parts.iter().map(|_| sandbox(&self.setup.events)).collect();
        let prepare_all = async {
            let mut prepared = Vec::new();
            for (Part { score, events }, sandbox) in parts.iter().zip(&sandboxes) {
                prepared.push(score.prepare(Stage { events, ..self.setup.stage(score, sandbox) }).await);
                if parts.len() > 1 {
                    sandbox.clear();
                }
            }
            prepared
        };
        let prepared = tokio::select! {
            prepared = prepare_all => prepared,
            () = signals.next() => return Performed { summary: RunSummary::of(RunStatus::Interrupted), ..Performed::default() },
        };
        let (engines, found): (Vec<_>, Vec<_>) = prepared.into_iter().unzip();
        let said: IndexSet<&Diagnostic> =
            found.iter().flatten().filter(|diagnostic| project::holds(diagnostic, &found)).collect();
        said.into_iter().for_each(|diagnostic| (self.setup.events)(&Event::Diagnostic(diagnostic)));
        let Some(engines) = engines.into_iter().collect::<Option<Vec<_>>>() else {
            return Performed::default();
        };

        let (started, coverage) = (Instant::now(), Mutex::default());
        let performed =
            Mutex::new(Performed { summary: RunSummary::of(RunStatus::Passed), ..Performed::default() });
        let play_all = async {
            let play = async |(index, engine)| {
                self.play(engine, &performed, &coverage).await;
                index
            };
            let mut playing =
                stream::iter(engines.into_iter().enumerate()).map(play).buffer_unordered(self.jobs);
            let (mut finished, mut turn) = (vec![false; parts.len()], 0);
            parts.first().inspect(|_| on_turn(0));
            while let Some(index) = playing.next().await {
                finished[index] = true;
                while finished[turn] && turn + 1 < parts.len() {
                    turn += 1;
                    on_turn(turn);
                }
            }
        };
        tokio::select! { () = play_all => {}, never = self.setup.heed(signals) => never }
        let mut performed = Performed {
            coverage: std::mem::take(&mut *lock(&coverage)),
            ..std::mem::take(&mut *lock(&performed))
        };
        performed.summary.duration = started.elapsed();
        if self.setup.interrupt.is_cancelled() {
            performed.summary.status = RunStatus::Interrupted;
        }
        performed
    }

    async fn play(&self, engine: Engine<'_>, performed: &Mutex<Performed>, coverage: &Mutex<Coverage>) {
        let rows = self.data.map_or(1, |data| data.rows.len());
        for index in (0..rows).take_while(|_| !self.setup.interrupt.is_cancelled()) {
            let mut finish = match self.data {
                Some(data) => {
                    let given = Given { values: data.row(index), are_cells: data.is_table() };
                    engine.play_again(engine.stage, given, || Some(data.label(index))).await
                }
                None => engine.play().await,
            };
            let mut performed = lock(performed);
            performed.runs += 1;
            performed.failed_runs += usize::from(finish.summary.status != RunStatus::Passed);
            performed.summary.add(&finish.summary);
            performed.recordings.append(&mut finish.recordings);
        }
        let finish = async {
            if self.setup.options.coverage {
                engine.add_coverage(coverage).await;
            }
            engine.close().await;
        };
        self.setup.stop.run_until_cancelled(finish).await;
    }
}
