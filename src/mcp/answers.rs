//! Questions from a server. Nothing is improvised: every answer is one that the rondo gives.

use std::sync::Arc;

use serde_json::json;

use super::{McpError, Revision};
use crate::base::diagnostic::nearest;
use crate::base::value::{Fields, Value, fields};
use crate::schema::fit;

const ELICITATION: &str = "elicitation/create";
const SAMPLING: &str = "sampling/createMessage";
const ROOTS: &str = "roots/list";

/// What a rondo can answer on one server. Only that is declared.
#[derive(Clone, Default, PartialEq)]
pub struct Capabilities {
    pub elicitation: bool,
    pub sampling: bool,
    pub rounds: Arc<[SamplingRound]>,
    pub roots: Option<Arc<[Root]>>,
}

#[derive(Clone, PartialEq)]
pub struct SamplingRound {
    pub prompt: String,
    pub response: String,
    pub model: Option<String>,
}

#[derive(PartialEq)]
pub struct Root {
    pub uri: String,
    pub name: Option<String>,
}

pub enum Answer {
    Accept(Fields),
    Decline,
    Cancel,
    /// The reply's text, or the fields of a whole result.
    Sample(Value),
}

pub struct Question {
    method: String,
    params: Value,
}

/// The answers at hand, and which of them have been given.
pub struct Script {
    capabilities: Capabilities,
    /// The current step's, less those that were used.
    pub answers: Vec<Answer>,
    used_rounds: Vec<bool>,
}

impl Capabilities {
    pub(super) fn declared(&self, revision: Revision) -> Value {
        let modes = if revision < Revision::NEWEST_WITH_HANDSHAKE {
            json!({})
        } else {
            json!({ "form": {}, "url": {} })
        };
        let declared = [
            (self.elicitation, "elicitation", modes),
            (self.sampling || !self.rounds.is_empty(), "sampling", json!({})),
            (self.roots.is_some(), "roots", json!({})),
            (!revision.has_handshake(), "extensions", json!({ "io.modelcontextprotocol/tasks": {} })),
        ];
        let declared = declared.into_iter().filter(|(is_declared, ..)| *is_declared);
        declared.map(|(_, name, details)| (name.to_owned(), details.into())).collect::<Fields>().into()
    }
}

impl Script {
    pub fn new(capabilities: &Capabilities) -> Self {
        let used_rounds = vec![false; capabilities.rounds.len()];
        Self { capabilities: capabilities.clone(), answers: Vec::new(), used_rounds }
    }

    pub fn answer(&mut self, question: &Question) -> Result<Value, McpError> {
        let answer = match question.method.as_str() {
            "ping" => Some(Fields::new().into()),
            ROOTS => self.roots(),
            ELICITATION => self.next(false).map(|answer| question.result_of(answer)),
            SAMPLING => {
                self.next(true).or_else(|| self.round(question)).map(|answer| question.result_of(answer))
            }
            _ => None,
        };
        answer.ok_or_else(|| self.unanswered(question))
    }

    /// Each sort keeps an order of its own, as questions that come together have none between them.
    fn next(&mut self, is_sampling: bool) -> Option<Answer> {
        let position =
            self.answers.iter().position(|answer| matches!(answer, Answer::Sample(_)) == is_sampling)?;
        Some(self.answers.remove(position))
    }

    /// Rounds with the same prompt come in order, and the last of them repeats.
    fn round(&mut self, question: &Question) -> Option<Answer> {
        let spellings = [question.transcript(), question.last_message()];
        let rounds = self.capabilities.rounds.iter().enumerate();
        let matching: Vec<_> = rounds
            .filter(|(_, round)| spellings.iter().any(|asked| asked.trim() == round.prompt.trim()))
            .collect();
        let (index, round) =
            *matching.iter().find(|(index, _)| !self.used_rounds[*index]).or(matching.last())?;
        self.used_rounds[index] = true;
        let mut result = fields([("content", text_block(&round.response))]);
        result.extend(round.model.as_deref().map(|model| ("model".to_owned(), model.into())));
        Some(Answer::Sample(result.into()))
    }

    fn roots(&self) -> Option<Value> {
        let root = |root: &Root| -> Value {
            let name = root.name.as_deref().map(|name| ("name".to_owned(), name.into()));
            fields([("uri", root.uri.as_str().into())]).into_iter().chain(name).collect::<Fields>().into()
        };
        Some(Value::map([("roots", self.capabilities.roots.as_ref()?.iter().map(root).collect())]))
    }

