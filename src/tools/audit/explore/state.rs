//! Checking that read-only and idempotent tools change nothing, by reading before and after each.

use serde_json::Value as Json;

use super::arguments::Linking;
use super::{Explored, Explorer};
use crate::schema::name_words;
use crate::tools::audit::call::{AuditCall, Intent, Reread};
use crate::tools::audit::rules::{changed_parts, comparable};

const MAX_READERS: usize = 10;
const MAX_READERS_OF_OPTION: usize = 4;
/// How many of a tool's cases are checked besides its good one, since an option may be what writes.
const MAX_OTHER_CASES: usize = 10;

struct HintCheck {
    suspect: usize,
    case: Json,
    reader: usize,
    has_option_set: bool,
}

impl Explorer<'_> {
    pub(super) async fn check_hints(&mut self) -> Explored {
        let mut checks = Vec::new();
        for index in self.in_safe_order() {
            if self.tools[index].is_read_only || self.tools[index].is_idempotent {
                checks.extend(self.hint_checks(index));
            }
        }
        // Each check makes things, and a list may show only its first few.
        checks.sort_by_key(|check| (check.has_option_set, !self.producers_of(check.reader).is_empty()));
        self.make_checks(checks).await
    }

    /// An option such as `purge` may write only once there are things in other states than their first.
    pub(super) async fn check_options_that_may_write(&mut self) -> Explored {
        let sweepers = (0..self.tools.len())
            .filter(|index| self.tools[*index].is_read_only && self.producers_of(*index).is_empty());
        let mut checks: Vec<HintCheck> = sweepers.flat_map(|index| self.hint_checks(index)).collect();
        checks.retain(|check| check.has_option_set && self.producers_of(check.reader).is_empty());
        self.make_checks(checks).await
    }

    fn hint_checks(&self, suspect: usize) -> Vec<HintCheck> {
        let readers = self.readers_for(suspect);
        let mut checks = Vec::new();
        for (number, case) in
            self.cases_of_each_choice(suspect).into_iter().take(1 + MAX_OTHER_CASES).enumerate()
        {
            let has_option_set = number > 0;
            let readers =
                readers.iter().take(if has_option_set { MAX_READERS_OF_OPTION } else { MAX_READERS });
            checks.extend(readers.map(|&reader| HintCheck {
                suspect,
                case: case.clone(),
                reader,
                has_option_set,
            }));
        }
        checks
    }

    async fn make_checks(&mut self, checks: Vec<HintCheck>) -> Explored {
        for check in checks {
            self.show_progress("the hints", &self.tools[check.suspect].name);
            self.read_around(check.suspect, &check.case, check.reader).await?;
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
            let subject = |index: usize| name_words(&self.tools[index].name).pop();
            let is_related = shares_producer || subject(*reader) == subject(suspect);
            (!is_related, argument_count != Some(0), argument_count)
        });
        readers
    }

    /// Reads twice, to learn what changes by itself. It then calls the suspect, and reads once more.
    async fn read_around(&mut self, suspect: usize, case: &Json, reader: usize) -> Explored {
        self.running_server().await?;
        if self.producers_of(reader) != self.producers_of(suspect) {
            self.replenish(reader).await?;
        }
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
        let Some(read) = self.good_case(reader).map(|case| self.with_largest_page(reader, &case)) else {
            return Ok(());
        };
        let read = self.tool_call(reader, &read, linking);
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
