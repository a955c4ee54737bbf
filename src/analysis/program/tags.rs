//! Which steps `--tags` and `--skip-tags` select.

use std::sync::Arc;

use crate::syntax::{Action, Block, Rondo, Step};

#[derive(Clone, Default)]
pub struct TagFilter {
    /// From `--tags`. If there are none, every step is wanted.
    pub only: Vec<String>,
    /// From `--skip-tags`.
    pub skip: Vec<String>,
}

impl TagFilter {
    pub fn selects_any_step(&self, rondo: &Rondo) -> bool {
        let in_file = TagMatch::at_top(self).with_tags(&rondo.tags);
        let sections = &rondo.sections;
        if sections.tests.is_empty() {
            return in_file.selects_any(&rondo.steps[sections.body.clone()]);
        }
        sections
            .tests
            .iter()
            .any(|test| in_file.with_tags(&test.tags).selects_any(&rondo.steps[test.steps.clone()]))
    }
}

/// How the tags of a step, and of the groups that contain it, match the filter.
#[derive(Clone, Copy)]
pub(super) struct TagMatch<'a> {
    filter: &'a TagFilter,
    is_wanted: bool,
    is_excluded: bool,
}

impl<'a> TagMatch<'a> {
    pub fn at_top(filter: &'a TagFilter) -> Self {
        Self { filter, is_wanted: filter.only.is_empty(), is_excluded: false }
    }

    /// Adds the step's own tags, and those of the motif that it uses.
    pub fn inside(self, step: &Step) -> Self {
        match &step.action {
            Action::Motif(motif) => self.with_tags(&step.tags).with_tags(&motif.rondo.tags),
            _ => self.with_tags(&step.tags),
        }
    }

    pub fn with_tags(self, own: &[String]) -> Self {
        let has_any = |tags: &[String]| own.iter().any(|tag| tags.contains(tag));
        Self {
            is_wanted: self.is_wanted || has_any(&self.filter.only),
            is_excluded: self.is_excluded || has_any(&self.filter.skip),
            ..self
        }
    }

    /// The match for a block's `rescue` and `always`, which run whenever any part of the body does.
    ///
    /// Otherwise tags could leave out the clean-up, or skip a rescue's steps and so hide a failure.
    pub fn after_body(self, block: &Block) -> Self {
        Self { is_wanted: self.is_wanted || self.selects_any(&block.steps), ..self }
    }

    /// A group without the wanted tag is still selected if a step inside it has the tag.
    pub fn selects(self, step: &Step) -> bool {
        let own = self.inside(step);
        if own.is_excluded {
            return false;
        }
        if own.is_wanted {
            return true;
        }
        match &step.action {
            Action::Block(block) => own.selects_any(&block.steps) || own.selects_any(&block.always),
            Action::Motif(motif) => own.selects_any(&motif.rondo.steps),
            Action::Call(_) | Action::Plugin(_) | Action::Read(_) | Action::Run(_) => false,
        }
    }

    fn selects_any(self, steps: &[Arc<Step>]) -> bool {
        steps.iter().any(|step| self.selects(step))
    }
}