    fn unanswered(&self, question: &Question) -> McpError {
        let Question { method, params } = question;
        let unanswered = |asked: Value| {
            McpError::mismatch(format!(
                "the server asked {} ({method}), and the step has no answer",
                asked.brief()
            ))
        };
        match method.as_str() {
            ELICITATION => {
                let error = unanswered(params.get("message").unwrap_or_else(|| params.clone()));
                let form = params.get("requestedSchema").and_then(|schema| schema.get("properties"));
                form.into_iter().fold(error, |error, form| error.note("form", form.text())).note(
                    "help",
                    "add `accept: {…}`, `decline: true` or `cancel: true` to the list under `answers`",
                )
            }
            SAMPLING => {
                let (asked, transcript) = (question.last_message(), question.transcript());
                let prompts = || self.capabilities.rounds.iter().map(|round| round.prompt.as_str());
                let near = nearest(&transcript, prompts()).or_else(|| nearest(&asked, prompts()));
                let error = unanswered(Value::string(asked)).note("prompt", transcript);
                near.into_iter()
                    .fold(error, |error, near| error.note("nearest round", near))
                    .note("help", "add `sample: TEXT` to the list under `answers`, or a round under `llm`")
            }
            ROOTS => {
                McpError::mismatch("the server asked for roots (roots/list), and the rondo gives it none")
                    .note("help", "add `roots: [FOLDER]` to the server")
            }
            _ => unanswered(params.clone()),
        }
    }
}

impl Question {
    pub fn new(method: &str, params: Value) -> Self {
        Self { method: method.to_owned(), params }
    }

    /// One of the `inputRequests` of a result.
    pub fn within(request: &Value) -> Self {
        Self::new(
            &request.get_string("method").unwrap_or_default(),
            request.get("params").unwrap_or(Value::NULL),
        )
    }

    /// Servers ask the others at any time, so those say nothing about the step that is running.
    pub fn is_for_a_step(&self) -> bool {
        matches!(self.method.as_str(), ELICITATION | SAMPLING)
    }

    fn result_of(&self, answer: Answer) -> Value {
        let action = |action: &str| ("action", action.into());
        match answer {
            Answer::Accept(given) => match self.params.get("requestedSchema") {
                Some(schema) => Value::map([action("accept"), ("content", filled_in(given, &schema))]),
                None => Value::map([action("accept")]),
            },
            Answer::Decline => Value::map([action("decline")]),
            Answer::Cancel => Value::map([action("cancel")]),
            Answer::Sample(reply) => {
                let mut result = fields([
                    ("role", "assistant".into()),
                    ("model", "ocarina".into()),
                    ("stopReason", "endTurn".into()),
                ]);
                result.extend(
                    reply.fields().unwrap_or_else(|| fields([("content", text_block(&reply.text()))])),
                );
                result.into()
            }
        }
    }

    /// The role and the text of each message of a sampling request.
    fn messages(&self) -> Vec<(String, String)> {
        let text = |message: &Value| {
            let content = message.get("content").unwrap_or(Value::NULL);
            let blocks = content.elements().unwrap_or_else(|| vec![content]);
            blocks.iter().filter_map(|block| block.get_string("text")).collect::<Vec<_>>().join("\n")
        };
        let messages =
            self.params.get("messages").and_then(|messages| messages.elements()).unwrap_or_default();
        messages
            .iter()
            .map(|message| (message.get_string("role").unwrap_or_default(), text(message)))
            .collect()
    }

    fn last_message(&self) -> String {
        self.messages().pop().unwrap_or_default().1
    }

    /// The spelling that Go Ocarina records a prompt in.
    fn transcript(&self) -> String {
        let system = self.params.get_string("systemPrompt").filter(|text| !text.is_empty());
        let lines = system.map(|text| ("system".to_owned(), text)).into_iter().chain(self.messages());
        lines.map(|(role, text)| format!("[{role}] {text}")).collect::<Vec<_>>().join("\n")
    }
}

/// A form starts out with its defaults, as it does for a person.
fn filled_in(mut given: Fields, schema: &Value) -> Value {
    for (name, field) in schema.get("properties").and_then(|form| form.fields()).unwrap_or_default() {
        if let Some(default) = field.get("default").filter(|default| default.json() != "null") {
            given.entry(name).or_insert(default);
        }
    }
    fit(&given.into(), &schema.to_tree().unwrap_or_default())
}

fn text_block(text: &str) -> Value {
    Value::map([("type", "text".into()), ("text", text.into())])
}
