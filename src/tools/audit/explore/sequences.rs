//! Trying tools together, so that one meets what another has made, changed or deleted.

use fastrand::Rng;
use serde_json::Value as Json;

use super::arguments::Linking;
use super::{Explored, Explorer};
use crate::tools::audit::call::CallNumber;

const MAX_LIFE_CYCLES: usize = 200;
const MAX_DANGLING_REFERENCES: usize = 100;
const MAX_CHANGES_OF_STATE: usize = 300;
/// A tool is called on one thing this often, to meet a limit or a list that has grown.
const REPEATS: usize = 4;
/// The random sequences have this many calls for each tool and each of `--runs`, in tenths.
const RANDOM_CALLS_IN_TENTHS: usize = 5;

impl Explorer<'_> {
    /// Makes a thing, changes or deletes it, and then passes it to each tool that takes such things.
    pub(super) async fn play_life_cycles(&mut self) -> Explored {
        for (producer, changer, consumer) in self.life_cycles().into_iter().take(MAX_LIFE_CYCLES) {
            self.show_progress("the sequences", &self.tools[changer].name);
            let Some(made) = self.make_new_thing(producer).await? else { continue };
            for index in [changer, consumer] {
                self.repeat_good_call(index, Linking::Preferring(made)).await?;
            }
        }
        Ok(())
    }

    /// Makes a thing and another that refers to it, such as an item and an order. It then deletes the first, and
    /// passes the second to each tool that takes such things.
    pub(super) async fn play_dangling_references(&mut self) -> Explored {
        for [producer, referrer, deleter, consumer] in
            self.dangling_references().into_iter().take(MAX_DANGLING_REFERENCES)
        {
            self.show_progress("the sequences", &self.tools[deleter].name);
            self.replenish(referrer).await?;
            let Some(made) = self.make_new_thing(producer).await? else { continue };
            let Some(referring) = self.repeat_good_call(referrer, Linking::Preferring(made)).await? else {
                continue;
            };
            self.repeat_good_call(deleter, Linking::Preferring(made)).await?;
            self.repeat_good_call(consumer, Linking::Preferring(referring.number)).await?;
        }
        Ok(())
    }

    /// Returns the number of the call, if it succeeded.
    async fn make_new_thing(&mut self, producer: usize) -> Explored<Option<CallNumber>> {
        self.replenish(producer).await?;
        let made = self.repeat_good_call(producer, Linking::AsLearnt).await?;
        Ok(made.filter(|made| made.observation.has_succeeded()).map(|made| made.number))
    }

    /// Sets each option of a thing, such as its status, and then passes it to each tool that writes to such things.
    pub(super) async fn play_changes_of_state(&mut self) -> Explored {
        let writers: Vec<usize> =
            self.in_safe_order().into_iter().filter(|index| !self.tools[*index].is_read_only).collect();
        let mut changes: Vec<(usize, [(usize, Json); 2])> = Vec::new();
        for &changer in writers.iter().filter(|index| !self.tools[**index].is_destructive) {
            for (number, case) in self.cases_of_each_choice(changer).into_iter().enumerate().skip(1) {
                for consumer in self.tools_after(changer).into_iter().filter(|index| writers.contains(index))
                {
                    let next_cases = self.cases_of_each_choice(consumer).into_iter().enumerate();
                    changes.extend(next_cases.map(|(next_number, next)| {
                        (number + 2 * next_number, [(changer, case.clone()), (consumer, next)])
                    }));
                }
            }
        }
        // The limit is to cut the later options of all tools alike.
        changes.sort_by_key(|(rank, _)| *rank);
        for (_, [(changer, case), (consumer, next)]) in changes.into_iter().take(MAX_CHANGES_OF_STATE) {
            self.show_progress("the sequences", &self.tools[changer].name);
            self.replenish(changer).await?;
            let changed = self.call_tool(changer, &case, Linking::AsLearnt).await?;
            if let Some(changed) = changed.filter(|changed| changed.observation.has_succeeded()) {
                self.call_tool(consumer, &next, Linking::Preferring(changed.number)).await?;
            }
        }
        for writer in writers {
            self.replenish(writer).await?;
            for _ in 0..REPEATS {
                self.repeat_good_call(writer, Linking::AsLearnt).await?;
            }
        }
        Ok(())
    }

    /// The tools that work on what this one makes or changes.
    pub(super) fn tools_after(&self, writer: usize) -> Vec<usize> {
        let related = [self.producers_of(writer), vec![writer]].concat();
        let takes_it =
            |index: &usize| self.producers_of(*index).iter().any(|producer| related.contains(producer));
        (0..self.tools.len()).filter(takes_it).collect()
    }

    /// Those whose second tool destroys come first, as they find the most.
    fn life_cycles(&self) -> Vec<(usize, usize, usize)> {
        let all = || 0..self.tools.len();
        let producers: Vec<Vec<usize>> = all().map(|index| self.producers_of(index)).collect();
        let mut cycles = Vec::new();
        for changer in all().filter(|index| !self.tools[*index].is_read_only) {
            for producer in &producers[changer] {
                let takes_it = |index: &usize| producers[*index].contains(producer);
                let lists_all =
                    |index: &usize| self.tools[*index].is_read_only && producers[*index].is_empty();
                cycles.extend(
                    all()
                        .filter(|index| takes_it(index) || lists_all(index))
                        .map(|consumer| (*producer, changer, consumer)),
                );
            }
        }
        cycles.sort_by_key(|(_, changer, consumer)| {
            (producers[*consumer].is_empty(), !self.tools[*changer].is_destructive)
        });
        cycles
    }

    /// Each has the tools that make a thing, refer to it, delete it, and use what referred to it.
    fn dangling_references(&self) -> Vec<[usize; 4]> {
        let producers: Vec<Vec<usize>> =
            (0..self.tools.len()).map(|index| self.producers_of(index)).collect();
        let consumers_of = |producer: usize| -> Vec<usize> {
            (0..self.tools.len()).filter(|index| producers[*index].contains(&producer)).collect()
        };
        let mut sequences = Vec::new();
        for producer in 0..self.tools.len() {
            let (deleters, others): (Vec<usize>, Vec<usize>) =
                consumers_of(producer).into_iter().partition(|index| self.tools[*index].is_destructive);
            for referrer in others.into_iter().filter(|index| !self.tools[*index].is_read_only) {
                for consumer in consumers_of(referrer) {
                    sequences.extend(deleters.iter().map(|deleter| [producer, referrer, *deleter, consumer]));
                }
            }
        }
        sequences
    }

    pub(super) async fn play_random_sequences(&mut self) -> Explored {
        let options = self.judge.audit.options;
        let mut rng = Rng::with_seed(options.seed);
        self.show_progress("the sequences", "all tools");
        for _ in 0..self.tools.len().saturating_mul(options.runs) / 10 * RANDOM_CALLS_IN_TENTHS {
            let index = rng.usize(..self.tools.len());
            if rng.bool() {
                self.send_random_case(index).await?;
            } else {
                self.repeat_good_call(index, Linking::Random).await?;
            }
        }
        Ok(())
    }
}
