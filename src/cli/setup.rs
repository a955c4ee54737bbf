//! What the commands that read rondos have in common.

use std::path::PathBuf;

use tokio_util::sync::CancellationToken;

use super::flags::RondoFlags;
use super::signals::Signals;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::environment::Environment;
use crate::engine::{Event, EventSink, Options, Stage};
use crate::plugin::{Loader, Sandbox};
use crate::project::{self, LoadedRondo};

pub struct Setup {
    pub environment: Environment,
    pub options: Options,
    pub events: EventSink,
    pub interrupt: CancellationToken,
    pub stop: CancellationToken,
}

impl Setup {
    pub fn new(flags: &RondoFlags, options: Options, events: &EventSink) -> Result<Self, Diagnostic> {
        let options =
            Options { extra_vars: flags.variables()?, redirects: flags.redirects.clone(), ..options };
        let mut environment = flags.environment.load()?;
        environment.needs_no_credentials = options.replay.is_some();
        Ok(Self::of(environment, options, events))
    }

    pub fn of(environment: Environment, options: Options, events: &EventSink) -> Self {
        Self {
            environment,
            options,
            events: events.clone(),
            interrupt: CancellationToken::new(),
            stop: CancellationToken::new(),
        }
    }

    pub async fn read(&self, paths: &[PathBuf], diagnostics: &mut Vec<Diagnostic>) -> Vec<LoadedRondo> {
        let loader = Loader { sandbox: &sandbox(&self.events), environment: &self.environment };
        project::read(paths, &loader, &self.options, diagnostics).await
    }

    /// For a command that takes a file and no folder.
    pub async fn read_one(&self, path: &PathBuf) -> Result<LoadedRondo, Diagnostic> {
        if path.is_dir() {
            return Err(Diagnostic::error(
                Code::Usage,
                format!("{} is a folder; give one rondo", path.display()),
            ));
        }
        let mut diagnostics = Vec::new();
        let mut score = self.read(std::slice::from_ref(path), &mut diagnostics).await.remove(0);
        score.diagnostics.append(&mut diagnostics);
        Ok(score)
    }

    /// The first signal interrupts the runs, and the second stops them. It never returns.
    pub async fn heed<T>(&self, signals: &mut Signals) -> T {
        for token in [&self.interrupt, &self.stop] {
            signals.next().await;
            token.cancel();
        }
        std::future::pending().await
    }

    /// A sandbox serves one rondo.
    pub fn stage<'a>(&'a self, score: &'a LoadedRondo, sandbox: &'a Sandbox) -> Stage<'a> {
        let Self { environment, options, events, interrupt, stop } = self;
        Stage { registry: &score.registry, sandbox, environment, options, events, interrupt, stop }
    }
}

pub fn sandbox(events: &EventSink) -> Sandbox {
    let events = events.clone();
    Sandbox::new(move |plugin| events(&Event::Compiling(plugin)))
}
