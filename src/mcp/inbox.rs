//! What becomes of each message from a server: a reply finds its request, a question gets its
//! answer, and a notification is kept for the step.

use std::sync::{Arc, Mutex};

use tokio::sync::oneshot;

use super::answers::{Capabilities, Question, Script};
use super::message::Message;
use super::wire::{Listener, Observer, ServerActivity};
use super::{Answer, McpError, RpcError};
use crate::base::sync::lock;
use crate::base::value::{Value, ValueKind};

const MOST_NOTIFICATIONS: usize = 10_000;

pub type Reply = oneshot::Receiver<Result<Value, McpError>>;

pub struct Inbox {
    observer: Observer,
    state: Mutex<State>,
}

struct State {
    /// The requests without a reply, the oldest first.
    waiting: Vec<(u64, oneshot::Sender<Result<Value, McpError>>)>,
    /// A question that came between requests, and is held against the next one.
    unanswered: Option<McpError>,
    notifications: Vec<Value>,
    script: Script,
    tools_changed: bool,
    last_id: u64,
    ending: Option<String>,
}

impl Inbox {
    pub fn new(observer: &Observer, capabilities: &Capabilities) -> Arc<Self> {
        let state = State {
            waiting: Vec::new(),
            unanswered: None,
            notifications: Vec::new(),
            script: Script::new(capabilities),
            tools_changed: false,
            last_id: 0,
            ending: None,
        };
        Arc::new(Self { observer: observer.clone(), state: Mutex::new(state) })
    }

    pub fn expect(&self, id: u64) -> Result<Reply, McpError> {
        let mut state = lock(&self.state);
        if let Some(error) = state.ending.clone().map(McpError::closed).or_else(|| state.unanswered.take()) {
            return Err(error);
        }
        let (sender, reply) = oneshot::channel();
        state.waiting.push((id, sender));
        state.last_id = id;
        Ok(reply)
    }

    /// Stops waiting for a reply, and says whether the server still owes one.
    pub fn forget(&self, id: u64) -> bool {
        lock(&self.state).waiting.extract_if(.., |(waiting, _)| *waiting == id).count() > 0
    }

    /// Puts these answers in the place of those that are left, which it returns.
    pub fn swap_answers(&self, answers: Vec<Answer>) -> Vec<Answer> {
        std::mem::replace(&mut lock(&self.state).script.answers, answers)
    }

    pub fn answer(&self, question: &Question) -> Result<Value, McpError> {
        lock(&self.state).script.answer(question)
    }

    pub fn take_notifications(&self) -> Vec<Value> {
        std::mem::take(&mut lock(&self.state).notifications)
    }

    pub fn has_ended(&self) -> bool {
        lock(&self.state).ending.is_some()
    }

    pub fn take_tools_changed(&self) -> bool {
        std::mem::take(&mut lock(&self.state).tools_changed)
    }

    /// From a progress notification or a task's status.
    pub fn show_progress(&self, facts: &Value) {
        let field = |key: &str| facts.get(key).filter(|value| value.kind() != ValueKind::Null);
        let amount = field("progress").map(|done| match field("total") {
            Some(total) => format!("{}/{}", plain_number(&done), plain_number(&total)),
            None => plain_number(&done),
        });
        let message =
            field("message").or_else(|| field("statusMessage")).map(|text| text.text().into_owned());
        let parts: Vec<String> = amount.into_iter().chain(message).collect();
        if !parts.is_empty() {
            (self.observer)(ServerActivity::Progress(&parts.join(" ")));
        }
    }

    fn request(&self, id: Value, method: &str, params: Value) -> Message {
        let question = Question::new(method, params);
        let error = match self.answer(&question) {
            Ok(answer) => return Message::result(id, answer),
            Err(error) => error,
        };
        if question.is_for_a_step() {
            // The server may wait for ever, or go on as if nothing had happened.
            let mut state = lock(&self.state);
            match state.waiting.last_mut() {
                Some((_, sender)) => drop(std::mem::replace(sender, oneshot::channel().0).send(Err(error))),
                None => state.unanswered = Some(error),
            }
        } else {
            (self.observer)(ServerActivity::Warning(format!(
                "asked for `{method}`, and the rondo has no answer"
            )));
        }
        Message::error(id, RpcError::METHOD_NOT_FOUND, "the rondo has no answer to this")
    }

    fn notification(&self, method: &str, message: &Message) {
        if matches!(method, "notifications/progress" | "notifications/tasks/status") {
            self.show_progress(&message.params());
        }
        let mut state = lock(&self.state);
        state.tools_changed |= method == "notifications/tools/list_changed";
        if state.notifications.len() < MOST_NOTIFICATIONS {
            state.notifications.push(message.whole());
        }
    }

    fn reply(&self, message: &Message) -> Option<()> {
        let mut state = lock(&self.state);
        let (position, outcome) = match message.id() {
            // A late or repeated reply is waited for by no one.
            Some(id) => {
                // One more may have been sent in passing.
                let Some(id) = id.text().parse().ok().filter(|id| (1..=state.last_id + 1).contains(id))
                else {
                    (self.observer)(ServerActivity::Warning(format!(
                        "replied to the id {}, which no request has",
                        id.brief()
                    )));
                    return None;
                };
                (state.waiting.iter().position(|(waiting, _)| *waiting == id)?, message.outcome())
            }
            // A server that could not read a request has no id to answer with.
            None if state.waiting.is_empty() => return None,
            None => (0, message.outcome().and(Err(McpError::exchange("the server's reply has no id")))),
        };
        state.waiting.remove(position).1.send(outcome).ok()
    }
}

impl Listener for Inbox {
    fn hear(&self, message: Message) -> Option<Message> {
        match (message.method(), message.id()) {
            (Some(method), Some(id)) => return Some(self.request(id.clone(), method, message.params())),
            (Some(method), None) => self.notification(method, &message),
            (None, _) => _ = self.reply(&message),
        }
        None
    }

    fn end(&self, reason: String) {
        let mut state = lock(&self.state);
        for (_, sender) in state.waiting.drain(..) {
            sender.send(Err(McpError::closed(&reason))).ok();
        }
        state.ending = Some(reason);
    }
}

/// Python's servers count 1.0, 2.0.
fn plain_number(number: &Value) -> String {
    let text = number.text();
    text.strip_suffix(".0").unwrap_or(&text).to_owned()
}
