//! From the frames that pass between a client and a server to whole exchanges. Either generation,
//! with its questions and tasks, comes out the same.

use indexmap::IndexMap;

use super::message::Message;
use super::{Direction, McpError};
use crate::base::value::{Fields, Value};

const MOST_NOTIFICATIONS: usize = 1000;
/// They say how a request travels, and not what it asks.
const CARRIAGE: [&str; 4] = ["_meta", "task", "inputResponses", "requestState"];

#[derive(Clone)]
pub struct Exchange {
    pub method: String,
    pub params: Fields,
    pub questions: Vec<RecordedQuestion>,
    pub notifications: Vec<Value>,
    /// The final result, or the JSON-RPC error.
    pub outcome: Result<Value, Value>,
}

#[derive(Clone)]
pub struct RecordedQuestion {
    /// Its id, or its key under `inputRequests`.
    key: String,
    pub method: String,
    pub params: Value,
    pub answer: Option<Value>,
    /// Several calls were under way, and nothing says which of them it is about.
    pub is_ambiguous: bool,
}

impl RecordedQuestion {
    pub fn new(key: &str, method: &str, params: Value) -> Self {
        Self { key: key.to_owned(), method: method.to_owned(), params, answer: None, is_ambiguous: false }
    }
}

impl Exchange {
    pub fn of(request: &Message) -> Self {
        let mut params = request.params().fields().unwrap_or_default();
        params.retain(|key, _| !CARRIAGE.contains(&key.as_str()));
        let method = request.method().unwrap_or_default().to_owned();
        Self { method, params, questions: Vec::new(), notifications: Vec::new(), outcome: Ok(Value::NULL) }
    }

    fn hear_answers(&mut self, answers: impl IntoIterator<Item = (String, Value)>) {
        for (key, answer) in answers {
            let open =
                self.questions.iter_mut().rfind(|question| question.key == key && question.answer.is_none());
            open.into_iter().for_each(|question| question.answer = Some(answer.clone()));
        }
    }

    fn hear_questions(&mut self, result: &Value, may_repeat: bool) {
        for (key, request) in
            result.get("inputRequests").and_then(|requests| requests.fields()).unwrap_or_default()
        {
            if !(may_repeat && self.questions.iter().any(|known| known.key == key)) {
                let method = request.get_string("method").unwrap_or_default();
                self.questions.push(RecordedQuestion::new(
                    &key,
                    &method,
                    request.get("params").unwrap_or(Value::NULL),
                ));
            }
        }
    }
}

/// Where an unfinished exchange stands.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Awaits {
    Reply {
        id: String,
    },
    /// The same request again, with answers.
    Retry {
        id: String,
    },
    Task {
        id: String,
    },
}

#[derive(Default)]
pub struct ExchangeTracker {
    open: IndexMap<Awaits, Exchange>,
    /// The ids of requests about a task, with the task's.
    polls: IndexMap<String, String>,
    /// The last answer to `roots/list`, which a server may ask at any time.
    pub roots: Option<Value>,
}

impl ExchangeTracker {
    /// It returns those that this frame finishes.
    pub fn read(&mut self, direction: Direction, frame: &str) -> Vec<Exchange> {
        Message::parse_all(frame.into()).iter().filter_map(|message| self.observe(direction, message)).collect()
    }

    pub fn observe(&mut self, direction: Direction, message: &Message) -> Option<Exchange> {
        let (id, params) = (message.id().map(|id| id.text().into_owned()), message.params());
        match (direction, message.method(), id) {
            (Direction::Sent, Some(_), Some(id)) => self.request(id, message),
            (Direction::Sent, Some("notifications/cancelled"), None) => {
                self.open.shift_remove(&Awaits::Reply { id: params.get("requestId")?.text().into_owned() });
            }
            (Direction::Sent, None, Some(id)) => {
                let answer = message.outcome().ok()?;
                self.roots = answer.get("roots").or(self.roots.take());
                self.open
                    .values_mut()
                    .for_each(|exchange| exchange.hear_answers([(id.clone(), answer.clone())]));
            }
            // Nothing says which request a question is about, so it is taken to be the latest call.
            (
                Direction::Received,
                Some(method @ ("elicitation/create" | "sampling/createMessage")),
                Some(id),
            ) => {
                let is_ambiguous = self.calls().count() > 1;
                self.calls()
                    .next_back()?
                    .questions
                    .push(RecordedQuestion { is_ambiguous, ..RecordedQuestion::new(&id, method, params) });
            }
            (Direction::Received, Some(_), None) => {
                let notifications = &mut self.calls().next_back()?.notifications;
                notifications.extend((notifications.len() < MOST_NOTIFICATIONS).then(|| message.to_value()));
            }
            (Direction::Received, None, Some(id)) => return self.reply(id, message.outcome()),
            _ => {}
        }
        None
    }

