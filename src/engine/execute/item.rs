//! One step, or one item of its loop, from `when` to `expect`.

use std::time::Duration;

use super::attempt::Attempts;
use super::event::{Event, FailureHandling, SkipReason, StepExecution, StepOutcome};
use super::failure::{Cause, Failure};
use super::frame::Frame;
use super::response::Response;
use super::scope::Scope;
use super::{Player, Snapshots};
use crate::base::diagnostic::Diagnostic;
use crate::base::value::Value;
use crate::syntax::{Action, Step};

/// A server's last words may reach us just after the reply that they explain.
const TIME_FOR_STDERR: Duration = Duration::from_millis(1);

pub struct Item<'a> {
    pub step: &'a Step,
    pub frame: Frame<'a>,
}

/// An item that was not skipped.
pub struct Played {
    /// Whether the run may go on.
    pub held: bool,
    pub output: Option<Value>,
}

impl<'a> Player<'a> {
    /// `None` where `when` skips it.
    pub(super) async fn item(&mut self, item: &Item<'a>, scope: &mut Scope) -> Option<Played> {
        if let Some(when) = &item.step.when {
            match self.engine.evaluator(scope, None).holds(when).await {
                Ok(true) => {}
                Ok(false) => {
                    self.skip(item, scope, &SkipReason::When(when.config.written_text())).await;
                    return None;
                }
                Err(fault) => {
                    forget_echoes(item.step, scope);
                    return Some(Played { held: self.fail_early(item, scope, fault).await, output: None });
                }
            }
        }
        Some(self.play(item, scope).await)
    }

    async fn play(&mut self, item: &Item<'a>, scope: &mut Scope) -> Played {
        let (step, engine) = (item.step, self.engine);
        let identity = self.identify(item, scope).await;
        if !step.is_group() {
            let sets_secret = step.captures().any(|name| engine.rondo.is_secret(name));
            engine.emit(&Event::StepStarted { name: &identity.name, sets_secret });
        }
        let (started, mark) = (engine.clock.now(), self.ledger.mark());
        let mut attempts = Attempts::default();
        let outcome = self.attempt(item, scope, &mut attempts).await;

        // The timeout of a block round this step is the block's to ignore.
        let may_ignore =
            || step.ignore_errors && !item.frame.is_interrupted(engine) && !item.frame.is_overdue(engine);
        let (received, mut failure) = match outcome {
            Ok(output) => (output, None),
            Err(failure) => (failure.output().filter(|_| may_ignore()), Some(failure)),
        };
        // After a timeout the error's text still has to reach `echo`.
        let deadline = attempts.deadline.filter(|_| failure.is_none() && !step.is_group());
        let digesting = async { Ok(self.digest(step, received.as_ref(), &attempts.response, scope).await) };
        let digested = Frame { deadline, is_shielded: true, ..item.frame }.limit(engine, digesting).await;
        let (output, mut unmet) = digested.unwrap_or_else(|overdue| (None, overdue.diagnostics));
        // An item is reported before its loop has ended and `collect` is set.
        output
            .iter()
            .filter(|_| step.collect.as_ref().is_some_and(|name| engine.rondo.is_secret(name)))
            .for_each(Value::mark_secret);
        if output.is_none() {
            forget_echoes(step, scope);
        }
        if item.frame.takes_snapshot(step) {
            let is_looped = !self.loop_items.is_empty();
            let taken = received.as_ref().filter(|_| failure.is_none());
            let drift =
                taken.and_then(|output| self.takes.add(step, output, item.frame.snapshot_rules, is_looped));
            if (!unmet.is_empty() || failure.is_some()) && !may_ignore() {
                self.takes.spoil(step);
            }
            unmet.splice(0..0, drift.filter(|_| item.frame.snapshots == Snapshots::Compare));
        }
        if !unmet.is_empty() {
            failure
                .get_or_insert_with(|| Failure::of(Cause::Permanent, Vec::new()))
                .diagnostics
                .extend(unmet);
        }
        let execution = StepExecution {
            duration: engine.clock.now() - started,
            attempts: attempts.count,
            sent: attempts.response.arguments.clone(),
            received,
            result: attempts.response.result.take(),
        };

        let Some(mut failure) = failure else {
            // A block or a motif speaks through its members, unless it has checks of its own.
            if !step.is_group() || !step.expect.is_empty() {
                self.ledger.record(identity, StepOutcome::Passed { output: output.clone() }, execution);
            }
            return Played { held: true, output };
        };
        let handled = may_ignore().then_some(FailureHandling::Ignored);
        if let Some(how) = handled {
            self.ledger.handle_since(mark, how);
        }
        if failure.cause != Cause::Member {
            self.explain(&mut failure, &attempts).await;
            let is_unreachable = failure.cause == Cause::Unreachable;
            let diagnostics = failure.at(&step.action_span).diagnostics;
            self.ledger.record(
                identity,
                StepOutcome::Failed { diagnostics, handled, is_unreachable },
                execution,
            );
        }
        Played { held: handled.is_some(), output }
    }

