//! The order of things: loops, conditions, retries, blocks and motifs. The engine prints
//! nothing. It emits [`Event`]s, and every report is a reader of them.

mod answers;
mod attempt;
mod call;
mod checks;
mod clock;
mod evaluate;
mod event;
mod failure;
mod frame;
mod groups;
mod identity;
mod item;
mod ledger;
mod plan;
mod plugin_step;
mod preview;
mod response;
mod scope;
mod servers;
mod steps;
mod targets;

use std::collections::BTreeSet;

use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

pub use self::checks::Expectation;
use self::clock::Clock;
pub use self::event::{
    Effort, Ending, Event, Events, Handling, Identity, Outcome, Skip, StepReport, Summary,
};
use self::frame::Frame;
pub use self::ledger::Ledger;
pub use self::plan::{Arguments, Plan, PlannedCall};
use self::scope::Scope;
use self::servers::Server;
pub use self::servers::observer;
use crate::diagnostic::Diagnostic;
use crate::environment::Environment;
use crate::plugin::{Registry, Sandbox};
use crate::rondo::{Rondo, TagFilter};

#[derive(Clone, Default)]
pub struct Options {
    pub extra_vars: Vec<(String, String)>,
    /// From `--server`: a name, and the words that say where to go instead.
    pub redirects: Vec<(String, Vec<String>)>,
    pub tags: TagFilter,
    pub dry_run: bool,
    /// A dry run in which the environment is unknown too, and no server is worked out.
    pub offline: bool,
    /// The rondo's required params need no values yet.
    pub params_come_later: bool,
    pub safe: bool,
    pub keep_going: bool,
}

/// What a run is given.
#[derive(Clone, Copy)]
pub struct Stage<'a> {
    pub registry: &'a Registry,
    pub sandbox: &'a Sandbox,
    pub environment: &'a Environment,
    pub options: &'a Options,
    pub events: &'a Events,
    /// Stops all but `always` steps.
    pub interrupt: &'a CancellationToken,
}

/// One run of one rondo. Dropping it kills its servers and removes its `temp_dir`.
pub struct Engine<'a> {
    stage: Stage<'a>,
    pub rondo: &'a Rondo,
    servers: Vec<Server<'a>>,
    /// The variables before the first step, which are all that a server's templates see.
    keys: Scope,
    default_timeout: Option<std::time::Duration>,
    clock: Clock,
    run_id: String,
    temp_dir: Option<TempDir>,
}

/// The part of a run that changes from step to step.
struct Player<'a> {
    engine: &'a Engine<'a>,
    ledger: Ledger<'a>,
    /// A label for the current item of each loop round the current step.
    loop_items: Vec<String>,
    /// Where a dry run's findings go, if not to the ledger.
    plan: Option<Plan<'a>>,
}

impl<'a> Player<'a> {
    fn new(engine: &'a Engine<'a>) -> Self {
        Self { engine, ledger: Ledger::new(engine.stage.events), loop_items: Vec::new(), plan: None }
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
        let temp_dir =
            temp_dir.map_err(|error| vec![Diagnostic::error(format!("cannot make `temp_dir`: {error}"))])?;
        let run_id = uuid::Uuid::new_v4().to_string();
        let mut engine = Self {
            stage,
            rondo,
            servers: Vec::new(),
            keys: Scope::default(),
            default_timeout: None,
            clock: Clock::new(),
            run_id,
            temp_dir,
        };

        engine.work_out_keys().await.map_err(|mistake| vec![mistake])?;
        engine.servers = engine.resolve_servers(used_servers).await?;
        Ok(engine)
    }

    /// `stop` ends the run at once, `always` steps and all, and its servers are killed.
    pub async fn play(self, stop: impl Future<Output = ()>) -> Summary {
        let mut scope = self.keys.clone();
        let mut player = Player::new(&self);
        let frame = Frame::top(&self);
        let steps = async {
            if self.stage.options.dry_run {
                player.preview(&self.rondo.steps, &mut scope, frame, Vec::new()).await;
            } else {
                player.steps(&self.rondo.steps, &mut scope, frame).await;
            }
        };
        let mut stop = std::pin::pin!(stop);
        tokio::select! {
            () = steps => {}
            () = &mut stop => return player.ledger.close(true),
        }
        let summary = player.ledger.close(self.stage.interrupt.is_cancelled());
        if summary.skipped == summary.total() && summary.ending == Ending::Held && !self.stage.options.dry_run
        {
            self.emit(&Event::Diagnostic(&Diagnostic::warning(
                "every step was skipped, so this run shows nothing",
            )));
        }
        tokio::select! {
            () = self.close() => {}
            () = stop => {}
        }
        summary
    }

    pub async fn close(self) {
        futures::future::join_all(self.servers.into_iter().map(Server::close)).await;
    }

    fn emit(&self, event: &Event) {
        (self.stage.events)(event);
    }
}
