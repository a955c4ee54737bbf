//! Playing the rondos of a suite between the hooks of their projects, side by side if there are several jobs.

use std::sync::Arc;
use std::time::Instant;

use futures::{StreamExt, stream};
use tokio::runtime::Handle;

use super::selection::{RunSelection, SelectedRondo};
use super::suite_result::SuiteResult;
use super::thread::{on_own_thread, stack_bytes_for};
use super::{
    LoadedRondo, LoadedSuite, PreparedProject, PreparedSuite, RunPolicy, RunningProjects, StepErrors,
};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::engine::{EventSink, RunContext, RunStatus, RunSummary};

pub struct SuiteRunner<'a> {
    pub context: &'a RunContext,
    /// How many rondos play side by side.
    pub concurrency: usize,
    pub policy: RunPolicy,
}

/// What is left of a suite when it has passed its checks, and its runs have been chosen.
pub struct SelectedSuite {
    projects: Vec<PreparedProject>,
    pub rondos: Vec<Arc<SelectedRondo>>,
}

impl SuiteRunner<'_> {
    /// Plays all of a suite with the context's own events.
    pub async fn play_all(&self, suite: &LoadedSuite) -> RunSummary {
        match self.prepare(suite, &RunSelection::default(), |_| self.context.events.clone()).await {
            Ok(suite) => self.run(suite, |_| {}).await.summary,
            Err(status) => RunSummary::of(status),
        }
    }

    /// Reports what the checks find. The error is the status of a suite that cannot start.
    pub(super) async fn prepare(
        &self,
        suite: &LoadedSuite,
        selection: &RunSelection,
        events_for: impl FnMut(&LoadedRondo) -> EventSink,
    ) -> Result<SelectedSuite, RunStatus> {
        let prepare = async {
            let prepared = PreparedSuite::new(suite, self.context, StepErrors::Report, events_for).await;
            let (mut projects, rondos) = prepared.into_valid(self.context)?;
            let rondos = selection.apply(rondos).await.map_err(|error| self.context.report(&error)).ok()?;
            projects.retain(|project| rondos.iter().any(|selected| belongs_to(selected, project)));
            Some(SelectedSuite { projects, rondos: rondos.into_iter().map(Arc::new).collect() })
        };
        let prepared = self.context.cancellation.interrupt.run_until_cancelled(prepare).await;
        prepared.ok_or(RunStatus::Interrupted)?.ok_or(RunStatus::Invalid)
    }

    /// `on_turn` gets the index of each rondo when all before it have finished. Output that is shown from then
    /// on is in the order of the rondos.
    pub(super) async fn run(&self, suite: SelectedSuite, on_turn: impl FnMut(usize)) -> SuiteResult {
        let started = Instant::now();
        let SelectedSuite { mut projects, rondos } = suite;
        // The tasks of a shared server have to outlive the thread that starts it.
        let runtime = projects.iter().any(PreparedProject::has_shared_server).then(Handle::current);
        let running = RunningProjects::start_in(&mut projects, self.policy.pass.as_ref()).await;
        let was_ready = running.is_ready;
        let mut total =
            if was_ready { self.play_rondos(&rondos, runtime, on_turn).await } else { SuiteResult::passed() };
        let hooks = running.finish_with_result().await;
        if hooks.failed_runs > 0 && !self.context.is_interrupted() {
            for selected in &rondos {
                self.policy.remember_as_failed(selected);
                total.left_out_runs += if was_ready { 0 } else { selected.cases().count() };
            }
        }
        total.merge(hooks);
        total.summary.duration = started.elapsed();
        if self.context.is_interrupted() {
            total.summary.status = RunStatus::Interrupted;
        }
        total
    }

    async fn play_rondos(
        &self,
        rondos: &[Arc<SelectedRondo>],
        runtime: Option<Handle>,
        mut on_turn: impl FnMut(usize),
    ) -> SuiteResult {
        let mut total = SuiteResult::passed();
        let mut has_finished = vec![false; rondos.len()];
        let mut turn = 0;
        if let Some(first) = rondos.first() {
            on_turn(first.index);
        }
        let is_concurrent = self.concurrency > 1 && rondos.len() > 1;
        let play = async |selected: &Arc<SelectedRondo>| {
            if is_concurrent {
                self.play_beside_others(selected.clone(), runtime.clone()).await
            } else {
                self.policy.play_rondo(selected).await
            }
        };
        let mut playing = stream::iter(rondos.iter().enumerate())
            .map(async |(position, selected)| (position, play(selected).await))
            .buffer_unordered(self.concurrency);
        while let Some((position, result)) = playing.next().await {
            total.merge(result);
            has_finished[position] = true;
            while has_finished[turn] && turn + 1 < has_finished.len() {
                turn += 1;
                on_turn(rondos[turn].index);
            }
        }
        total
    }

    async fn play_beside_others(&self, selected: Arc<SelectedRondo>, runtime: Option<Handle>) -> SuiteResult {
        let policy = self.policy.clone();
        let stack_bytes = stack_bytes_for(&selected.rondo.program.steps);
        let played =
            on_own_thread(stack_bytes, runtime, async move || policy.play_rondo(&selected).await).await;
        played.unwrap_or_else(|error| {
            let error = Diagnostic::error(Code::LimitExceeded, format!("cannot start a thread: {error}"));
            self.context.report(&error.help("fewer `--jobs` need fewer threads"));
            SuiteResult::with_status(RunStatus::Failed)
        })
    }
}

fn belongs_to(selected: &SelectedRondo, project: &PreparedProject) -> bool {
    selected
        .rondo
        .rondo()
        .project
        .as_ref()
        .is_some_and(|tree| Arc::ptr_eq(tree, &project.rondo.program.rondo))
}
