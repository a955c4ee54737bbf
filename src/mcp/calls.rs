//! Following a request to its final result, through `input_required` and through tasks.

use std::time::Duration;

use super::answers::Question;
use super::tasks::Task;
use super::{McpError, Session, Tool};
use crate::base::value::{Fields, Value, fields};

const MOST_ROUNDS: u32 = 50;
const PAUSE_PER_ROUND: Duration = Duration::from_millis(20);

impl Session {
    /// `listed` is the tool's definition, where the server has one.
    pub async fn call_tool(
        &self,
        name: &str,
        arguments: &Value,
        listed: Option<&Tool>,
    ) -> Result<Value, McpError> {
        listed.map(|tool| self.refuse_uncallable(name, tool)).transpose()?;
        let mut params = fields([("name", name.into()), ("arguments", arguments.clone())]);
        if self.agreement.revision.has_handshake() && listed.is_some_and(|tool| tool.needs_task) {
            params.insert("task".into(), Fields::new().into());
        }
        self.request("tools/call", params).await
    }

    pub async fn request(&self, method: &str, params: Fields) -> Result<Value, McpError> {
        if self.agreement.revision.has_handshake() {
            let result = self.exchange(method, params).await?;
            let task =
                result.get("task").filter(|_| method == "tools/call" && result.get("content").is_none());
            return match task {
                Some(task) => Task::new(self, &task)?.finish().await,
                None => Ok(result),
            };
        }
        let (mut next, mut pause) = (params.clone(), Duration::ZERO);
        for _ in 0..MOST_ROUNDS {
            let result = self.exchange(method, next).await?;
            match result.get_string("resultType").as_deref() {
                Some("input_required") => {}
                Some("task") => return Task::new(self, &result)?.finish().await,
                None | Some("complete") => return Ok(result),
                Some(other) => {
                    return Err(McpError::exchange(format!(
                        "the server's result has the unknown type {other:?}"
                    )));
                }
            }
            next = params.clone();
            let (answers, state) = (self.answer_all(&result, |_| true)?, result.get_string("requestState"));
            if !answers.is_empty() {
                next.insert("inputResponses".into(), answers.into());
            } else if state.is_some() {
                // It asks for nothing but time.
                self.connection
                    .inbox
                    .show_progress(&Value::map([("message", "input_required, with no question".into())]));
                tokio::time::sleep(pause).await;
                pause += PAUSE_PER_ROUND;
            } else {
                return Err(McpError::exchange("the server wants input, and does not say what"));
            }
            next.extend(state.map(|state| ("requestState".to_owned(), Value::string(state))));
        }
        Err(McpError::exchange(format!(
            "the server still had no result after {MOST_ROUNDS} rounds of `input_required`"
        )))
    }

    /// The answers to those of a result's `inputRequests` that are new, by their keys.
    pub(super) fn answer_all(
        &self,
        result: &Value,
        mut is_new: impl FnMut(&str) -> bool,
    ) -> Result<Fields, McpError> {
        let questions =
            result.get("inputRequests").and_then(|questions| questions.fields()).unwrap_or_default();
        let answer = |(key, request)| Ok((key, self.connection.inbox.answer(&Question::within(&request))?));
        questions.into_iter().filter(|(key, _)| is_new(key)).map(answer).collect()
    }
}
