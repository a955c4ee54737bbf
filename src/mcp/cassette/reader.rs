//! Answering a client's messages from the recorded exchanges of one server.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use indexmap::IndexSet;
use serde_json::{Value as Json, json};
use tokio::sync::mpsc::UnboundedSender;

use super::entry::{CassetteEntry, CassetteLine};
use super::nearest::nearest_request;
use super::replies::{
    handshake_result, has_capability, input_required_result, is_without_handshake, notification_for,
    result_reply, unknown_revision_reply,
};
use crate::base::diagnostic::Code;
use crate::base::sync::lock;
use crate::base::value::{Fields, Value, fields};
use crate::mcp::{Exchange, McpError, McpErrorKind, Message, NoReply, Revision, is_handshake_method};

/// The lists besides that of tools: the method, the capability that offers it, and the key of its items.
const OTHER_LISTS: [(&str, &str, &str); 3] = [
    ("prompts/list", "prompts", "prompts"),
    ("resources/list", "resources", "resources"),
    ("resources/templates/list", "resources", "resourceTemplates"),
];

/// The `request_key` of the first page of the tools.
const TOOL_LIST_KEY: &str = "tools/list {}";

pub struct CassetteReader {
    path: PathBuf,
    /// The recorded result of the handshake.
    handshake: Value,
    /// The exchanges besides the handshake.
    lines: Vec<CassetteLine>,
    /// The indexes of the exchanges of each request, in order, by its `request_key`.
    by_request: BTreeMap<String, Vec<usize>>,
    /// The index of the first exchange of each test, row and hook.
    run_starts: HashMap<String, usize>,
    /// Whether the client is any host, and not the rondo that was recorded.
    is_for_hosts: bool,
    state: Mutex<ReplayState>,
}

#[derive(Default)]
struct ReplayState {
    /// How often each request has come.
    request_counts: HashMap<String, usize>,
    /// Where the exchanges of the current run begin.
    run_start: usize,
    /// The index after that of the exchange which was played last.
    next_index: usize,
    /// How many requests have missed since then.
    misses: usize,
    /// The level from `logging/setLevel`.
    log_level: Option<String>,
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
    pub(super) fn new(path: &Path, recorded: impl Iterator<Item = CassetteLine>) -> Self {
        let mut handshake = Value::NULL;
        let mut lines = Vec::new();
        let mut by_request: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        let mut run_starts = HashMap::new();
        for line in recorded {
            let CassetteEntry { run, exchange, .. } = line.entry();
            run_starts.entry(run).or_insert(lines.len());
            if !is_handshake_method(&exchange.method) {
                by_request.entry(request_key(&exchange)).or_default().push(lines.len());
                lines.push(line);
            } else if let Ok(result) = exchange.outcome {
                handshake = result;
            }
        }
        Self {
            path: path.to_owned(),
            handshake,
            lines,
            by_request,
            run_starts,
            is_for_hosts: false,
            state: Mutex::default(),
        }
    }

    /// Hosts ask for every list when they start, so a list that was not recorded is empty for them.
    pub(super) fn for_hosts(self) -> Self {
        Self { is_for_hosts: true, ..self }
    }

    /// Passes over the exchanges of the runs before this one, which may not have been chosen.
    pub fn skip_to_run(&self, run: &str) {
        if let Some(start) = self.run_starts.get(run) {
            let mut state = lock(&self.state);
            state.run_start = *start;
            state.next_index = state.next_index.max(*start);
        }
    }

    /// Whether the recording has a new list of tools at the point that the replay has reached.
    pub fn lists_tools_next(&self) -> bool {
        let next_index = lock(&self.state).next_index;
        self.by_request.get(TOOL_LIST_KEY).is_some_and(|indexes| indexes.binary_search(&next_index).is_ok())
    }

    /// The revision that the recording was made in.
    pub fn revision(&self) -> Revision {
        self.handshake
            .get_string("protocolVersion")
            .and_then(|name| Revision::named(&name))
            .unwrap_or(Revision::NEWEST)
    }

