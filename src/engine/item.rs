//! One step, or one item of its loop, from `when` to `expect`.

use std::time::Duration;

use super::Player;
use super::attempt::Attempts;
use super::event::{Event, Handling, Outcome, Skip, StepReport};
use super::failure::{Cause, Failure};
use super::frame::Frame;
use super::response::Response;
use super::scope::Scope;
use crate::diagnostic::Diagnostic;
use crate::rondo::{Action, CallKind, Step};
use crate::value::{Value, shorten};

/// A server's last words may reach us just after the reply that they explain.
const TIME_FOR_STDERR: Duration = Duration::from_millis(1);

pub struct Item<'a> {
    pub step: &'a Step,
    pub frame: Frame<'a>,
    /// Which item of a loop this is.
    pub label: Option<String>,
}

pub struct Played {
    /// Whether the run may go on.
    pub held: bool,
    pub output: Option<Value>,
}

impl Item<'_> {
    pub fn label_for(value: &Value) -> String {
        shorten(&value.text(), 40).into_owned()
    }
}

impl<'a> Player<'a> {
    pub(super) async fn item(&mut self, item: &Item<'a>, scope: &mut Scope) -> Played {
        let (step, engine) = (item.step, self.engine);
        if let Some(when) = &step.when {
            match engine.evaluator(scope, None).holds(when).await {
                Ok(true) => {}
                Ok(false) => {
                    self.skip(item, scope, &Skip::When(when.config.written_text())).await;
                    return Played { held: true, output: None };
                }
                Err(fault) => {
                    forget_echoes(step, scope);
                    return Played { held: self.fail_early(item, scope, fault).await, output: None };
                }
            }
        }
        let mut report = self.blank_report(item, scope).await;
        if !step.is_group() {
            engine.emit(&Event::StepStarted { name: &report.name });
        }
        let (started, mark) = (engine.clock.now(), self.ledger.mark());
        let mut attempts = Attempts::default();
        let outcome = self.attempt(item, scope, &mut attempts).await;
        (report.duration, report.attempts) = (engine.clock.now() - started, attempts.count);

        // The timeout of a block round this step is the block's to ignore.
        let is_ignored =
            step.ignore_errors && !item.frame.is_interrupted(engine) && !item.frame.is_overdue(engine);
        let (received, mut failure) = match outcome {
            Ok(output) => (output, None),
            Err(failure) => (failure.output().filter(|_| is_ignored), Some(failure)),
        };
        let (output, unmet) = self.digest(step, received.as_ref(), &attempts.response, scope).await;
        if !unmet.is_empty() {
            failure.get_or_insert_with(|| Failure::of(Cause::Lasting, Vec::new())).diagnostics.extend(unmet);
        }

        let Some(mut failure) = failure else {
            // A block or a motif speaks through its members, unless it has checks of its own.
            if !step.is_group() || !step.expect.is_empty() {
                self.record(report, Outcome::Passed { output: output.clone() }, false);
            }
            return Played { held: true, output };
        };
        if is_ignored {
            self.ledger.handle_since(mark, Handling::Ignored);
        }
        if failure.cause != Cause::Member {
            self.explain(&mut failure, &attempts).await;
            let is_unreachable = failure.cause == Cause::Unreachable;
            let diagnostics = failure.at(&step.action_span).diagnostics;
            self.record(
                report,
                Outcome::Failed { diagnostics, handled: is_ignored.then_some(Handling::Ignored) },
                is_unreachable,
            );
        }
        Played { held: is_ignored, output }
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
        let grabbed = match received {
            Some(received) => evaluator.must_grab(&step.grab, received).await.map_err(|miss| vec![miss]),
            None => Err(Vec::new()),
        };
        let output = match grabbed {
            Ok(output) => output,
            Err(failures) => {
                forget_echoes(step, scope);
                return (None, failures);
            }
        };
        let (mut echoes, mut failures) = (Vec::new(), Vec::new());
        for echo in &step.echo {
            match evaluator.must_grab(&echo.grab, &output).await {
                Ok(value) => echoes.push((echo.name.value.clone(), value)),
                Err(miss) => failures.push(miss),
            }
        }
        forget_echoes(step, scope);
        scope.extend(echoes);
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
        received.into_iter().for_each(|received| failure.note("received", received.text()));
        if let Some(server) = response.server {
            tokio::time::sleep(TIME_FOR_STDERR).await;
            self.engine.servers[server]
                .stderr
                .take()
                .into_iter()
                .for_each(|tail| failure.note("stderr", tail));
        }
    }

    /// For a `loop` or a `when` that cannot be worked out. It gives whether the run may go on.
    pub(super) async fn fail_early(&mut self, item: &Item<'a>, scope: &Scope, fault: Diagnostic) -> bool {
        let report = self.blank_report(item, scope).await;
        let handled = item.step.ignore_errors.then_some(Handling::Ignored);
        self.record(report, Outcome::Failed { diagnostics: vec![fault], handled }, false);
        handled.is_some()
    }

    pub(super) async fn report_skip(&mut self, item: &Item<'a>, scope: &Scope, reason: &Skip) {
        let report = self.blank_report(item, scope).await;
        self.record(report, Outcome::Skipped(reason.clone()), false);
    }

    fn record(&mut self, report: StepReport, outcome: Outcome, is_unreachable: bool) {
        self.ledger.record(&StepReport { id: self.ledger.next_id(), outcome, ..report }, is_unreachable);
    }

    /// Says which step this is, and nothing yet of how it went.
    async fn blank_report(&self, item: &Item<'a>, scope: &Scope) -> StepReport {
        let (step, evaluator) = (item.step, self.engine.evaluator(scope, None));
        let (mut tool, mut resource) = (None, None);
        let action = match &step.action {
            Action::Call(call) => match (call.kind, evaluator.text_or_written(&call.target).await) {
                (CallKind::Tool, name) => tool.insert(name).clone(),
                (CallKind::Resource, uri) => resource.insert(uri).clone(),
                (kind, target) => format!("{} {target}", kind.key()).trim_end().to_owned(),
            },
            Action::Plugin(used) => used.name.value.clone(),
            Action::Block(_) => "block".to_owned(),
            Action::Motif(motif) => motif.path.clone(),
        };
        let (mut name, action) = match &step.name {
            Some(name) => (evaluator.text_or_written(name).await, Some(action)),
            None => (action, None),
        };
        // A name with a template in it tells the items apart already.
        if let Some(label) =
            item.label.as_ref().filter(|_| step.name.as_ref().is_none_or(|name| name.fixed().is_some()))
        {
            name = format!("{name} [{label}]");
        }
        let server = self.engine.rondo.servers.get(item.frame.server).filter(|_| self.uses_server(step));
        StepReport {
            id: 0,
            name,
            action,
            server: server.map(|server| server.key.value.clone()),
            tool,
            resource,
            span: step.span.clone(),
            outcome: Outcome::Passed { output: None },
            duration: Duration::ZERO,
            attempts: 0,
        }
    }

    fn uses_server(&self, step: &Step) -> bool {
        match &step.action {
            Action::Call(_) => true,
            Action::Plugin(used) => self
                .engine
                .stage
                .registry
                .find(crate::plugin::Kind::Step, &used.name)
                .is_ok_and(|kind| kind.uses_server),
            Action::Block(_) | Action::Motif(_) => false,
        }
    }
}

fn forget_echoes(step: &Step, scope: &mut Scope) {
    for echo in &step.echo {
        scope.remove(echo.name.as_str());
    }
}
