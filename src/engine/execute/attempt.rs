//! Running a step's action under its `timeout`, as often as its `retry` says.

use std::pin::pin;
use std::time::Duration;

use super::call::ServerCaller;
use super::files::read_file;
use super::limits::{Deadline, TimeLimits};
use super::plugin_step::run_plugin_step;
use super::{ActiveStep, Executor};
use crate::base::diagnostic::Diagnostic;
use crate::base::sync::lock;
use crate::base::value::{Value, Variables};
use crate::engine::evaluate::{Evaluator, ExpandedAction, Expectation, unused_answer_error};
use crate::engine::failure::{FailureKind, StepFailure};
use crate::engine::response::StepResponse;
use crate::engine::{Event, FailureHandling};
use crate::syntax::{CallKind, InjectedFault, Retry};

/// What the latest attempt got. A failed step is reported with it.
#[derive(Default)]
pub struct LastAttempt {
    /// Counted from 1. It is 0 if the step failed before its first attempt.
    pub number: u32,
    pub deadline: Option<Deadline>,
    pub response: StepResponse,
    /// A block has no output.
    pub output: Option<Value>,
}

/// What is the same for all attempts of a step.
struct AttemptSettings<'s> {
    action: &'s ExpandedAction<'s>,
    expectation: Expectation,
    /// They include the step's own timeout, which covers all attempts together.
    limits: TimeLimits,
}

/// A step's `retry`, with its templates expanded.
struct RetrySchedule {
    retries: u32,
    next_delay: Duration,
    backoff: f64,
}

