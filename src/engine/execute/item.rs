//! One step, or one item of its loop, from `when` to `expect`.

use std::pin::pin;
use std::time::Duration;

use super::attempt::LastAttempt;
use super::debug::handles_inner_failures;
use super::{ActiveStep, Executor, Outcome, StepOutput};
use crate::analysis::SnapshotMode;
use crate::base::diagnostic::Diagnostic;
use crate::base::sync::lock;
use crate::base::value::{Value, Variables};
use crate::engine::evaluate::{ExpandedAction, set_variable, warn_if_weak_secret};
use crate::engine::failure::{FailureKind, StepFailure};
use crate::engine::response::StepResponse;
use crate::engine::{Event, FailureHandling, SkipReason, StepExecution, StepInfo, StepOutcome};
use crate::mcp::ToolResult;
use crate::syntax::{Action, Call, Step};

/// A server's stderr may reach us just after the reply that it explains.
const STDERR_WAIT: Duration = Duration::from_millis(1);

pub enum ItemResult {
    /// Its `when` was false.
    Skipped,
    /// An earlier failure or an interrupt kept it from starting.
    NotStarted,
    Ran {
        outcome: Outcome,
        output: Option<Value>,
    },
}

/// What `grab`, `echo` and `expect` made of an action's output.
#[derive(Default)]
pub struct CheckedOutput {
    /// The output after the grab. It is `None` if there was no output or the grab failed.
    pub output: Option<Value>,
    pub errors: Vec<Diagnostic>,
}

/// What came of an action and its checks.
#[derive(Default)]
pub struct ActionTry {
    attempt: LastAttempt,
    /// That of the action itself.
    pub failure: Option<StepFailure>,
    /// The output before any grab.
    received: Option<Value>,
    checked: CheckedOutput,
}

impl ActionTry {
    pub fn failed(failure: StepFailure) -> Self {
        Self { failure: Some(failure), ..Self::default() }
    }

    pub fn has_failed(&self) -> bool {
        self.failure.is_some() || !self.checked.errors.is_empty()
    }

    /// Adds a note to the last error.
    pub fn note(&mut self, label: &'static str, text: String) {
        match (self.checked.errors.pop(), &mut self.failure) {
            (Some(error), _) => self.checked.errors.push(error.note(label, text)),
            (None, Some(failure)) => failure.note(label, text),
            (None, None) => {}
        }
    }
}

