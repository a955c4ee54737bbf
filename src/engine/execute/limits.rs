use std::time::Duration;

use super::failure::{Cause, Failure};
use super::{Engine, Snapshots};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::snapshot::SnapshotRules;
use crate::syntax::{Action, Rondo, SnapshotSettings, Standing, Step};

/// What a step inherits from the steps and the file round it.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    /// The file's `timeout`, or else that of the file that uses it.
    pub default_timeout: Option<Duration>,
    /// An index into the rondo's servers.
    pub server: usize,
    pub standing: Standing<'a>,
    pub deadline: Option<Deadline>,
    pub keep_going: bool,
    pub in_block: bool,
    /// Inside `always`, where an interrupt stops nothing.
    pub is_shielded: bool,
    pub allow_destructive: bool,
    pub snapshots: Snapshots,
    /// `snapshot: false` is in force.
    pub opts_out: bool,
    pub snapshot_rules: SnapshotRules<'a>,
    /// The step has checks or a snapshot, for coverage.
    pub is_checked: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Deadline {
    at: Duration,
    timeout: Duration,
}

impl<'a> Frame<'a> {
    pub fn top(engine: &Engine<'a>) -> Self {
        Self {
            default_timeout: engine.default_timeout,
            server: 0,
            standing: engine.stage.options.tags.at_top(),
            deadline: None,
            keep_going: engine.stage.options.keep_going || engine.rondo.keep_going,
            in_block: false,
            is_shielded: false,
            allow_destructive: false,
            snapshots: engine.stage.options.snapshots,
            opts_out: false,
            snapshot_rules: SnapshotRules::default(),
            is_checked: false,
        }
        .in_file(engine.rondo)
    }

    /// `snapshot: true` on a file does what `--snapshot` does.
    pub fn in_file(mut self, file: &'a Rondo) -> Self {
        if self.snapshots == Snapshots::Off
            && file.snapshot.as_ref().is_some_and(|snapshot| snapshot.is_on == Some(true))
        {
            self.snapshots = Snapshots::Compare;
        }
        Self {
            opts_out: self.opts_out
                || file.snapshot.as_ref().is_some_and(|snapshot| snapshot.is_on == Some(false)),
            ..self.under(file.snapshot.as_ref())
        }
    }

    fn under(self, snapshot: Option<&'a SnapshotSettings>) -> Self {
        let Some(SnapshotSettings { is_on, ignore, masks }) = snapshot else { return self };
        let SnapshotRules { ignore: outer_ignore, masks: outer_masks } = self.snapshot_rules;
        let snapshot_rules = SnapshotRules {
            ignore: ignore.as_deref().unwrap_or(outer_ignore),
            masks: masks.as_deref().unwrap_or(outer_masks),
        };
        Self { opts_out: *is_on == Some(false), snapshot_rules, ..self }
    }

    pub fn takes_snapshot(&self, step: &Step) -> bool {
        self.snapshots != Snapshots::Off && !self.opts_out && matches!(step.action, Action::Call(_))
    }

    pub fn within(self, step: &'a Step, engine: &Engine) -> Self {
        let frame = Self {
            server: step
                .server
                .as_ref()
                .and_then(|key| engine.rondo.server_index(key))
                .unwrap_or(self.server),
            standing: self.standing.within(step),
            allow_destructive: self.allow_destructive || step.allow_destructive,
            ..self.under(step.snapshot.as_deref())
        };
        let is_compared =
            frame.takes_snapshot(step) && frame.snapshots == Snapshots::Compare && step.result.is_some();
        Self { is_checked: is_compared || !step.expect.is_empty() || !step.until().is_empty(), ..frame }
    }

    pub fn with_timeout(self, timeout: Duration, engine: &Engine) -> Self {
        let own = Deadline { at: engine.clock.now() + timeout, timeout };
        Self { deadline: Some(self.deadline.map_or(own, |outer| outer.min(own))), ..self }
    }

    pub fn goes_on_after_failure(&self) -> bool {
        self.keep_going && !self.in_block
    }

    pub fn is_interrupted(&self, engine: &Engine) -> bool {
        !self.is_shielded && engine.stage.interrupt.is_cancelled()
    }

    pub fn is_overdue(&self, engine: &Engine) -> bool {
        self.deadline.is_some_and(|deadline| engine.clock.now() >= deadline.at)
    }

    /// Gives `work` up at the deadline or on an interrupt.
    pub async fn limit<T>(
        &self,
        engine: &Engine<'_>,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let overdue = async {
            let deadline = self.deadline?;
            engine.clock.reach(deadline.at).await;
            Some(deadline.timeout)
        };
        tokio::select! {
            biased;
            () = engine.stage.interrupt.cancelled(), if !self.is_shielded => {
                Err(Failure::new(Cause::Interrupted, Diagnostic::error(Code::InvalidValue, "interrupted")))
            }
            Some(timeout) = overdue => Err(Diagnostic::error(Code::InvalidValue, format!("timed out after {timeout:?}")).into()),
            outcome = work => outcome,
        }
    }
}
