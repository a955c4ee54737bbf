//! The client side of a conversation with one server.
//!
//! Start with [`Session`], below. Requests are made through a [`CallContext`] (`call`), which follows each
//! one to its final result (`tasks`, `lists`, `tool_cache`). Under that, a `Connection` numbers and sends single JSON-RPC
//! requests, and its `Inbox` routes what the server sends back. `handshake` agrees on a revision at the start.

mod backlog;
mod busy_wait;
mod call;
mod connection;
mod handshake;
mod inbox;
mod lists;
mod open_calls;
mod probe;
mod progress;
mod subscriptions;
mod tasks;
mod tool;
mod tool_cache;

use std::process::ExitStatus;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::Url;
use tokio::time::timeout;

pub use self::backlog::{BacklogReader, WantedNotification};
pub use self::call::CallContext;
use self::connection::Connection;
use self::handshake::Agreement;
pub use self::open_calls::CallRecord;
pub use self::probe::TransportFacts;
pub use self::progress::ProgressObserver;
pub use self::tool::{Tool, ToolsByName};
use self::tool_cache::CachedTools;
use crate::base::diagnostic::Code;
use crate::base::output_tail::OutputTail;
use crate::base::value::Value;
use crate::base::web::proxy_for;
use crate::mcp::launch::{LaunchedServer, accepts_connections};
use crate::mcp::{
    Answer, CassetteReader, Endpoint, McpError, Observer, Revision, ServerTarget, ToolListRefresh,
    non_null_field,
};

const PATIENT_EXIT_TIMEOUT: Duration = Duration::from_secs(5);
const TOOL_NAMES_TIMEOUT: Duration = Duration::from_secs(30);

/// A server that has been reached and has agreed on a revision. Several calls may use it at once.
pub struct Session {
    connection: Connection,
    server: Agreement,
    /// It is there for a server over HTTP.
    url: Option<Url>,
    /// The recording that stands in for the server, in a replay.
    cassette: Option<Arc<CassetteReader>>,
    cached_tools: Mutex<Option<CachedTools>>,
    listing_tools: tokio::sync::Mutex<()>,
    tool_list_refresh: ToolListRefresh,
    launched: Option<LaunchedServer>,
    /// The call that has answers holds this, if nothing in a question says which call it is about.
    turn_to_answer: Option<tokio::sync::Mutex<()>>,
}

impl Session {
    /// Starts or connects to the server and does the handshake. `stderr` collects the end of what a
    /// server's process prints.
    pub async fn start(
        target: &ServerTarget,
        observer: &Observer,
        stderr: &OutputTail,
    ) -> Result<Self, McpError> {
        let connecting = async {
            let launched = LaunchedServer::start(&target.endpoint, observer, stderr).await?;
            Ok::<_, McpError>((launched, handshake::connect(target, observer, stderr).await?))
        };
        let Ok(connected) = timeout(target.startup_timeout, connecting).await else {
            return Err(startup_timeout_error(target));
        };
        let (launched, (connection, server)) =
            connected.map_err(|error| with_uvx_help(error, &target.endpoint, stderr))?;
        let questions_have_owners = !server.revision.has_handshake() || connection.has_stream_per_request;
        Ok(Self {
            launched,
            turn_to_answer: if questions_have_owners { None } else { Some(tokio::sync::Mutex::new(())) },
            connection,
            server,
            url: if let Endpoint::Http(http) = &target.endpoint { Some(http.url.clone()) } else { None },
            cassette: match &target.endpoint {
                Endpoint::Replay(reader) => Some(reader.clone()),
                Endpoint::Stdio(_) | Endpoint::Http(_) => None,
            },
            cached_tools: Mutex::default(),
            listing_tools: tokio::sync::Mutex::default(),
            tool_list_refresh: target.tool_list_refresh,
        })
    }

