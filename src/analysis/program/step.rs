//! One step of a program, with all that it inherits.

use std::sync::Arc;

use super::{OnFailure, SnapshotMode, SnapshotPolicy, StepPath};
use crate::syntax::{OutputSource, Step};

/// A motif that is used twice gives two sets of these, since each use may inherit other settings.
pub struct ProgramStep {
    /// The step as it is written.
    pub syntax: Arc<Step>,
    pub path: StepPath,
    /// An index into the rondo's servers. It is `None` if the rondo names no server.
    pub server: Option<usize>,
    /// The step's own `from`, or for a tool that of its server.
    pub from: Option<OutputSource>,
    /// Whether the tag filter lets the step run.
    pub passes_tag_filter: bool,
    /// Whether the step runs after an earlier step of its list, or an earlier item of its loop, has failed.
    pub after_failure: OnFailure,
    /// Whether the step is inside an `always`, where an interrupt does not stop it.
    pub is_cleanup: bool,
    /// Whether `--safe` lets the step call any tool.
    pub allow_destructive: bool,
    /// It is `None` unless the step is a call whose output is compared or recorded.
    pub snapshot: Option<Arc<SnapshotPolicy>>,
    /// The key of its entry, if the snapshot is in a file.
    pub snapshot_key: Option<Box<str>>,
    pub(super) members: Option<Box<MemberSteps>>,
}

/// The steps inside a block or a motif. A motif has only a body.
#[derive(Default)]
pub(super) struct MemberSteps {
    pub body: Vec<ProgramStep>,
    pub rescue: Vec<ProgramStep>,
    pub always: Vec<ProgramStep>,
}

impl ProgramStep {
    /// These steps and all steps inside them, in written order.
    pub fn with_members(steps: &[Self]) -> Vec<&Self> {
        let mut all = Vec::new();
        let mut pending: Vec<&Self> = steps.iter().rev().collect();
        while let Some(step) = pending.pop() {
            all.push(step);
            pending.extend(step.always().iter().rev());
            pending.extend(step.rescue().iter().rev());
            pending.extend(step.body().iter().rev());
        }
        all
    }

    /// Whether the step is a block or a motif.
    pub fn is_group(&self) -> bool {
        self.members.is_some()
    }

    /// The steps under `block`, or the steps of the motif.
    pub fn body(&self) -> &[Self] {
        self.members.as_ref().map_or(&[], |members| &members.body)
    }

    pub fn rescue(&self) -> &[Self] {
        self.members.as_ref().map_or(&[], |members| &members.rescue)
    }

    pub fn always(&self) -> &[Self] {
        self.members.as_ref().map_or(&[], |members| &members.always)
    }

    /// The members that run when nothing fails.
    pub fn body_and_always(&self) -> impl Iterator<Item = &Self> {
        self.body().iter().chain(self.always())
    }

    /// Whether anything checks the step's output, which is what coverage calls "checked".
    pub fn is_checked(&self) -> bool {
        let has_baseline = self.syntax.result.is_some() || self.snapshot_key.is_some();
        let is_compared = self.snapshot_mode() == SnapshotMode::Compare && has_baseline;
        is_compared || !self.syntax.expect.is_empty() || !self.syntax.until().is_empty()
    }

    pub fn snapshot_mode(&self) -> SnapshotMode {
        self.snapshot.as_ref().map_or(SnapshotMode::Off, |policy| policy.mode)
    }
}
