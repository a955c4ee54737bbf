//! Answering a client's messages from the recorded exchanges of one server.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use indexmap::IndexSet;
use serde_json::{Value as Json, json};
use tokio::sync::mpsc::UnboundedSender;

use super::replies::{
    handshake_result, has_capability, input_required_result, is_without_handshake, notification_for,
    result_reply,
};
use crate::base::diagnostic::Code;
use crate::base::sync::lock;
use crate::base::value::{Fields, Value, fields, shorten};
use crate::mcp::{Exchange, McpError, Message, Revision, is_handshake_method};

/// The lists besides that of tools: the method, the capability that offers it, and the key of its items.
const OTHER_LISTS: [(&str, &str, &str); 3] = [
    ("prompts/list", "prompts", "prompts"),
    ("resources/list", "resources", "resources"),
    ("resources/templates/list", "resources", "resourceTemplates"),
];

/// Comparing long requests is slow, so only their starts are compared to find the nearest.
const MAX_COMPARED_CHARACTERS: usize = 500;

pub struct CassetteReader {
    path: PathBuf,
    /// The recorded result of the handshake.
    handshake: Value,
    exchanges: Vec<Exchange>,
    /// The indexes of the exchanges of each request, in order, by its `request_key`.
    by_request: HashMap<String, Vec<usize>>,
    /// Whether a list that was not recorded is answered as empty, and not with an error.
    has_empty_lists: bool,
    state: Mutex<ReplayState>,
}

#[derive(Default)]
struct ReplayState {
    /// How often each request has come.
    request_counts: HashMap<String, usize>,
    /// The calls that are waiting for the client's answer, by the id of their question.
    waiting: HashMap<String, ReplayedCall>,
}

/// A request whose recorded exchange is being played.
struct ReplayedCall {
    request: Message,
    exchange_index: usize,
    questions_asked: usize,
    to_client: UnboundedSender<Message>,
}

/// A reader has state, so it equals only itself.
impl PartialEq for CassetteReader {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl CassetteReader {
    pub(super) fn new(path: &Path, recorded: impl Iterator<Item = Exchange>) -> Self {
        let mut handshake = Value::NULL;
        let mut exchanges = Vec::new();
        let mut by_request: HashMap<String, Vec<usize>> = HashMap::new();
        for exchange in recorded {
            if !is_handshake_method(&exchange.method) {
                by_request.entry(request_key(&exchange)).or_default().push(exchanges.len());
                exchanges.push(exchange);
            } else if let Ok(result) = exchange.outcome {
                handshake = result;
            }
        }
        Self {
            path: path.to_owned(),
            handshake,
            exchanges,
            by_request,
            has_empty_lists: false,
            state: Mutex::default(),
        }
    }

    /// For hosts, which ask for every list when they start.
    pub(super) fn with_empty_lists(self) -> Self {
        Self { has_empty_lists: true, ..self }
    }

    /// The revision that the recording was made in.
    pub fn revision(&self) -> Revision {
        self.handshake
            .get_string("protocolVersion")
            .and_then(|name| Revision::named(&name))
            .unwrap_or(Revision::NEWEST)
    }

    /// Sends what the server sent in response to this message. The error is for a request that was not recorded.
    pub fn respond(&self, message: &Message, to_client: &UnboundedSender<Message>) -> Result<(), McpError> {
        let Some(id) = message.id() else { return Ok(()) };
        let Some(method) = message.method() else {
            let answered_call = lock(&self.state).waiting.remove(&*id.text());
            if let Some(call) = answered_call {
                self.continue_call(call);
            }
            return Ok(());
        };
        let result = if is_handshake_method(method) {
            // A new client gets the cassette from its start.
            lock(&self.state).request_counts.clear();
            handshake_result(message, &self.handshake)
        } else if matches!(method, "ping" | "logging/setLevel") {
            Fields::new()
        } else {
            match self.find_exchange(message) {
                Ok(exchange_index) => {
                    let to_client = to_client.clone();
                    self.continue_call(ReplayedCall {
                        request: message.clone(),
                        exchange_index,
                        questions_asked: 0,
                        to_client,
                    });
                    return Ok(());
                }
                Err(not_recorded) => self.unrecorded_list(method).ok_or(not_recorded)?,
            }
        };
        to_client.send(result_reply(message, result)).ok();
        Ok(())
    }

    /// The nth time that a request comes, it gets its nth recording. For a list, the last one repeats.
    fn find_exchange(&self, request: &Message) -> Result<usize, McpError> {
        let exchange = Exchange::of(request);
        let key = request_key(&exchange);
        let recordings = self.by_request.get(&key).map_or(&[][..], Vec::as_slice);
        // A request that is repeated with answers has the index of its exchange as its state.
        if let Some(Ok(index)) = request.params().get_string("requestState").map(|state| state.parse())
            && recordings.contains(&index)
        {
            return Ok(index);
        }
        let earlier_requests =
            *lock(&self.state).request_counts.entry(key.clone()).and_modify(|count| *count += 1).or_default();
        match (recordings.get(earlier_requests), recordings.last()) {
            (Some(index), _) => Ok(*index),
            (None, Some(last)) if exchange.method.ends_with("/list") => Ok(*last),
            (None, _) => Err(self.not_recorded_error(&key, recordings.len())),
        }
    }