    fn calls(&mut self) -> impl DoubleEndedIterator<Item = &mut Exchange> {
        let is_call =
            |exchange: &&mut Exchange| !exchange.method.ends_with("/list") && exchange.method != "ping";
        self.open.values_mut().filter(is_call)
    }

    fn request(&mut self, id: String, request: &Message) {
        let (params, mut exchange) = (request.params(), Exchange::of(request));
        let answers = params.get("inputResponses").and_then(|answers| answers.fields());
        if let Some(task) = params.get_string("taskId").filter(|_| exchange.method.starts_with("tasks/"))
            && let Some(call) = self.open.get_mut(&Awaits::Task { id: task.clone() })
        {
            call.hear_answers(answers.unwrap_or_default());
            self.polls.extend(
                matches!(exchange.method.as_str(), "tasks/get" | "tasks/result").then_some((id, task)),
            );
            return;
        }
        let is_same = |(awaits, other): (&Awaits, &Exchange)| {
            matches!(awaits, Awaits::Retry { .. })
                && other.method == exchange.method
                && same_params(&other.params, &exchange.params)
        };
        if (answers.is_some() || params.get("requestState").is_some())
            && let Some((_, earlier)) =
                self.open.iter().rposition(is_same).and_then(|index| self.open.shift_remove_index(index))
        {
            exchange = earlier;
            self.roots = answers
                .iter()
                .flat_map(Fields::values)
                .find_map(|answer| answer.get("roots"))
                .or(self.roots.take());
            exchange.hear_answers(answers.unwrap_or_default());
        }
        self.open.insert(Awaits::Reply { id }, exchange);
    }

    fn reply(&mut self, id: String, outcome: Result<Value, McpError>) -> Option<Exchange> {
        let outcome =
            outcome.map_err(|error| error.as_rpc().map_or(Value::NULL, |refusal| refusal.raw.clone()));
        if let Some(task) = self.polls.shift_remove(&id) {
            return self.news_of_task(Awaits::Task { id: task }, outcome);
        }
        let mut exchange = self.open.shift_remove(&Awaits::Reply { id: id.clone() })?;
        let Ok(result) = &outcome else { return Some(Exchange { outcome, ..exchange }) };
        let kind = result.get_string("resultType");
        let task = if kind.as_deref() == Some("task") {
            Some(result.clone())
        } else {
            result.get("task").filter(|_| result.get("content").is_none())
        };
        let awaits = match task.and_then(|task| task.get_string("taskId")) {
            Some(id) => Awaits::Task { id },
            None if kind.as_deref() == Some("input_required") => Awaits::Retry { id },
            None => return Some(Exchange { outcome, ..exchange }),
        };
        exchange.hear_questions(result, false);
        self.open.insert(awaits, exchange);
        None
    }

    fn news_of_task(&mut self, task: Awaits, news: Result<Value, Value>) -> Option<Exchange> {
        let outcome = match &news {
            Ok(state) if state.get("status").is_some() => {
                self.open.get_mut(&task)?.hear_questions(state, true);
                let present = |key| state.get(key).filter(|value| value.json() != "null");
                present("result").map(Ok).or(present("error").map(Err))?
            }
            _ => news,
        };
        Some(Exchange { outcome, ..self.open.shift_remove(&task)? })
    }
}

fn same_params(left: &Fields, right: &Fields) -> bool {
    let [left, right] = [left, right].map(|params| Value::from(params.clone()).to_tree().ok());
    left == right
}
