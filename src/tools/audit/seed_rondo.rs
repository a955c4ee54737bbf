//! A rondo that is played before an audit, to log in or to make data.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use futures::FutureExt;
use futures::future::{Either, LocalBoxFuture, Shared, select};
use indexmap::IndexMap;
use tokio::sync::oneshot;

use super::AuditOptions;
use super::server_audit::AuditFailure;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::secrets::SecretSubstitutions;
use crate::base::sync::lock;
use crate::base::value::Value;
use crate::engine::{
    Cancellation, Event, EventSink, FilePlay, PreparedRondo, RunContext, RunOptions, RunResult, RunStatus,
    SessionHandle, StepOutcome,
};
use crate::mcp::{Observer, ServerActivity, ServerTarget};
use crate::project::{LoadedSuite, PreparedProject, PreparedSuite, RunningProjects, StepErrors};
use crate::report::{Console, hook_events};
use crate::syntax::{Action, Rondo};

pub struct SeedRondo {
    pub suite: LoadedSuite,
    pub rondo: Arc<Rondo>,
    /// The servers that its steps use, by their indexes.
    pub servers: IndexMap<usize, ServerTarget>,
    /// Whether it does more than call tools, so that its calls alone cannot stand for it.
    pub has_other_effects: bool,
    context: RunContext,
    /// An interrupt drops whatever awaits a play, and its teardowns are still due.
    plays: RefCell<Vec<SeedPlay>>,
}

type SeedPlay = Shared<LocalBoxFuture<'static, RunStatus>>;

/// One tool call that the rondo has made.
pub struct SeedCall {
    pub tool: String,
    pub arguments: Value,
    pub result: Value,
}

/// A server on which the rondo has been played. The teardowns wait for [`Self::stop`].
pub struct SeededServer {
    pub ready: ReadyServer,
    pub calls: Vec<SeedCall>,
    stop: oneshot::Sender<()>,
    rest_of_play: SeedPlay,
}

pub struct ReadyServer {
    pub handle: SessionHandle,
    pub temp_dir: Option<PathBuf>,
}

/// Whether the rondo's own steps are played. Those of its project's `setup` always are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Seeding {
    Play,
    Skip,
}

impl SeedRondo {
    pub async fn load(
        path: &Path,
        options: &AuditOptions,
        console: &Arc<Console>,
        cancellation: &Cancellation,
    ) -> Result<Self, Diagnostic> {
        let context = options.inputs.run_context(
            RunOptions::default(),
            &hook_events(console, options.output),
            cancellation,
        )?;
        let mut diagnostics = Vec::new();
        let suite = LoadedSuite::load(&[path.to_owned()], &options.inputs, &context, &mut diagnostics).await;
        if let Some(error) = diagnostics.into_iter().find(Diagnostic::is_error) {
            return Err(error);
        }
        let usage = |problem: &str| Diagnostic::error(Code::Usage, format!("{} {problem}", path.display()));
        if !suite.whole_projects.is_empty() {
            return Err(usage("is a project; give one rondo, or a server's name"));
        }
        let (_, rondo) =
            prepare(&suite, &context).await.ok_or_else(|| usage("has errors, so nothing was audited"))?;
        let set = rondo.servers.lease().await?;
        let used = set.all().iter().enumerate().filter(|(_, server)| server.is_used);
        let servers: IndexMap<_, _> =
            used.filter_map(|(index, server)| Some((index, server.target().ok()?.clone()))).collect();
        if servers.is_empty() {
            return Err(usage("uses no server that could be audited"));
        }
        let steps = rondo.program.all_steps();
        let has_other_effects = steps
            .iter()
            .any(|step| step.syntax.save.is_some() || matches!(step.syntax.action, Action::Run(_)));
        Ok(Self {
            rondo: rondo.program.rondo.clone(),
            suite,
            servers,
            has_other_effects,
            context,
            plays: RefCell::default(),
        })
    }

    /// Whether a reproducer can stand for this rondo, by its calls or by having it as a motif.
    pub fn fits_in_reproducer(&self) -> bool {
        let rondo = &self.rondo;
        let has_only_steps =
            rondo.sections.tests.is_empty() && rondo.sections.body.len() == rondo.steps.len();
        !self.has_other_effects || (has_only_steps && rondo.data.is_none() && !rondo.is_strict)
    }

    /// Plays the teardowns that an interrupt has left.
    pub async fn finish_plays(&self) {
        for play in self.plays.take() {
            play.await;
        }
    }

    /// Adds the secrets that the rondo declares, so that a reproducer takes them from the environment.
    pub fn with_own_secrets(&self, mut substitutions: SecretSubstitutions) -> SecretSubstitutions {
        for name in self.rondo.secret_names() {
            if let Some(variable) = name.strip_prefix("env.") {
                substitutions
                    .add_secret(variable, &self.context.environment.get(variable).unwrap_or_default());
            }
        }
        let keys = self.rondo.with_project().flat_map(|file| &file.keys);
        let fixed_keys =
            keys.filter_map(|key| Some((key.name.value.clone(), key.value.fixed()?.text().into_owned())));
        let others = self.context.options.variables.command_line.iter().cloned().chain(std::env::vars());
        for (name, value) in fixed_keys
            .chain(others)
            .filter(|(_, value)| crate::base::secrets::mask(value) == crate::base::secrets::MASK)
        {
            substitutions.add_secret(&name, &value);
        }
        substitutions
    }