    fn not_recorded_error(&self, key: &str, recording_count: usize) -> McpError {
        let path = self.path.display();
        if recording_count > 0 {
            let message = format!("{path} has this request only {recording_count} time(s)");
            return McpError::permanent(Code::ReplayMiss, message).note("request", key);
        }
        let error = McpError::permanent(Code::ReplayMiss, format!("{path} has no recording of this request"))
            .note("request", key);
        match self.nearest_request(key) {
            Some(nearest) => error.note("nearest", nearest),
            None => error,
        }
    }

    /// Of equally near requests, the earliest is returned.
    fn nearest_request(&self, key: &str) -> Option<&String> {
        let start = shorten(key, MAX_COMPARED_CHARACTERS);
        let nearest = self.by_request.iter().max_by_key(|(other, indexes)| {
            let similarity = strsim::normalized_levenshtein(&start, &shorten(other, MAX_COMPARED_CHARACTERS));
            ((similarity * 1e6) as u64, Reverse(indexes[0]))
        });
        nearest.map(|(key, _)| key)
    }

    /// The result for a list that was not recorded, or `None` if that is an error.
    fn unrecorded_list(&self, method: &str) -> Option<Fields> {
        if method == "tools/list" {
            return self.unlisted_tools();
        }
        let (_, capability, items_key) = OTHER_LISTS.into_iter().find(|(list, ..)| *list == method)?;
        if !self.has_empty_lists && has_capability(&self.handshake, capability) {
            return None;
        }
        Some(fields([(items_key, Value::from_iter([]))]))
    }

    /// A page of the tools that were called but never listed. A host may know them from an earlier session,
    /// or may have read only the first page of the list.
    fn unlisted_tools(&self) -> Option<Fields> {
        let with_method =
            |method: &'static str| self.exchanges.iter().filter(move |exchange| exchange.method == method);
        let pages =
            with_method("tools/list").filter_map(|page| page.outcome.as_ref().ok()?.get("tools")?.elements());
        let listed: HashSet<String> = pages.flatten().filter_map(|tool| tool.get_string("name")).collect();
        let called: IndexSet<&str> =
            with_method("tools/call").filter_map(|call| call.params.get("name")?.as_str()).collect();
        if called.is_empty() && !self.has_empty_lists {
            return None;
        }
        let unlisted = called.iter().filter(|name| !listed.contains(**name));
        let tools = unlisted.map(|name| json!({ "name": name, "inputSchema": { "type": "object" } }).into());
        Some(fields([("tools", tools.collect())]))
    }

    /// Asks the call's next question, or else sends its notifications and its reply.
    fn continue_call(&self, mut call: ReplayedCall) {
        let exchange = &self.exchanges[call.exchange_index];
        let request = &call.request;
        let has_answers = request.params().get("requestState").is_some();
        if !has_answers && let Some(question) = exchange.questions.get(call.questions_asked) {
            if is_without_handshake(request) {
                let result = input_required_result(&exchange.questions, call.exchange_index.to_string());
                call.to_client.send(result_reply(request, result)).ok();
            } else {
                let id = uuid::Uuid::new_v4().to_string();
                call.to_client
                    .send(Message::request(id.as_str().into(), &question.method, question.params.clone()))
                    .ok();
                call.questions_asked += 1;
                lock(&self.state).waiting.insert(id, call);
            }
            return;
        }
        for recorded in &exchange.notifications {
            if let Some(notification) = notification_for(request, recorded) {
                call.to_client.send(notification).ok();
            }
        }
        let reply = match &exchange.outcome {
            Ok(result) => result_reply(request, result.fields().unwrap_or_default()),
            Err(error) => Message::raw_error(request.id().cloned().unwrap_or(Value::NULL), error.clone()),
        };
        call.to_client.send(reply).ok();
    }
}

/// A text that is the same for requests that ask the same. Clients differ in the order of keys, and in
/// whether they send empty params. Secrets are masked, as they are in the cassette.
fn request_key(request: &Exchange) -> String {
    let params = Value::from(request.params.clone()).masked();
    let Ok(Json::Object(mut tree)) = params.to_tree() else {
        return format!("{} {}", request.method, params.json());
    };
    tree.retain(|_, value| !value.is_null() && *value != json!({}));
    let mut tree = Json::from(tree);
    tree.sort_all_objects();
    format!("{} {tree}", request.method)
}
