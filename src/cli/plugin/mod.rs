//! `ocarina plugin …`

mod add;
mod build;
mod compile;
mod info;
mod list;
mod new;
mod remove;
mod test;

use std::path::Path;
use std::sync::Arc;

use clap::Subcommand;

use super::signals::until_signal;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::environment::Environment;
use crate::engine::{Event, EventSink, RunStatus};
use crate::plugin::{Loader, PluginLocation, PluginSource, Registry, Sandbox};
use crate::report::{self, Console, OutputOptions, TextReport, Verbosity, one_line};

#[derive(Subcommand)]
pub enum PluginCommand {
    /// List the plugins, where each comes from and what it provides
    List(list::List),
    /// Show a plugin's configs, examples and needs
    Info(info::Info),
    /// Start a plugin's project in a new folder
    New(new::New),
    /// Build a plugin's project with its language's toolchain
    Build(build::Build),
    /// Run the examples in a plugin's manifest
    Test(test::Test),
    /// Install a plugin for this project, or for you
    Add(add::Add),
    /// Uninstall a plugin
    Remove(remove::Remove),
    /// Compile plugins ahead of their first use, with the optimising compiler
    Compile(compile::Compile),
}

impl PluginCommand {
    pub async fn run(self, console: &Arc<Console>) -> RunStatus {
        let events = report::event_sink(
            console,
            OutputOptions::default(),
            vec![Box::new(TextReport::new(Verbosity::Normal))],
        );
        let workshop = Workshop {
            console,
            sandbox: super::setup::sandbox(&events),
            environment: Environment::default(),
            events,
        };
        let outcome = match self {
            Self::List(list) => list.run(&workshop).await,
            Self::Info(info) => info.run(&workshop).await,
            Self::New(new) => new.run(&workshop),
            Self::Build(build) => build.run(&workshop).await,
            Self::Test(test) => test.run(&workshop).await,
            Self::Add(add) => until_signal(add.run(&workshop)).await,
            Self::Remove(remove) => remove.run(&workshop).await,
            Self::Compile(compile) => until_signal(compile.run(&workshop)).await,
        };
        outcome.unwrap_or_else(|mistake| workshop.report(&[mistake]))
    }
}

type CommandResult = Result<RunStatus, Diagnostic>;

/// What the plugin commands share.
struct Workshop<'a> {
    console: &'a Arc<Console>,
    events: EventSink,
    sandbox: Sandbox,
    environment: Environment,
}

impl Workshop<'_> {
    fn loader(&self) -> Loader<'_> {
        Loader { sandbox: &self.sandbox, environment: &self.environment }
    }

    fn say(&self, line: &str) {
        self.console.out(&(one_line(line) + "\n"));
    }

    fn report(&self, diagnostics: &[Diagnostic]) -> RunStatus {
        diagnostics.iter().for_each(|diagnostic| (self.events)(&Event::Diagnostic(diagnostic)));
        if diagnostics.iter().any(Diagnostic::is_error) { RunStatus::Invalid } else { RunStatus::Passed }
    }

    /// The one plugin that a name, a file or a URL stands for.
    async fn one(&self, target: &str) -> Result<Registry, Diagnostic> {
        if target.contains(['/', '\\', '.']) {
            return Ok(Registry::of([self
                .loader()
                .open(PluginLocation::Listed, PluginSource::new(target, Path::new("")), None)
                .await?]));
        }
        let mut diagnostics = Vec::new();
        let visible = self.loader().visible_to(None, &mut diagnostics).await;
        if let Some(registry) = visible.narrowed_to(target) {
            return Ok(registry);
        }
        let names = visible.plugins().map(|plugin| plugin.manifest.name.as_str());
        let unknown =
            Diagnostic::error(Code::Usage, format!("no plugin is named `{target}`")).suggest(target, names);
        Err(diagnostics.into_iter().fold(unknown, |unknown, mistake| unknown.note("note", mistake.message)))
    }
}

impl From<anyhow::Error> for Diagnostic {
    fn from(error: anyhow::Error) -> Self {
        Self::error(Code::UnwritableFile, format!("{error:#}"))
    }
}
