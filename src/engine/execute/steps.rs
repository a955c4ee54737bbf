//! Lists of steps, and loops.

use futures::future::BoxFuture;

use super::Player;
use super::event::SkipReason;
use super::frame::Frame;
use super::item::{Item, Played};
use super::scope::Scope;
use crate::base::diagnostic::Diagnostic;
use crate::base::value::{Value, shorten};
use crate::syntax::{Action, Loop, Step};

const LABEL_CHARACTERS: usize = 40;

impl<'a> Player<'a> {
    /// Whether no failure is left standing.
    pub(super) fn steps<'s>(
        &'s mut self,
        steps: &'a [Step],
        scope: &'s mut Scope,
        frame: Frame<'a>,
    ) -> BoxFuture<'s, bool> {
        Box::pin(async move {
            let mut held = true;
            for step in steps {
                let item = Item { step, frame: frame.within(step, self.engine) };
                if !frame.standing.selects(step) {
                    // It is no part of the run, so its variables stay, and `-e` can stand in for it.
                    self.skip(&item, scope, &SkipReason::NotSelected).await;
                } else if let Some(reason) = self.reason_to_stop(held, &frame) {
                    held = false;
                    self.skip(&item, scope, &reason).await;
                    forget_captures(&item, scope);
                } else {
                    held &= self.step(&item, scope).await;
                }
            }
            held
        })
    }

    fn reason_to_stop(&self, held: bool, frame: &Frame) -> Option<SkipReason> {
        if frame.is_interrupted(self.engine) {
            return Some(SkipReason::Interrupted);
        }
        (!held && !frame.goes_on_after_failure()).then_some(SkipReason::AfterFailure)
    }

    async fn step(&mut self, item: &Item<'a>, scope: &mut Scope) -> bool {
        let mut tally =
            Tally { held: true, has_run: false, collected: item.step.collect.as_ref().map(|_| Vec::new()) };
        match &item.step.looping {
            None => tally.add(self.item(item, scope).await),
            Some(looping) => match self.items(looping, scope).await {
                Ok(values) if values.is_empty() => self.skip(item, scope, &SkipReason::EmptyLoop).await,
                Ok(values) => self.repeat(item, looping, values, scope, &mut tally).await,
                Err(mistake) => {
                    (tally.held, tally.collected) = (self.fail_early(item, scope, mistake).await, None)
                }
            },
        }
        // In a loop the last item that ran wins, so one that is passed over takes nothing away.
        if !tally.has_run {
            forget_captures(item, scope);
        }
        if let Some((name, outputs)) = item.step.collect.as_ref().zip(tally.collected) {
            self.engine.set(scope, name.value.clone(), outputs.into_iter().collect());
        }
        tally.held
    }

    pub(super) async fn items(&self, looping: &Loop, scope: &Scope) -> Result<Vec<Value>, Diagnostic> {
        let value = self.engine.evaluator(scope, None).expand(&looping.items).await?;
        Loop::items_of(&value).map_err(|error| error.at(&looping.items.span))
    }

    async fn repeat(
        &mut self,
        item: &Item<'a>,
        looping: &Loop,
        values: Vec<Value>,
        scope: &mut Scope,
        tally: &mut Tally,
    ) {
        let hidden = Hidden::by(looping, scope);
        for (index, value) in values.into_iter().enumerate() {
            self.enter_item(looping, index, value, scope);
            match self.reason_to_stop(tally.held, &item.frame) {
                Some(reason) => {
                    tally.held = false;
                    self.skip(item, scope, &reason).await;
                }
                None => tally.add(self.item(item, scope).await),
            }
            self.loop_items.pop();
        }
        hidden.restore(scope);
    }

    pub(super) fn enter_item(&mut self, looping: &Loop, index: usize, value: Value, scope: &mut Scope) {
        self.engine.set(scope, looping.variable.clone(), value.clone());
        self.loop_items.push(shorten(&value.text(), LABEL_CHARACTERS).into_owned());
        scope.insert(Loop::INDEX.to_owned(), (index as u64).into());
    }
}

/// How a step's items have gone so far.
struct Tally {
    held: bool,
    has_run: bool,
    collected: Option<Vec<Value>>,
}

impl Tally {
    fn add(&mut self, played: Option<Played>) {
        let Some(Played { held, output }) = played else { return };
        (self.held, self.has_run) = (self.held && held, true);
        if let Some(collected) = &mut self.collected {
            collected.extend(output);
        }
    }
}

/// A step that gave no output leaves its variables unset, never stale.
pub fn forget_captures(item: &Item, scope: &mut Scope) {
    for name in item.step.captures() {
        scope.remove(name.as_str());
    }
    if let Action::Block(_) = item.step.action {
        let standing = item.frame.standing;
        for step in item.step.members().filter(|step| standing.selects(step)) {
            forget_captures(
                &Item { step, frame: Frame { standing: standing.within(step), ..item.frame } },
                scope,
            );
        }
    }
}

/// The variables that a loop's own stand in front of.
pub struct Hidden([(String, Option<Value>); 2]);

impl Hidden {
    pub fn by(looping: &Loop, scope: &mut Scope) -> Self {
        Self([looping.variable.as_str(), Loop::INDEX].map(|name| (name.to_owned(), scope.remove(name))))
    }

    pub fn restore(self, scope: &mut Scope) {
        for (name, outer) in self.0 {
            scope.remove(&name);
            if let Some(outer) = outer {
                scope.insert(name, outer);
            }
        }
    }
}
