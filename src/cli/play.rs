use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use tokio_util::sync::CancellationToken;

use super::flags::{DetailFlags, Output, OutputFlag, RondoFlags};
use super::perform::{perform, refuse, sandbox};
use crate::diagnostic::Diagnostic;
use crate::engine::{Ending, Options, Stage};
use crate::plugin::{Kind, Loader, Registry};
use crate::report::{self, Console, Format};
use crate::rondo::{DEFAULT_SERVER, Document, Rondo, Server, TagFilter};

#[derive(Args)]
pub struct Play {
    /// The rondo's YAML file
    path: PathBuf,
    #[command(flatten)]
    inputs: RondoFlags,
    /// Run only the steps with one of these tags (repeatable, or with commas)
    #[arg(long, value_delimiter = ',')]
    tags: Vec<String>,
    /// Leave out the steps with one of these tags
    #[arg(long, value_name = "TAGS", value_delimiter = ',')]
    skip_tags: Vec<String>,
    /// Check the rondo and show what each step would send, starting nothing
    #[arg(long)]
    dry_run: bool,
    /// Refuse tools that the server does not mark read-only
    #[arg(long)]
    safe: bool,
    /// Run the remaining steps after a failure
    #[arg(long)]
    keep_going: bool,
    #[command(flatten)]
    format: OutputFlag,
    #[command(flatten)]
    detail: DetailFlags,
}

impl Play {
    pub async fn run(self, console: &Arc<Console>) -> Ending {
        let format = if self.format.output == Output::Json { Format::Json } else { Format::Text };
        let events = report::events(console, format, self.detail.verbosity(), self.detail.trace);
        let environment = match self.inputs.environment.load() {
            Ok(environment) => environment,
            Err(mistake) => return refuse(&events, &[mistake]),
        };
        let sandbox = sandbox(&events);
        let mut mistakes = Vec::new();
        let Some((mut rondo, registry)) =
            read(&self.path, &Loader { sandbox: &sandbox, environment: &environment }, &mut mistakes).await
        else {
            return refuse(&events, &mistakes);
        };
        for (name, _) in &self.inputs.redirects {
            if name == DEFAULT_SERVER && rondo.servers.is_empty() {
                rondo.servers.push(Server::unspecified());
            } else if rondo.server_called(name).is_none() {
                let unknown =
                    Diagnostic::error(format!("`--server` names `{name}`, and the rondo has no such server"));
                mistakes.push(unknown.suggest(name, rondo.servers.iter().map(|server| server.key.as_str())));
            }
        }
        let trimmed = |tags: Vec<String>| tags.iter().map(|tag| tag.trim().to_owned()).collect();
        let options = Options {
            extra_vars: self.inputs.extra_vars,
            redirects: self.inputs.redirects,
            tags: TagFilter { only: trimmed(self.tags), skip: trimmed(self.skip_tags) },
            dry_run: self.dry_run,
            safe: self.safe,
            keep_going: self.keep_going,
        };
        let stage = Stage {
            registry: &registry,
            sandbox: &sandbox,
            environment: &environment,
            options: &options,
            events: &events,
            interrupt: &CancellationToken::new(),
        };
        perform(&rondo, stage, mistakes).await
    }
}

async fn read(path: &Path, loader: &Loader<'_>, mistakes: &mut Vec<Diagnostic>) -> Option<(Rondo, Registry)> {
    let document = Document::load(path, mistakes)?;
    let before = mistakes.len();
    let registry = loader.registry(&document.plugins(mistakes), document.folder(), mistakes).await;
    // Without one of its plugins, every word of that plugin would look like a mistake too.
    if mistakes[before..].iter().any(Diagnostic::is_error) {
        return None;
    }
    Some((document.into_rondo(&registry.words(Kind::Step), mistakes)?, registry))
}
