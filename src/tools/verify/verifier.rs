//! What `validate`, `diff` and `lock` have in common.

use std::path::Path;
use std::sync::{Arc, Mutex};

use indexmap::IndexSet;
use serde_json::{Map, Value as Json};

use super::{Contracts, VerifyOptions, default_lock_path};
use crate::analysis::{ParamSource, VariableSources};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::sync::lock;
use crate::contract::{Contract, LockFile};
use crate::engine::{
    Cancellation, Event, EventSink, PreparedRondo, RondoServer, RunContext, RunMode, RunOptions, RunStatus,
    ServerLease, ServerSet,
};
use crate::mcp::ServerTarget;
use crate::project::{StepErrors, load_rondo, prepare};
use crate::report::{self, Console, OutputFormat, Verbosity, diagnostic_json};
use crate::syntax::ServerSpec;

/// A method that fails has reported why, and returns the status that the command should end with.
pub struct Verifier<'a> {
    pub context: RunContext,
    console: &'a Console,
    options: &'a VerifyOptions,
    /// Every error and warning so far.
    diagnostics: Arc<Mutex<IndexSet<Diagnostic>>>,
    /// Rondos often share a server, which is then started only once.
    cached_contracts: Vec<(ServerTarget, Contract)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ServerSelection {
    /// The servers that steps use.
    Used,
    /// Also the unused ones, if their settings are complete.
    All,
}

#[derive(Clone, Copy)]
pub struct DiagnosticCounts {
    pub errors: usize,
    pub warnings: usize,
}

impl<'a> Verifier<'a> {
    /// `mode` is a dry run or an offline one.
    pub fn new(
        options: &'a VerifyOptions,
        mode: RunMode,
        console: &'a Arc<Console>,
    ) -> Result<Self, Diagnostic> {
        let diagnostics: Arc<Mutex<IndexSet<Diagnostic>>> = Arc::default();
        let collected = diagnostics.clone();
        let stderr = report::event_sink(console, options.output, Vec::new());
        let events: EventSink = Arc::new(move |event| {
            if let Event::Diagnostic(diagnostic) = event {
                lock(&collected).insert(Diagnostic::clone(diagnostic));
            }
            stderr(event);
        });
        let variables = VariableSources { params: ParamSource::Caller, ..VariableSources::default() };
        let run_options = RunOptions { mode, variables, ..RunOptions::default() };
        let context = options.inputs.run_context(run_options, &events, &Cancellation::default())?;
        Ok(Self { context, console, options, diagnostics, cached_contracts: Vec::new() })
    }

    pub fn report_all<'d>(&self, diagnostics: impl IntoIterator<Item = &'d Diagnostic>) {
        for diagnostic in diagnostics {
            self.context.report(diagnostic);
        }
    }

    /// Reports the error and returns `status`.
    pub fn fail(&self, error: &Diagnostic, status: RunStatus) -> RunStatus {
        self.context.report(error);
        status
    }

    pub fn counts(&self) -> DiagnosticCounts {
        let diagnostics = lock(&self.diagnostics);
        let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
        DiagnosticCounts { errors, warnings: diagnostics.len() - errors }
    }

    pub fn is_quiet(&self) -> bool {
        self.options.output.verbosity == Verbosity::Quiet
    }

    /// Prints the text, unless the output is JSON.
    pub fn print_text(&self, text: &str) {
        if self.options.format == OutputFormat::Text {
            self.console.out(text);
        }
    }

    /// If the output is JSON, prints the document: `ok`, then `fields`, then all diagnostics.
    pub fn print_json<const N: usize>(&self, status: RunStatus, fields: [(&str, Json); N]) {
        if self.options.format == OutputFormat::Json {
            let mut document = Map::new();
            document.insert("ok".to_owned(), (status == RunStatus::Passed).into());
            document.extend(fields.map(|(name, value)| (name.to_owned(), value)));
            document.insert(
                "diagnostics".to_owned(),
                lock(&self.diagnostics).iter().map(diagnostic_json).collect(),
            );
            self.console.json(&Json::Object(document));
        }
    }

    /// Loads one rondo for a command that is about its servers, so errors in its steps do not count.
    pub async fn prepare_servers_of(&self, path: &Path) -> Result<PreparedRondo, RunStatus> {
        let loaded =
            load_rondo(path, &self.context).await.map_err(|error| self.fail(&error, RunStatus::Invalid))?;
        let context = self.context.fork(self.context.events.clone());
        let preparation = prepare(loaded, context, StepErrors::Ignore).await;
        self.report_all(&preparation.diagnostics);
        preparation.rondo.ok_or(RunStatus::Invalid)
    }

    pub async fn lease_servers(&self, rondo: &PreparedRondo) -> Result<ServerLease, RunStatus> {
        rondo.servers.lease().await.map_err(|error| self.fail(&error, RunStatus::Invalid))
    }

    /// Asks the servers what they offer.
    pub async fn live_contracts(
        &mut self,
        servers: &ServerSet,
        selection: ServerSelection,
    ) -> Result<Contracts, RunStatus> {
        let mut contracts = Contracts::new();
        for (index, server) in servers.all().iter().enumerate() {
            if selection == ServerSelection::Used && !server.is_used {
                continue;
            }
            match server.target() {
                Ok(target) => {
                    contracts.insert(index, self.live_contract(server, target).await?);
                }
                Err(cause) => {
                    let description = ServerSpec::describe(&server.key);
                    let message =
                        format!("{description} is left out, as no step uses it and {}", cause.message);
                    self.context.report(&Diagnostic::warning(Code::NotChecked, message).at(&server.key.span));
                }
            }
        }
        Ok(contracts)
    }

    async fn live_contract(
        &mut self,
        server: &RondoServer,
        target: &ServerTarget,
    ) -> Result<Contract, RunStatus> {
        if let Some((_, contract)) = self.cached_contracts.iter().find(|(cached, _)| cached == target) {
            return Ok(contract.clone());
        }
        let session =
            server.connect(&self.context).await.map_err(|error| self.fail(&error, RunStatus::Unreachable))?;
        let contract = Contract::read(session).await.map_err(|error| {
            let error =
                error.context(&format!("cannot read what {} offers", ServerSpec::describe(&server.key)));
            self.fail(&server.with_stderr(Diagnostic::from(error).at(&server.key.span)), RunStatus::Failed)
        })?;
        self.report_all(&contract.warnings);
        self.cached_contracts.push((target.clone(), contract.clone()));
        Ok(contract)
    }

    /// The lock file beside a rondo, if there is one.
    pub fn lock_beside(&self, rondo: &Path) -> Result<Option<LockFile>, RunStatus> {
        let path = default_lock_path(rondo);
        if !path.exists() {
            return Ok(None);
        }
        LockFile::read(&path).map(Some).map_err(|error| self.fail(&error, RunStatus::Invalid))
    }
}
