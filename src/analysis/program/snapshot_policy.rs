//! Whether and how a step's output is snapshotted, given the `snapshot` settings round it.

use std::sync::Arc;

use crate::snapshot::{IgnoredPath, Mask, SnapshotRules};
use crate::syntax::{Rondo, SnapshotSettings};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SnapshotMode {
    #[default]
    Off,
    /// `--snapshot`, or `snapshot: true` on a file.
    Compare,
    /// `--update`.
    Update,
}

/// Steps with no `snapshot` setting of their own share the policy of the file or the group they are in.
#[derive(Clone)]
pub struct SnapshotPolicy {
    pub mode: SnapshotMode,
    /// Whether a `snapshot: false` applies.
    is_disabled: bool,
    ignore: Arc<[IgnoredPath]>,
    masks: Arc<[Mask]>,
}

impl SnapshotPolicy {
    pub(super) fn new(mode: SnapshotMode) -> Arc<Self> {
        Arc::new(Self { mode, is_disabled: false, ignore: Arc::default(), masks: Arc::default() })
    }

    /// The policy for the steps of a hook, which prepare and clean up and are not what is tested.
    pub(super) fn for_hooks() -> Arc<Self> {
        Arc::new(Self { is_disabled: true, ..Self::clone(&Self::new(SnapshotMode::Off)) })
    }

    /// The same rules for a step that is compared even without `--snapshot`.
    pub(super) fn at_least_comparing(self: &Arc<Self>) -> Arc<Self> {
        if self.mode != SnapshotMode::Off {
            return self.clone();
        }
        Arc::new(Self { mode: SnapshotMode::Compare, ..Self::clone(self) })
    }

    /// The defaults that a project gives. A rondo's own settings can undo the project's `snapshot: false`.
    pub(super) fn inside_project(self: &Arc<Self>, project: &Rondo, rondo: &Rondo) -> Arc<Self> {
        let policy = self.inside_file(project);
        Arc::new(Self { is_disabled: policy.is_disabled && rondo.snapshot.is_none(), ..Self::clone(&policy) })
    }

    /// The policy for the steps of the played file, or of a motif.
    pub(super) fn inside_file(self: &Arc<Self>, file: &Rondo) -> Arc<Self> {
        let Some(settings) = &file.snapshot else { return self.clone() };
        let mut policy = self.overridden_by(settings);
        // A motif's own settings cannot undo a `snapshot: false` on the step that uses it.
        policy.is_disabled |= self.is_disabled;
        if policy.mode == SnapshotMode::Off && settings.is_on == Some(true) {
            policy.mode = SnapshotMode::Compare;
        }
        Arc::new(policy)
    }

    /// The policy for a step with these settings, and for the steps inside it.
    pub(super) fn inside_step(self: &Arc<Self>, settings: Option<&SnapshotSettings>) -> Arc<Self> {
        match settings {
            Some(settings) => Arc::new(self.overridden_by(settings)),
            None => self.clone(),
        }
    }

    fn overridden_by(&self, settings: &SnapshotSettings) -> Self {
        let mut policy = Self { is_disabled: settings.is_on == Some(false), ..self.clone() };
        if let Some(ignore) = &settings.ignore {
            policy.ignore = ignore.as_slice().into();
        }
        if let Some(masks) = &settings.masks {
            policy.masks = masks.as_slice().into();
        }
        policy
    }

    pub(super) fn is_active(&self) -> bool {
        self.mode != SnapshotMode::Off && !self.is_disabled
    }

    pub fn rules(&self) -> SnapshotRules<'_> {
        SnapshotRules { ignore: &self.ignore, masks: &self.masks }
    }
}
