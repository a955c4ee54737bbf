//! One play of a file: its `setup`, a run for each test and row, and its `teardown`.

use std::pin::pin;

use super::evaluate::{
    Evaluator, FileScope, KnownValues, RunInput, ScopeBuilder, UnsetVariables, current_time,
};
use super::execute::{Run, RunPart};
use super::plan::{Plan, plan};
use super::servers::ServerFault;
use super::{
    Event, PausedRun, PreparedRondo, RecordedRun, RecordedSnapshot, ResultTracker, RunContext, RunName,
    RunStatus, RunSummary, ServerSet, StepExecution, StepInfo, StepOutcome,
};
use crate::analysis::{Case, Program, SnapshotMode, StepPath};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::secrets::mask;
use crate::base::sync::lock;
use crate::base::value::{Fields, Origin, Value, VariableChanges, Variables};
use crate::mcp::Endpoint;

pub struct FilePlay<'a> {
    rondo: &'a PreparedRondo,
    context: &'a RunContext,
    run_id: String,
    now: Option<String>,
    /// A caller's arguments.
    arguments: Vec<RunInput>,
    from_setup: VariableChanges,
    /// The row that the servers were worked out for, if each row has its own.
    row_of_servers: Option<usize>,
    /// The revision of the protocol, if the file is played in several.
    pub revision_label: Option<String>,
}

pub struct RunResult {
    pub summary: RunSummary,
    /// The value of the rondo's `return`.
    pub returned: Option<Value>,
    /// The new inline snapshots, under `--update`.
    pub snapshots: Vec<RecordedSnapshot>,
    /// The new entries for the snapshot file, under `--update`.
    pub recorded_run: Option<RecordedRun>,
}

impl<'a> FilePlay<'a> {
    /// The only play on these servers. It has the same `run_id` as they do.
    pub fn new(rondo: &'a PreparedRondo, servers: &ServerSet) -> Self {
        Self {
            rondo,
            context: &rondo.context,
            run_id: servers.run_id().to_owned(),
            now: servers.now().map(str::to_owned),
            arguments: Vec::new(),
            from_setup: VariableChanges::default(),
            row_of_servers: None,
            revision_label: None,
        }
    }

    /// One of many plays on the same servers, for `serve` and `load`.
    pub fn repeated(
        rondo: &'a PreparedRondo,
        servers: &ServerSet,
        context: &'a RunContext,
        arguments: &Fields,
    ) -> Self {
        let mut play = Self {
            context,
            arguments: RunInput::all_from(arguments, Origin::Outside),
            ..Self::new(rondo, servers)
        };
        play.begin_again(servers);
        play
    }

    /// Takes a new `run_id` and a new `now`.
    pub fn begin_again(&mut self, servers: &ServerSet) {
        self.run_id = servers.next_run_id();
        self.now = self.now.as_ref().map(|_| current_time());
    }

    pub fn set_context(&mut self, context: &'a RunContext) {
        self.context = context;
    }

