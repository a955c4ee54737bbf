use super::{Block, Step};

/// `--tags` and `--skip-tags`.
#[derive(Clone, Default)]
pub struct TagFilter {
    pub only: Vec<String>,
    pub skip: Vec<String>,
}

/// Where a step stands with a filter, given the tags of the steps round it.
#[derive(Clone, Copy)]
pub struct Standing<'a> {
    filter: &'a TagFilter,
    wanted: bool,
    skipped: bool,
}

impl TagFilter {
    pub fn at_top(&self) -> Standing<'_> {
        Standing { filter: self, wanted: self.only.is_empty(), skipped: false }
    }
}

impl Standing<'_> {
    pub fn within(self, step: &Step) -> Self {
        let has_any = |tags: &[String]| step.tags.iter().any(|tag| tags.contains(tag));
        Self {
            wanted: self.wanted || has_any(&self.filter.only),
            skipped: self.skipped || has_any(&self.filter.skip),
            ..self
        }
    }

    pub fn selects(self, step: &Step) -> bool {
        let own = self.within(step);
        !own.skipped && (own.wanted || step.members().any(|member| own.selects(member)))
    }

    /// For `rescue` and `always`. Whatever part of a block runs is cleaned up after, and an
    /// untagged rescue that was passed over would clear a failure without handling it.
    pub fn after(self, block: &Block) -> Self {
        Self { wanted: self.wanted || block.steps.iter().any(|step| self.selects(step)), ..self }
    }
}