    /// `grab`, `echo` and `expect`. It gives the output after the grab, and all that failed.
    async fn digest(
        &self,
        step: &Step,
        received: Option<&Value>,
        response: &Response,
        scope: &mut Scope,
    ) -> (Option<Value>, Vec<Diagnostic>) {
        let evaluator = self.engine.evaluator(scope, Some(response));
        let Some(received) = received else { return (None, Vec::new()) };
        let output = match evaluator.must_grab(&step.grab, received).await {
            Ok(output) => output,
            Err(miss) => return (None, vec![miss]),
        };
        let (mut echoes, mut failures) = (Vec::new(), Vec::new());
        for echo in &step.echo {
            match evaluator.must_grab(&echo.grab, &output).await {
                Ok(value) => echoes.push((echo.name.value.clone(), value)),
                Err(miss) => failures.push(miss),
            }
        }
        forget_echoes(step, scope);
        echoes.into_iter().for_each(|(name, value)| self.engine.set(scope, name, value));
        failures.extend(self.engine.evaluator(scope, Some(response)).failures(&step.expect, &output).await);
        (Some(output), failures)
    }

    /// Adds what it takes to understand a failure without running again.
    async fn explain(&self, failure: &mut Failure, attempts: &Attempts) {
        let response = &attempts.response;
        if let Some(arguments) = &response.arguments {
            failure.note("sent", arguments.compact_json());
        }
        let received = match failure.cause {
            // The message quotes the error's text already, unless it had to be cut short.
            Cause::Answered => failure.output().filter(|text| !failure.message().contains(&*text.text())),
            _ => attempts.output.clone(),
        };
        if let Some(received) = received {
            failure.note("received", received.text());
        }
        let Some(server) = response.server else { return };
        tokio::time::sleep(TIME_FOR_STDERR).await;
        if let Some(tail) = self.engine.band.servers[server].stderr.take() {
            failure.note("stderr", tail);
        }
    }

    /// For a `loop` or a `when` that cannot be worked out. It gives whether the run may go on.
    pub(super) async fn fail_early(&mut self, item: &Item<'a>, scope: &Scope, fault: Diagnostic) -> bool {
        if let Some(plan) = &mut self.plan {
            plan.diagnostics.extend((!item.step.ignore_errors).then_some(fault));
            return true;
        }
        let handled = item.step.ignore_errors.then_some(FailureHandling::Ignored);
        let outcome = StepOutcome::Failed { diagnostics: vec![fault], handled, is_unreachable: false };
        self.ledger.record(self.identify(item, scope).await, outcome, StepExecution::default());
        handled.is_some()
    }

    /// Reports a step as skipped, or each step inside it.
    pub(super) async fn skip(&mut self, item: &Item<'a>, scope: &Scope, reason: &SkipReason) {
        match reason {
            _ if !item.frame.takes_snapshot(item.step) => {}
            SkipReason::EmptyLoop => self.takes.add_none(item.step),
            SkipReason::AfterFailure | SkipReason::Interrupted => self.takes.spoil(item.step),
            SkipReason::NotSelected => self.takes.thin(item.step),
            SkipReason::When(_) | SkipReason::DryRun(_) => {}
        }
        if !item.step.is_group() {
            return self.ledger.record(
                self.identify(item, scope).await,
                StepOutcome::Skipped(reason.clone()),
                StepExecution::default(),
            );
        }
        let motif_scope = Scope::default();
        let (scope, frame) = match &item.step.action {
            Action::Motif(motif) => (&motif_scope, item.frame.in_file(&motif.rondo)),
            _ => (scope, item.frame),
        };
        for step in item.step.members() {
            let reason = if item.frame.standing.selects(step) { reason } else { &SkipReason::NotSelected };
            Box::pin(self.skip(&Item { step, frame: frame.within(step, self.engine) }, scope, reason)).await;
        }
    }
}

fn forget_echoes(step: &Step, scope: &mut Scope) {
    for echo in &step.echo {
        scope.remove(echo.name.as_str());
    }
}
