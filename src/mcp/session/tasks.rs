//! Waiting for a task: work that goes on at the server after it has replied to the request.

use std::collections::HashSet;
use std::time::Duration;

use super::call::{CallContext, input_requests};
use crate::base::value::{Fields, Value, fields};
use crate::mcp::{McpError, non_null_field};

const DEFAULT_POLL_INTERVAL: Duration = Duration::from_millis(250);
const MIN_POLL_INTERVAL: Duration = Duration::from_millis(10);

/// A task that runs at the server. Dropping this before the task has ended cancels the task.
pub struct ServerTask<'a> {
    call: &'a CallContext<'a>,
    id: String,
    has_ended: bool,
}

impl<'a> ServerTask<'a> {
    /// `status` is the server's first description of the task.
    pub fn new(call: &'a CallContext<'a>, status: &Value) -> Result<Self, McpError> {
        let Some(id) = status.get_string("taskId") else {
            return Err(McpError::protocol("the server's task has no id"));
        };
        call.report_progress(status);
        Ok(Self { call, id, has_ended: false })
    }

    /// Waits until the task ends, and returns its result.
    pub async fn wait(mut self) -> Result<Value, McpError> {
        // Revisions before 2026-07-28 have a request that blocks until the task has ended.
        let outcome = if self.call.revision().has_handshake() {
            self.call.send("tasks/result", self.params()).await
        } else {
            self.poll().await
        };
        self.has_ended = match &outcome {
            Ok(_) => true,
            Err(error) => error.is_rpc(),
        };
        outcome
    }

    async fn poll(&self) -> Result<Value, McpError> {
        // A question may still be listed for a poll or two after it was answered.
        let mut answered_keys = HashSet::new();
        loop {
            let status = self.call.send("tasks/get", self.params()).await?;
            if let Some(result) = final_result(&status)? {
                return Ok(result);
            }
            self.call.report_progress(&status);

            let mut questions = input_requests(&status);
            questions.retain(|key, _| !answered_keys.contains(key));
            answered_keys.extend(questions.keys().cloned());
            if !questions.is_empty() {
                let mut params = self.params();
                params.insert("inputResponses".into(), self.call.answer_all(questions)?.into());
                self.call.send("tasks/update", params).await?;
            }
            tokio::time::sleep(poll_interval(&status)).await;
        }
    }

    fn params(&self) -> Fields {
        fields([("taskId", self.id.as_str().into())])
    }
}

impl Drop for ServerTask<'_> {
    fn drop(&mut self) {
        if !self.has_ended {
            let connection = &self.call.session.connection;
            connection.request_in_background(self.call.revision(), "tasks/cancel", self.params());
        }
    }
}

/// The result of a task with this status, or `None` while the task is still running.
fn final_result(status: &Value) -> Result<Option<Value>, McpError> {
    let no_result = || McpError::protocol(format!("the task ended without a result: {}", status.brief()));
    match status.get_string("status").as_deref() {
        Some("working" | "input_required") => Ok(None),
        Some("completed") => non_null_field(status, "result").map(Some).ok_or_else(no_result),
        Some("failed") => Err(non_null_field(status, "error").map_or_else(no_result, McpError::rpc)),
        _ => Err(no_result()),
    }
}

fn poll_interval(status: &Value) -> Duration {
    let milliseconds = status.get("pollIntervalMs").and_then(|interval| interval.text().parse().ok());
    milliseconds.map_or(DEFAULT_POLL_INTERVAL, Duration::from_millis).max(MIN_POLL_INTERVAL)
}
