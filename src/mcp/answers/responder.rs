//! Answers that last for a whole session: pings, roots and `llm` rounds. Any other question is an error.

use super::question::{ELICITATION, SAMPLING, text_block};
use super::{Answer, Capabilities, Question, Root};
use crate::base::diagnostic::{Code, nearest};
use crate::base::value::{Fields, Value, fields};
use crate::mcp::McpError;

/// Answers the questions for which the call has no answer of its own.
pub struct Responder {
    capabilities: Capabilities,
    /// For each of the rounds in `capabilities`, whether it has been given as an answer.
    used_rounds: Vec<bool>,
}

impl Responder {
    pub fn new(capabilities: &Capabilities) -> Self {
        Self { capabilities: capabilities.clone(), used_rounds: vec![false; capabilities.rounds.len()] }
    }

    /// Returns the result to send, or an error that says what the rondo lacks.
    pub fn answer(&mut self, question: &Question) -> Result<Value, McpError> {
        match question.method() {
            "ping" => Ok(Fields::new().into()),
            "roots/list" => self.roots(),
            SAMPLING => match self.take_round(question) {
                Some(answer) => Ok(question.result_for(answer)),
                None => Err(self.no_sample_error(question)),
            },
            ELICITATION => Err(no_elicitation_answer_error(question)),
            _ => Err(no_answer_error(question, &question.params)),
        }
    }

    fn roots(&self) -> Result<Value, McpError> {
        let Some(roots) = &self.capabilities.roots else {
            let message = "the server asked for roots (roots/list), and the rondo gives it none";
            return Err(McpError::permanent(Code::AnswerMismatch, message)
                .help("add `roots: [FOLDER]` to the server"));
        };
        Ok(Value::map([("roots", roots.iter().map(root_value).collect())]))
    }

    /// Rounds with the same prompt are used in order, and the last of them repeats.
    fn take_round(&mut self, question: &Question) -> Option<Answer> {
        let rounds = &self.capabilities.rounds;
        let prompts = [question.transcript(), question.last_message()];
        let matching: Vec<usize> = (0..rounds.len())
            .filter(|index| prompts.iter().any(|prompt| prompt.trim() == rounds[*index].prompt.trim()))
            .collect();
        let first_unused = matching.iter().find(|index| !self.used_rounds[**index]);
        let index = *first_unused.or(matching.last())?;
        self.used_rounds[index] = true;

        let mut result = fields([("content", text_block(&rounds[index].response))]);
        if let Some(model) = &rounds[index].model {
            result.insert("model".into(), model.as_str().into());
        }
        Some(Answer::Sample(result.into()))
    }

    fn no_sample_error(&self, question: &Question) -> McpError {
        let last_message = question.last_message();
        let transcript = question.transcript();
        let prompts = || self.capabilities.rounds.iter().map(|round| round.prompt.as_str());
        let nearest_prompt = nearest(&transcript, prompts()).or_else(|| nearest(&last_message, prompts()));

        let mut error = no_answer_error(question, &Value::string(last_message)).note("prompt", transcript);
        if let Some(prompt) = nearest_prompt {
            error = error.note("nearest round", prompt);
        }
        error.help("add `sample: TEXT` to the list under `answers`, or a round under `llm`")
    }
}

fn root_value(root: &Root) -> Value {
    let mut value = fields([("uri", root.uri.as_str().into())]);
    if let Some(name) = &root.name {
        value.insert("name".into(), name.as_str().into());
    }
    value.into()
}

fn no_elicitation_answer_error(question: &Question) -> McpError {
    let params = &question.params;
    let mut error = no_answer_error(question, params.get("message").as_ref().unwrap_or(params));
    if let Some(form) = params.get("requestedSchema").and_then(|schema| schema.get("properties")) {
        error = error.note("form", form.text());
    }
    error.help("add `accept: {…}`, `decline: true` or `cancel: true` to the list under `answers`")
}

/// `quoted` is the part of the question that the message shows.
fn no_answer_error(question: &Question, quoted: &Value) -> McpError {
    let message =
        format!("the server asked {} ({}), and the step has no answer", quoted.brief(), question.method());
    McpError::permanent(Code::AnswerMismatch, message)
}
