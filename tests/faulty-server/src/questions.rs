//! The `ask` tool. It sends the client the requests in its `questions` argument. Its result is the
//! list of the answers, each with the number of the call as `n`.

use serde_json::{Map, Value as Json, json};

use crate::server::{result_frame, text_result};

/// The JSON-RPC id of every question.
pub const QUESTION_ID: &str = "question";

/// A call of `ask`, with the answers that have come so far.
pub struct AskCall {
    request_id: Json,
    call_number: u64,
    questions: Vec<Json>,
    answers: Vec<Json>,
}

impl AskCall {
    pub fn new(request_id: &Json, params: &Json, call_number: u64) -> Self {
        let questions = params["arguments"]["questions"].as_array().cloned().unwrap_or_default();
        Self { request_id: request_id.clone(), call_number, questions, answers: Vec::new() }
    }

    /// Asks as 2026-07-28 does: one result holds all the questions, and the client calls again with
    /// all the answers.
    pub fn ask_all_at_once(mut self, params: &Json) -> String {
        if let Some(answers) = params["inputResponses"].as_object() {
            self.answers = answers.values().cloned().collect();
            return self.next_frame();
        }
        let mut requests = Map::new();
        for (index, question) in self.questions.into_iter().enumerate() {
            requests.insert(index.to_string(), question);
        }
        result_frame(&self.request_id, json!({ "resultType": "input_required", "inputRequests": requests }))
    }

    pub fn add_answer(&mut self, reply: &Json) {
        self.answers.push(reply["result"].clone());
    }

    /// The next question as a request of its own, or the tool's result once all are answered.
    pub fn next_frame(&self) -> String {
        if let Some(mut question) = self.questions.get(self.answers.len()).cloned() {
            question["jsonrpc"] = json!("2.0");
            question["id"] = json!(QUESTION_ID);
            return question.to_string();
        }
        let mut answers = self.answers.clone();
        for answer in &mut answers {
            answer["n"] = json!(self.call_number);
        }
        result_frame(&self.request_id, text_result(&json!(answers).to_string()))
    }
}
