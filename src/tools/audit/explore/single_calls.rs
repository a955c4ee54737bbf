//! Trying each tool by itself: first to get in, then with systematic, random and invalid cases.

use serde_json::Value as Json;

use super::arguments::Linking;
use super::{Explored, Explorer};
use crate::schema::scalars_in;
use crate::tools::audit::call::{CallNumber, Intent};

/// Each round can get one tool further along a chain, such as from a notebook to a note to a comment.
const MAX_ROUNDS: usize = 4;
const MAX_CANDIDATE_RANKS: usize = 3;
const MAX_READ_BACKS: usize = 5;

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
            for case in [self.tools[index].generator.systematic(), self.cases_of_all_choices(index)].concat()
            {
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
                    self.read_back(index, &case, sent.number).await?;
                }
            }
        }
        Ok(())
    }

    /// Odd text may break only one form of a reader's output, so it is read with each option.
    async fn read_back(&mut self, writer: usize, case: &Json, write: CallNumber) -> Explored {
        let is_odd = |text: &str| {
            !text.chars().all(|character| character.is_ascii_alphanumeric() || " -_.".contains(character))
        };
        let has_odd_text = scalars_in(case).iter().any(|(_, value)| value.as_str().is_some_and(is_odd));
        let mut readers = self.tools_after(writer);
        readers.retain(|index| self.tools[*index].is_read_only);
        for reader in readers.into_iter().take(MAX_READ_BACKS) {
            for read in
                self.cases_of_each_choice(reader).iter().take(if has_odd_text { MAX_READ_BACKS } else { 1 })
            {
                self.call_tool(reader, read, Linking::Preferring(write)).await?;
            }
        }
        Ok(())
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
        let is_write = !tool.is_read_only && !tool.is_destructive;
        let sent = self.call_tool(index, &case, Linking::Random).await?;
        match sent.filter(|sent| is_write && sent.observation.has_succeeded()) {
            Some(sent) => self.read_back(index, &case, sent.number).await,
            None => Ok(()),
        }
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
