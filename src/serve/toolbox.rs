//! An MCP server whose tools are rondos, on rmcp.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ErrorData, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{RoleServer, ServerHandler, ServiceExt};
use serde_json::Value as Json;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::guard::LARGEST_BODY;
use super::http::Door;
use super::tool::{Call, RondoTool, failure};
use crate::report::{BAD, Console, DIM, Detail, GOOD, Verbosity, elapsed, one_line};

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
    tools: Vec<RondoTool>,
    limits: Limits,
    places: Semaphore,
    calls: TaskTracker,
    /// Interrupts every call.
    interrupt: CancellationToken,
    console: Arc<Console>,
    detail: Detail,
}

#[derive(Clone, Copy)]
struct Handler(&'static Toolbox);

impl Toolbox {
    pub fn new(tools: Vec<RondoTool>, limits: Limits, console: &Arc<Console>, detail: Detail) -> Self {
        let (places, calls, interrupt) =
            (Semaphore::new(limits.max_concurrent), TaskTracker::new(), CancellationToken::new());
        Self { tools, limits, places, calls, interrupt, console: console.clone(), detail }
    }

    /// It ends when a client on stdio leaves.
    pub async fn serve(&'static self, door: Option<Door>) {
        let Some(door) = door else {
            // In a task, so that the calls that are under way can still reply once this is dropped.
            let session = tokio::spawn(async {
                Handler(self).serve(rmcp::transport::stdio()).await.ok()?.waiting().await.ok()
            });
            return drop(session.await);
        };
        // The door has checked Host and Origin, also for addresses that rmcp could not know of.
        let mut config = StreamableHttpServerConfig::default().disable_allowed_hosts();
        (config.json_response, config.max_request_body_bytes) = (true, LARGEST_BODY);
        let service = Arc::new(StreamableHttpService::new(
            move || Ok(Handler(self)),
            Arc::new(LocalSessionManager::default()),
            config,
        ));
        door.admit(move |request| {
            let service = service.clone();
            async move { service.handle(request).await }
        })
        .await;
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

    async fn call(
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
                tokio::select! { result = tool.call(call) => result, never = overdue => never }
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
        let (name, time) = (one_line(name), elapsed(duration));
        match result
            .content
            .first()
            .and_then(|block| block.as_text())
            .filter(|_| result.is_error == Some(true))
        {
            Some(why) => self.console.err(&format!(
                "{BAD}✗{BAD:#} {name} {DIM}{time}{DIM:#} {}\n",
                one_line(why.text.lines().next().unwrap_or_default())
            )),
            None if self.detail.verbosity == Verbosity::Quiet => {}
            None => self.console.err(&format!("{GOOD}✓{GOOD:#} {name} {DIM}{time}{DIM:#}\n")),
        }
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("ocarina", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.0.tools.iter().map(|tool| tool.definition.clone()).collect()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = self.0.tools.iter().find(|tool| tool.definition.name == call.name);
        let tool =
            tool.ok_or_else(|| ErrorData::invalid_params(format!("there is no tool `{}`", call.name), None))?;
        let started = Instant::now();
        let result = self.0.call(tool, call.arguments.unwrap_or_default().into(), context.ct).await;
        self.0.log(&call.name, &result, started.elapsed());
        Ok(result.into())
    }
}