impl<'a> Executor<'a, '_> {
    pub(super) async fn run_attempts(
        &mut self,
        item: &ActiveStep<'a>,
        action: &ExpandedAction<'_>,
        variables: &mut Variables,
        attempt: &mut LastAttempt,
    ) -> Result<(), StepFailure> {
        let step = item.step;
        let evaluator = self.run.evaluator(&item.path, variables);
        let expectation = evaluator.expectation(&step.syntax).await?;
        let timeout = match &step.syntax.timeout {
            Some(timeout) => Some(evaluator.setting(timeout).await?),
            // A file's timeout is for each step inside a group, and not for the group as a whole.
            None if step.is_group() => None,
            None => item.limits.default_timeout,
        };
        let limits = timeout.map_or(item.limits, |timeout| self.with_timeout(item.limits, timeout));
        let settings = AttemptSettings { action, expectation, limits };
        let mut schedule = RetrySchedule::new(step.syntax.retry.as_deref(), evaluator).await?;
        loop {
            let Err(failure) = self.run_attempt(item, &settings, variables, attempt).await else {
                return Ok(());
            };
            if attempt.number > schedule.retries
                || !failure.is_worth_retrying()
                || self.is_stopped_by_other_branch(step)
            {
                return Err(failure);
            }
            let delay = schedule.take_delay();
            let because = failure.message();
            self.run.context.emit(&Event::Retrying {
                path: &item.path,
                attempt: attempt.number,
                delay,
                because,
            });
            let wait = async {
                tokio::time::sleep(delay).await;
                Ok(())
            };
            if let Err(mut stopped) =
                self.until_deadline_or_interrupt(step, limits.deadline, pin!(wait)).await
            {
                stopped.note("last try", because);
                return Err(stopped);
            }
            self.undo_failed_attempt(item);
        }
    }

    fn undo_failed_attempt(&mut self, item: &ActiveStep) {
        if item.step.is_group() {
            self.handle_failures_in(&item.path, FailureHandling::Rescued);
            lock(&self.run.snapshots).forget_outputs_in(&item.path);
        }
        for server in self.run.servers.all() {
            server.allow_another_start();
        }
    }

    async fn run_attempt(
        &mut self,
        item: &ActiveStep<'a>,
        settings: &AttemptSettings<'_>,
        variables: &mut Variables,
        attempt: &mut LastAttempt,
    ) -> Result<(), StepFailure> {
        let step = &item.step.syntax;
        *attempt = LastAttempt {
            number: attempt.number.saturating_add(1),
            deadline: settings.limits.deadline,
            ..LastAttempt::default()
        };
        attempt.response.unused_answers = self.run.evaluator(&item.path, variables).answers(step).await?;

        let started = self.clock.now();
        let result = self.run_action(item, settings, variables, &mut attempt.response).await;
        attempt.response.duration.get_or_insert_with(|| self.clock.now() - started);
        attempt.response.is_error |= result.is_err();
        let evaluator = self.run.evaluator(&item.path, variables).with_response(&attempt.response);
        // A wrong question says more than whatever the server made of the answer.
        let wrong_questions = evaluator.check_questions(step, &attempt.response.answered).await;
        if !wrong_questions.is_empty() {
            return Err(StepFailure::with_all(FailureKind::Permanent, wrong_questions));
        }
        let is_negative_test = settings.expectation != Expectation::Success;
        attempt.output = match result {
            Ok(output) => output,
            Err(failure) if failure.kind == FailureKind::ServerError && is_negative_test => failure.output(),
            Err(failure) => return Err(failure),
        };
        if let Some(error) = unused_answer_error(step, &attempt.response.unused_answers) {
            return Err(StepFailure::new(FailureKind::Transient, error));
        }
        self.check_until(item, variables, attempt).await
    }

    async fn run_action(
        &mut self,
        item: &ActiveStep<'a>,
        settings: &AttemptSettings<'_>,
        variables: &mut Variables,
        response: &mut StepResponse,
    ) -> Result<Option<Value>, StepFailure> {
        let AttemptSettings { action, expectation, limits } = *settings;
        let deadline = limits.deadline;
        let generated = self.generated_arguments.clone();
        match action {
            ExpandedAction::Call { call, target } => {
                let mut caller =
                    ServerCaller { run: self.run, clock: &self.clock, item, deadline, response, generated };
                let mut output = {
                    let work = pin!(caller.call(call, target, variables, expectation));
                    self.until_deadline_or_interrupt(item.step, deadline, work).await
                };
                if let (CallKind::WaitFor, Ok(method), Err(failure)) = (call.kind, target, &mut output) {
                    caller.explain_timeout(method, failure);
                }
                let output = output?;
                Ok(if call.fault == Some(InjectedFault::Cancel) { None } else { Some(output) })
            }
            ExpandedAction::Plugin(plugin_use) => {
                let caller =
                    ServerCaller { run: self.run, clock: &self.clock, item, deadline, response, generated };
                let mut work = Box::pin(run_plugin_step(plugin_use, caller, variables));
                self.until_deadline_or_interrupt(item.step, deadline, work.as_mut()).await.map(Some)
            }
            ExpandedAction::Read(read) => {
                let mut work = Box::pin(read_file(read, self.run.evaluator(&item.path, variables)));
                self.until_deadline_or_interrupt(item.step, deadline, work.as_mut()).await.map(Some)
            }
            ExpandedAction::Run(words) => {
                let mut work = Box::pin(self.run.run_command(item, words, variables, deadline, response));
                self.until_deadline_or_interrupt(item.step, deadline, work.as_mut()).await.map(Some)
            }
            // A group is not abandoned as a whole. Its steps are, so that `always` still runs.
            ExpandedAction::Block(block) => {
                self.run_block(item, block, variables, limits).await.map(|()| None)
            }
            ExpandedAction::Motif(motif) => self.run_motif(item, motif, variables, limits).await,
        }
    }

    async fn check_until(
        &self,
        item: &ActiveStep<'_>,
        variables: &Variables,
        attempt: &LastAttempt,
    ) -> Result<(), StepFailure> {
        if item.step.syntax.until().is_empty() {
            return Ok(());
        }
        let evaluator = self.run.evaluator(&item.path, variables).with_response(&attempt.response);
        let output = attempt.output.clone().unwrap_or(Value::NULL);
        let mut errors = evaluator.run_checks(item.step.syntax.until(), &output).await;
        if errors.is_empty() {
            return Ok(());
        }
        for error in &mut errors {
            error.message = format!("`until` does not hold: {}", error.message);
        }
        Err(StepFailure::with_all(FailureKind::Transient, errors))
    }
}

impl RetrySchedule {
    async fn new(retry: Option<&Retry>, evaluator: Evaluator<'_>) -> Result<Self, Diagnostic> {
        let Some(retry) = retry else {
            return Ok(Self { retries: 0, next_delay: Duration::ZERO, backoff: 1.0 });
        };
        Ok(Self {
            retries: evaluator.setting(&retry.retries).await?,
            next_delay: evaluator.setting(&retry.delay).await?,
            backoff: evaluator.setting(&retry.backoff).await?,
        })
    }

    fn take_delay(&mut self) -> Duration {
        let delay = self.next_delay;
        self.next_delay =
            Duration::try_from_secs_f64(delay.as_secs_f64() * self.backoff).unwrap_or(Duration::MAX);
        delay
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_delay_grows_by_the_backoff_and_does_not_overflow() {
        let mut doubling = RetrySchedule { retries: 3, next_delay: Duration::from_secs(1), backoff: 2.0 };
        assert_eq!([(); 3].map(|()| doubling.take_delay().as_secs()), [1, 2, 4]);

        let mut huge = RetrySchedule { backoff: 1e300, ..doubling };
        huge.take_delay();
        assert_eq!(huge.take_delay(), Duration::MAX);
    }
}
