//! Following a request to its final result, through `input_required` and through tasks.

use std::time::Duration;

use serde_json::{Value as Json, json};

use super::{Error, RpcError, Session, Tool, handshake};
use crate::value::{Kind, Value};

const MOST_ROUNDS: u32 = 50;
const PAUSE_PER_ROUND: Duration = Duration::from_millis(20);
const USUAL_POLL: Duration = Duration::from_millis(250);
const SHORTEST_POLL: Duration = Duration::from_millis(10);

impl Session {
    pub async fn request(&self, method: &str, params: &Value) -> Result<Value, Error> {
        self.follow(method, sendable(params)?).await
    }

    /// `listed` is the tool's definition, where the server has one.
    pub async fn call_tool(
        &self,
        name: &str,
        arguments: &Value,
        listed: Option<&Tool>,
    ) -> Result<Value, Error> {
        let mut params = json!({ "name": name, "arguments": sendable(arguments)? });
        if !(self.agreement.revision.has_handshake() && listed.is_some_and(|tool| tool.needs_task)) {
            return self.follow("tools/call", params).await;
        }
        params["task"] = json!({});
        let result = self.follow("tools/call", params).await?;
        match result.get("task").and_then(|task| task.get_string("taskId")) {
            Some(id) => Task::new(self, id).finish().await,
            None => Ok(result),
        }
    }

    async fn follow(&self, method: &str, mut params: Json) -> Result<Value, Error> {
        if self.agreement.revision.has_handshake() {
            return self.exchange(method, params).await;
        }
        for round in 1..=MOST_ROUNDS {
            let result = self.exchange(method, params.clone()).await?;
            match result.get_string("resultType").as_deref() {
                Some("input_required") => refuse_questions(&result)?,
                Some("task") => {
                    let id = result
                        .get_string("taskId")
                        .ok_or_else(|| Error::Exchange("the server's task has no id".into()))?;
                    return Task::new(self, id).finish().await;
                }
                _ => return Ok(result),
            }
            let state = result.get_string("requestState");
            params["requestState"] = state
                .ok_or_else(|| Error::Exchange("the server wants input, and does not say what".into()))?
                .into();
            tokio::time::sleep(PAUSE_PER_ROUND * (round - 1)).await;
        }
        Err(Error::Exchange(format!(
            "the server still had no result after {MOST_ROUNDS} rounds of `input_required`"
        )))
    }
}

fn sendable(value: &Value) -> Result<Json, Error> {
    value.to_tree().map_err(|error| Error::Exchange(format!("the request cannot be sent: {error}")))
}

fn refuse_questions(result: &Value) -> Result<(), Error> {
    let questions = result.get("inputRequests").and_then(|questions| questions.fields()).unwrap_or_default();
    questions.values().next().map_or(Ok(()), |question| Err(Error::unanswered(question)))
}

/// Work that goes on at the server. Dropping it before it has ended cancels it.
struct Task<'a> {
    session: &'a Session,
    id: String,
    has_ended: bool,
}

impl<'a> Task<'a> {
    fn new(session: &'a Session, id: String) -> Self {
        Self { session, id, has_ended: false }
    }

    async fn finish(mut self) -> Result<Value, Error> {
        // Before 2026-07-28 there is a request that itself waits until the task has ended.
        let outcome = if self.session.agreement.revision.has_handshake() {
            self.ask("tasks/result").await
        } else {
            self.poll().await
        };
        self.has_ended = matches!(outcome, Ok(_) | Err(Error::Rpc(_)));
        outcome
    }

    async fn ask(&self, method: &str) -> Result<Value, Error> {
        self.session.exchange(method, json!({ "taskId": self.id })).await
    }

    async fn poll(&self) -> Result<Value, Error> {
        loop {
            let task = self.ask("tasks/get").await?;
            let field = |key: &str| task.get(key).filter(|value| value.kind() != Kind::Null);
            match (task.get_string("status").as_deref(), field("result"), field("error")) {
                (Some("completed"), Some(result), _) => return Ok(result),
                (Some("failed"), _, Some(error)) => return Err(Error::Rpc(RpcError::new(error))),
                (Some("working" | "input_required"), ..) => refuse_questions(&task)?,
                _ => {
                    return Err(Error::Exchange(format!(
                        "the task ended without a result: {}",
                        task.brief()
                    )));
                }
            }
            let asked = field("pollIntervalMs").and_then(|interval| interval.text().parse().ok());
            tokio::time::sleep(asked.map_or(USUAL_POLL, Duration::from_millis).max(SHORTEST_POLL)).await;
        }
    }
}

impl Drop for Task<'_> {
    fn drop(&mut self) {
        if !self.has_ended {
            let cancel = handshake::request(
                self.session.agreement.revision,
                "tasks/cancel",
                json!({ "taskId": self.id }),
            );
            self.session.connection.request_in_passing(cancel);
        }
    }
}
