//! Checking that read-only and idempotent tools change nothing, by reading before and after each.

use serde_json::Value as Json;

use super::arguments::Linking;
use super::{Explored, Explorer};
use crate::tools::audit::call::{AuditCall, Intent, Reread};
use crate::tools::audit::rules::{changed_parts, comparable};

const MAX_READERS: usize = 10;
/// How many of a tool's first cases are checked besides its good one, since an option may be what writes.
const MAX_OTHER_CASES: usize = 8;

impl Explorer<'_> {
    pub(super) async fn check_hints(&mut self) -> Explored {
        for index in self.in_safe_order() {
            let tool = &self.tools[index];
            let Some(good_case) = self.good_case(index).filter(|_| tool.is_read_only || tool.is_idempotent)
            else {
                continue;
            };
            self.show_progress("the hints", &tool.name);
            let readers = self.readers_for(index);
            for reader in readers.iter().take(MAX_READERS) {
                self.read_around(index, &good_case, *reader).await?;
            }
            let has_option_set = |case: &Json| {
                case.as_object().is_some_and(|fields| fields.values().any(|value| *value == true))
            };
            let other_cases = self.tools[index].generator.systematic().into_iter().filter(has_option_set);
            for case in other_cases.take(MAX_OTHER_CASES).collect::<Vec<_>>() {
                for reader in readers.iter().take(3) {
                    self.read_around(index, &case, *reader).await?;
                }
            }
        }
        Ok(())
    }

    /// The other read-only tools that have succeeded. Those that work on the same things come first.
    fn readers_for(&self, suspect: usize) -> Vec<usize> {
        let own_producers = self.producers_of(suspect);
        let is_reader = |index: &usize| {
            *index != suspect && self.tools[*index].is_read_only && self.tools[*index].good.is_some()
        };
        let mut readers: Vec<usize> = (0..self.tools.len()).filter(is_reader).collect();
        readers.sort_by_key(|reader| {
            let shares_producer = self
                .producers_of(*reader)
                .iter()
                .any(|producer| own_producers.contains(producer) || *producer == suspect);
            let argument_count =
                self.good_case(*reader).and_then(|case| case.as_object().map(serde_json::Map::len));
            (!shares_producer && argument_count != Some(0), argument_count)
        });
        readers
    }

    /// Reads twice, to learn what changes by itself. It then calls the suspect, and reads once more.
    async fn read_around(&mut self, suspect: usize, case: &Json, reader: usize) -> Explored {
        self.running_server().await?;
        self.replenish(reader).await?;
        self.replenish(suspect).await?;
        self.running_server().await?;
        let between = self.tool_call(suspect, case, Linking::AsLearnt);
        if !self.tools[suspect].is_worth_sending(&between) {
            return Ok(());
        }
        let mut linking =
            between.links.first().map_or(Linking::AsLearnt, |link| Linking::Preferring(link.from));
        let mut repeats = None;
        if !self.tools[suspect].is_read_only {
            let first = self.renumbered(&between);
            let first = self.send(first, None).await?;
            if !first.observation.has_succeeded() {
                return Ok(());
            }
            repeats = Some(first.number);
            if between.links.is_empty() {
                linking = Linking::Preferring(first.number);
            }
        }
        let Some(read) = self.good_case(reader).map(|case| self.tool_call(reader, &case, linking)) else {
            return Ok(());
        };
        let mut reads = Vec::new();
        for _ in 0..2 {
            let call = self.renumbered(&read);
            if !self.tools[reader].is_worth_sending(&call) {
                return Ok(());
            }
            let sent = self.send(call, None).await?;
            let Some(output) = sent.observation.output() else { return Ok(()) };
            reads.push((sent.number, comparable(&output)));
        }
        let (first_read, output) = &reads[1];
        self.tools[reader].volatile.extend(changed_parts(&reads[0].1, output));

        let between = self.renumbered(&between);
        let sent = self.send(between, None).await?;
        if !sent.observation.is_fatal() {
            let tool_between = self.tools[suspect].name.clone();
            let reread = Reread {
                first_read: *first_read,
                between: sent.number,
                tool_between,
                repeats,
                volatile: self.tools[reader].volatile.clone(),
            };
            let call = AuditCall { intent: Intent::Reread(reread), ..self.renumbered(&read) };
            self.send(call, Some(output)).await?;
        }
        Ok(())
    }

    fn renumbered(&mut self, call: &AuditCall) -> AuditCall {
        self.new_call(call.operation.clone(), call.arguments.clone(), call.links.clone(), Intent::Valid)
    }
}
