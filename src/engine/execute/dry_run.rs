//! `--dry-run`: what each step would do. A value that only a run could give is left out of the
//! scope, and so shows as its template.

use futures::future::BoxFuture;

use super::Player;
use super::event::SkipReason;
use super::frame::Frame;
use super::item::Item;
use super::scope::Scope;
use super::steps::{Hidden, forget_captures};
use crate::base::diagnostic::Diagnostic;
use crate::plugin::WordKind;
use crate::syntax::{Action, PluginUse, Step};

impl<'a> Player<'a> {
    /// `conditions` are what the steps round these depend on.
    pub(super) fn preview<'s>(
        &'s mut self,
        steps: &'a [Step],
        scope: &'s mut Scope,
        frame: Frame<'a>,
        conditions: Vec<String>,
    ) -> BoxFuture<'s, ()> {
        Box::pin(async move {
            for step in steps {
                let item = Item { step, frame: frame.within(step, self.engine) };
                if frame.standing.selects(step) {
                    self.preview_step(&item, scope, conditions.clone()).await;
                } else {
                    self.skip(&item, scope, &SkipReason::NotSelected).await;
                }
            }
        })
    }

    async fn preview_step(&mut self, item: &Item<'a>, scope: &mut Scope, mut conditions: Vec<String>) {
        let Some(looping) = &item.step.looping else {
            return self.preview_item(item, scope, conditions).await;
        };
        let is_known = self.engine.evaluator(scope, None).knows(&looping.items);
        let items = self.items(looping, scope).await;
        let hidden = Hidden::by(looping, scope);
        match items {
            _ if !is_known => {
                conditions.push(format!("for each {} in {}", looping.variable, looping.items.written_text()));
                self.preview_item(item, scope, conditions).await;
            }
            Ok(values) if values.is_empty() && self.plan.is_some() => {
                self.preview_item(item, scope, conditions).await
            }
            Ok(values) if values.is_empty() => self.skip(item, scope, &SkipReason::EmptyLoop).await,
            Ok(values) => {
                for (index, value) in values.into_iter().enumerate() {
                    self.enter_item(looping, index, value, scope);
                    self.preview_item(item, scope, conditions.clone()).await;
                    self.loop_items.pop();
                }
            }
            Err(mistake) => _ = self.fail_early(item, scope, mistake).await,
        }
        hidden.restore(scope);
    }

    async fn preview_item(&mut self, item: &Item<'a>, scope: &mut Scope, mut conditions: Vec<String>) {
        let mut skipped = None;
        if let Some(when) = &item.step.when {
            let expression = when.config.written_text();
            match self.foresee(when, scope).await {
                Some(true) => {}
                Some(false) => skipped = Some(SkipReason::When(expression)),
                None => conditions.push(format!("when {}", expression.trim())),
            }
        }
        let previewed = match skipped {
            None => self.preview_action(item, scope, conditions).await,
            // Other values would let it run, so none of these is assumed.
            Some(_) if self.plan.is_some() => {
                self.preview_action(item, &mut Scope::default(), conditions).await
            }
            Some(reason) => {
                self.skip(item, scope, &reason).await;
                Ok(())
            }
        };
        if let Err(mistake) = previewed {
            self.fail_early(item, scope, mistake).await;
        }
        forget_captures(item, scope);
    }

    /// `None` where only a run could tell.
    async fn foresee(&self, when: &PluginUse, scope: &Scope) -> Option<bool> {
        let evaluator = self.engine.evaluator(scope, None);
        let (rule, config) = evaluator.configure(WordKind::Assertion, when).await.ok()?;
        let reads = self.engine.stage.sandbox.inspect(&rule, &config, &evaluator).await.ok()?.reads;
        reads.iter().all(|name| scope.contains(name)).then_some(())?;
        evaluator.holds(when).await.ok()
    }

    async fn preview_action(
        &mut self,
        item: &Item<'a>,
        scope: &mut Scope,
        conditions: Vec<String>,
    ) -> Result<(), Diagnostic> {
        let (stage, evaluator) = (self.engine.stage, self.engine.evaluator(scope, None));
        let mut writes = Vec::new();
        let sent = match &item.step.action {
            Action::Call(call) if self.plan.is_some() => {
                let planned = evaluator.plan(item, call).await?;
                self.plan.get_or_insert_default().calls.push(planned);
                None
            }
            Action::Call(call) => match &call.args {
                Some(args) => Some(evaluator.expand(args).await?),
                None => None,
            },
            Action::Plugin(used) => {
                let (kind, config) = evaluator.configure(WordKind::Step, used).await?;
                writes = stage.sandbox.inspect(&kind, &config, &evaluator).await.unwrap_or_default().writes;
                Some(config)
            }
            Action::Block(block) => {
                let after = Frame { standing: item.frame.standing.after(block), ..item.frame };
                let on_failure =
                    conditions.iter().cloned().chain(["if the block fails".to_owned()]).collect();
                self.preview(&block.steps, scope, item.frame, conditions.clone()).await;
                self.preview(&block.rescue, scope, after, on_failure).await;
                self.preview(&block.always, scope, after, conditions).await;
                return Ok(());
            }
            Action::Motif(motif) => {
                let mut inner = self.motif_scope(motif, scope).await?;
                self.preview(&motif.rondo.steps, &mut inner, item.frame, conditions).await;
                return Ok(());
            }
        };
        let plan: Vec<String> =
            sent.map(|sent| sent.compact_json().into_owned()).into_iter().chain(conditions).collect();
        if self.plan.is_none() {
            self.skip(item, scope, &SkipReason::DryRun(plan.join(", "))).await;
        }
        for name in &writes {
            scope.remove(name);
        }
        Ok(())
    }
}
