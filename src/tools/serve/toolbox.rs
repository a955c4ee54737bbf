//! The calls to a set of tools: their places, their time, and their end.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rmcp::model::CallToolResult;
use serde_json::Value as Json;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::tool::{Call, RondoTool, failure};
use crate::base::secrets;
use crate::report::{Console, DIM, GREEN, OutputOptions, RED, Verbosity, format_duration, one_line};

/// For the `always` steps of a call that was cancelled or ran out of time.
const TIME_TO_CLEAN_UP: Duration = Duration::from_secs(30);
/// For the last replies to leave.
const LAST_WORDS: Duration = Duration::from_millis(200);

pub struct Limits {
    pub timeout: Duration,
    pub max_concurrent: usize,
    pub is_fresh: bool,
}

pub struct Toolbox {
    pub(super) tools: Vec<RondoTool>,
    limits: Limits,
    places: Semaphore,
    calls: TaskTracker,
    /// Interrupts every call.
    interrupt: CancellationToken,
    console: Arc<Console>,
    detail: OutputOptions,
}

impl Toolbox {
    pub fn new(tools: Vec<RondoTool>, limits: Limits, console: &Arc<Console>, detail: OutputOptions) -> Self {
        let (places, calls, interrupt) =
            (Semaphore::new(limits.max_concurrent), TaskTracker::new(), CancellationToken::new());
        Self { tools, limits, places, calls, interrupt, console: console.clone(), detail }
    }

    /// Takes no more calls and lets those that are under way finish, or interrupts them when `hurry` comes.
    pub async fn wind_down(&self, hurry: impl Future<Output = ()>) {
        self.places.close();
        self.calls.close();
        let was_busy = !self.calls.is_empty();
        tokio::select! {
            () = self.calls.wait() => {}
            () = hurry => self.interrupt.cancel(),
        }
        self.calls.wait().await;
        futures::future::join_all(self.tools.iter().map(|tool| tool.pool.close())).await;
        if was_busy {
            tokio::time::sleep(LAST_WORDS).await;
        }
    }

    pub(super) async fn call(
        &'static self,
        tool: &'static RondoTool,
        arguments: Json,
        cancelled: CancellationToken,
    ) -> CallToolResult {
        let started = Instant::now();
        let result = self.play(tool, arguments, cancelled).await;
        self.log(&tool.definition.name, &result, started.elapsed());
        result
    }

    async fn play(
        &'static self,
        tool: &'static RondoTool,
        arguments: Json,
        cancelled: CancellationToken,
    ) -> CallToolResult {
        if let Some(refusal) = tool.refuse(&arguments) {
            return failure(&refusal);
        }
        let (interrupt, stop) = (self.interrupt.child_token(), CancellationToken::new());
        let _if_given_up = interrupt.clone().drop_guard();
        let (console, is_fresh) = (self.console.clone(), self.limits.is_fresh);
        let call = Call {
            arguments: arguments.into(),
            interrupt: interrupt.clone(),
            stop: stop.clone(),
            is_fresh,
            console,
            detail: self.detail,
        };
        let play = async {
            let place = self.places.acquire().await.ok()?;
            // In a task of its own, its `always` steps outlast the request.
            let played = self.calls.spawn(async move {
                let _place = place;
                let overdue = async {
                    interrupt.cancelled().await;
                    tokio::time::sleep(TIME_TO_CLEAN_UP).await;
                    stop.cancel();
                    std::future::pending().await
                };
                tokio::select! { result = secrets::with_run_scope(tool.call(call)) => result, never = overdue => never }
            });
            played.await.ok()
        };
        match cancelled.run_until_cancelled(tokio::time::timeout(self.limits.timeout, play)).await {
            Some(Ok(Some(result))) => result,
            Some(Ok(None)) => failure("The server is stopping."),
            Some(Err(_)) => failure(&format!("The call timed out after {:?}.", self.limits.timeout)),
            None => failure("The call was cancelled."),
        }
    }

    fn log(&self, name: &str, result: &CallToolResult, duration: Duration) {
        let (name, time) = (one_line(name), format_duration(duration));
        match result
            .content
            .first()
            .and_then(|block| block.as_text())
            .filter(|_| result.is_error == Some(true))
        {
            Some(why) => self.console.err(&format!(
                "{RED}✗{RED:#} {name} {DIM}{time}{DIM:#} {}\n",
                one_line(why.text.lines().next().unwrap_or_default())
            )),
            None if self.detail.verbosity == Verbosity::Quiet => {}
            None => self.console.err(&format!("{GREEN}✓{GREEN:#} {name} {DIM}{time}{DIM:#}\n")),
        }
    }
}
