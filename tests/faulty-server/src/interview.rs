//! The `ask` tool. It puts the questions in its arguments, and gives back the list of the answers,
//! each with the number of the call as `n`.

use serde_json::{Map, Value as Json, json};

use crate::server::result;

pub struct Interview {
    call: Json,
    number: u64,
    questions: Vec<Json>,
    answers: Vec<Json>,
}

impl Interview {
    pub fn new(call: &Json, params: &Json, number: u64) -> Self {
        let questions = params["arguments"]["questions"].as_array().cloned().unwrap_or_default();
        Self { call: call.clone(), number, questions, answers: Vec::new() }
    }

    /// As 2026-07-28 does it.
    pub fn in_one_go(call: &Json, params: &Json, number: u64) -> String {
        let mut interview = Self::new(call, params, number);
        let Some(answers) = params["inputResponses"].as_object() else {
            let numbered = interview
                .questions
                .into_iter()
                .enumerate()
                .map(|(index, question)| (index.to_string(), question));
            return result(
                call,
                json!({ "resultType": "input_required", "inputRequests": numbered.collect::<Map<_, _>>() }),
            );
        };
        interview.answers = answers.values().cloned().collect();
        interview.go_on()
    }

    pub fn hear(&mut self, reply: &Json) -> String {
        self.answers.push(reply["result"].clone());
        self.go_on()
    }

    /// The next question, or else the result.
    pub fn go_on(&mut self) -> String {
        if let Some(mut question) = self.questions.get(self.answers.len()).cloned() {
            (question["jsonrpc"], question["id"]) = (json!("2.0"), json!("question"));
            return question.to_string();
        }
        self.answers.iter_mut().for_each(|answer| answer["n"] = json!(self.number));
        result(
            &self.call,
            json!({ "content": [{ "type": "text", "text": json!(self.answers).to_string() }] }),
        )
    }
}
