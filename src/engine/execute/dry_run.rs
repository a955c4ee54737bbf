//! `--dry-run`: reports each step as skipped, with what it would send and on which conditions.
//!
//! A variable that only a real run could set is left unset, and so shows as its template.

use futures::future::BoxFuture;

use super::Executor;
use crate::analysis::{ProgramStep, StepPath};
use crate::base::diagnostic::Diagnostic;
use crate::base::value::{Origin, Value, Variables};
use crate::engine::SkipReason;
use crate::engine::evaluate::{LoopItem, ShadowedVariables, forget_captures};
use crate::syntax::Action;

impl<'a> Executor<'a, '_> {
    /// `conditions` describe what the enclosing groups depend on, such as "when count > 0".
    pub(super) fn preview_steps<'s>(
        &'s mut self,
        steps: &'a [ProgramStep],
        parent: &'s StepPath,
        variables: &'s mut Variables,
        conditions: &'s [String],
    ) -> BoxFuture<'s, ()> {
        Box::pin(async move {
            for step in steps {
                let path = step.path.under(parent);
                if step.passes_tag_filter {
                    self.preview_step(step, &path, variables, conditions).await;
                } else {
                    self.skip(step, &path, variables, &SkipReason::NotSelected).await;
                }
            }
        })
    }

    async fn preview_step(
        &mut self,
        step: &'a ProgramStep,
        path: &StepPath,
        variables: &mut Variables,
        conditions: &[String],
    ) {
        let Some(looping) = &step.syntax.looping else {
            return self.preview_item(step, path, variables, conditions).await;
        };
        let evaluator = self.run.evaluator(path, variables);
        let items = if evaluator.can_expand(&looping.items) {
            Some(evaluator.loop_items(looping).await)
        } else {
            None
        };
        let shadowed = ShadowedVariables::take(looping, variables);
        match items {
            None => {
                let for_each = format!("for each {} in {}", looping.variable, looping.items.written_text());
                self.preview_item(step, path, variables, &with_condition(conditions, for_each)).await;
            }
            Some(Ok(items)) if items.is_empty() => {
                self.skip(step, path, variables, &SkipReason::EmptyLoop).await
            }
            Some(Ok(items)) => {
                for (index, item) in items.into_iter().enumerate() {
                    self.enter_loop_item(
                        looping,
                        LoopItem { index, value: item, origin: Origin::Outside },
                        variables,
                    );
                    self.preview_item(step, &path.loop_item(index), variables, conditions).await;
                    self.leave_loop_item();
                }
            }
            Some(Err(error)) => {
                self.fail_before_action(step, path, variables, error).await;
            }
        }
        shadowed.restore(variables);
    }

    async fn preview_item(
        &mut self,
        step: &'a ProgramStep,
        path: &StepPath,
        variables: &mut Variables,
        conditions: &[String],
    ) {
        let mut conditions = conditions.to_vec();
        if let Some(when) = &step.syntax.when {
            let expression = when.config.written_text();
            match self.run.evaluator(path, variables).predict_condition(when).await {
                Some(true) => {}
                None => conditions.push(format!("when {}", expression.trim())),
                Some(false) => {
                    self.skip(step, path, variables, &SkipReason::When(expression)).await;
                    forget_captures(step, variables);
                    return;
                }
            }
        }
        if let Err(error) = self.preview_action(step, path, variables, &conditions).await {
            self.fail_before_action(step, path, variables, error).await;
        }
        forget_captures(step, variables);
    }

    async fn preview_action(
        &mut self,
        step: &'a ProgramStep,
        path: &StepPath,
        variables: &mut Variables,
        conditions: &[String],
    ) -> Result<(), Diagnostic> {
        let evaluator = self.run.evaluator(path, variables);
        let mut with_save = conditions.to_vec();
        if let Some(file) = &step.syntax.save {
            with_save.push(format!("saved to {}", evaluator.text_or_written(file).await));
        }
        match &step.syntax.action {
            Action::Read(_) => self.skip(step, path, variables, &dry_run_reason(None, &with_save)).await,
            Action::Run(words) => {
                let words = evaluator.expand(words).await?;
                self.skip(step, path, variables, &dry_run_reason(Some(&words), &with_save)).await;
            }
            Action::Call(call) => {
                let args = match &call.args {
                    Some(args) => Some(evaluator.expand(args).await?),
                    None => None,
                };
                self.skip(step, path, variables, &dry_run_reason(args.as_ref(), &with_save)).await;
            }
            Action::Plugin(plugin_use) => {
                let (step_kind, config) = evaluator.configure(plugin_use).await?;
                let unknown_afterwards = evaluator.variables_set_by(step_kind, &config).await;
                self.skip(step, path, variables, &dry_run_reason(Some(&config), &with_save)).await;
                for name in &unknown_afterwards {
                    variables.remove(name);
                }
            }
            Action::Block(_) => {
                let on_failure = with_condition(conditions, "if the block fails".to_owned());
                self.preview_steps(step.body(), path, variables, conditions).await;
                self.preview_steps(step.rescue(), path, variables, &on_failure).await;
                self.preview_steps(step.always(), path, variables, conditions).await;
            }
            Action::Motif(motif) => {
                let mut motif_variables = self.run.scopes.motif_variables(motif, evaluator).await?;
                self.preview_steps(step.body(), path, &mut motif_variables, conditions).await;
            }
        }
        Ok(())
    }
}

fn with_condition(conditions: &[String], another: String) -> Vec<String> {
    [conditions, &[another]].concat()
}

fn dry_run_reason(sent: Option<&Value>, conditions: &[String]) -> SkipReason {
    let mut parts = conditions.to_vec();
    if let Some(sent) = sent {
        parts.insert(0, sent.compact_json().into_owned());
    }
    SkipReason::DryRun(parts.join(", "))
}