    /// Sends what the server sent in response to this message. The error is for a request that was not
    /// recorded, or that failed without a reply when it was.
    pub fn respond(&self, message: &Message, to_client: &UnboundedSender<Message>) -> Result<(), McpError> {
        let Some(id) = message.id() else { return Ok(()) };
        let Some(method) = message.method() else {
            let answered_call = lock(&self.state).waiting.remove(&*id.text());
            return answered_call.map_or(Ok(()), |call| self.continue_call(call));
        };
        if let Some(refusal) = unknown_revision_reply(message) {
            to_client.send(refusal).ok();
            return Ok(());
        }
        let result = if is_handshake_method(method) {
            // A new client gets the cassette from its start.
            let mut state = lock(&self.state);
            let (waiting, run_start) = (std::mem::take(&mut state.waiting), state.run_start);
            *state = ReplayState { waiting, run_start, next_index: run_start, ..ReplayState::default() };
            handshake_result(message, &self.handshake)
        } else if method == "logging/setLevel" {
            lock(&self.state).log_level = message.params().get_string("level");
            Fields::new()
        } else if method == "ping" {
            Fields::new()
        } else {
            match self.find_exchange(message) {
                Ok(exchange_index) => {
                    let to_client = to_client.clone();
                    let request = message.clone();
                    return self.continue_call(ReplayedCall {
                        request,
                        exchange_index,
                        questions_asked: 0,
                        to_client,
                    });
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
            && recordings.binary_search(&index).is_ok()
        {
            return Ok(index);
        }
        let mut state = lock(&self.state);
        if exchange.method == "tools/list" && !recordings.is_empty() {
            // How often a client lists the tools depends on its cache, so it gets the list as it was at this point.
            let earlier = recordings.partition_point(|index| *index <= state.next_index);
            let index = recordings[earlier.saturating_sub(1)];
            state.next_index += usize::from(index == state.next_index);
            return Ok(index);
        }
        let of_earlier_runs = recordings.partition_point(|index| *index < state.run_start);
        let count = state.request_counts.entry(key.clone()).or_default();
        let earlier_requests = of_earlier_runs.max(*count);
        *count = earlier_requests + 1;
        match (recordings.get(earlier_requests), recordings.last()) {
            (Some(index), _) => {
                state.next_index = index + 1;
                state.misses = 0;
                Ok(*index)
            }
            (None, Some(last)) if exchange.method.ends_with("/list") => Ok(*last),
            (None, _) => {
                let expected_index = state.next_index + state.misses;
                state.misses += 1;
                Err(self.not_recorded_error(&key, recordings.len(), expected_index))
            }
        }
    }

    fn not_recorded_error(&self, key: &str, recording_count: usize, expected_index: usize) -> McpError {
        let path = self.path.display();
        if recording_count > 0 {
            let message = format!("{path} has this request only {recording_count} time(s)");
            return McpError::permanent(Code::ReplayMiss, message).note("request", key);
        }
        let error = McpError::permanent(Code::ReplayMiss, format!("{path} has no recording of this request"))
            .note("request", key);
        let expected = self.lines.get(expected_index).map(|line| request_key(&line.entry().exchange));
        match nearest_request(key, &self.by_request, expected.as_deref()) {
            Some(nearest) => error.note("nearest", nearest),
            None => error,
        }
    }

    /// The result for a list that was not recorded, or `None` if that is an error.
    fn unrecorded_list(&self, method: &str) -> Option<Fields> {
        if method == "tools/list" {
            return self.unlisted_tools();
        }
        let (_, capability, items_key) = OTHER_LISTS.into_iter().find(|(list, ..)| *list == method)?;
        if !self.is_for_hosts && has_capability(&self.handshake, capability) {
            return None;
        }
        Some(fields([(items_key, Value::from_iter([]))]))
    }

    /// A page of the tools that were called but never listed. A host may know them from an earlier session,
    /// or may have read only the first page of the list.
    fn unlisted_tools(&self) -> Option<Fields> {
        let mut listed = HashSet::new();
        let mut called = IndexSet::new();
        for line in &self.lines {
            let Exchange { method, params, outcome, .. } = line.entry().exchange;
            if method == "tools/call" {
                called.extend(params.get("name").and_then(Value::as_str).map(str::to_owned));
            } else if method == "tools/list"
                && let Some(tools) = outcome.ok().and_then(|page| page.get("tools")?.elements())
            {
                listed.extend(tools.iter().filter_map(|tool| tool.get_string("name")));
            }
        }
        if called.is_empty() && !self.is_for_hosts {
            return None;
        }
        let unlisted = called.iter().filter(|name| !listed.contains(*name));
        let tools = unlisted.map(|name| json!({ "name": name, "inputSchema": { "type": "object" } }).into());
        Some(fields([("tools", tools.collect())]))
    }

    /// Asks the call's next question, or else sends its notifications and its reply.
    fn continue_call(&self, mut call: ReplayedCall) -> Result<(), McpError> {
        let exchange = self.lines[call.exchange_index].entry().exchange;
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
            return Ok(());
        }
        let log_level = lock(&self.state).log_level.clone();
        for recorded in &exchange.notifications.kept {
            if let Some(notification) = notification_for(request, recorded, log_level.as_deref()) {
                call.to_client.send(notification).ok();
            }
        }
        let reply = match (exchange.outcome, exchange.no_reply) {
            (Ok(result), _) => result_reply(request, result.fields().unwrap_or_default()),
            (Err(error), None) => Message::raw_error(request.id().cloned().unwrap_or(Value::NULL), error),
            (Err(error), Some(no_reply)) => {
                let kind = match no_reply {
                    NoReply::Timeout => return Ok(()),
                    NoReply::Closed => McpErrorKind::Closed,
                    NoReply::TransientFailure => McpErrorKind::Transient,
                    NoReply::PermanentFailure => McpErrorKind::Permanent,
                };
                let message = error.get_string("message").unwrap_or_default();
                return Err(McpError::new(kind, Code::ServerUnreachable, message));
            }
        };
        call.to_client.send(reply).ok();
        Ok(())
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
