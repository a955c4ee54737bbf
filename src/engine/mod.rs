//! The order of things: loops, conditions, retries, blocks and motifs. The engine prints
//! nothing. It emits [`Event`]s, and every report is a reader of them.

mod answers;
mod attempt;
mod call;
mod checks;
mod clock;
mod coverage;
mod evaluate;
mod event;
mod failure;
mod frame;
mod groups;
mod identity;
mod item;
mod plan;
mod plugin_step;
mod preview;
mod response;
mod result_tracker;
mod run;
mod scope;
mod servers;
mod steps;
mod takes;
mod targets;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

pub use self::checks::Expectation;
use self::clock::Clock;
pub use self::coverage::{Coverage, CoverageLevel, CoveredTools};
pub use self::event::{
    Event, EventSink, FailureHandling, RunStatus, RunSummary, SkipReason, StepExecution, StepInfo,
    StepOutcome, StepReport,
};
pub use self::plan::{Arguments, Plan, PlannedCall};
pub use self::result_tracker::ResultTracker;
pub use self::scope::Given;
use self::scope::Scope;
use self::servers::Server;
pub use self::servers::observer;
use self::takes::Takes;
pub use self::takes::{Recording, Snapshots, result_of};
use crate::analysis::HeaderHint;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::environment::Environment;
use crate::mcp::Cassette;
use crate::plugin::{Registry, Sandbox};
use crate::syntax::{Rondo, TagFilter};

#[derive(Clone, Default)]
pub struct Options {
    /// From `-e` and `--secret`.
    pub extra_vars: Vec<(String, String)>,
    /// The names that each data row gives.
    pub columns: Vec<String>,
    /// What is wrong with the data, if a rondo that uses no column wants one of these names.
    pub header_hints: Vec<HeaderHint>,
    /// From `--server`: a name, and the words that say where to go instead.
    pub redirects: Vec<(String, Vec<String>)>,
    pub tags: TagFilter,
    pub dry_run: bool,
    /// A dry run in which the environment is unknown too, and no server is worked out.
    pub offline: bool,
    /// The rondo's params need no values yet.
    pub params_come_later: bool,
    pub safe: bool,
    pub keep_going: bool,
    pub snapshots: Snapshots,
    pub coverage: bool,
    pub replay: Option<Arc<Cassette>>,
}

/// What a run is given.
#[derive(Clone, Copy)]
pub struct Stage<'a> {
    pub registry: &'a Registry,
    pub sandbox: &'a Sandbox,
    pub environment: &'a Environment,
    pub options: &'a Options,
    pub events: &'a EventSink,
    /// Stops all but `always` steps.
    pub interrupt: &'a CancellationToken,
    /// Stops those too.
    pub stop: &'a CancellationToken,
}

/// One run of one rondo.
pub struct Engine<'a> {
    pub stage: Stage<'a>,
    pub rondo: &'a Rondo,
    band: Arc<Band>,
    /// The variables before the first step.
    keys: Scope,
    default_timeout: Option<std::time::Duration>,
    clock: Clock,
    run_id: String,
}

/// What runs on the same servers share. Dropping it kills those and removes `temp_dir`.
#[derive(Default)]
struct Band {
    servers: Vec<Server>,
    /// All that a server's templates see.
    keys: Scope,
    temp_dir: Option<TempDir>,
    later_runs: AtomicU64,
}

/// The part of a run that changes from step to step.
struct Player<'a> {
    engine: &'a Engine<'a>,
    ledger: ResultTracker<'a>,
    /// A label for the current item of each loop round the current step.
    loop_items: Vec<String>,
    takes: Takes<'a>,
    /// Where a dry run's findings go, if not to the ledger.
    plan: Option<Plan<'a>>,
}

impl<'a> Player<'a> {
    fn new(engine: &'a Engine<'a>) -> Self {
        Self {
            engine,
            ledger: ResultTracker::new(engine.stage.events),
            loop_items: Vec::new(),
            takes: Takes::new(scope::built_in(&engine.keys)),
            plan: None,
        }
    }
}

impl<'a> Engine<'a> {
    /// Works out the keys and the servers, and starts nothing.
    pub async fn prepare(
        rondo: &'a Rondo,
        stage: Stage<'a>,
        used_servers: &BTreeSet<usize>,
        uses_temp_dir: bool,
    ) -> Result<Self, Vec<Diagnostic>> {
        let temp_dir = uses_temp_dir.then(|| TempDir::with_prefix("ocarina-")).transpose();
        let temp_dir = temp_dir.map_err(|error| {
            vec![Diagnostic::error(Code::InvalidValue, format!("cannot make `temp_dir`: {error}"))]
        })?;
        let band = Arc::new(Band { temp_dir, ..Band::default() });
        let mut engine = Self::new(rondo, stage, band, uuid::Uuid::new_v4().to_string());
        engine.work_out_keys(None).await.map_err(|mistake| vec![mistake])?;
        let keys = engine.keys_for_servers().await;
        let servers = engine.resolve_servers(&keys, used_servers).await?;
        let band = Arc::get_mut(&mut engine.band).expect("no other run has it yet");
        (band.keys, band.servers) = (keys, servers);
        Ok(engine)
    }

    fn new(rondo: &'a Rondo, stage: Stage<'a>, band: Arc<Band>, run_id: String) -> Self {
        Self {
            stage,
            rondo,
            band,
            keys: Scope::default(),
            default_timeout: None,
            clock: Clock::new(),
            run_id,
        }
    }

    /// Another like this one, with servers of its own that have not been started.
    pub async fn twin(&self) -> Result<Self, Diagnostic> {
        let used = (0..self.band.servers.len()).filter(|index| self.uses_server(*index)).collect();
        Self::prepare(self.rondo, self.stage, &used, self.has_temp_dir())
            .await
            .map_err(|mut diagnostics| diagnostics.remove(0))
    }

    pub fn has_temp_dir(&self) -> bool {
        self.band.temp_dir.is_some()
    }

    /// Lets the servers leave in good order, and frees the plugins' instances.
    pub async fn close(self) {
        self.stage.sandbox.clear();
        if let Some(band) = Arc::into_inner(self.band) {
            futures::future::join_all(band.servers.into_iter().map(Server::close)).await;
        }
    }

    fn emit(&self, event: &Event) {
        (self.stage.events)(event);
    }
}
