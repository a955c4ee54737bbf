use std::collections::HashSet;
use std::time::Duration;

use super::{McpError, Session};
use crate::base::value::{Fields, Value, ValueKind, fields};

const USUAL_POLL: Duration = Duration::from_millis(250);
const SHORTEST_POLL: Duration = Duration::from_millis(10);

/// Work that goes on at the server. Dropping it before it has ended cancels it.
pub struct Task<'a> {
    session: &'a Session,
    id: String,
    has_ended: bool,
}

impl<'a> Task<'a> {
    pub fn new(session: &'a Session, task: &Value) -> Result<Self, McpError> {
        let id =
            task.get_string("taskId").ok_or_else(|| McpError::exchange("the server's task has no id"))?;
        session.connection.inbox.show_progress(task);
        Ok(Self { session, id, has_ended: false })
    }

    pub async fn finish(mut self) -> Result<Value, McpError> {
        // Before 2026-07-28 there is a request that itself waits until the task has ended.
        let outcome = if self.session.agreement.revision.has_handshake() {
            self.session.exchange("tasks/result", self.params()).await
        } else {
            self.poll().await
        };
        self.has_ended = outcome.as_ref().err().is_none_or(|error| error.as_rpc().is_some());
        outcome
    }

    fn params(&self) -> Fields {
        fields([("taskId", self.id.as_str().into())])
    }

    async fn poll(&self) -> Result<Value, McpError> {
        // A question may still be listed for a poll or two after it was answered.
        let mut answered = HashSet::new();
        loop {
            let task = self.session.exchange("tasks/get", self.params()).await?;
            let field = |key: &str| task.get(key).filter(|value| value.kind() != ValueKind::Null);
            match (task.get_string("status").as_deref(), field("result"), field("error")) {
                (Some("completed"), Some(result), _) => return Ok(result),
                (Some("failed"), _, Some(error)) => return Err(McpError::rpc(error)),
                (Some("working" | "input_required"), ..) => {
                    self.session.connection.inbox.show_progress(&task)
                }
                _ => {
                    return Err(McpError::exchange(format!(
                        "the task ended without a result: {}",
                        task.brief()
                    )));
                }
            }
            let answers = self.session.answer_all(&task, |key| answered.insert(key.to_owned()))?;
            if !answers.is_empty() {
                let mut params = self.params();
                params.insert("inputResponses".into(), answers.into());
                self.session.exchange("tasks/update", params).await?;
            }
            let asked = field("pollIntervalMs").and_then(|interval| interval.text().parse().ok());
            tokio::time::sleep(asked.map_or(USUAL_POLL, Duration::from_millis).max(SHORTEST_POLL)).await;
        }
    }
}

impl Drop for Task<'_> {
    fn drop(&mut self) {
        if !self.has_ended {
            self.session.connection.request_in_passing(
                self.session.agreement.revision,
                "tasks/cancel",
                self.params(),
            );
        }
    }
}
