//! A step's action, under its `timeout` and as often as its `retry` says.

use std::time::Duration;

use super::call::Caller;
use super::checks::Expectation;
use super::event::{Event, FailureHandling};
use super::failure::{Cause, Failure};
use super::frame::{Deadline, Frame};
use super::item::Item;
use super::plugin_step::PluginStep;
use super::response::Response;
use super::scope::Scope;
use super::{Player, answers};
use crate::base::value::Value;
use crate::syntax::{Action, Step};

/// How many attempts were made, and what the last one got.
#[derive(Default)]
pub struct Attempts {
    pub count: u32,
    pub deadline: Option<Deadline>,
    pub response: Response,
    pub output: Option<Value>,
}

impl<'a> Player<'a> {
    /// A block gives no output.
    pub(super) async fn attempt(
        &mut self,
        item: &Item<'a>,
        scope: &mut Scope,
        attempts: &mut Attempts,
    ) -> Result<Option<Value>, Failure> {
        let (step, engine) = (item.step, self.engine);
        let evaluator = engine.evaluator(scope, None);
        let expectation = evaluator.expectation(step).await?;
        let timeout = match &step.timeout {
            Some(timeout) => Some(evaluator.setting(timeout).await?),
            None => item.frame.default_timeout.filter(|_| !step.is_group()),
        };
        let frame = timeout.map_or(item.frame, |timeout| item.frame.with_timeout(timeout, engine));
        let (retries, mut delay, backoff) = match &step.retry {
            Some(retry) => (
                evaluator.setting(&retry.retries).await?,
                evaluator.setting(&retry.delay).await?,
                evaluator.setting(&retry.backoff).await?,
            ),
            None => (0, Duration::ZERO, 1.0),
        };
        let (mark, first_take) = (self.ledger.mark(), self.takes.mark());
        loop {
            let failure = match self.once(item, frame, expectation, scope, attempts).await {
                Ok(()) => return Ok(attempts.output.clone()),
                Err(failure) if attempts.count > retries || !failure.is_worth_retrying() => {
                    return Err(failure);
                }
                Err(failure) => failure,
            };
            engine.emit(&Event::Retrying { attempt: attempts.count, delay, because: failure.message() });
            let pause = async {
                tokio::time::sleep(delay).await;
                Ok(())
            };
            if let Err(mut stopped) = frame.limit(engine, pause).await {
                stopped.note("last try", failure.message());
                return Err(stopped);
            }
            self.ledger.handle_since(mark, FailureHandling::Rescued);
            self.takes.rewind(first_take);
            engine.band.servers.iter().for_each(|server| server.allow_another_start());
            delay = Duration::try_from_secs_f64(delay.as_secs_f64() * backoff).unwrap_or(Duration::MAX);
        }
    }

    async fn once(
        &mut self,
        item: &Item<'a>,
        frame: Frame<'a>,
        expectation: Expectation,
        scope: &mut Scope,
        attempts: &mut Attempts,
    ) -> Result<(), Failure> {
        let engine = self.engine;
        *attempts = Attempts {
            count: attempts.count.saturating_add(1),
            deadline: frame.deadline,
            ..Attempts::default()
        };
        attempts.response.answers = engine.evaluator(scope, None).answers(item.step).await?;
        let started = engine.clock.now();
        let caller = Caller { engine, frame, response: &mut attempts.response };
        let outcome = match &item.step.action {
            Action::Call(call) => {
                frame.limit(engine, { caller }.call(call, scope, expectation)).await.map(Some)
            }
            Action::Plugin(used) => frame.limit(engine, PluginStep::run(used, caller, scope)).await.map(Some),
            // These are not given up as a whole: their members are, and then `always` still runs.
            Action::Block(block) => self.block(block, scope, frame, item.frame).await.map(|()| None),
            Action::Motif(motif) => self.motif(motif, scope, frame).await,
        };
        attempts.response.duration.get_or_insert_with(|| engine.clock.now() - started);
        attempts.response.is_error |= outcome.is_err();
        attempts.output = match outcome {
            Err(failure) if failure.cause == Cause::Answered && expectation != Expectation::Success => {
                failure.output()
            }
            outcome => outcome?,
        };
        if let Some(unused) = answers::unused(item.step, &attempts.response.answers) {
            return Err(Failure::new(Cause::Transient, unused));
        }
        self.until(item.step, scope, attempts).await
    }

    async fn until(&self, step: &Step, scope: &Scope, attempts: &Attempts) -> Result<(), Failure> {
        let evaluator = self.engine.evaluator(scope, Some(&attempts.response));
        let mut unmet =
            evaluator.failures(step.until(), attempts.output.as_ref().unwrap_or(&Value::NULL)).await;
        for diagnostic in &mut unmet {
            diagnostic.message = format!("`until` does not hold: {}", diagnostic.message);
        }
        if unmet.is_empty() { Ok(()) } else { Err(Failure::of(Cause::Transient, unmet)) }
    }
}
