//! Routes each message from a server: a reply to its request, a question or a notification to its call.
//!
//! The call that a message belongs to is its *owner*. The owner is known when the message arrives in the
//! HTTP response to one of the call's requests, or when it is progress with one of the call's tokens.
//! A notification with no known owner goes to every open call. A question with no known owner goes to the
//! newest call that waits for a reply, and calls that can answer it come first.

use std::sync::{Arc, Mutex};

use tokio::sync::{Notify, oneshot};

use super::backlog::{Backlog, BacklogReader, UntakenNotifications, WantedNotification};
use super::open_calls::{CallId, CallRecord, OpenCalls};
use super::progress::{ProgressObserver, ProgressToken, progress_text};
use crate::base::diagnostic::Code;
use crate::base::sync::lock;
use crate::base::value::Value;
use crate::mcp::answers::{Question, Responder};
use crate::mcp::{
    Answer, AskUser, Capabilities, Direction, Listener, McpError, Message, NoReply, Observer, RpcError,
    ServerActivity,
};

const SUBSCRIPTION_ID_KEY: &str = "io.modelcontextprotocol/subscriptionId";

pub type ReplyReceiver = oneshot::Receiver<Result<Value, McpError>>;

pub struct Inbox {
    observer: Observer,
    state: Mutex<InboxState>,
    /// Wakes the waits when a notification comes or the connection ends.
    on_change: Notify,
}

struct InboxState {
    /// The requests that have no reply yet, the oldest first.
    waiting: Vec<WaitingRequest>,
    calls: OpenCalls,
    backlog: Backlog,
    responder: Responder,
    /// The error for a question that had no answer and came while no request waited. It fails the next one.
    unanswered_question: Option<McpError>,
    tools_changed: bool,
    highest_request_id: u64,
    /// Why the connection has ended, once it has.
    close_reason: Option<String>,
    /// Whether the user has been told that the connection has ended.
    is_end_noticed: bool,
}

struct WaitingRequest {
    id: u64,
    /// The requests of the handshake belong to no call.
    call: Option<CallId>,
    /// This is `None` once the request has failed on our side, while the server still owes its reply.
    sender: Option<oneshot::Sender<Result<Value, McpError>>>,
}

impl WaitingRequest {
    fn resolve(&mut self, outcome: Result<Value, McpError>) {
        if let Some(sender) = self.sender.take() {
            sender.send(outcome).ok();
        }
    }
}

impl Inbox {
    pub fn new(observer: &Observer, capabilities: &Capabilities) -> Arc<Self> {
        let state = InboxState {
            waiting: Vec::new(),
            calls: OpenCalls::default(),
            backlog: Backlog::default(),
            responder: Responder::new(capabilities),
            unanswered_question: None,
            tools_changed: false,
            highest_request_id: 0,
            close_reason: None,
            is_end_noticed: false,
        };
        Arc::new(Self { observer: observer.clone(), state: Mutex::new(state), on_change: Notify::new() })
    }

    pub fn begin_call(&self, answers: Vec<Answer>, on_progress: Option<ProgressObserver>) -> CallId {
        lock(&self.state).calls.begin(answers, on_progress)
    }

    pub fn set_ask_user(&self, call: CallId, ask_user: &AskUser) {
        lock(&self.state).calls.set_ask_user(call, ask_user);
    }

    pub fn end_call(&self, call: CallId) -> CallRecord {
        lock(&self.state).calls.end(call)
    }

    pub fn waiting_request_count(&self) -> usize {
        lock(&self.state).waiting.len()
    }

    /// Registers a request that is about to be sent.
    pub fn expect_reply(
        &self,
        id: u64,
        call: Option<CallId>,
        progress_token: Option<ProgressToken>,
    ) -> Result<ReplyReceiver, McpError> {
        let mut state = lock(&self.state);
        if let Some(reason) = &state.close_reason {
            return Err(McpError::closed(reason));
        }
        if let Some(error) = state.unanswered_question.take() {
            return Err(error);
        }
        let (sender, receiver) = oneshot::channel();
        state.waiting.push(WaitingRequest { id, call, sender: Some(sender) });
        state.highest_request_id = state.highest_request_id.max(id);
        if let Some(call) = call
            && let Some(token) = progress_token
        {
            state.calls.add_progress_token(token, call);
        }
        Ok(receiver)
    }

    /// Registers a request that nobody waits for, so that its reply is dropped without a warning.
    pub fn ignore_reply(&self, id: u64) {
        let mut state = lock(&self.state);
        state.highest_request_id = state.highest_request_id.max(id);
    }

    /// Stops waiting for a reply.
    pub fn stop_waiting(&self, id: u64) -> ReplyStatus {
        let mut state = lock(&self.state);
        let Some(index) = state.index_of(id) else { return ReplyStatus::Settled };
        state.waiting.remove(index);
        ReplyStatus::Outstanding
    }