    /// Opens the context in which one call makes its requests. `answers` are for the questions that the
    /// server asks during the call.
    pub fn begin_call(&self, answers: Vec<Answer>, on_progress: Option<ProgressObserver>) -> CallContext<'_> {
        CallContext::begin(self, answers, on_progress)
    }

    /// Waits until a call with answers may begin. Its turn lasts as long as the result.
    pub async fn wait_for_turn_to_answer(&self) -> Option<tokio::sync::MutexGuard<'_, ()>> {
        Some(self.turn_to_answer.as_ref()?.lock().await)
    }

    pub fn revision(&self) -> Revision {
        self.server.revision
    }

    /// The server's name, version and protocol revision.
    pub fn identity(&self) -> &Value {
        &self.server.identity
    }

    pub fn instructions(&self) -> &str {
        &self.server.instructions
    }

    /// Whether the server declares a capability, such as `prompts`.
    pub fn offers(&self, capability: &str) -> bool {
        self.capability(&[capability]).is_some()
    }

    /// The part of the server's capabilities that these keys lead to.
    fn capability(&self, keys: &[&str]) -> Option<Value> {
        keys.iter().try_fold(self.server.capabilities.clone(), |parent, key| non_null_field(&parent, key))
    }

    /// How the server's process ended, if it has failed and no call has shown that or is about to. It is returned once.
    pub fn take_unnoticed_crash(&self) -> Option<ExitStatus> {
        let crash = self.connection.crash().or_else(|| self.launched.as_ref()?.failure())?;
        if self.connection.inbox.has_open_calls() || self.connection.inbox.mark_end_noticed() {
            None
        } else {
            Some(crash)
        }
    }

    /// Whether the server has exited or closed the connection.
    pub fn has_ended(&self) -> bool {
        self.connection.inbox.has_ended() || self.launched.as_ref().is_some_and(LaunchedServer::has_exited)
    }

    /// Like [`Self::has_ended`], and also true of a server whose address no longer takes connections.
    pub async fn is_gone(&self) -> bool {
        match self.url.as_ref().filter(|url| proxy_for(url).is_none()) {
            Some(url) => self.has_ended() || !accepts_connections(url).await,
            None => self.has_ended(),
        }
    }

    pub fn is_over_http(&self) -> bool {
        self.url.is_some()
    }

    /// The names of the server's tools. The server may have died, so a failure gives an empty list.
    pub async fn tool_names(&self) -> Vec<String> {
        if let Some(cached) = self.cached_tools() {
            return cached.tools.keys().cloned().collect();
        }
        let call = self.begin_call(Vec::new(), None);
        match timeout(TOOL_NAMES_TIMEOUT, call.tools_with("")).await {
            Ok(Ok(tools)) => tools.keys().cloned().collect(),
            _ => Vec::new(),
        }
    }

    /// For a server that may hang, or whose state is no longer wanted.
    pub async fn kill(&self) {
        match &self.launched {
            Some(launched) => launched.kill().await,
            None => self.connection.transport.kill().await,
        }
    }

    /// Like [`Self::close`], but a process has longer to exit by itself, so that a failure in its last work is seen.
    pub async fn close_patiently(&self) {
        self.connection.transport.end_input(PATIENT_EXIT_TIMEOUT).await;
        self.close().await;
    }

    /// Disconnects, and stops the server's process. Whatever is left of that is killed when the session is dropped.
    pub async fn close(&self) {
        self.connection.close().await;
        if let Some(launched) = &self.launched {
            launched.stop().await;
        }
    }
}

/// uvx installs the newest libraries that a package allows, and many servers set no upper limit.
fn with_uvx_help(error: McpError, endpoint: &Endpoint, stderr: &OutputTail) -> McpError {
    const SIGNS: [&str; 3] = ["ImportError:", "ModuleNotFoundError:", "AttributeError:"];
    let Endpoint::Stdio(server) = endpoint else { return error };
    let is_uvx = server.command.file_stem().is_some_and(|name| name == "uvx");
    let printed = stderr.since(0).unwrap_or_default();
    let last_line = printed.lines().last().unwrap_or_default();
    if is_uvx && SIGNS.iter().any(|sign| last_line.starts_with(sign)) {
        error.help(
            "one of its libraries may be too new. Pin an older one first in `args`, as in `--with, mcp<2`",
        )
    } else {
        error
    }
}

fn startup_timeout_error(target: &ServerTarget) -> McpError {
    let tried = match &target.endpoint {
        Endpoint::Stdio(server) => server.command.display().to_string(),
        Endpoint::Http(endpoint) => endpoint.address(),
        Endpoint::Replay(_) => "the cassette".to_owned(),
    };
    let message = format!("it did not answer within its `startup_timeout` of {:?}", target.startup_timeout);
    McpError { code: Code::Timeout, ..McpError::closed(message) }
        .note("tried", tried)
        .help("`--trace` shows which request was left without a reply")
}