    fn program(&self) -> &'a Program {
        &self.rondo.program
    }

    /// Returns `None` if the file has no `setup`.
    pub async fn setup(&mut self, servers: &mut ServerSet) -> Option<RunResult> {
        let (result, variables) = self.play_hook(servers, RunPart::Setup).await?;
        if let Some((before, after)) = variables {
            self.from_setup = after.changes_since(&before);
            if let (true, Some(project)) = (self.program().rondo.is_project, &self.context.project) {
                project.finish_setup(&after);
                servers.resolve_again(self.program(), self.context, &after).await;
            }
        }
        Some(result)
    }

    /// Returns `None` if the file has no `teardown`.
    pub async fn teardown(&self, servers: &mut ServerSet) -> Option<RunResult> {
        if !self.program().rondo.sections.teardown.is_empty() {
            servers.restart_ended(self.program(), self.context).await;
        }
        Some(self.play_hook(servers, RunPart::Teardown).await?.0)
    }

    /// Returns the variables before and after the hook too, unless the keys could not be evaluated.
    async fn play_hook(
        &self,
        servers: &ServerSet,
        part: RunPart,
    ) -> Option<(RunResult, Option<(Variables, Variables)>)> {
        let sections = &self.program().rondo.sections;
        let (name, steps) = if let RunPart::Setup = part {
            (RunName::SETUP, &sections.setup)
        } else {
            ("teardown", &sections.teardown)
        };
        if steps.is_empty() {
            return None;
        }
        let name = self.hook_name(name);
        let scopes = self.scope_builder(servers, &self.run_id);
        let scope = self.scope_without_rows(scopes, servers).await;
        self.emit_run_started(servers, &name, 1);
        Some(match scope {
            Ok(mut scope) => {
                let before = scope.variables.clone();
                (self.execute(scopes, servers, part, &mut scope, 1).await, Some((before, scope.variables)))
            }
            Err(error) => (self.fail_outside_steps(vec![keys_failure(error)]), None),
        })
    }

    /// Plays one test or row. `attempt` is counted from 1.
    pub async fn play(&mut self, servers: &mut ServerSet, case: Case, attempt: u32) -> RunResult {
        let sections = &self.program().rondo.sections;
        // Rows that share nothing get ids of their own, so that each can make things named after it.
        let is_lone_row = case.file_row.is_some() && case.test.is_none() && !sections.has_setup_or_teardown();
        let run_id = if is_lone_row { servers.next_run_id() } else { self.run_id.clone() };
        let resolved = self.resolve_servers_for(servers, case).await;
        // A test must not fail because an earlier one has crashed the server.
        if case.test.is_some() || attempt > 1 {
            servers.restart_ended(self.program(), self.context).await;
        }
        let scopes = self.scope_builder(servers, &run_id);
        let scope = self.case_scope(scopes, servers, case, scopes.known_in_run()).await;
        // The name comes after the keys, when the secrets among a row's values are known.
        let name = self.name_in(case, scope.as_ref().ok()).await;
        self.emit_run_started(servers, &name, attempt);
        match resolved.and(scope) {
            Ok(mut scope) => {
                let snapshot_key = self.rondo.snapshot_keys.get(&case).cloned();
                let part = RunPart::Case { test: case.test, snapshot_key };
                self.execute(scopes, servers, part, &mut scope, attempt).await
            }
            Err(error) => self.fail_outside_steps(vec![keys_failure(error)]),
        }
    }

    /// Plays every case that the tags select, and returns their totals with the last returned value.
    pub async fn play_all(&mut self, servers: &mut ServerSet) -> RunResult {
        let mut total = RunResult::passed();
        for case in self.program().selected_cases() {
            total.add(self.play(servers, case, 1).await);
            if self.context.is_interrupted() {
                break;
            }
        }
        total
    }

    /// If the servers' settings read a data row, gives this case's row servers of its own.
    pub async fn resolve_servers_for(
        &mut self,
        servers: &mut ServerSet,
        case: Case,
    ) -> Result<(), Diagnostic> {
        if self.is_new_row_of_servers(servers, case) {
            let scopes = self.scope_builder(servers, servers.run_id());
            let row_only = Case { file_row: case.file_row, ..Case::default() };
            let variables = self.case_scope(scopes, servers, row_only, KnownValues::All).await?.variables;
            servers.replace_servers(self.program(), self.context, variables).await?;
            self.row_of_servers = case.file_row;
        }
        Ok(())
    }

    pub fn is_new_row_of_servers(&self, servers: &ServerSet, case: Case) -> bool {
        servers.has_servers_per_row && self.row_of_servers != case.file_row
    }

    /// The name that a case will have. A template that needs `setup` stays as it is until that has run.
    pub async fn name_of(&self, servers: &ServerSet, case: Case) -> RunName {
        let scopes = self.scope_builder(servers, &self.run_id);
        let scope = self.case_scope(scopes, servers, case, KnownValues::AllButInputs).await;
        self.name_in(case, scope.as_ref().ok()).await
    }

    async fn name_in(&self, case: Case, scope: Option<&FileScope>) -> RunName {
        let program = self.program();
        let mut name = RunName { title: program.rondo.title().into_owned(), ..RunName::default() };
        let mut names_shown = Vec::new();
        if let Some(test) = program.test_of(case) {
            let no_variables = Variables::default();
            let variables = scope.map_or(&no_variables, |scope| &scope.variables);
            let evaluator = Evaluator::new(program, self.context, variables);
            let evaluator = Evaluator { unset_variables: UnsetVariables::KeepAsTemplate, ..evaluator };
            name.part = Some(evaluator.text_or_written(&test.name).await);
            names_shown = test.name.variable_names(|name| variables.contains(name));
        }
        let mut labels = Vec::new();
        for row in program.rows_of(case).into_iter().flatten() {
            // A name with a column in it tells the rows apart already.
            if !names_shown.iter().any(|shown| row.cells.contains_key(*shown)) {
                labels.push(row.label());
            }
        }
        labels.extend(self.revision_label.clone());
        name.row = Some(labels.join("; ")).filter(|label| !label.is_empty());
        name
    }

    fn hook_name(&self, hook: &str) -> RunName {
        let title = self.program().rondo.title().into_owned();
        RunName { title, part: Some(hook.to_owned()), row: self.revision_label.clone() }
    }

    /// A run that stands before its first step.
    pub async fn paused<'s>(&'s self, servers: &'s ServerSet) -> Result<PausedRun<'s>, Diagnostic> {
        let scopes = self.scope_builder(servers, &self.run_id);
        let FileScope { variables, default_timeout } = self.scope_without_rows(scopes, servers).await?;
        let initial_variables = variables.clone();
        Ok(PausedRun {
            scopes,
            servers,
            variables,
            initial_variables,
            default_timeout,
            server: None,
            failed_output: None,
        })
    }

    /// The calls that a play would make. The rondo must have been prepared for a dry run.
    pub async fn plan(&self, servers: &ServerSet) -> Plan<'a> {
        let scopes = self.scope_builder(servers, &self.run_id);
        plan(self.program(), scopes, servers.initial_scope().variables.clone()).await
    }

    /// Stops the servers, and for a project its shared ones too. Returns a run if that has shown a fault.
    pub async fn shut_down(&self, servers: &mut ServerSet) -> Option<RunResult> {
        let mut faults = servers.shut_down().await;
        if let (true, Some(project)) = (self.program().rondo.is_project, &self.context.project) {
            faults.extend(project.shared_servers.shut_down().await);
        }
        if faults.is_empty() || self.context.is_interrupted() {
            return None;
        }
        let name = self.hook_name("shutdown");
        self.emit_run_started(servers, &name, 1);
        Some(self.fail_outside_steps(faults.into_iter().map(ServerFault::into_failure).collect()))
    }

    fn scope_builder<'s>(&'s self, servers: &'s ServerSet, run_id: &'s str) -> ScopeBuilder<'s> {
        ScopeBuilder {
            program: self.program(),
            context: self.context,
            run_id,
            temp_dir: servers.temp_dir(),
            now: self.now.as_deref(),
        }
    }

    async fn scope_without_rows(
        &self,
        scopes: ScopeBuilder<'_>,
        servers: &ServerSet,
    ) -> Result<FileScope, Diagnostic> {
        let has_rows = self.program().data.file_rows.is_some();
        let known = match scopes.known_in_run() {
            KnownValues::All if has_rows => KnownValues::AllButInputs,
            known => known,
        };
        let is_as_for_servers = scopes.run_id == servers.run_id() && known == scopes.known_before_run();
        let mut scope = if is_as_for_servers {
            servers.initial_scope().clone()
        } else {
            scopes.rondo_scope(self.arguments.clone(), known).await?
        };
        scope.variables.apply(&self.from_setup);
        Ok(scope)
    }

    async fn case_scope(
        &self,
        scopes: ScopeBuilder<'_>,
        servers: &ServerSet,
        case: Case,
        known: KnownValues,
    ) -> Result<FileScope, Diagnostic> {
        let mut inputs = Vec::new();
        let mut scope: Option<FileScope> = None;
        for row in self.program().rows_of(case).into_iter().flatten() {
            if scope.is_none() && row.has_templates() {
                scope = Some(self.scope_without_rows(scopes, servers).await?);
            }
            let no_variables = Variables::default();
            inputs.extend(
                scopes
                    .row_inputs(&row, scope.as_ref().map_or(&no_variables, |scope| &scope.variables), known)
                    .await?,
            );
            let mut with_row = scopes.rondo_scope([&inputs[..], &self.arguments].concat(), known).await?;
            let is_from_row = |name: &str| inputs.iter().any(|input| input.name == name);
            with_row.variables.apply(&self.from_setup.without(is_from_row));
            scope = Some(with_row);
        }
        match scope {
            Some(scope) => Ok(scope),
            None => self.scope_without_rows(scopes, servers).await,
        }
    }

    async fn execute(
        &self,
        scopes: ScopeBuilder<'_>,
        servers: &ServerSet,
        part: RunPart,
        scope: &mut FileScope,
        attempt: u32,
    ) -> RunResult {
        let context = self.context;
        let is_case = matches!(part, RunPart::Case { .. });
        let is_teardown = matches!(part, RunPart::Teardown);
        let run = Run::new(scopes, servers, &self.rondo.needs, part, &scope.variables);
        let was_stopped =
            context.cancellation.stop.run_until_cancelled(pin!(run.execute(scope))).await.is_none();

        let mut result = RunResult::of(lock(&run.results).summary());
        let summary = &mut result.summary;
        if was_stopped || (context.is_interrupted() && !is_teardown) {
            summary.status = RunStatus::Interrupted;
        }
        summary.flaky = usize::from(attempt > 1 && summary.status == RunStatus::Passed);
        // It is normal for a dry run, or for one run of many, to skip every step.
        let is_empty_pass = summary.status == RunStatus::Passed && summary.skipped == summary.total();
        if is_empty_pass && !context.options.mode.is_dry() && self.program().is_single_run() {
            context.report(&Diagnostic::warning(
                Code::NothingToRun,
                "every step was skipped, so this run shows nothing",
            ));
        }
        if is_case && let Some(name) = &self.program().rondo.returns {
            result.returned = scope.variables.get(name).cloned();
        }
        if let Some(returned) = &result.returned {
            context.emit(&Event::Returned(returned));
        }
        context.emit(&Event::RunFinished(&result.summary));

        if context.options.program.snapshots == SnapshotMode::Update && !was_stopped {
            (result.snapshots, result.recorded_run) = lock(&run.snapshots).take_recorded();
        }
        result
    }

    fn emit_run_started(&self, servers: &ServerSet, name: &RunName, attempt: u32) {
        for target in servers.all().iter().filter_map(|server| server.target().ok()) {
            if let Endpoint::Replay(reader) = &target.endpoint {
                reader.skip_to_run(&mask(&name.within_file()));
            }
        }
        let rondo = &self.program().rondo;
        self.context.emit(&Event::RunStarted {
            name,
            description: rondo.description.as_deref(),
            file: rondo.path(),
            attempt,
            built_in: servers.built_ins(),
        });
    }

    /// Ends a run that has no steps of its own, with a failed step for each error.
    fn fail_outside_steps(&self, failures: Vec<(StepInfo, Diagnostic)>) -> RunResult {
        let mut results = ResultTracker::new(&self.context.events);
        for (info, error) in failures {
            results.record(StepPath::root(), info, StepOutcome::failed(error), StepExecution::default());
        }
        let summary = results.summary();
        self.context.emit(&Event::RunFinished(&summary));
        RunResult::of(summary)
    }
}

fn keys_failure(error: Diagnostic) -> (StepInfo, Diagnostic) {
    (StepInfo { name: "keys".to_owned(), span: error.span.clone(), ..StepInfo::default() }, error)
}

impl RunResult {
    pub fn passed() -> Self {
        Self::of(RunSummary::of(RunStatus::Passed))
    }

    fn of(summary: RunSummary) -> Self {
        Self { summary, returned: None, snapshots: Vec::new(), recorded_run: None }
    }

    pub fn has_passed(&self) -> bool {
        self.summary.status == RunStatus::Passed
    }

    /// Adds the counts and the time of a later run, whose returned value replaces this one's.
    pub fn add(&mut self, later: Self) {
        self.summary.add(&later.summary);
        self.summary.duration += later.summary.duration;
        self.returned = later.returned.or(self.returned.take());
    }
}