    /// Answers a question that came in one of the call's results.
    pub fn answer(&self, question: &Question, call: CallId) -> Result<Value, McpError> {
        lock(&self.state).answer(question, Some(call))
    }

    /// Takes the oldest such notification that the reader has not taken, and waits if there is none.
    pub async fn next_notification(
        &self,
        wanted: &WantedNotification<'_>,
        reader: &BacklogReader,
    ) -> Result<Message, McpError> {
        loop {
            let change = self.on_change.notified();
            {
                let state = lock(&self.state);
                if let Some(notification) = state.backlog.take(wanted, reader) {
                    return Ok(notification);
                }
                if let Some(reason) = &state.close_reason {
                    return Err(McpError::closed(reason));
                }
            }
            change.await;
        }
    }

    pub fn untaken_notifications(&self, reader: &BacklogReader) -> UntakenNotifications {
        lock(&self.state).backlog.untaken(reader)
    }

    pub fn has_open_calls(&self) -> bool {
        !lock(&self.state).calls.is_empty()
    }

    pub fn has_ended(&self) -> bool {
        lock(&self.state).close_reason.is_some()
    }

    /// Returns whether the end had been noticed before.
    pub fn mark_end_noticed(&self) -> bool {
        std::mem::replace(&mut lock(&self.state).is_end_noticed, true)
    }

    pub fn have_tools_changed(&self) -> bool {
        lock(&self.state).tools_changed
    }

    /// Whether the server has announced a change to its tools since this was last asked.
    pub fn take_tools_changed(&self) -> bool {
        std::mem::take(&mut lock(&self.state).tools_changed)
    }

    /// Passes a progress notification's params, or a task's status, to the call that it belongs to.
    pub fn report_progress(&self, status: &Value, owner: Option<CallId>) {
        let Some(text) = progress_text(status) else { return };
        let call_observers = lock(&self.state).calls.progress_observers(owner);
        for on_progress in call_observers {
            on_progress(&text);
        }
    }

    /// Returns the reply to send to the server.
    fn receive_question(&self, id: Value, question: &Question, owner: Option<CallId>) -> Message {
        let mut state = lock(&self.state);
        let request_index = state.request_that_caused(question, owner);
        let call = match request_index {
            Some(index) => state.waiting[index].call,
            // A call that is between two polls of a task waits for no reply, but may still have the answer.
            None => state.calls.newest_that_can_answer(question),
        };
        let answer = if owner.is_none() && state.calls.disagree_on(question) {
            Err(unknown_owner_error(question))
        } else {
            state.answer(question, call)
        };
        let error = match answer {
            Ok(answer) => {
                drop(state);
                self.report_owner(call);
                return Message::result(id, answer);
            }
            Err(error) => error,
        };
        if question.is_about_a_call() {
            // The request fails here, because the server may wait for ever or go on as if nothing had happened.
            match request_index {
                Some(index) => state.waiting[index].resolve(Err(error)),
                None => state.unanswered_question = Some(error),
            }
        } else {
            drop(state);
            self.warn(format!("asked for `{}`, and the rondo has no answer", question.method()));
        }
        Message::error(id, RpcError::METHOD_NOT_FOUND, "the rondo has no answer to this")
    }

    fn receive_notification(&self, method: &str, message: &Message, mut owner: Option<CallId>) {
        if matches!(method, "notifications/progress" | "notifications/tasks/status") {
            let params = message.params();
            if owner.is_none()
                && let Some(token) = params.get("progressToken")
            {
                owner = lock(&self.state).calls.owner_of(&ProgressToken::new(&token));
            }
            self.report_progress(&params, owner);
        }
        self.report_owner(owner);
        let mut state = lock(&self.state);
        if method == "notifications/tools/list_changed" {
            state.tools_changed = true;
        }
        state.calls.add_notification(message, owner);
        state.backlog.add(message);
        self.on_change.notify_waiters();
    }

    /// A subscription has no reply while it lasts, so its acknowledgement stands for one.
    fn receive_acknowledgement(&self, params: Value) {
        let id = params.get("_meta").and_then(|meta| meta.get(SUBSCRIPTION_ID_KEY)?.text().parse().ok());
        let mut state = lock(&self.state);
        if let Some(index) = id.and_then(|id| state.index_of(id))
            && state.waiting[index].call.is_none()
        {
            state.waiting.remove(index).resolve(Ok(params));
        }
    }

    fn receive_reply(&self, id: &Value, message: &Message) {
        let mut state = lock(&self.state);
        // An id that is too high by only one gets no warning.
        let known_ids = 1..=state.highest_request_id + 1;
        let Some(number) = id.text().parse().ok().filter(|number| known_ids.contains(number)) else {
            drop(state);
            self.warn(format!("replied to the id {}, which no request has", id.brief()));
            return;
        };
        // Nobody waits for a late or repeated reply, so that is dropped.
        if let Some(index) = state.index_of(number) {
            state.waiting.remove(index).resolve(message.outcome());
        }
    }

