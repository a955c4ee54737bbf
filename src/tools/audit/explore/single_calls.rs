//! Trying each tool by itself: first to get in, then with systematic, random and invalid cases.

use super::arguments::Linking;
use super::{Explored, Explorer};
use crate::tools::audit::call::Intent;

/// Each round can get one tool further along a chain, such as from a notebook to a note to a comment.
const MAX_ROUNDS: usize = 4;
const MAX_CANDIDATE_RANKS: usize = 3;
const MAX_READ_BACKS: usize = 3;

impl Explorer<'_> {
    /// The indexes of the tools that read, then of those that write, and then of those that destroy.
    pub(super) fn in_safe_order(&self) -> Vec<usize> {
        let mut indexes: Vec<usize> = (0..self.tools.len()).collect();
        indexes.sort_by_key(|index| (!self.tools[*index].is_read_only, self.tools[*index].is_destructive));
        indexes
    }

    /// Looks for a call of each tool that succeeds. The first reads meet a server that has no data yet.
    pub(super) async fn find_good_arguments(&mut self) -> Explored {
        for round in 0..MAX_ROUNDS {
            let good_before = self.tools.iter().filter(|tool| tool.good.is_some()).count();
            for index in self.in_safe_order() {
                self.show_progress("a first call", &self.tools[index].name);
                // A destructive tool may succeed on nothing, and would then never learn what it can destroy.
                let must_wait = round == 0 && self.tools[index].is_destructive;
                if self.tools[index].good.is_none() && !must_wait {
                    self.try_typical_cases(index).await?;
                }
            }
            if round > 0 && self.tools.iter().filter(|tool| tool.good.is_some()).count() == good_before {
                break;
            }
        }
        Ok(())
    }

    async fn try_typical_cases(&mut self, index: usize) -> Explored {
        let linkings = [Linking::AsLearnt].into_iter().chain((0..MAX_CANDIDATE_RANKS).map(Linking::Every));
        let mut tried = Vec::new();
        for case in self.tools[index].generator.typical().to_vec() {
            for linking in linkings.clone() {
                self.running_server().await?;
                let call = self.tool_call(index, &case, linking);
                if tried.contains(&call.arguments) || !self.tools[index].is_worth_sending(&call) {
                    continue;
                }
                tried.push(call.arguments.clone());
                if self.send(call, None).await?.observation.has_succeeded() {
                    return self.learn_from_repeating(index).await;
                }
            }
        }
        Ok(())
    }

    async fn learn_from_repeating(&mut self, index: usize) -> Explored {
        if self.tools[index].is_read_only {
            return Ok(());
        }
        if self.tools[index].is_destructive {
            return self.replenish(index).await;
        }
        let second = self.repeat_good_call(index, Linking::AsLearnt).await?;
        if second.is_some_and(|sent| !sent.observation.has_succeeded()) {
            self.tools[index].needs_new_names = true;
            let third = self.repeat_good_call(index, Linking::AsLearnt).await?;
            self.tools[index].needs_new_names = third.is_some_and(|sent| sent.observation.has_succeeded());
        }
        Ok(())
    }

    pub(super) async fn send_systematic_cases(&mut self) -> Explored {
        for index in self.in_safe_order() {
            self.show_progress("the systematic cases", &self.tools[index].name);
            let mut has_its_things = false;
            for case in self.tools[index].generator.systematic() {
                if !has_its_things {
                    self.replenish(index).await?;
                }
                let sent = self.call_tool(index, &case, Linking::AsLearnt).await?;
                let tool = &self.tools[index];
                // A tool that writes may have used its thing up, or left it in a state that it refuses.
                has_its_things = self.server.is_some()
                    && (tool.is_read_only
                        || sent.as_ref().is_none_or(|sent| !sent.observation.has_succeeded()));
                if let Some(sent) = sent.filter(|sent| {
                    sent.observation.has_succeeded() && !tool.is_read_only && !tool.is_destructive
                }) {
                    for reader in self.readers_after(index).into_iter().take(MAX_READ_BACKS) {
                        self.repeat_good_call(reader, Linking::Preferring(sent.number)).await?;
                    }
                }
            }
        }
        Ok(())
    }

    /// The read-only tools that can show what this one has written, as they work on the same things.
    fn readers_after(&self, writer: usize) -> Vec<usize> {
        let related = [self.producers_of(writer), vec![writer]].concat();
        let is_reader = |index: &usize| {
            self.tools[*index].is_read_only
                && self.producers_of(*index).iter().any(|producer| related.contains(producer))
        };
        (0..self.tools.len()).filter(is_reader).collect()
    }

    /// The readers come last, so that they meet all the odd data.
    pub(super) async fn send_random_cases(&mut self) -> Explored {
        let mut order = self.in_safe_order();
        order.sort_by_key(|index| self.tools[*index].is_read_only);
        for index in order {
            self.show_progress("the random cases", &self.tools[index].name);
            self.replenish(index).await?;
            for _ in 0..self.judge.audit.options.runs {
                self.send_random_case(index).await?;
            }
        }
        Ok(())
    }

    pub(super) async fn send_random_case(&mut self, index: usize) -> Explored {
        let tool = &mut self.tools[index];
        let case = tool.generator.random(&mut tool.rng);
        self.call_tool(index, &case, Linking::Random).await.map(drop)
    }

    /// These come last, since a server that takes them may be left with data that breaks other tools.
    pub(super) async fn send_invalid_cases(&mut self) -> Explored {
        for index in self.in_safe_order() {
            self.show_progress("the invalid cases", &self.tools[index].name);
            self.running_server().await?;
            self.replenish(index).await?;
            let case =
                self.good_case(index).unwrap_or_else(|| self.tools[index].generator.typical()[0].clone());
            let valid = self.tool_call(index, &case, Linking::AsLearnt);
            let first_history = self.histories.len();
            for invalid in self.tools[index].generator.invalid(&valid.arguments) {
                self.running_server().await?;
                let mut links = valid.links.clone();
                let is_same_server = self.histories.len() == first_history;
                links.retain(|link| {
                    is_same_server
                        && invalid.arguments.pointer(&link.pointer) == valid.arguments.pointer(&link.pointer)
                });
                let intent = Intent::Invalid { breach: invalid.breach, is_minor: invalid.is_minor };
                let call = self.new_call(valid.operation.clone(), invalid.arguments, links, intent);
                if self.tools[index].is_worth_sending(&call) {
                    self.send(call, None).await?;
                }
            }
        }
        Ok(())
    }
}
