//! Timeouts and interrupts.

use std::pin::Pin;
use std::time::Duration;

use super::Executor;
use crate::analysis::ProgramStep;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::engine::failure::{FailureKind, StepFailure};

/// The time limits that a step inherits. They may come from templates, so they are not in the program.
#[derive(Clone, Copy, Default)]
pub struct TimeLimits {
    /// The `timeout` of the step's file, or else of the file that uses it as a motif.
    pub default_timeout: Option<Duration>,
    /// The earliest deadline of the step and the groups that it is in.
    pub deadline: Option<Deadline>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Deadline {
    /// A time on the executor's clock.
    at: Duration,
    /// The `timeout` that set it, for the error message.
    timeout: Duration,
}

impl Executor<'_, '_> {
    /// Adds a timeout that starts now.
    pub(super) fn with_timeout(&self, limits: TimeLimits, timeout: Duration) -> TimeLimits {
        let own = Deadline { at: self.clock.now() + timeout, timeout };
        TimeLimits { deadline: Some(limits.deadline.map_or(own, |outer| outer.min(own))), ..limits }
    }

    pub(super) fn is_overdue(&self, limits: TimeLimits) -> bool {
        limits.deadline.is_some_and(|deadline| self.clock.now() >= deadline.at)
    }

    /// Abandons `work` at the deadline. It is pinned by the caller, as moving it here would copy all its state.
    pub(super) async fn until_deadline<T>(
        &self,
        deadline: Option<Deadline>,
        work: Pin<&mut impl Future<Output = T>>,
    ) -> Result<T, Diagnostic> {
        tokio::select! {
            biased;
            timed_out = self.expiry(deadline) => Err(timed_out),
            result = work => Ok(result),
        }
    }

    /// Abandons `work` at the deadline, or on an interrupt unless the step is in an `always`.
    pub(super) async fn until_deadline_or_interrupt<T>(
        &self,
        step: &ProgramStep,
        deadline: Option<Deadline>,
        work: Pin<&mut impl Future<Output = Result<T, StepFailure>>>,
    ) -> Result<T, StepFailure> {
        tokio::select! {
            biased;
            () = self.run.context.cancellation.interrupt.cancelled(), if !step.is_cleanup => {
                let interrupted = Diagnostic::error(Code::Interrupted, "interrupted");
                Err(StepFailure::new(FailureKind::Interrupted, interrupted))
            }
            timed_out = self.expiry(deadline) => Err(timed_out.into()),
            result = work => result,
        }
    }

    /// Waits for the deadline, and returns the error for it. Without a deadline it never returns.
    async fn expiry(&self, deadline: Option<Deadline>) -> Diagnostic {
        let Some(Deadline { at, timeout }) = deadline else { return std::future::pending().await };
        self.clock.wait_until(at).await;
        Diagnostic::error(Code::Timeout, format!("timed out after {timeout:?}"))
    }
}