    /// A server that could not read a request has no id to reply with, so the oldest request gets the error.
    fn receive_reply_without_id(&self, message: &Message, owner: Option<CallId>) {
        let mut state = lock(&self.state);
        let oldest = state.waiting.iter().position(|request| owner.is_none() || request.call == owner);
        let Some(index) = oldest else { return };
        let error = match message.outcome() {
            Ok(_) => McpError::protocol("the server's reply has no id"),
            Err(error) => error,
        };
        state.waiting.remove(index).resolve(Err(error));
    }

    fn call_that_sent(&self, request: &Message) -> Option<CallId> {
        let id = request.id()?.text().parse().ok()?;
        let state = lock(&self.state);
        state.waiting[state.index_of(id)?].call
    }

    /// Tells a cassette which of several calls the message that came last belongs to.
    fn report_owner(&self, owner: Option<CallId>) {
        let state = lock(&self.state);
        if owner.is_some()
            && state.waiting.len() > 1
            && let Some(id) = state.last_request_of(owner)
        {
            drop(state);
            (self.observer)(ServerActivity::AboutRequest(id));
        }
    }

    /// Tells a cassette which of several equal requests is repeated next.
    pub fn report_repetition(&self, request_id: u64) {
        (self.observer)(ServerActivity::AboutRequest(request_id));
    }

    pub fn report_no_reply(&self, kind: NoReply, request_id: u64, message: &str) {
        (self.observer)(ServerActivity::NoReply(kind, request_id, message));
    }

    pub fn report_for_cassette(&self, direction: Direction, message: &Message) {
        (self.observer)(ServerActivity::ForCassette(direction, message.text()));
    }

    pub fn warn(&self, warning: String) {
        (self.observer)(ServerActivity::Warning(warning));
    }
}

/// Whether the server still owed a reply when the client stopped waiting for it.
#[derive(Debug, PartialEq)]
pub enum ReplyStatus {
    Outstanding,
    Settled,
}

fn unknown_owner_error(question: &Question) -> McpError {
    let message = format!(
        "the server did not say which of several calls its `{}` is about, and their answers differ",
        question.method()
    );
    McpError::permanent(Code::AnswerMismatch, message).help("run these steps one after another")
}

impl InboxState {
    fn last_request_of(&self, call: Option<CallId>) -> Option<u64> {
        Some(self.waiting.iter().rfind(|request| request.call == call)?.id)
    }

    fn index_of(&self, id: u64) -> Option<usize> {
        self.waiting.iter().position(|request| request.id == id)
    }

    /// The index of the waiting request that a question is taken to be about.
    fn request_that_caused(&self, question: &Question, owner: Option<CallId>) -> Option<usize> {
        if owner.is_some() {
            return self.waiting.iter().rposition(|request| request.call == owner);
        }
        (0..self.waiting.len()).max_by_key(|index| {
            let call = self.waiting[*index].call;
            let can_answer = call.is_some_and(|call| self.calls.can_answer(call, question));
            (can_answer, call)
        })
    }

    fn answer(&mut self, question: &Question, call: Option<CallId>) -> Result<Value, McpError> {
        if let Some(answer) = call.and_then(|call| self.calls.take_answer(call, question)) {
            return Ok(question.result_for(answer));
        }
        self.responder.answer(question).or_else(|error| {
            let answer = call.and_then(|call| self.calls.ask_user(call, question)).ok_or(error)?;
            Ok(question.result_for(answer))
        })
    }
}

impl Listener for Inbox {
    fn on_message(&self, message: Message, in_response_to: Option<&Message>) -> Option<Message> {
        let owner = || self.call_that_sent(in_response_to?);
        match (message.method(), message.id()) {
            (Some(method), Some(id)) => {
                let question = Question::new(method, message.params());
                return Some(self.receive_question(id.clone(), &question, owner()));
            }
            // This answers Ocarina's own subscription, and is about no call.
            (Some("notifications/subscriptions/acknowledged"), None) if owner().is_none() => {
                self.receive_acknowledgement(message.params())
            }
            (Some(method), None) => self.receive_notification(method, &message, owner()),
            (None, Some(id)) => self.receive_reply(id, &message),
            (None, None) => self.receive_reply_without_id(&message, owner()),
        }
        None
    }

    fn on_http_status(&self, request: &Message, status: u16) {
        if let Some(call) = self.call_that_sent(request)
            && let Some(record) = lock(&self.state).calls.record_of(call)
        {
            record.http_status = Some(status);
        }
    }

    fn on_close(&self, reason: String) {
        let mut state = lock(&self.state);
        for mut request in state.waiting.drain(..) {
            request.resolve(Err(McpError::closed(&reason)));
        }
        state.close_reason = Some(reason);
        self.on_change.notify_waiters();
    }
}
