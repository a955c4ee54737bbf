use std::time::Duration;

use serde_json::json;

use crate::base::value::Value;
use crate::mcp::Answer;

/// The facts about a step's call, filled in as it goes, so that a call that is given up still
/// shows what it sent.
#[derive(Default)]
pub struct Response {
    /// The server's index, once the step has turned to it.
    pub server: Option<usize>,
    pub identity: Option<Value>,
    pub tool: Option<Value>,
    pub arguments: Option<Value>,
    pub result: Option<Value>,
    pub error: Option<Value>,
    pub is_error: bool,
    pub duration: Option<Duration>,
    pub notifications: Vec<Value>,
    /// Those that the server has not yet asked for.
    pub answers: Vec<Answer>,
}

impl Response {
    /// What `context.response` answers.
    pub fn fact(&self, field: &str) -> Option<Value> {
        match field {
            "is_error" => Some(json!(self.is_error).into()),
            "error" => self.error.clone(),
            "duration_ms" => self.duration.map(|duration| json!(duration.as_micros() as f64 / 1000.0).into()),
            "arguments" => self.arguments.clone(),
            "result" => self.result.clone(),
            "tool" => self.tool.clone(),
            "server" => self.identity.clone(),
            "notifications" => Some(self.notifications.iter().cloned().collect()),
            _ => None,
        }
    }
}
