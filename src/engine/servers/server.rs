use std::sync::{Arc, Mutex};

use tokio::sync::OnceCell;

use super::event::{Event, EventSink};
use super::failure::{Cause, Failure};
use super::{CoveredTools, Engine};
use crate::base::diagnostic::{Diagnostic, Spanned};
use crate::base::output_tail::OutputTail;
use crate::base::sync::lock;
use crate::mcp::{Observer, ServerTarget, Session};
use crate::syntax::{self};

/// One of the rondo's servers. It starts when it is first needed, once for all runs that share it.
pub struct Server {
    key: Spanned<String>,
    /// An error here is for a server that no step was known to use.
    target: Result<ServerTarget, Diagnostic>,
    /// A step that is selected is sure to use it.
    pub is_used: bool,
    observer: Observer,
    session: OnceCell<Session>,
    failed_start: Mutex<Option<Failure>>,
    pub stderr: OutputTail,
    pub called: Mutex<CoveredTools>,
}

impl Server {
    pub fn new(
        key: &Spanned<String>,
        target: Result<ServerTarget, Diagnostic>,
        is_used: bool,
        events: &EventSink,
    ) -> Self {
        Self {
            key: key.clone(),
            target,
            is_used,
            observer: observer(events, key),
            session: OnceCell::new(),
            failed_start: Mutex::default(),
            stderr: OutputTail::default(),
            called: Mutex::default(),
        }
    }

    pub async fn session(&self, engine: &Engine<'_>) -> Result<&Session, Failure> {
        if let Some(failure) = lock(&self.failed_start).clone() {
            return Err(failure);
        }
        let started = self.session.get_or_try_init(|| Box::pin(self.start(engine))).await;
        started.inspect_err(|failure| *lock(&self.failed_start) = Some(failure.clone()))
    }

    pub fn started(&self) -> Option<&Session> {
        self.session.get()
    }

    /// Lets a step with `retry` wait for a server to come up.
    pub fn allow_another_start(&self) {
        lock(&self.failed_start).take();
    }

    async fn start(&self, engine: &Engine<'_>) -> Result<Session, Failure> {
        let target = self.target.as_ref().map_err(Diagnostic::clone)?;
        let called = syntax::ServerSpec::describe(&self.key);
        let _pause = engine.clock.pause();
        engine.emit(&Event::Waiting(Some(&format!("starting {called}"))));
        let started = Session::start(target, &self.observer, &self.stderr).await;
        engine.emit(&Event::Waiting(None));
        started.map_err(|error| {
            let failure =
                Diagnostic::from(error.context(&format!("cannot {} {called}", target.endpoint.verb())));
            Failure::new(Cause::Unreachable, failure.at(&self.key.span))
        })
    }

    pub async fn close(self) {
        if let Some(session) = self.session.into_inner() {
            session.close().await;
        }
    }
}

impl Engine<'_> {
    pub fn uses_server(&self, index: usize) -> bool {
        self.band.servers[index].is_used
    }

    pub fn target(&self, index: usize) -> Result<&ServerTarget, &Diagnostic> {
        self.band.servers[index].target.as_ref()
    }

    pub async fn session(&self, index: usize) -> Result<&Session, Diagnostic> {
        self.band.servers[index]
            .session(self)
            .await
            .map_err(|mut failure| self.with_stderr(index, failure.diagnostics.remove(0)))
    }

    /// Starts the servers that steps use, and has them list their tools.
    pub async fn warm_up(&self) -> Result<(), Diagnostic> {
        for index in (0..self.band.servers.len()).filter(|index| self.uses_server(*index)) {
            self.session(index).await?.tool_names().await;
        }
        Ok(())
    }

    /// Whether no server has died or failed to start.
    pub fn is_sound(&self) -> bool {
        let is_sound = |server: &Server| {
            lock(&server.failed_start).is_none() && !server.started().is_some_and(Session::has_ended)
        };
        self.band.servers.iter().all(is_sound)
    }

    pub fn forget_stderr(&self) {
        self.band.servers.iter().for_each(|server| drop(server.stderr.take()));
    }

    pub fn with_stderr(&self, index: usize, failure: Diagnostic) -> Diagnostic {
        self.band.servers[index]
            .stderr
            .take()
            .into_iter()
            .fold(failure, |failure, tail| failure.note("stderr", tail))
    }
}

/// Turns what the server with this key does into events.
pub fn observer(events: &EventSink, key: &str) -> Observer {
    let (events, key) = (events.clone(), key.to_owned());
    Arc::new(move |activity| events(&Event::Server { key: &key, activity: &activity }))
}
