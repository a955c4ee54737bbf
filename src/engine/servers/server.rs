//! One of a rondo's servers.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::OnceCell;

use crate::analysis::StepPath;
use crate::base::diagnostic::{Code, Diagnostic, Spanned};
use crate::base::output_tail::{OutputPosition, OutputTail};
use crate::base::sync::lock;
use crate::engine::failure::{FailureKind, StepFailure};
use crate::engine::{CoverageLevel, CoveredTools, Event, EventSink, RunContext};
use crate::mcp::{Observer, ServerTarget, Session};
use crate::syntax::ServerSpec;

/// The last words of a process may still be in its pipe when its exit is seen.
const LAST_STDERR_WAIT: Duration = Duration::from_millis(10);

/// It starts when it is first needed, once for all runs that share it.
pub struct RondoServer {
    pub key: Spanned<String>,
    /// Whether a selected step is sure to use it.
    pub is_used: bool,
    /// An error in a server that no step is known to use is kept until something tries to start it.
    target: Result<ServerTarget, Diagnostic>,
    observer: Observer,
    session: OnceCell<Session>,
    /// After a failed start, later steps fail at once and do not each wait for the server again.
    failed_start: Mutex<Option<StepFailure>>,
    stderr: OutputTail,
    called_tools: Mutex<CoveredTools>,
}

impl RondoServer {
    pub(super) fn new(
        key: &Spanned<String>,
        target: Result<ServerTarget, Diagnostic>,
        is_used: bool,
        events: &EventSink,
    ) -> Self {
        Self {
            key: key.clone(),
            is_used,
            target,
            observer: observer(events, key),
            session: OnceCell::new(),
            failed_start: Mutex::default(),
            stderr: OutputTail::default(),
            called_tools: Mutex::default(),
        }
    }

    pub fn target(&self) -> Result<&ServerTarget, &Diagnostic> {
        self.target.as_ref()
    }

    pub(in crate::engine) fn running_session(&self) -> Option<&Session> {
        self.session.get()
    }

    /// The session, for a use outside any step. The server is started if it is not running yet.
    pub async fn connect(&self, context: &RunContext) -> Result<&Session, Diagnostic> {
        let session = self.start(context, StepPath::root()).await;
        session.map_err(|mut failure| self.with_stderr(failure.diagnostics.remove(0)))
    }

    /// Starts the server for the step at `path`, unless it is running or has failed to start before.
    pub(in crate::engine) async fn start(
        &self,
        context: &RunContext,
        path: &StepPath,
    ) -> Result<&Session, StepFailure> {
        if let Some(failure) = lock(&self.failed_start).clone() {
            return Err(failure);
        }
        let session = self.session.get_or_try_init(|| self.open_session(context, path)).await;
        if let Err(failure) = &session {
            *lock(&self.failed_start) = Some(failure.clone());
        }
        session
    }

    async fn open_session(&self, context: &RunContext, path: &StepPath) -> Result<Session, StepFailure> {
        let target = self.target().map_err(Diagnostic::clone)?;
        let description = ServerSpec::describe(&self.key);
        context.emit(&Event::Waiting { path, reason: Some(&format!("starting {description}")) });
        let session = Session::start(target, &self.observer, &self.stderr).await;
        // What the server printed while it started is read now, so that it is not taken for the first step's.
        tokio::task::yield_now().await;
        context.emit(&Event::Waiting { path, reason: None });
        session.map_err(|error| {
            let error =
                Diagnostic::from(error.context(&format!("cannot {} {description}", target.endpoint.verb())));
            StepFailure::new(FailureKind::Unreachable, error.at(&self.key.span))
        })
    }

    /// Forgets a failed start, so that a step with `retry` can wait for a server to come up.
    pub(in crate::engine) fn allow_another_start(&self) {
        *lock(&self.failed_start) = None;
    }

    pub(super) fn is_healthy(&self) -> bool {
        lock(&self.failed_start).is_none() && !self.running_session().is_some_and(Session::has_ended)
    }

    /// The end of what the server has written to stderr since this was last called.
    pub(in crate::engine) fn take_stderr(&self) -> Option<String> {
        self.stderr.take()
    }

    pub(in crate::engine) fn stderr_position(&self) -> OutputPosition {
        self.stderr.position()
    }

    /// What the server has written to stderr since `start`. If it has died, the cause may be earlier than that.
    pub(in crate::engine) fn stderr_since(&self, start: Option<OutputPosition>) -> Option<String> {
        match start {
            Some(start) if self.is_healthy() => self.stderr.since(start),
            _ => self.take_stderr(),
        }
    }

    /// The error for a server whose process has failed, if no step has failed for that.
    pub(in crate::engine) async fn take_unnoticed_crash(&self) -> Option<Diagnostic> {
        let status = self.running_session()?.take_unnoticed_crash()?;
        tokio::time::sleep(LAST_STDERR_WAIT).await;
        let message = format!("{} exited ({status}) after its last call", ServerSpec::describe(&self.key));
        Some(self.with_stderr(Diagnostic::error(Code::ServerUnreachable, message).at(&self.key.span)))
    }

    pub fn with_stderr(&self, error: Diagnostic) -> Diagnostic {
        match self.take_stderr() {
            Some(stderr) => error.note("stderr", stderr),
            None => error,
        }
    }

    pub(in crate::engine) fn record_call(&self, tool: &str, level: CoverageLevel) {
        lock(&self.called_tools).raise(tool, level);
    }

    /// The tools that were called, together with the `listed` ones that were not.
    pub(super) fn covered_tools(&self, listed: Vec<String>) -> CoveredTools {
        let mut tools = lock(&self.called_tools).clone();
        for tool in &listed {
            tools.raise(tool, CoverageLevel::Uncalled);
        }
        tools
    }

    pub(super) async fn close(self) {
        if let Some(session) = self.session.into_inner() {
            session.close().await;
        }
    }
}

/// Turns the activity of the server with this key into events.
pub fn observer(events: &EventSink, key: &str) -> Observer {
    let events = events.clone();
    let key = key.to_owned();
    Arc::new(move |activity| events(&Event::Server { key: &key, activity: &activity }))
}
