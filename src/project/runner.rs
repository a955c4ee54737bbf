//! Playing the rondos of a suite, side by side if there are several jobs.

use std::time::Instant;

use futures::{StreamExt, stream};
use indexmap::IndexSet;

use super::{DataRows, LoadedRondo, prepare_suite};
use crate::base::diagnostic::Diagnostic;
use crate::engine::{
    Coverage, EventSink, PreparedRondo, RecordedSnapshot, RunContext, RunResult, RunStatus, RunSummary,
    merge_coverage,
};

/// One rondo of a suite, with the sink for its events.
pub struct SuiteJob {
    pub rondo: LoadedRondo,
    pub events: EventSink,
}

pub struct SuiteRunner<'a> {
    pub context: &'a RunContext,
    pub data: Option<&'a DataRows>,
    /// How many rondos play side by side.
    pub concurrency: usize,
}

/// The totals of several runs. A run is one rondo, or one data row of one rondo.
#[derive(Default)]
pub struct SuiteResult {
    pub summary: RunSummary,
    pub runs: usize,
    pub failed_runs: usize,
    pub coverage: Coverage,
    pub snapshots: Vec<RecordedSnapshot>,
}

impl SuiteRunner<'_> {
    /// No rondo starts unless all have passed their checks.
    ///
    /// `on_turn` gets the index of each job when all jobs before it have finished. Output that is shown
    /// from then on is in the order of the jobs.
    pub async fn run(&self, jobs: Vec<SuiteJob>, on_turn: impl Fn(usize)) -> SuiteResult {
        let rondos = match self.prepare(jobs).await {
            Ok(rondos) => rondos,
            Err(status) => return SuiteResult::with_status(status),
        };
        let started = Instant::now();
        let mut total = SuiteResult::with_status(RunStatus::Passed);
        let mut has_finished = vec![false; rondos.len()];
        let mut turn = 0;
        if !rondos.is_empty() {
            on_turn(turn);
        }
        let mut playing = stream::iter(rondos.into_iter().enumerate())
            .map(async |(index, rondo)| (index, self.play(rondo).await))
            .buffer_unordered(self.concurrency);
        while let Some((index, result)) = playing.next().await {
            total.merge(result);
            has_finished[index] = true;
            while has_finished[turn] && turn + 1 < has_finished.len() {
                turn += 1;
                on_turn(turn);
            }
        }
        total.summary.duration = started.elapsed();
        if self.context.is_interrupted() {
            total.summary.status = RunStatus::Interrupted;
        }
        total
    }

    /// Reports what the checks find. The error is the status of a suite that cannot start.
    async fn prepare(&self, jobs: Vec<SuiteJob>) -> Result<Vec<PreparedRondo>, RunStatus> {
        let interrupt = &self.context.cancellation.interrupt;
        let preparations = interrupt
            .run_until_cancelled(prepare_suite(jobs, self.context))
            .await
            .ok_or(RunStatus::Interrupted)?;
        // Rondos that share a motif give the same diagnostics about it.
        let diagnostics: IndexSet<&Diagnostic> =
            preparations.iter().flat_map(|preparation| &preparation.diagnostics).collect();
        for diagnostic in diagnostics {
            self.context.report(diagnostic);
        }
        preparations.into_iter().map(|preparation| preparation.rondo.ok_or(RunStatus::Invalid)).collect()
    }

    /// Plays one rondo, once for each data row. All rows share its servers.
    async fn play(&self, rondo: PreparedRondo) -> SuiteResult {
        let context = &rondo.context;
        let servers = match rondo.servers.lease().await {
            Ok(servers) => servers,
            Err(error) => {
                context.report(&error);
                return SuiteResult::with_status(RunStatus::Invalid);
            }
        };
        let mut result = SuiteResult::with_status(RunStatus::Passed);
        for index in 0..self.data.map_or(1, |data| data.rows.len()) {
            if context.is_interrupted() {
                break;
            }
            result.add_run(match self.data {
                Some(data) => {
                    rondo.play_with(&servers, context, data.inputs(index), || Some(data.label(index))).await
                }
                None => rondo.play(&servers).await,
            });
        }
        let finish = async {
            if context.options.collect_coverage {
                result.coverage = servers.coverage(rondo.rondo(), context).await;
            }
            servers.close().await;
        };
        context.cancellation.stop.run_until_cancelled(finish).await;
        result
    }
}

impl SuiteResult {
    pub fn with_status(status: RunStatus) -> Self {
        Self { summary: RunSummary::of(status), ..Self::default() }
    }

    fn add_run(&mut self, run: RunResult) {
        self.summary.add(&run.summary);
        self.runs += 1;
        if run.summary.status != RunStatus::Passed {
            self.failed_runs += 1;
        }
        self.snapshots.extend(run.snapshots);
    }

    fn merge(&mut self, other: Self) {
        self.summary.add(&other.summary);
        self.runs += other.runs;
        self.failed_runs += other.failed_runs;
        merge_coverage(&mut self.coverage, other.coverage);
        self.snapshots.extend(other.snapshots);
    }
}
