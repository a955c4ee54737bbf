//! One start of the audited server: sending it calls, and watching what else it does meanwhile.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde::de::IgnoredAny;
use serde_json::{Value as Json, json};
use tempfile::TempDir;

use super::AuditOptions;
use super::call::{AuditCall, CallOutcome, Observation, Operation, TEMP_FOLDER};
use super::seed_rondo::{SeedCall, SeededServer, Seeding};
use super::server_audit::AuditFailure;
use super::target::{AuditTarget, ServerSource};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::output_tail::OutputTail;
use crate::base::sync::lock;
use crate::base::value::{Value, shorten};
use crate::engine::{EventSink, RunStatus, observer};
use crate::mcp::{
    Answer, Capabilities, Direction, McpError, McpErrorKind, Message, Observer, ServerActivity, ServerTarget,
    Session, Tool,
};
use crate::syntax::DEFAULT_SERVER;

/// What a reproducer answers to a sampling request too.
pub const SAMPLE_TEXT: &str = "example";
const ANSWERS_OF_EACH_KIND: usize = 5;
const MAX_STDERR_BYTES: usize = 256 << 10;
const MAX_BAD_FRAMES: usize = 5;
/// A dying process may close its connection a moment before it exits.
const EXIT_WAIT: Duration = Duration::from_millis(100);

pub struct LiveServer {
    connection: LiveConnection,
    side_output: Arc<Mutex<SideOutput>>,
    /// What [`TEMP_FOLDER`] stands for.
    pub folder: String,
    _own_folder: Option<TempDir>,
    timeout: Duration,
}

enum LiveConnection {
    Own(Box<Session>),
    Seeded(SeededServer),
}

/// What the server has sent besides replies, since this was last taken.
#[derive(Default)]
pub struct SideOutput {
    pub stderr: String,
    pub bad_frames: Vec<String>,
}

impl LiveServer {
    pub async fn start(
        target: &AuditTarget,
        seeding: Seeding,
        options: &AuditOptions,
        events: &EventSink,
    ) -> Result<Self, AuditFailure> {
        let side_output = Arc::default();
        let observer = recording_observer(Arc::clone(&side_output), events);
        let connection = match &target.source {
            ServerSource::Direct(found) => {
                LiveConnection::Own(Box::new(start_session(&found.target, &observer).await?))
            }
            ServerSource::Rondo(seed, index) => {
                LiveConnection::Seeded(seed.start(*index, seeding, observer).await?)
            }
        };
        let (folder, own_folder) = match &connection {
            LiveConnection::Seeded(SeededServer { ready, .. }) if ready.temp_dir.is_some() => {
                (ready.temp_dir.clone().unwrap_or_default(), None)
            }
            _ => {
                let folder = new_folder(options.seed)?;
                (folder.path().to_owned(), Some(folder))
            }
        };
        Ok(Self {
            connection,
            side_output,
            folder: folder.display().to_string(),
            _own_folder: own_folder,
            timeout: options.timeout,
        })
    }

    pub fn session(&self) -> &Session {
        match &self.connection {
            LiveConnection::Own(session) => session,
            LiveConnection::Seeded(seeded) => seeded.ready.handle.session(),
        }
    }

    pub fn seed_calls(&self) -> &[SeedCall] {
        if let LiveConnection::Seeded(seeded) = &self.connection { &seeded.calls } else { &[] }
    }

    pub fn take_side_output(&self) -> SideOutput {
        std::mem::take(&mut *lock(&self.side_output))
    }

    pub async fn stop(self) {
        match self.connection {
            LiveConnection::Own(session) if session.has_ended() => {}
            LiveConnection::Own(session) => session.close().await,
            LiveConnection::Seeded(seeded) => seeded.stop().await,
        }
    }

    /// For a server that hangs, which is not worth waiting for.
    pub async fn kill(self) {
        self.session().kill().await;
        if let LiveConnection::Seeded(seeded) = self.connection {
            seeded.stop().await;
        }
    }

