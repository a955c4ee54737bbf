//! The `meet` tool, which shows that calls are in flight together without measuring time.
//!
//! Its calls are held until there are `of` of them. Then each is sent the messages in its `notify`, and
//! the replies follow, the newest call first. A reply is the call's `text`, or else its place in the order of
//! arrival, and is an error with `fails`. A call with `stalls` gets none, and one with a `question` gets the
//! answer to that.

use serde_json::{Value as Json, json};

use crate::server::{result_frame, text_result};

/// What the id of a call's question has in front of the call's own.
const QUESTION_PREFIX: &str = "meet ";

#[derive(Default)]
pub struct Meeting {
    held: Vec<Json>,
}

/// A frame with the id of the call that it is about, which on HTTP chooses its stream.
pub struct CallFrame {
    pub call: Json,
    pub frame: String,
}

impl Meeting {
    /// Returns `None` if the message is neither a call of `meet` nor the answer to one's question.
    pub fn handle(&mut self, message: &Json) -> Option<Vec<CallFrame>> {
        if let Some(call) = message["id"].as_str().and_then(|id| id.strip_prefix(QUESTION_PREFIX)) {
            let call: Json = serde_json::from_str(call).ok()?;
            let frame = result_frame(&call, text_result(&message["result"].to_string()));
            return Some(vec![CallFrame { call, frame }]);
        }
        if message["params"]["name"] != "meet" {
            return None;
        }
        self.held.push(message.clone());
        if message["params"]["arguments"]["of"].as_u64() > Some(self.held.len() as u64) {
            return Some(Vec::new());
        }
        let calls = std::mem::take(&mut self.held);
        let replies = calls.iter().enumerate().rev().filter_map(|(place, call)| reply(call, place));
        Some(calls.iter().rev().flat_map(notifications).chain(replies).collect())
    }
}

/// The call's progress token takes the place of the string `$TOKEN`.
fn notifications(call: &Json) -> Vec<CallFrame> {
    let token = call["params"]["_meta"]["progressToken"].to_string();
    let messages = call["params"]["arguments"]["notify"].as_array().cloned().unwrap_or_default();
    let as_frame = |mut message: Json| {
        message["jsonrpc"] = json!("2.0");
        CallFrame { call: call["id"].clone(), frame: message.to_string().replace("\"$TOKEN\"", &token) }
    };
    messages.into_iter().map(as_frame).collect()
}

fn reply(call: &Json, place: usize) -> Option<CallFrame> {
    let (id, args) = (&call["id"], &call["params"]["arguments"]);
    let frame = if args["stalls"] == true {
        return None;
    } else if let Some(question) = args["question"].as_str() {
        let id = format!("{QUESTION_PREFIX}{id}");
        let params = json!({ "message": question, "requestedSchema": { "properties": { "choice": {} } } });
        json!({ "jsonrpc": "2.0", "id": id, "method": "elicitation/create", "params": params }).to_string()
    } else {
        let mut result = text_result(args["text"].as_str().unwrap_or(&place.to_string()));
        result["isError"] = json!(args["fails"] == true);
        result_frame(id, result)
    };
    Some(CallFrame { call: id.clone(), frame })
}