impl<'a> Executor<'a, '_> {
    pub(super) async fn run_item(&mut self, item: &ActiveStep<'a>, variables: &mut Variables) -> ItemResult {
        let ActiveStep { step, path, .. } = item;
        self.last_output = None;
        if let Some(when) = &step.syntax.when {
            match self.run.evaluator(path, variables).condition(when).await {
                Ok(true) => {}
                Ok(false) => {
                    self.skip(step, path, variables, &SkipReason::When(when.config.written_text())).await;
                    return ItemResult::Skipped;
                }
                Err(error) => {
                    forget_echoes(&step.syntax, variables);
                    let outcome = self.fail_before_action(step, path, variables, error).await;
                    return ItemResult::Ran { outcome, output: None };
                }
            }
        }
        self.run_action_and_checks(item, variables).await
    }

    async fn run_action_and_checks(
        &mut self,
        item: &ActiveStep<'a>,
        variables: &mut Variables,
    ) -> ItemResult {
        let ActiveStep { step, path, .. } = item;
        let evaluator = self.run.evaluator(path, variables);
        let action = evaluator.action(step).await;
        let info = evaluator.step_info(step, &action, &self.loop_labels).await;
        if !step.is_group() {
            let sets_secret = step.syntax.captures().any(|name| self.run.program.rondo.is_secret(name));
            self.run.context.emit(&Event::StepStarted { path, name: &info.name, sets_secret });
        }

        let started = self.clock.now();
        let tried = match &step.syntax.action {
            Action::Call(call @ Call { generate: Some(generate), .. }) => {
                Box::pin(self.try_generated_cases(item, &action, call, generate, variables)).await
            }
            _ => self.try_action(item, &action, variables).await,
        };
        let ActionTry { mut attempt, mut failure, received, mut checked } = tried;
        match &checked.output {
            Some(output) => self.mask_if_collected_as_secret(&step.syntax, output),
            None => forget_echoes(&step.syntax, variables),
        }
        if self.keeps_output {
            let server_error = failure.as_ref().filter(|failure| failure.kind == FailureKind::ServerError);
            let value =
                received.clone().or_else(|| server_error?.output()).or_else(|| attempt.output.clone());
            self.last_output = value.map(|value| StepOutput { value, response: attempt.response.clone() });
        }
        let successful_output = if failure.is_none() { received.as_ref() } else { None };
        let duration = self.clock.now() - started;
        self.check_snapshot(item, successful_output, &attempt.response, &mut checked.errors).await;
        if let (Some(path), Some(output), None) = (&step.syntax.save, &checked.output, &failure)
            && checked.errors.is_empty()
        {
            let saved =
                Box::pin(self.run.save_output(item, path, output, &attempt.response, variables)).await;
            checked.errors.extend(saved.err());
        }
        if !checked.errors.is_empty() {
            let failure =
                failure.get_or_insert_with(|| StepFailure::with_all(FailureKind::Permanent, Vec::new()));
            failure.diagnostics.append(&mut checked.errors);
        }

        let execution = StepExecution {
            duration,
            finished_at: None,
            attempts: attempt.number,
            sent: attempt.response.arguments.clone(),
            received,
            result: attempt.response.result.take(),
        };
        let outcome = match failure {
            Some(failure) => self.record_failure(item, info, failure, &attempt, execution).await,
            None => {
                // A group is reported through its steps, unless it has checks of its own.
                if !step.is_group() || !step.syntax.expect.is_empty() {
                    self.record(
                        path,
                        info,
                        StepOutcome::Passed { output: checked.output.clone() },
                        execution,
                    );
                }
                Outcome::Passed
            }
        };
        ItemResult::Ran { outcome, output: checked.output }
    }

    /// Runs the action with its retries, and then the checks on its output. Nothing is reported yet.
    pub(super) async fn try_action(
        &mut self,
        item: &ActiveStep<'a>,
        action: &ExpandedAction<'_>,
        variables: &mut Variables,
    ) -> ActionTry {
        let mut attempt = LastAttempt::default();
        let handlers = usize::from(handles_inner_failures(item.step));
        self.open_handlers += handlers;
        let failure = self.run_attempts(item, action, variables, &mut attempt).await.err();
        self.open_handlers -= handlers;
        // The first call may have failed before it reached its server.
        if !self.run.plugins_loaded.initialized() {
            let _pause = self.clock.pause();
            Box::pin(self.run.load_plugins()).await;
        }
        let received = match &failure {
            None => attempt.output.clone(),
            Some(failure) if self.may_ignore_failure(item) => failure.output(),
            Some(_) => None,
        };

        // After a failure there is no deadline, because the text of an ignored timeout still has to reach `echo`.
        let deadline = if failure.is_none() && !item.step.is_group() { attempt.deadline } else { None };
        let mut checked = CheckedOutput::default();
        if let Some(received) = &received {
            let checks = pin!(self.check_output(item, received, &attempt.response, variables));
            match self.until_deadline(deadline, checks).await {
                Ok(result) => checked = result,
                Err(timed_out) => checked.errors.push(timed_out),
            }
        }
        ActionTry { attempt, failure, received, checked }
    }

    /// `ignore_errors` does not cover an interrupt, or the timeout of a group that the step is in.
    fn may_ignore_failure(&self, item: &ActiveStep) -> bool {
        item.step.syntax.ignore_errors && !self.run.interrupts(item.step) && !self.is_overdue(item.limits)
    }

    /// Runs `grab`, `echo` and `expect`.
    pub(super) async fn check_output(
        &self,
        item: &ActiveStep<'_>,
        received: &Value,
        response: &StepResponse,
        variables: &mut Variables,
    ) -> CheckedOutput {
        let step = &item.step.syntax;
        let evaluator = self.run.evaluator(&item.path, variables).with_response(response);
        let output = match evaluator.grab(&step.grab, received).await {
            Ok(output) => output,
            Err(error) => return CheckedOutput { output: None, errors: vec![error] },
        };
        let mut echoes = Vec::new();
        let mut errors = Vec::new();
        for echo in &step.echo {
            match evaluator.grab(&echo.grab, &output).await {
                Ok(value) => echoes.push((&echo.name, value)),
                Err(error) => errors.push(error),
            }
        }
        forget_echoes(step, variables);
        for (name, value) in echoes {
            warn_if_weak_secret(&self.run.program.rondo, self.run.context, name, &value);
            set_variable(&self.run.program.rondo, variables, name, value);
        }
        let evaluator = self.run.evaluator(&item.path, variables).with_response(response);
        errors.extend(evaluator.run_checks(&step.expect, &output).await);
        CheckedOutput { output: Some(output), errors }
    }

    /// An item is reported before its loop ends and `collect` sets the variable, so it is masked here.
    fn mask_if_collected_as_secret(&self, step: &Step, output: &Value) {
        if let Some(name) = &step.collect
            && self.run.program.rondo.is_secret(name)
        {
            output.mark_secret();
        }
    }

    /// `output` is `None` if the action failed. A mismatch is put in front of the other `errors`.
    async fn check_snapshot(
        &mut self,
        item: &ActiveStep<'a>,
        output: Option<&Value>,
        response: &StepResponse,
        errors: &mut Vec<Diagnostic>,
    ) {
        let Some(policy) = &item.step.snapshot else { return };
        // The outputs under one `result` are told apart only by their order.
        if item.step.syntax.result.as_ref().is_some_and(|result| result.len() > 1) {
            self.wait_for_earlier_branches().await;
        }
        let mut snapshots = lock(&self.run.snapshots);
        let has_failed = output.is_none() || !errors.is_empty();
        if has_failed && !self.may_ignore_failure(item) {
            snapshots.mark_cut_short(item.step);
        }
        if let Some(output) = output
            && let Err(mismatch) = snapshots.add(item.step, &item.path, policy.rules(), output, response)
            && policy.mode == SnapshotMode::Compare
        {
            errors.insert(0, mismatch);
        }
    }

    async fn record_failure(
        &mut self,
        item: &ActiveStep<'_>,
        info: StepInfo,
        mut failure: StepFailure,
        attempt: &LastAttempt,
        execution: StepExecution,
    ) -> Outcome {
        let mut handled = None;
        if self.may_ignore_failure(item) {
            handled = Some(FailureHandling::Ignored);
            self.handle_failures_in(&item.path, FailureHandling::Ignored);
        }
        if failure.kind != FailureKind::InnerStep {
            self.add_call_details(&mut failure, attempt).await;
            if item.step.from.is_none() && execution.result.as_ref().is_some_and(has_object_in_each_block) {
                failure.note(
                    "help",
                    "each content block is a JSON object, and `from: blocks` gives them as a list",
                );
            }
            let is_unreachable = failure.kind == FailureKind::Unreachable;
            let diagnostics = failure.into_diagnostics_at(&item.step.syntax.action_span);
            self.record(
                &item.path,
                info,
                StepOutcome::Failed { diagnostics, handled, is_unreachable },
                execution,
            );
        }
        if handled.is_some() { Outcome::Passed } else { Outcome::Failed }
    }

    /// Adds what was sent and received, so that the failure can be understood without running again.
    async fn add_call_details(&self, failure: &mut StepFailure, attempt: &LastAttempt) {
        if let Some(arguments) = &attempt.response.arguments {
            failure.note("sent", arguments.compact_json());
        }
        let received = match failure.kind {
            // The message quotes the error's text already, unless it had to be shortened.
            FailureKind::ServerError => {
                failure.output().filter(|text| !failure.message().contains(&*text.text()))
            }
            _ => attempt.output.clone(),
        };
        if let Some(received) = received {
            failure.note("received", received.text());
        }
        if let Some(server) = attempt.response.server {
            tokio::time::sleep(STDERR_WAIT).await;
            if let Some(stderr) = self.run.servers.all()[server].stderr_since(attempt.response.stderr_start) {
                failure.note("stderr", stderr);
            }
        }
    }
}

fn forget_echoes(step: &Step, variables: &mut Variables) {
    for echo in &step.echo {
        variables.remove(echo.name.as_str());
    }
}

fn has_object_in_each_block(result: &Value) -> bool {
    ToolResult::read(result).is_ok_and(|result| result.has_object_in_each_block())
}