    /// Starts the rondo's servers afresh. `observer` sees the activity of the one with this index.
    pub async fn start(
        &self,
        index: usize,
        seeding: Seeding,
        observer: Observer,
    ) -> Result<SeededServer, AuditFailure> {
        let calls = Arc::default();
        let events = self.events_for(&self.rondo.servers[index].key, observer, Arc::clone(&calls));
        let context = RunContext { events, ..self.context.clone() };
        let (ready_sender, ready) = oneshot::channel();
        let (stop, stopped) = oneshot::channel();
        let suite = self.suite.clone();
        let play = async move {
            let when_ready = async |server| {
                ready_sender.send(server).ok();
                stopped.await.ok();
            };
            play_and_wait(&suite, &context, index, seeding, when_ready).await
        };
        let mut play = play.boxed_local().shared();
        self.plays.borrow_mut().push(play.clone());
        let status = match select(ready, &mut play).await {
            Either::Left((Ok(ready), _)) => {
                return Ok(SeededServer {
                    ready,
                    calls: std::mem::take(&mut *lock(&calls)),
                    stop,
                    rest_of_play: play,
                });
            }
            Either::Left((Err(_), play)) => play.await,
            Either::Right((status, _)) => status,
        };
        let message = format!("{} did not pass, so nothing more was audited", self.rondo.path().display());
        Err(AuditFailure { error: Diagnostic::error(Code::NotChecked, message), status })
    }

    fn events_for(
        &self,
        server_key: &str,
        observer: Observer,
        calls: Arc<Mutex<Vec<SeedCall>>>,
    ) -> EventSink {
        let server_key = server_key.to_owned();
        let shown = self.context.events.clone();
        Arc::new(move |event| match event {
            Event::Server { key, activity } if *key == server_key => match activity {
                ServerActivity::Frame(direction, frame) => observer(ServerActivity::Frame(*direction, frame)),
                ServerActivity::Stderr(line) => observer(ServerActivity::Stderr(line)),
                _ => {}
            },
            Event::StepFinished(report) => {
                if let (StepOutcome::Passed { .. }, Some(tool), Some(arguments), Some(result)) =
                    (&report.outcome, &report.step.tool, &report.execution.sent, &report.execution.result)
                    && report.step.server.as_ref() == Some(&server_key)
                {
                    lock(&calls).push(SeedCall {
                        tool: tool.clone(),
                        arguments: arguments.clone(),
                        result: result.clone(),
                    });
                }
                shown(event);
            }
            // The rondo is played at each start, and only its failures are of interest.
            Event::RunFinished(summary) if summary.status == RunStatus::Passed => {}
            Event::Diagnostic(diagnostic) if !diagnostic.is_error() => {}
            Event::Log { .. } => {}
            _ => shown(event),
        })
    }
}

impl SeededServer {
    /// Plays the teardowns, and stops the servers.
    pub async fn stop(self) {
        drop(self.stop);
        self.rest_of_play.await;
    }
}

async fn prepare(suite: &LoadedSuite, context: &RunContext) -> Option<(Vec<PreparedProject>, PreparedRondo)> {
    let prepared = PreparedSuite::new(suite, context, StepErrors::Report, |_| context.events.clone()).await;
    let (projects, mut rondos) = prepared.into_valid(context)?;
    Some((projects, rondos.pop()?))
}

/// Plays everything up to the teardowns, then awaits `when_ready`, and then plays those.
async fn play_and_wait(
    suite: &LoadedSuite,
    context: &RunContext,
    index: usize,
    seeding: Seeding,
    when_ready: impl AsyncFnOnce(ReadyServer),
) -> RunStatus {
    let Some((mut projects, rondo)) = prepare(suite, context).await else { return RunStatus::Invalid };
    for server in projects.iter().flat_map(|project| project.servers.all()) {
        server.declare_all_answers();
    }
    let running = RunningProjects::start(&mut projects).await;
    let mut status = RunStatus::Passed;
    if running.is_ready {
        status = play_rondo(&rondo, index, seeding, when_ready).await.unwrap_or_else(|error| {
            context.report(&error);
            RunStatus::Unreachable
        });
    }
    status.max(running.finish().await)
}

async fn play_rondo(
    rondo: &PreparedRondo,
    index: usize,
    seeding: Seeding,
    when_ready: impl AsyncFnOnce(ReadyServer),
) -> Result<RunStatus, Diagnostic> {
    let mut servers = rondo.servers.lease().await?;
    for server in servers.all() {
        server.declare_all_answers();
    }
    let mut play = FilePlay::new(rondo, &servers);
    let mut run = RunResult::passed();
    if seeding == Seeding::Play {
        run = play.setup(&mut servers).await.unwrap_or(run);
        if run.has_passed() {
            run.add(play.play_all(&mut servers).await);
        }
    }
    let mut outcome = Ok(run.summary.status);
    if run.has_passed() {
        match servers.all()[index].session_handle(&rondo.context).await {
            Ok(handle) => {
                when_ready(ReadyServer { handle, temp_dir: servers.temp_dir().map(Path::to_owned) }).await
            }
            Err(error) => outcome = Err(error),
        }
    }
    if seeding == Seeding::Play {
        play.teardown(&mut servers).await;
    }
    servers.close().await;
    outcome
}
