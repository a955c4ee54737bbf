//! Lending sets of servers to runs.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex};

use futures::future::join_all;

use super::ServerSet;
use crate::analysis::{Program, RunNeeds};
use crate::base::diagnostic::Diagnostic;
use crate::base::sync::lock;
use crate::engine::RunContext;

/// The server sets of one rondo.
pub struct ServerPool {
    program: Arc<Program>,
    context: RunContext,
    needs: RunNeeds,
    idle: Arc<Mutex<Vec<ServerSet>>>,
}

/// The sole use of one set. Dropping a lease without `release` or `close` kills its servers.
pub struct ServerLease {
    servers: ServerSet,
    idle: Arc<Mutex<Vec<ServerSet>>>,
}

impl ServerPool {
    /// The first set is made at once, so that errors in the keys and the servers are found before a run.
    pub async fn new(
        program: Arc<Program>,
        context: RunContext,
        needs: RunNeeds,
    ) -> Result<Self, Vec<Diagnostic>> {
        let first = ServerSet::new(&program, &context, &needs).await?;
        // A port or a time would be stale by the rondo's turn, and a project's `setup` has yet to run.
        let is_provisional = needs.free_port || needs.time || first.awaits_project_setup;
        let idle = if is_provisional && !program.rondo.is_project { Vec::new() } else { vec![first] };
        Ok(Self { program, context, needs, idle: Arc::new(Mutex::new(idle)) })
    }

    /// Lends an idle set, or else a new one whose servers have not started yet.
    pub async fn lease(&self) -> Result<ServerLease, Diagnostic> {
        let servers = match self.take_idle() {
            Some(servers) => servers,
            None => ServerSet::new(&self.program, &self.context, &self.needs)
                .await
                .map_err(|mut errors| errors.remove(0))?,
        };
        Ok(ServerLease { servers, idle: self.idle.clone() })
    }

    /// A set in which a server has died is dropped.
    fn take_idle(&self) -> Option<ServerSet> {
        let mut idle = lock(&self.idle);
        while let Some(servers) = idle.pop() {
            if servers.is_healthy() {
                return Some(servers);
            }
        }
        None
    }

    /// Closes the idle sets.
    pub async fn close(&self) {
        let idle = std::mem::take(&mut *lock(&self.idle));
        join_all(idle.into_iter().map(async |mut servers| servers.shut_down().await)).await;
    }
}

impl ServerLease {
    /// Returns the set to its pool, with its servers still running.
    pub fn release(self) {
        // What a server wrote for this run may hold a secret that the next run must not see.
        for server in self.servers.all().iter().filter(|server| !server.is_shared) {
            server.take_stderr();
        }
        lock(&self.idle).push(self.servers);
    }

    /// Shuts the servers down in good order.
    pub async fn close(mut self) {
        self.servers.shut_down().await;
    }
}

impl Deref for ServerLease {
    type Target = ServerSet;

    fn deref(&self) -> &ServerSet {
        &self.servers
    }
}

impl DerefMut for ServerLease {
    fn deref_mut(&mut self) -> &mut ServerSet {
        &mut self.servers
    }
}