    /// Questions from the server are declined, or get [`SAMPLE_TEXT`]. `linger` is the time to wait for late stderr.
    pub async fn send(&self, call: &AuditCall, tool: Option<&Tool>, linger: Duration) -> Observation {
        let answers = [Answer::Decline, Answer::Sample(SAMPLE_TEXT.into())]
            .iter()
            .cycle()
            .take(2 * ANSWERS_OF_EACH_KIND)
            .cloned()
            .collect();
        let has_reported_progress = Arc::new(AtomicBool::new(false));
        let progress = has_reported_progress.clone();
        let context = self
            .session()
            .begin_call(answers, Some(Arc::new(move |_| progress.store(true, Ordering::Relaxed))));
        let arguments = replace_text(&call.arguments, TEMP_FOLDER, &self.folder);
        let params = |json: Json| Value::from(json).fields().unwrap_or_default();
        let request = async {
            match &call.operation {
                Operation::Tool(name) => context.call_tool(name, &arguments.into(), tool).await,
                Operation::Resource(uri) => {
                    context.request("resources/read", params(json!({ "uri": uri }))).await
                }
                Operation::Prompt(name) => {
                    context
                        .request("prompts/get", params(json!({ "name": name, "arguments": arguments })))
                        .await
                }
                Operation::Request(method) => context.request(method, params(arguments)).await,
            }
        };
        let started = Instant::now();
        let reply = tokio::time::timeout(self.timeout, request).await;
        let duration = started.elapsed();
        let outcome = match reply {
            Ok(Ok(result)) => CallOutcome::Result(result),
            Ok(Err(error)) => self.outcome_of(error).await,
            Err(_) => CallOutcome::TimedOut,
        };
        // What the server wrote to stderr before it replied is in the pipe, and its reader only needs a turn.
        tokio::task::yield_now().await;
        if !linger.is_zero() {
            tokio::time::sleep(linger).await;
        }
        let SideOutput { stderr, bad_frames } = self.take_side_output();
        Observation {
            outcome,
            duration,
            stderr,
            bad_frames,
            questions: context.finish().answered.iter().map(|question| question.is_sampling).collect(),
            has_reported_progress: has_reported_progress.load(Ordering::Relaxed),
        }
    }

    async fn outcome_of(&self, error: McpError) -> CallOutcome {
        match error.kind {
            McpErrorKind::Rpc(error) => CallOutcome::RpcError(*error),
            McpErrorKind::Closed => CallOutcome::Died(error.message),
            McpErrorKind::HttpStatus(500..) => CallOutcome::Broken(error.message),
            McpErrorKind::Transient => {
                tokio::time::sleep(EXIT_WAIT).await;
                if self.session().is_gone().await {
                    CallOutcome::Died(error.message)
                } else {
                    CallOutcome::Broken(error.message)
                }
            }
            _ => CallOutcome::Inconclusive,
        }
    }
}

async fn start_session(target: &ServerTarget, observer: &Observer) -> Result<Session, AuditFailure> {
    let capabilities = Capabilities { sampling: true, elicitation: true, ..target.capabilities.clone() };
    let stderr = OutputTail::default();
    Session::start(&ServerTarget { capabilities, ..target.clone() }, observer, &stderr).await.map_err(
        |error| {
            let mut error =
                Diagnostic::from(error.context(&format!("cannot {} the server", target.endpoint.verb())));
            if let Some(last_lines) = stderr.take() {
                error = error.note("stderr", last_lines);
            }
            AuditFailure { error, status: RunStatus::Unreachable }
        },
    )
}

/// The name comes from the seed, so that a seed sends the same paths. Another audit may have taken that name.
fn new_folder(seed: u64) -> Result<TempDir, AuditFailure> {
    let prefix = format!("ocarina-audit-{seed}");
    let folder = tempfile::Builder::new()
        .prefix(&prefix)
        .rand_bytes(0)
        .tempdir()
        .or_else(|_| TempDir::with_prefix(&prefix));
    folder.map_err(|error| AuditFailure {
        error: Diagnostic::error(Code::UnwritableFile, format!("cannot make a temporary folder: {error}")),
        status: RunStatus::Failed,
    })
}

/// Frames and stderr also go to `events`, for `--trace` and `--verbose`. Warnings do not, as rules cover them.
fn recording_observer(side_output: Arc<Mutex<SideOutput>>, events: &EventSink) -> Observer {
    let shown = observer(events, DEFAULT_SERVER);
    Arc::new(move |activity| {
        let mut side_output = lock(&side_output);
        match &activity {
            ServerActivity::Stderr(line) if side_output.stderr.len() < MAX_STDERR_BYTES => {
                side_output.stderr.extend([line, "\n"])
            }
            ServerActivity::Frame(Direction::Received, frame)
                if side_output.bad_frames.len() < MAX_BAD_FRAMES && !is_json_rpc(frame) =>
            {
                side_output.bad_frames.push(shorten(frame, 10_000).into_owned());
            }
            ServerActivity::Warning(_) => return,
            _ => {}
        }
        shown(activity);
    })
}

fn is_json_rpc(frame: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(frame).is_ok() && !Message::parse_all(frame.into()).is_empty()
}

pub fn replace_text(value: &Json, from: &str, to: &str) -> Json {
    match value {
        Json::String(text) => text.replace(from, to).into(),
        Json::Array(items) => items.iter().map(|item| replace_text(item, from, to)).collect(),
        Json::Object(fields) => {
            fields.iter().map(|(name, field)| (name.clone(), replace_text(field, from, to))).collect()
        }
        _ => value.clone(),
    }
}
