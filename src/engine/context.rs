//! Settings and services shared by every step of one run.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::{Debugger, Event, EventSink, ProjectState, RunStatus};
use crate::analysis::{CheckContext, InspectionCache, ProgramOptions, RunNeeds, VariableSources};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::environment::Environment;
use crate::base::secrets;
use crate::mcp::{AskUser, Cassette, Revision, ServerTarget, ToolListRefresh};
use crate::plugin::Sandbox;

/// A clone is cheap, and shares all parts with the original.
#[derive(Clone)]
pub struct RunContext {
    pub options: Arc<RunOptions>,
    pub environment: Arc<Environment>,
    /// The plugins' instances. A sandbox serves one rondo, since it finds a plugin by its place in the registry.
    pub sandbox: Arc<Sandbox>,
    pub events: EventSink,
    pub cancellation: Cancellation,
    pub project: Option<Arc<ProjectState>>,
}

/// What the command line says about a run.
#[derive(Clone, Default)]
pub struct RunOptions {
    pub mode: RunMode,
    pub program: ProgramOptions,
    pub variables: VariableSources,
    pub redirects: Vec<ServerRedirect>,
    pub tool_access: ToolAccess,
    pub collect_coverage: bool,
    pub tool_list_refresh: ToolListRefresh,
    /// `--protocol`, which overrides each server's own.
    pub protocol: Option<Revision>,
    /// Whether a cassette is being written.
    pub is_recording: bool,
    /// The names and values from `--header`, for the URLs among the redirects.
    pub headers: Vec<(String, String)>,
    /// Whether the rondo has only been opened in an editor. Its plugins then get no grants.
    pub is_untrusted: bool,
    /// It is there in an editor, which checks much the same file again and again.
    pub inspections: Option<&'static InspectionCache>,
    pub debugger: Option<Arc<dyn Debugger>>,
    /// It is there only for a step that a person has typed.
    pub ask_user: Option<AskUser>,
}

/// Where a run's calls go.
#[derive(Clone, Default)]
pub enum RunMode {
    #[default]
    Live,
    Replay(Arc<Cassette>),
    /// No step makes a call. The servers are still worked out, so `validate` can start them.
    DryRun,
    /// A dry run in which the environment is unknown too, so no server is worked out.
    Offline,
}

/// One `--server NAME=TARGET`.
#[derive(Clone)]
pub struct ServerRedirect {
    pub name: String,
    /// A configured server's name, a URL, or a command with its arguments.
    pub target: Vec<String>,
    /// The server that `target` means, if the command has worked that out itself.
    pub resolved: Option<ServerTarget>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum ToolAccess {
    #[default]
    Any,
    /// `--safe`: only tools that their server marks read-only.
    ReadOnly,
}

/// The two stages of ending a run early.
#[derive(Clone, Default)]
pub struct Cancellation {
    /// Ends the running step and skips the rest, except for `always` steps.
    pub interrupt: CancellationToken,
    /// Ends the `always` steps too.
    pub stop: CancellationToken,
}

impl RunMode {
    pub fn is_dry(&self) -> bool {
        matches!(self, Self::DryRun | Self::Offline)
    }

    pub fn is_offline(&self) -> bool {
        matches!(self, Self::Offline)
    }

    pub fn is_replay(&self) -> bool {
        matches!(self, Self::Replay(_))
    }
}

impl RunContext {
    pub fn new(
        options: RunOptions,
        environment: Environment,
        events: EventSink,
        cancellation: Cancellation,
    ) -> Self {
        Self {
            sandbox: sandbox_for(&options, &events),
            options: Arc::new(options),
            environment: Arc::new(environment),
            events,
            cancellation,
            project: None,
        }
    }

    /// The same settings with a new sandbox and other readers, for another rondo or a run beside this one.
    pub fn fork(&self, events: EventSink) -> Self {
        Self { sandbox: sandbox_for(&self.options, &self.events), events, ..self.clone() }
    }

    pub fn check_context(&self) -> CheckContext<'_> {
        CheckContext {
            sandbox: &self.sandbox,
            environment: if self.options.mode.is_offline() { None } else { Some(&self.environment) },
            variables: &self.options.variables,
            is_replay: self.options.mode.is_replay(),
            project: self.project.as_ref().and_then(|project| project.names.get()),
            inspections: self.options.inspections,
        }
    }

    /// Loads the plugins that the check did not, so that no step's time includes that.
    pub async fn warm_up_plugins(&self, needs: &RunNeeds) {
        for (word, config) in &needs.plugins {
            self.sandbox.warm_up(word, config).await;
        }
    }

    pub fn emit(&self, event: &Event) {
        (self.events)(event);
    }

    pub fn report(&self, diagnostic: &Diagnostic) {
        self.emit(&Event::Diagnostic(diagnostic));
    }

    pub fn warn_if_weak_secret(&self, name: &str, value: &str) {
        if secrets::masks_ordinary_words(value) {
            let message = format!("the secret `{name}` is so short or common that other text is masked too");
            self.report(&Diagnostic::warning(Code::WeakSecret, message));
        }
    }

    pub fn is_interrupted(&self) -> bool {
        self.cancellation.interrupt.is_cancelled()
    }

    /// Whether the user has typed `:quit` under `--debug`.
    pub fn has_user_quit(&self) -> bool {
        self.options.debugger.as_ref().is_some_and(|debugger| debugger.has_quit())
    }

    /// Whether what follows a `setup` with this status is played. Under `--debug` the user has decided that.
    pub fn goes_on_after(&self, setup: RunStatus) -> bool {
        let is_debugging = self.options.debugger.is_some() && !self.has_user_quit();
        setup == RunStatus::Passed || (is_debugging && !self.is_interrupted())
    }
}

/// A sandbox that emits an event when a plugin is slow to compile.
pub fn new_sandbox(events: &EventSink) -> Arc<Sandbox> {
    sandbox_for(&RunOptions::default(), events)
}

fn sandbox_for(options: &RunOptions, events: &EventSink) -> Arc<Sandbox> {
    let events = events.clone();
    let mut sandbox = Sandbox::new(move |plugin| events(&Event::Compiling(plugin)));
    sandbox.trusts_rondo = !options.is_untrusted;
    Arc::new(sandbox)
}
