use indexmap::IndexMap;

use super::{Action, Rondo, Step};

/// A step, wherever it is.
pub struct Placed<'a> {
    pub step: &'a Step,
    /// The index of the server that it would use.
    pub server: usize,
}

impl Rondo {
    /// In the order of the file, with those of blocks, rescues and each use of a motif.
    pub fn all_steps(&self) -> Vec<Placed<'_>> {
        let mut all = Vec::new();
        self.gather(&self.steps, 0, &mut all);
        all
    }

    fn gather<'a>(&self, steps: &'a [Step], inherited: usize, all: &mut Vec<Placed<'a>>) {
        for step in steps {
            let server = step.server.as_ref().and_then(|key| self.server_index(key)).unwrap_or(inherited);
            all.push(Placed { step, server });
            match &step.action {
                Action::Block(block) => {
                    [&block.steps, &block.rescue, &block.always]
                        .into_iter()
                        .for_each(|part| self.gather(part, server, all));
                }
                Action::Motif(motif) => self.gather(&motif.rondo.steps, server, all),
                Action::Call(_) | Action::Plugin(_) => {}
            }
        }
    }

    /// This file, and then each of its motifs once.
    pub fn files(&self) -> Vec<&Self> {
        let motifs = self.all_steps().into_iter().filter_map(|placed| match &placed.step.action {
            Action::Motif(motif) => Some(&*motif.rondo),
            _ => None,
        });
        let by_address: IndexMap<_, _> =
            [self].into_iter().chain(motifs).map(|file| (std::ptr::from_ref(file), file)).collect();
        by_address.into_values().collect()
    }
}
