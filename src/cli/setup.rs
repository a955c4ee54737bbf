//! What the commands that read rondos have in common.

use std::path::PathBuf;

use tokio_util::sync::CancellationToken;

use super::flags::RondoFlags;
use super::signals::Signals;
use crate::diagnostic::Diagnostic;
use crate::engine::{Event, Events, Options, Stage};
use crate::environment::Environment;
use crate::plugin::{Loader, Sandbox};
use crate::suite::{self, Score};

pub struct Setup {
    pub environment: Environment,
    pub options: Options,
    pub events: Events,
    pub interrupt: CancellationToken,
    pub stop: CancellationToken,
}

impl Setup {
    pub fn new(flags: &RondoFlags, options: Options, events: &Events) -> Result<Self, Diagnostic> {
        let options =
            Options { extra_vars: flags.variables()?, redirects: flags.redirects.clone(), ..options };
        let mut environment = flags.environment.load()?;
        environment.needs_no_credentials = options.replay.is_some();
        Ok(Self::of(environment, options, events))
    }

    pub fn of(environment: Environment, options: Options, events: &Events) -> Self {
        Self {
            environment,
            options,
            events: events.clone(),
            interrupt: CancellationToken::new(),
            stop: CancellationToken::new(),
        }
    }

    pub async fn read(&self, paths: &[PathBuf], mistakes: &mut Vec<Diagnostic>) -> Vec<Score> {
        let loader = Loader { sandbox: &sandbox(&self.events), environment: &self.environment };
        suite::read(paths, &loader, &self.options, mistakes).await
    }

    /// For a command that takes a file and no folder.
    pub async fn read_one(&self, path: &PathBuf) -> Result<Score, Diagnostic> {
        if path.is_dir() {
            return Err(Diagnostic::error(format!("{} is a folder; give one rondo", path.display())));
        }
        let mut mistakes = Vec::new();
        let mut score = self.read(std::slice::from_ref(path), &mut mistakes).await.remove(0);
        score.mistakes.append(&mut mistakes);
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
    pub fn stage<'a>(&'a self, score: &'a Score, sandbox: &'a Sandbox) -> Stage<'a> {
        let Self { environment, options, events, interrupt, stop } = self;
        Stage { registry: &score.registry, sandbox, environment, options, events, interrupt, stop }
    }
}

pub fn sandbox(events: &Events) -> Sandbox {
    let events = events.clone();
    Sandbox::new(move |plugin| events(&Event::Compiling(plugin)))
}
