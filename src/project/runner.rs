//! Playing the rondos of a suite, side by side if there are several jobs.

use std::sync::Arc;
use std::time::Instant;

use futures::{StreamExt, stream};
use indexmap::IndexSet;

use super::thread::{on_own_thread, stack_bytes_for};
use super::{DataRows, LoadedRondo, prepare_suite};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::engine::{
    Coverage, EventSink, PreparedRondo, RecordedSnapshot, RunContext, RunResult, RunStatus, RunSummary,
    ServerSet, merge_coverage,
};

/// One rondo of a suite, with the sink for its events.
pub struct SuiteJob {
    pub rondo: LoadedRondo,
    pub events: EventSink,
}

pub struct SuiteRunner<'a> {
    pub context: &'a RunContext,
    pub data: Option<&'a Arc<DataRows>>,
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
        let is_concurrent = self.concurrency > 1 && rondos.len() > 1;
        let play = async |rondo| {
            if is_concurrent {
                self.play_beside_others(rondo).await
            } else {
                play_rondo(rondo, self.data.map(Arc::as_ref)).await
            }
        };
        let mut playing = stream::iter(rondos.into_iter().enumerate())
            .map(async |(index, rondo)| (index, play(rondo).await))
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

    async fn play_beside_others(&self, rondo: PreparedRondo) -> SuiteResult {
        let data = self.data.cloned();
        let stack_bytes = stack_bytes_for(&rondo.program.steps);
        let played = on_own_thread(stack_bytes, async move || play_rondo(rondo, data.as_deref()).await).await;
        played.unwrap_or_else(|error| {
            let error = Diagnostic::error(Code::LimitExceeded, format!("cannot start a thread: {error}"));
            self.context.report(&error.help("fewer `--jobs` need fewer threads"));
            SuiteResult::with_status(RunStatus::Failed)
        })
    }
}

/// Plays one rondo, once for each data row.
async fn play_rondo(rondo: PreparedRondo, data: Option<&DataRows>) -> SuiteResult {
    let context = &rondo.context;
    let mut servers = match rondo.servers.lease().await {
        Ok(servers) => servers,
        Err(error) => {
            context.report(&error);
            return SuiteResult::with_status(RunStatus::Invalid);
        }
    };
    let mut result = SuiteResult::with_status(RunStatus::Passed);
    let stop = &context.cancellation.stop;
    for index in 0..data.map_or(1, DataRows::row_count) {
        if context.is_interrupted() {
            break;
        }
        result.add_run(match data.map(|data| data.row(index)) {
            Some(row) => rondo.play_row(&mut servers, row.inputs(), || row.label()).await,
            None => rondo.play(&servers).await,
        });
        if servers.has_servers_per_row {
            stop.run_until_cancelled(result.add_coverage(&rondo, &servers)).await;
        }
    }
    let finish = async {
        if !servers.has_servers_per_row {
            result.add_coverage(&rondo, &servers).await;
        }
        servers.close().await;
    };
    stop.run_until_cancelled(finish).await;
    result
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

    async fn add_coverage(&mut self, rondo: &PreparedRondo, servers: &ServerSet) {
        if rondo.context.options.collect_coverage {
            merge_coverage(&mut self.coverage, servers.coverage(rondo.rondo(), &rondo.context).await);
        }
    }

    fn merge(&mut self, other: Self) {
        self.summary.add(&other.summary);
        self.runs += other.runs;
        self.failed_runs += other.failed_runs;
        merge_coverage(&mut self.coverage, other.coverage);
        self.snapshots.extend(other.snapshots);
    }
}
