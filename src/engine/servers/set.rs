//! One instance of each of a rondo's servers.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use futures::future::join_all;
use tempfile::TempDir;

use super::RondoServer;
use super::resolve::{resolve_servers, servers_read_a_column};
use crate::analysis::{Program, RunNeeds};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::value::Variables;
use crate::engine::evaluate::{FileScope, KnownValues, RunInputs, ScopeBuilder};
use crate::engine::{Coverage, RunContext, RunMode};
use crate::syntax::{Rondo, ServerSpec};

/// A server's settings can use `temp_dir`, `run_id` and the keys, so those belong to the set too.
/// Dropping a set kills its servers and removes its `temp_dir`.
pub struct ServerSet {
    servers: Vec<RondoServer>,
    /// The indexes of the servers that steps use.
    used_servers: BTreeSet<usize>,
    /// Whether a server's settings read a data row, so that each row needs servers of its own.
    pub has_servers_per_row: bool,
    temp_dir: Option<TempDir>,
    run_id: String,
    /// How many run ids `next_run_id` has given out.
    run_count: AtomicU64,
    initial_scope: FileScope,
    server_variables: Variables,
}

impl ServerSet {
    pub(super) async fn new(
        program: &Program,
        context: &RunContext,
        needs: &RunNeeds,
    ) -> Result<Self, Vec<Diagnostic>> {
        let temp_dir = if needs.temp_dir { Some(new_temp_dir().map_err(|error| vec![error])?) } else { None };
        let run_id = uuid::Uuid::new_v4().to_string();
        let scopes = ScopeBuilder {
            program,
            context,
            run_id: &run_id,
            temp_dir: temp_dir.as_ref().map(TempDir::path),
        };
        let initial_scope = scopes
            .rondo_scope(RunInputs::None, scopes.known_before_run())
            .await
            .map_err(|error| vec![error])?;

        let mut server_variables = initial_scope.variables.clone();
        // `validate` starts the servers of a dry run, and they need the `temp_dir` that its steps do not get.
        if let RunMode::DryRun = context.options.mode
            && let Ok(variables) = scopes.rondo_variables(RunInputs::None, KnownValues::AllButInputs).await
        {
            server_variables = variables;
        }
        let options = &context.options;
        let has_servers_per_row =
            !options.mode.is_replay() && servers_read_a_column(program, &options.variables);
        let servers = if has_servers_per_row {
            Vec::new()
        } else {
            resolve_servers(program, context, &server_variables, &needs.servers).await?
        };
        Ok(Self {
            servers,
            used_servers: needs.servers.clone(),
            has_servers_per_row,
            temp_dir,
            run_id,
            run_count: AtomicU64::new(0),
            initial_scope,
            server_variables,
        })
    }

    /// Closes the servers, and puts in their place those that the row's values describe.
    pub(in crate::engine) async fn replace_servers(
        &mut self,
        program: &Program,
        context: &RunContext,
        row: RunInputs<'_>,
    ) -> Result<(), Diagnostic> {
        join_all(self.servers.drain(..).map(RondoServer::close)).await;
        let scopes = ScopeBuilder { program, context, run_id: &self.run_id, temp_dir: self.temp_dir() };
        let variables = scopes.rondo_variables(row, KnownValues::All).await?;
        let servers = resolve_servers(program, context, &variables, &self.used_servers).await;
        self.servers = servers.map_err(|mut errors| errors.remove(0))?;
        Ok(())
    }

    /// The servers, in the order of the rondo's.
    pub fn all(&self) -> &[RondoServer] {
        &self.servers
    }

    pub fn temp_dir(&self) -> Option<&Path> {
        self.temp_dir.as_ref().map(TempDir::path)
    }

    pub(in crate::engine) fn run_id(&self) -> &str {
        &self.run_id
    }

    /// An id for one more run. It starts with the set's own id, so a replay has only one text to replace.
    pub(in crate::engine) fn next_run_id(&self) -> String {
        format!("{}-{}", self.run_id, self.run_count.fetch_add(1, Ordering::Relaxed) + 1)
    }

    /// The rondo's keys, evaluated without a data row or a caller's arguments.
    pub(in crate::engine) fn initial_scope(&self) -> &FileScope {
        &self.initial_scope
    }

    /// The variables that the templates under `server:` see.
    pub(in crate::engine) fn server_variables(&self) -> &Variables {
        &self.server_variables
    }

    /// Whether no server has died or failed to start.
    pub fn is_healthy(&self) -> bool {
        self.servers.iter().all(RondoServer::is_healthy)
    }

    /// Starts the servers that steps use, and has them list their tools.
    pub async fn warm_up(&self, context: &RunContext) -> Result<(), Diagnostic> {
        for server in self.servers.iter().filter(|server| server.is_used) {
            server.connect(context).await?.tool_names().await;
        }
        Ok(())
    }

    /// The coverage of the servers that were started.
    pub async fn coverage(&self, rondo: &Rondo, context: &RunContext) -> Coverage {
        let mut coverage = Coverage::new();
        for (spec, server) in rondo.servers.iter().zip(&self.servers) {
            if let Some(session) = server.running_session() {
                let configured_name =
                    spec.base.as_ref().filter(|base| base.fixed().is_some()).map(|base| base.written_text());
                let name = configured_name
                    .or_else(|| session.identity().get_string("name"))
                    .unwrap_or_else(|| spec.key.value.clone());
                let tools = server.covered_tools(session.tool_names().await);
                coverage.entry(name).or_default().merge(&tools);
            } else if server.is_used {
                let message = format!(
                    "{} was never started, and is left out of the coverage",
                    ServerSpec::describe(&spec.key)
                );
                context.report(&Diagnostic::warning(Code::NotChecked, message).at(&spec.key.span));
            }
        }
        coverage
    }

    pub(super) async fn close(self) {
        join_all(self.servers.into_iter().map(RondoServer::close)).await;
    }
}

fn new_temp_dir() -> Result<TempDir, Diagnostic> {
    TempDir::with_prefix("ocarina-")
        .map_err(|error| Diagnostic::error(Code::UnwritableFile, format!("cannot make `temp_dir`: {error}")))
}
