//! Asking a rondo's servers what they offer. `validate`, `diff` and `lock` share it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use indexmap::{IndexMap, IndexSet};
use serde_json::{Value as Json, json};

use super::flags::{DetailFlags, Output, OutputFlag, RondoFlags};
use super::setup::Setup;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::sync::lock;
use crate::contract::{CallReviewer, Contract, Finding, LockFile};
use crate::engine::{Engine, Event, EventSink, Options, Plan, RunStatus};
use crate::mcp::ServerTarget;
use crate::report::{self, Console, Verbosity, diagnostic_json};
use crate::syntax::{Rondo, ServerSpec};

#[derive(clap::Args)]
pub struct SurveyFlags {
    #[command(flatten)]
    inputs: RondoFlags,
    #[command(flatten)]
    format: OutputFlag,
    #[command(flatten)]
    detail: DetailFlags,
}

/// By the index of the server.
pub type Contracts = IndexMap<usize, Contract>;

pub struct Survey<'a> {
    pub setup: Setup,
    pub console: &'a Console,
    pub is_json: bool,
    pub verbosity: Verbosity,
    /// Every error and warning so far.
    said: Arc<Mutex<IndexSet<Diagnostic>>>,
    /// Rondos commonly share a server, which then starts once.
    known: Mutex<Vec<(ServerTarget, Contract)>>,
}

impl<'a> Survey<'a> {
    pub fn new(flags: &SurveyFlags, offline: bool, console: &'a Arc<Console>) -> Result<Self, Diagnostic> {
        let verbosity = flags.detail.get().verbosity;
        let asides = report::event_sink(console, flags.detail.get(), Vec::new());
        let said = Arc::new(Mutex::new(IndexSet::new()));
        let heard = said.clone();
        let events: EventSink = Arc::new(move |event| {
            if let Event::Diagnostic(diagnostic) = event {
                lock(&heard).insert((*diagnostic).clone());
            }
            asides(event);
        });
        let options = Options { dry_run: true, offline, params_come_later: true, ..Options::default() };
        let setup = Setup::new(&flags.inputs, options, &events)?;
        Ok(Self {
            setup,
            console,
            is_json: flags.format.output == Output::Json,
            verbosity,
            said,
            known: Mutex::default(),
        })
    }

    pub fn say<'d>(&self, diagnostics: impl IntoIterator<Item = &'d Diagnostic>) {
        diagnostics.into_iter().for_each(|diagnostic| (self.setup.events)(&Event::Diagnostic(diagnostic)));
    }

    pub fn stop<T>(&self, mistake: &Diagnostic, status: RunStatus) -> Result<T, RunStatus> {
        self.say([mistake]);
        Err(status)
    }

    /// How many errors and how many warnings there have been.
    pub fn counts(&self) -> (usize, usize) {
        let said = lock(&self.said);
        let errors = said.iter().filter(|diagnostic| diagnostic.is_error()).count();
        (errors, said.len() - errors)
    }

    /// With `--output json`, prints the one document: `ok`, these fields, and all that was said.
    pub fn conclude(&self, status: RunStatus, fields: Json) -> RunStatus {
        if self.is_json {
            let mut document = json!({ "ok": status == RunStatus::Passed });
            document
                .as_object_mut()
                .expect("it is a map")
                .extend(fields.as_object().cloned().unwrap_or_default());
            document["diagnostics"] = lock(&self.said).iter().map(diagnostic_json).collect();
            self.console.json(&document);
        }
        status
    }

    /// Of the servers that steps use, or with `all` also of any others that can be worked out.
    pub async fn contracts(&self, engine: &Engine<'_>, all: bool) -> Result<Contracts, RunStatus> {
        let mut contracts = Contracts::new();
        for (index, written) in
            engine.rondo.servers.iter().enumerate().filter(|(index, _)| all || engine.uses_server(*index))
        {
            match engine.target(index) {
                Ok(target) => drop(contracts.insert(index, self.contract(engine, index, target).await?)),
                Err(cause) => {
                    let left_out = format!(
                        "{} is left out, as no step uses it and {}",
                        ServerSpec::describe(&written.key),
                        cause.message
                    );
                    self.say([&Diagnostic::warning(Code::Usage, left_out).at(&written.key.span)]);
                }
            }
        }
        Ok(contracts)
    }

    async fn contract(
        &self,
        engine: &Engine<'_>,
        index: usize,
        target: &ServerTarget,
    ) -> Result<Contract, RunStatus> {
        if let Some((_, contract)) = lock(&self.known).iter().find(|(known, _)| known == target) {
            return Ok(contract.clone());
        }
        let session =
            engine.session(index).await.or_else(|failure| self.stop(&failure, RunStatus::Unreachable))?;
        let contract = Contract::read(session).await.or_else(|error| {
            let key = &engine.rondo.servers[index].key;
            let failure = Diagnostic::from(
                error.context(&format!("cannot read what {} offers", ServerSpec::describe(key))),
            );
            self.stop(&engine.with_stderr(index, failure.at(&key.span)), RunStatus::Failed)
        })?;
        self.say(&contract.warnings);
        lock(&self.known).push((target.clone(), contract.clone()));
        Ok(contract)
    }

    /// The lock file beside a rondo, if there is one.
    pub fn lock_of(&self, rondo: &Path) -> Result<Option<LockFile>, RunStatus> {
        let path = lock_path(rondo);
        path.exists()
            .then(|| LockFile::read(&path))
            .transpose()
            .or_else(|mistake| self.stop(&mistake, RunStatus::Invalid))
    }
}

pub fn lock_path(rondo: &Path) -> PathBuf {
    rondo.with_added_extension("lock")
}

/// `server.` where a tool's name alone would not say whose it is.
pub fn prefix(rondo: &Rondo, server: usize) -> String {
    if rondo.servers.len() > 1 { format!("{}.", *rondo.servers[server].key) } else { String::new() }
}

/// Each finding once, however many items of a loop have it.
pub fn review(
    rondo: &Rondo,
    plan: &Plan,
    contracts: &Contracts,
    earlier: Option<&LockFile>,
) -> IndexSet<Finding> {
    let reviewer = |(server, contract): (&usize, _)| {
        let earlier = earlier.and_then(|lock| lock.servers.get(rondo.servers[*server].key.as_str()));
        (*server, CallReviewer::new(contract, earlier, prefix(rondo, *server)))
    };
    let mut reviewers: IndexMap<usize, CallReviewer> = contracts.iter().map(reviewer).collect();
    plan.calls
        .iter()
        .filter_map(|call| Some(reviewers.get_mut(&call.server)?.review(call)))
        .flatten()
        .collect()
}
