//! The context of one call, which follows a request to its final result through `input_required` and tasks.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use super::inbox::Inbox;
use super::open_calls::CallId;
use super::tasks::ServerTask;
use super::{CallRecord, ProgressObserver, Session, Tool};
use crate::base::value::{Fields, Value};
use crate::mcp::answers::Question;
use crate::mcp::{Answer, AskUser, Direction, McpError, Message, NoReply, Revision};

const MAX_INPUT_ROUNDS: u32 = 50;
/// How much longer each retry waits than the one before, when the server only asks for more time.
const RETRY_DELAY_STEP: Duration = Duration::from_millis(20);

/// One call's use of a session. While the context exists, the session gives the call's answers to the
/// server's questions, and collects the call's notifications. Dropping the context ends that.
pub struct CallContext<'a> {
    pub(super) session: &'a Session,
    id: CallId,
    last_request_id: AtomicU64,
    is_finished: bool,
}

impl<'a> CallContext<'a> {
    pub(super) fn begin(
        session: &'a Session,
        answers: Vec<Answer>,
        on_progress: Option<ProgressObserver>,
    ) -> Self {
        let id = session.connection.inbox.begin_call(answers, on_progress);
        Self { session, id, last_request_id: AtomicU64::new(0), is_finished: false }
    }

    /// Sends the questions for which the rondo has no answer to a person.
    pub fn set_ask_user(&self, ask_user: &AskUser) {
        self.inbox().set_ask_user(self.id, ask_user);
    }

    /// Ends the call, and returns what the session collected for it.
    pub fn finish(mut self) -> CallRecord {
        self.is_finished = true;
        let record = self.inbox().end_call(self.id);
        if record.notifications.dropped > 0 {
            let kept = record.notifications.kept.len();
            self.inbox().warn(format!("sent so many notifications in one call that only {kept} are kept"));
        }
        record
    }

    /// Calls a tool and returns the raw result. `tool` is its definition, if the server lists one.
    pub async fn call_tool(
        &self,
        name: &str,
        arguments: &Value,
        tool: Option<&Tool>,
    ) -> Result<Value, McpError> {
        // There is room for `_meta`.
        let mut params = Fields::with_capacity(3);
        params.insert("name".into(), name.into());
        params.insert("arguments".into(), arguments.clone());
        if let Some(tool) = tool {
            let has_handshake = self.revision().has_handshake();
            if !has_handshake && self.session.is_over_http() {
                tool.ensure_valid_header_marks(name)?;
            }
            let runs_tasks = || self.session.capability(&["tasks", "requests", "tools", "call"]).is_some();
            if has_handshake && tool.requires_task && runs_tasks() {
                params.insert("task".into(), Fields::new().into());
            }
        }
        self.request("tools/call", params).await
    }

    /// Sends any request, and returns its final result.
    pub async fn request(&self, method: &str, params: Fields) -> Result<Value, McpError> {
        if !self.revision().has_handshake() {
            return self.request_with_input_rounds(method, params).await;
        }
        let result = self.send(method, params).await?;
        if method == "tools/call"
            && let Some(task) = result.get("task")
            && result.get("content").is_none()
        {
            return Box::pin(ServerTask::new(self, &task)?.wait()).await;
        }
        Ok(result)
    }

