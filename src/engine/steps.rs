//! Lists of steps, and loops.

use futures::future::BoxFuture;

use super::Player;
use super::event::Skip;
use super::frame::Frame;
use super::item::{Item, Played};
use super::scope::Scope;
use crate::diagnostic::Diagnostic;
use crate::rondo::{Action, Loop, Step};
use crate::value::Value;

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
                let reason = if frame.standing.selects(step) {
                    self.reason_to_stop(held, &frame)
                } else {
                    Some(Skip::NotSelected)
                };
                let item = Item { step, frame: frame.within(step, self.engine), label: None };
                match reason {
                    Some(reason) => {
                        held &= reason != Skip::Interrupted;
                        self.skip(&item, scope, &reason).await;
                    }
                    None => held &= self.step(item, scope).await,
                }
            }
            held
        })
    }

    fn reason_to_stop(&self, held: bool, frame: &Frame) -> Option<Skip> {
        if frame.is_interrupted(self.engine) {
            return Some(Skip::Interrupted);
        }
        (!held && !frame.goes_on_after_failure()).then_some(Skip::AfterFailure)
    }

    async fn step(&mut self, item: Item<'a>, scope: &mut Scope) -> bool {
        let step = item.step;
        let mut outputs = Vec::new();
        let held = match &step.looping {
            None => {
                let Played { held, output } = self.item(&item, scope).await;
                outputs.extend(output);
                held
            }
            Some(looping) => match self.items(looping, scope).await {
                Ok(values) if values.is_empty() => {
                    self.skip(&item, scope, &Skip::EmptyLoop).await;
                    true
                }
                Ok(values) => self.repeat(item, looping, values, scope, &mut outputs).await,
                Err(mistake) => {
                    forget_captures(step, scope);
                    return self.fail_early(&item, scope, mistake).await;
                }
            },
        };
        if let Some(name) = &step.collect {
            scope.insert(name.value.clone(), outputs.into_iter().collect());
        }
        held
    }

    pub(super) async fn items(&self, looping: &Loop, scope: &Scope) -> Result<Vec<Value>, Diagnostic> {
        let value = self.engine.evaluator(scope, None).expand(&looping.items).await?;
        Loop::items_of(&value).map_err(|message| Diagnostic::error(message).at(&looping.items.span))
    }

    async fn repeat(
        &mut self,
        mut item: Item<'a>,
        looping: &Loop,
        values: Vec<Value>,
        scope: &mut Scope,
        outputs: &mut Vec<Value>,
    ) -> bool {
        let hidden = Hidden::by(looping, scope);
        let mut held = true;
        // In a loop the last item that ran wins, so one that is passed over takes nothing away.
        let mut last_echoes = Vec::new();
        for (index, value) in values.into_iter().enumerate() {
            item.label = Some(Item::label_for(&value));
            enter_item(looping, index, value, scope);
            let played = match self.reason_to_stop(held, &item.frame) {
                Some(reason) => {
                    self.skip(&item, scope, &reason).await;
                    Played { held: reason != Skip::Interrupted, output: None }
                }
                None => self.item(&item, scope).await,
            };
            if played.output.is_some() || !played.held {
                last_echoes = item
                    .step
                    .echo
                    .iter()
                    .filter_map(|echo| {
                        Some((echo.name.value.clone(), scope.get(echo.name.as_str())?.clone()))
                    })
                    .collect();
            } else {
                scope.extend(last_echoes.iter().cloned());
            }
            held &= played.held;
            outputs.extend(played.output.filter(|_| item.step.collect.is_some()));
        }
        hidden.restore(scope);
        held
    }

    /// Reports a step as skipped, or each step inside it.
    pub(super) async fn skip(&mut self, item: &Item<'a>, scope: &mut Scope, reason: &Skip) {
        let step = item.step;
        // A step that the tags leave out is no part of the run, and `-e` may stand in for it.
        if *reason != Skip::NotSelected {
            forget_captures(step, scope);
        }
        if !step.is_group() {
            return self.report_skip(item, scope, reason).await;
        }
        let mut motif_scope = Scope::new();
        let scope = if let Action::Motif(_) = step.action { &mut motif_scope } else { scope };
        for member in step.members() {
            let reason = if item.frame.standing.selects(member) { reason } else { &Skip::NotSelected };
            let member = Item {
                step: member,
                frame: item.frame.within(member, self.engine),
                label: item.label.clone(),
            };
            Box::pin(self.skip(&member, scope, reason)).await;
        }
    }
}

/// A step that gave no output leaves its variables unset, never stale.
pub fn forget_captures(step: &Step, scope: &mut Scope) {
    for name in step.captures() {
        scope.remove(name.as_str());
    }
}

pub fn enter_item(looping: &Loop, index: usize, value: Value, scope: &mut Scope) {
    scope.insert(looping.variable.clone(), value);
    scope.insert(Loop::INDEX.to_owned(), serde_json::Value::from(index).into());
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
            scope.extend(outer.map(|outer| (name, outer)));
        }
    }
}
