//! A rondo that is ready to run, and a run from its first event to its last.

use std::sync::Arc;

use super::evaluate::{FileScope, RunInputs, ScopeBuilder, built_in_values};
use super::execute::Run;
use super::plan::{Plan, plan};
use super::servers::ServerPool;
use super::{
    Event, RecordedSnapshot, ResultTracker, RunContext, RunStatus, RunSummary, ServerSet, StepExecution,
    StepInfo, StepOutcome,
};
use crate::analysis::{Program, RunNeeds, SnapshotMode, StepPath};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::sync::lock;
use crate::base::value::Value;
use crate::syntax::Rondo;

/// It owns all that a run needs, so it can be shared between tasks. Each run borrows a [`ServerSet`],
/// which is leased from `servers`.
pub struct PreparedRondo {
    pub program: Arc<Program>,
    pub context: RunContext,
    pub servers: ServerPool,
}

pub struct RunResult {
    pub summary: RunSummary,
    /// The value of the rondo's `return`.
    pub returned: Option<Value>,
    /// The new snapshots, under `--update`.
    pub snapshots: Vec<RecordedSnapshot>,
}

impl PreparedRondo {
    /// Evaluates the keys and works out the servers, to find the errors in them. No server is started.
    pub async fn new(
        program: Program,
        context: RunContext,
        needs: RunNeeds,
    ) -> Result<Self, Vec<Diagnostic>> {
        let program = Arc::new(program);
        let servers = ServerPool::new(program.clone(), context.clone(), needs).await?;
        Ok(Self { program, context, servers })
    }

    pub fn rondo(&self) -> &Rondo {
        &self.program.rondo
    }

    /// Plays a rondo that runs once and has no inputs. It has the same `run_id` as its servers.
    pub async fn play(&self, servers: &ServerSet) -> RunResult {
        let scopes = self.scope_builder(&self.context, servers, servers.run_id());
        self.execute(scopes, servers, servers.initial_scope().clone(), None).await
    }

    /// Plays one of several runs on the same servers. `row_label` names its data row, if it has one. It is
    /// called after the keys are evaluated, when the secrets among the inputs are known.
    pub async fn play_with(
        &self,
        servers: &ServerSet,
        context: &RunContext,
        inputs: RunInputs<'_>,
        row_label: impl FnOnce() -> Option<String>,
    ) -> RunResult {
        let run_id = servers.next_run_id();
        let scopes = self.scope_builder(context, servers, &run_id);
        let scope = scopes.rondo_scope(inputs, scopes.known_in_run()).await;
        let row = row_label();
        match scope {
            Ok(scope) => self.execute(scopes, servers, scope, row.as_deref()).await,
            Err(error) => {
                self.emit_run_started(context, servers, row.as_deref());
                fail_at_keys(context, error)
            }
        }
    }

    /// If the servers' settings read a data row, gives this row servers of its own.
    pub async fn resolve_servers_for(
        &self,
        servers: &mut ServerSet,
        row: RunInputs<'_>,
    ) -> Result<(), Diagnostic> {
        if servers.has_servers_per_row {
            servers.replace_servers(&self.program, &self.context, row).await?;
        }
        Ok(())
    }

    /// Plays one data row.
    pub async fn play_row(
        &self,
        servers: &mut ServerSet,
        row: RunInputs<'_>,
        row_label: impl Fn() -> String,
    ) -> RunResult {
        if let Err(error) = self.resolve_servers_for(servers, row).await {
            self.emit_run_started(&self.context, servers, Some(&row_label()));
            return fail_at_keys(&self.context, error);
        }
        self.play_with(servers, &self.context, row, || Some(row_label())).await
    }

    /// The calls that a run would make. The rondo must have been prepared for a dry run.
    pub async fn plan(&self, servers: &ServerSet) -> Plan<'_> {
        let scopes = self.scope_builder(&self.context, servers, servers.run_id());
        plan(&self.program.steps, scopes, servers.initial_scope().variables.clone()).await
    }

    fn scope_builder<'a>(
        &'a self,
        context: &'a RunContext,
        servers: &'a ServerSet,
        run_id: &'a str,
    ) -> ScopeBuilder<'a> {
        ScopeBuilder { program: &self.program, context, run_id, temp_dir: servers.temp_dir() }
    }

    async fn execute(
        &self,
        scopes: ScopeBuilder<'_>,
        servers: &ServerSet,
        mut scope: FileScope,
        row: Option<&str>,
    ) -> RunResult {
        let context = scopes.context;
        self.emit_run_started(context, servers, row);
        let run = Run::new(scopes, servers, &scope.variables);
        let was_stopped =
            context.cancellation.stop.run_until_cancelled(run.execute(&mut scope)).await.is_none();

        let mut summary = lock(&run.results).summary();
        if context.is_interrupted() {
            summary.status = RunStatus::Interrupted;
        }
        // It is normal for a dry run, or for one row of many, to skip every step.
        let is_empty_pass = summary.status == RunStatus::Passed && summary.skipped == summary.total();
        if is_empty_pass && !context.options.mode.is_dry() && row.is_none() {
            context.report(&Diagnostic::warning(
                Code::NothingToRun,
                "every step was skipped, so this run shows nothing",
            ));
        }
        context.emit(&Event::RunFinished(&summary));

        let mut snapshots = Vec::new();
        if context.options.program.snapshots == SnapshotMode::Update && !was_stopped {
            snapshots = lock(&run.snapshots).recorded();
        }
        let returned = self.rondo().returns.as_ref().and_then(|name| scope.variables.remove(name.as_str()));
        RunResult { summary, returned, snapshots }
    }

    fn emit_run_started(&self, context: &RunContext, servers: &ServerSet, row: Option<&str>) {
        let rondo = self.rondo();
        let path = rondo.path().to_string_lossy();
        context.emit(&Event::RunStarted {
            title: rondo.name.as_deref().unwrap_or(&path),
            description: rondo.description.as_deref(),
            file: rondo.path(),
            row,
            built_in: &built_in_values(servers.server_variables()),
        });
    }
}

/// Reports inputs that the keys cannot be evaluated with, as a run with one failed step.
fn fail_at_keys(context: &RunContext, error: Diagnostic) -> RunResult {
    let mut results = ResultTracker::new(&context.events);
    let info = StepInfo { name: "keys".to_owned(), span: error.span.clone(), ..StepInfo::default() };
    results.record(StepPath::root(), info, StepOutcome::failed(error), StepExecution::default());
    let summary = results.summary();
    context.emit(&Event::RunFinished(&summary));
    RunResult { summary, returned: None, snapshots: Vec::new() }
}