    /// In 2026-07-28 a server asks its questions in a result, and the client repeats the request with answers.
    async fn request_with_input_rounds(&self, method: &str, params: Fields) -> Result<Value, McpError> {
        let mut next_params = params.clone();
        let mut delay = Duration::ZERO;
        for _ in 0..MAX_INPUT_ROUNDS {
            let result = self.send(method, next_params).await?;
            match result.get_string("resultType").as_deref() {
                None | Some("complete") => return Ok(result),
                Some("task") => return Box::pin(ServerTask::new(self, &result)?.wait()).await,
                Some("input_required") => {}
                Some(other) => {
                    let message = format!("the server's result has the unknown type {other:?}");
                    return Err(McpError::protocol(message));
                }
            }

            let answers = self.answer_all(input_requests(&result))?;
            let request_state = result.get_string("requestState");
            next_params = params.clone();
            if !answers.is_empty() {
                next_params.insert("inputResponses".into(), answers.into());
            } else if request_state.is_some() {
                // A state with no question means that the server only needs more time.
                self.report_progress(&Value::map([("message", "input_required, with no question".into())]));
                tokio::time::sleep(delay).await;
                delay += RETRY_DELAY_STEP;
            } else {
                return Err(McpError::protocol("the server wants input, and does not say what"));
            }
            if let Some(state) = request_state {
                next_params.insert("requestState".into(), Value::string(state));
            }
            self.inbox().report_repetition(self.last_request_id.load(Ordering::Relaxed));
        }
        Err(McpError::protocol(format!(
            "the server still had no result after {MAX_INPUT_ROUNDS} rounds of `input_required`"
        )))
    }

    /// Sends one request and returns its reply, without following it up.
    pub(super) async fn send(&self, method: &str, params: Fields) -> Result<Value, McpError> {
        let connection = &self.session.connection;
        let request = connection.build_request(self.revision(), method, params);
        let request_id = request.id;
        self.last_request_id.store(request_id, Ordering::Relaxed);
        let outcome = connection.send(request, Some(self.id)).await;
        if let Err(error) = &outcome
            && !error.is_rpc()
        {
            self.report_no_reply(request_id, error);
        }
        outcome
    }

    /// Does `work`, which is no plain request, and shows it to a cassette as one. A replay sends that request.
    pub(super) async fn record_as_request(
        &self,
        method: &str,
        params: Fields,
        work: impl Future<Output = Result<Value, McpError>>,
    ) -> Result<Value, McpError> {
        if self.session.cassette.is_some() {
            return self.send(method, params).await;
        }
        let request = self.session.connection.build_request(self.revision(), method, params);
        self.last_request_id.store(request.id, Ordering::Relaxed);
        self.inbox().report_for_cassette(Direction::Sent, &request.message);
        let outcome = work.await;
        let reply = match &outcome {
            Ok(result) => Message::result(request.id.into(), result.clone()),
            Err(error) => {
                let Some(refusal) = error.as_rpc() else {
                    self.report_no_reply(request.id, error);
                    return outcome;
                };
                Message::raw_error(request.id.into(), refusal.raw.clone())
            }
        };
        self.inbox().report_for_cassette(Direction::Received, &reply);
        outcome
    }

    fn report_no_reply(&self, request_id: u64, error: &McpError) {
        if error.is_closed() || self.session.has_ended() {
            self.inbox().mark_end_noticed();
        }
        self.inbox().report_no_reply(NoReply::after(error), request_id, &error.message);
    }

    /// Answers the questions from a result. Each answer has the key of its question.
    pub(super) fn answer_all(&self, input_requests: Fields) -> Result<Fields, McpError> {
        let mut answers = Fields::new();
        for (key, request) in input_requests {
            let question = Question::from_input_request(&request);
            answers.insert(key, self.inbox().answer(&question, self.id)?);
        }
        Ok(answers)
    }

    pub(super) fn report_progress(&self, status: &Value) {
        self.inbox().report_progress(status, Some(self.id));
    }

    pub(super) fn revision(&self) -> Revision {
        self.session.server.revision
    }

    pub(super) fn inbox(&self) -> &Inbox {
        &self.session.connection.inbox
    }
}

impl Drop for CallContext<'_> {
    fn drop(&mut self) {
        if !self.is_finished {
            self.inbox().end_call(self.id);
            let request_id = self.last_request_id.load(Ordering::Relaxed);
            self.inbox().report_no_reply(NoReply::Timeout, request_id, "the client stopped waiting");
        }
    }
}

/// The questions in a result or in a task's status, by their keys.
pub(super) fn input_requests(result: &Value) -> Fields {
    result.get("inputRequests").and_then(|requests| requests.fields()).unwrap_or_default()
}
