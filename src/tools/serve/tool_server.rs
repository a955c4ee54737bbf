//! Running the calls to a set of tools: how many at once, for how long, and what happens at shutdown.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::join_all;
use rmcp::model::CallToolResult;
use serde_json::Value as Json;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::tool::{IncomingCall, RondoTool, ServerReuse, error_result};
use crate::base::secrets;
use crate::base::value::Value;
use crate::engine::Cancellation;
use crate::report::{Console, DIM, GREEN, OutputOptions, RED, Verbosity, format_duration, one_line};

/// How long the `always` steps of a call may take after it was cancelled or timed out.
const CLEANUP_TIMEOUT: Duration = Duration::from_secs(30);
/// How long to wait at shutdown for the last replies to be written.
const FLUSH_DELAY: Duration = Duration::from_millis(200);

pub struct CallOptions {
    /// It includes the time that a call waits for others.
    pub timeout: Duration,
    pub max_concurrent: usize,
    pub server_reuse: ServerReuse,
    pub output: OutputOptions,
}

pub struct ToolServer {
    pub tools: Vec<Arc<RondoTool>>,
    options: CallOptions,
    /// One permit for each call that may run at once.
    permits: Arc<Semaphore>,
    running_calls: TaskTracker,
    interrupt_all: CancellationToken,
    console: Arc<Console>,
}

impl ToolServer {
    pub fn new(tools: Vec<Arc<RondoTool>>, options: CallOptions, console: Arc<Console>) -> Self {
        Self {
            tools,
            permits: Arc::new(Semaphore::new(options.max_concurrent)),
            options,
            running_calls: TaskTracker::new(),
            interrupt_all: CancellationToken::new(),
            console,
        }
    }

    /// Accepts no more calls, and waits for the running ones. They are interrupted if `hurry` is cancelled.
    pub async fn shut_down(&self, hurry: &CancellationToken) {
        self.permits.close();
        self.running_calls.close();
        let was_busy = !self.running_calls.is_empty();
        if hurry.run_until_cancelled(self.running_calls.wait()).await.is_none() {
            self.interrupt_all.cancel();
            self.running_calls.wait().await;
        }
        join_all(self.tools.iter().map(|tool| tool.rondo.servers.close())).await;
        if was_busy {
            tokio::time::sleep(FLUSH_DELAY).await;
        }
    }

    /// `cancelled` is the client's cancellation of this request.
    pub async fn call(
        &self,
        tool: &Arc<RondoTool>,
        arguments: Json,
        cancelled: CancellationToken,
    ) -> CallToolResult {
        let started = Instant::now();
        let result = match tool.check_arguments(&arguments) {
            Ok(()) => self.run_within_limits(tool, arguments.into(), &cancelled).await,
            Err(message) => error_result(&message),
        };
        self.log(&tool.definition.name, &result, started.elapsed());
        result
    }

    async fn run_within_limits(
        &self,
        tool: &Arc<RondoTool>,
        arguments: Value,
        cancelled: &CancellationToken,
    ) -> CallToolResult {
        let call = IncomingCall {
            arguments: arguments.fields().unwrap_or_default(),
            cancellation: Cancellation {
                interrupt: self.interrupt_all.child_token(),
                stop: CancellationToken::new(),
            },
            server_reuse: self.options.server_reuse,
            console: self.console.clone(),
            output: self.options.output,
        };
        // However this function ends, a run that is still going is interrupted.
        let _interrupt_on_drop = call.cancellation.interrupt.clone().drop_guard();
        let timeout = self.options.timeout;
        match cancelled
            .run_until_cancelled(tokio::time::timeout(timeout, self.run_in_turn(tool.clone(), call)))
            .await
        {
            Some(Ok(Some(result))) => result,
            Some(Ok(None)) => error_result("The server is stopping."),
            Some(Err(_)) => error_result(&format!("The call timed out after {timeout:?}.")),
            None => error_result("The call was cancelled."),
        }
    }

    /// Waits for a permit and runs the call. It returns `None` if the server shuts down first.
    async fn run_in_turn(&self, tool: Arc<RondoTool>, call: IncomingCall) -> Option<CallToolResult> {
        let permit = self.permits.clone().acquire_owned().await.ok()?;
        // The run has a task of its own, so that its `always` steps can outlast the request.
        let task = self.running_calls.spawn(async move {
            let _permit = permit;
            let cancellation = call.cancellation.clone();
            tokio::select! {
                result = secrets::with_run_scope(tool.call(call)) => result,
                never = stop_after_cleanup_timeout(cancellation) => match never {},
            }
        });
        task.await.ok()
    }

    fn log(&self, name: &str, result: &CallToolResult, duration: Duration) {
        let label = format!("{} {DIM}{}{DIM:#}", one_line(name), format_duration(duration));
        if result.is_error == Some(true) {
            let message = result.content.first().and_then(|block| block.as_text());
            let first_line = message.and_then(|message| message.text.lines().next()).unwrap_or_default();
            self.console.err(&format!("{RED}✗{RED:#} {label} {}\n", one_line(first_line)));
        } else if self.options.output.verbosity != Verbosity::Quiet {
            self.console.err(&format!("{GREEN}✓{GREEN:#} {label}\n"));
        }
    }
}

async fn stop_after_cleanup_timeout(cancellation: Cancellation) -> std::convert::Infallible {
    cancellation.interrupt.cancelled().await;
    tokio::time::sleep(CLEANUP_TIMEOUT).await;
    cancellation.stop.cancel();
    std::future::pending().await
}
