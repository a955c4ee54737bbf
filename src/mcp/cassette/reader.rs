//! Answering a client's messages from a cassette, in whichever generation the client speaks.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde_json::{Value as Json, json};
use tokio::sync::mpsc::UnboundedSender;

use crate::base::sync::lock;
use crate::base::value::{Fields, Value, fields, shorten};
use crate::mcp::exchange::Exchange;
use crate::mcp::message::Message;
use crate::mcp::revision::REVISION_KEY;
use crate::mcp::{McpError, Revision};

/// For each list, the key that its entries are under.
const LISTS: [(&str, &str); 4] = [
    ("tools/list", "tools"),
    ("prompts/list", "prompts"),
    ("resources/list", "resources"),
    ("resources/templates/list", "resourceTemplates"),
];

pub type Outbox = UnboundedSender<Message>;

pub struct CassetteReader {
    path: PathBuf,
    /// The server's answer to the handshake.
    greeting: Value,
    exchanges: Vec<Exchange>,
    /// The exchanges with each request, in order.
    by_request: HashMap<String, Vec<usize>>,
    /// A list that was not recorded is empty, and no miss.
    has_empty_lists: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// How often each request has come.
    counts: HashMap<String, usize>,
    /// Calls that wait for an answer, by the id of their question.
    interviews: HashMap<String, Interview>,
}

struct Interview {
    request: Message,
    exchange: usize,
    asked: usize,
    outbox: Outbox,
}

impl PartialEq for CassetteReader {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl CassetteReader {
    pub(super) fn new(path: &Path, exchanges: impl Iterator<Item = Exchange>) -> Self {
        let (greetings, exchanges): (Vec<_>, Vec<_>) = exchanges
            .partition(|exchange| matches!(exchange.method.as_str(), "initialize" | "server/discover"));
        let greeting =
            greetings.into_iter().rev().find_map(|greeting| greeting.outcome.ok()).unwrap_or(Value::NULL);
        let mut by_request: HashMap<String, Vec<usize>> = HashMap::new();
        exchanges
            .iter()
            .enumerate()
            .for_each(|(index, exchange)| by_request.entry(request_key(exchange)).or_default().push(index));
        Self {
            path: path.to_owned(),
            greeting,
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
        self.greeting
            .get_string("protocolVersion")
            .and_then(|name| Revision::named(&name))
            .unwrap_or(Revision::NEWEST)
    }

    /// Whatever the server said goes to `outbox`. The error is for a request that was not recorded.
    pub fn respond(&self, message: &Message, outbox: &Outbox) -> Result<(), McpError> {
        let (Some(id), params) = (message.id(), message.params()) else { return Ok(()) };
        let result = match message.method() {
            None => {
                let interview = lock(&self.state).interviews.remove(&*id.text());
                interview.into_iter().for_each(|interview| self.go_on(interview));
                return Ok(());
            }
            Some(method @ ("initialize" | "server/discover")) => self.greet(method, &params),
            Some("ping" | "logging/setLevel") => Fields::new(),
            Some(method) => match self.find(message) {
                Ok(exchange) => {
                    self.go_on(Interview {
                        request: message.clone(),
                        exchange,
                        asked: 0,
                        outbox: outbox.clone(),
                    });
                    return Ok(());
                }
                Err(miss) => self.unrecorded_list(method).ok_or(miss)?,
            },
        };
        outbox.send(reply(message, result)).ok();
        Ok(())
    }

    /// A new client hears the cassette from its start.
    fn greet(&self, method: &str, params: &Value) -> Fields {
        lock(&self.state).counts.clear();
        let greeting = &self.greeting;
        let info = greeting
            .get("serverInfo")
            .or_else(|| greeting.get("_meta")?.get("io.modelcontextprotocol/serverInfo"));
        let info = info.unwrap_or_else(|| json!({ "name": "cassette", "version": "1" }).into());
        let is_offered = |what: &&str| {
            *what == "tools" || greeting.get("capabilities").and_then(|offered| offered.get(what)).is_some()
        };
        let capabilities: Fields = ["tools", "resources", "prompts"]
            .into_iter()
            .filter(is_offered)
            .map(|what| (what.to_owned(), Fields::new().into()))
            .collect();
        let mut result = if method == "initialize" {
            let asked = params
                .get_string("protocolVersion")
                .and_then(|name| Revision::named(&name))
                .filter(|asked| asked.has_handshake());
            fields([
                ("protocolVersion", asked.unwrap_or(Revision::NEWEST_WITH_HANDSHAKE).as_str().into()),
                ("serverInfo", info),
            ])
        } else {
            let meta = Value::map([("io.modelcontextprotocol/serverInfo", info)]);
            fields([
                (
                    "supportedVersions",
                    Revision::ALL.iter().map(|revision| revision.as_str().into()).collect(),
                ),
                ("_meta", meta),
            ])
        };
        result.insert("capabilities".to_owned(), capabilities.into());
        result.extend(
            greeting
                .get("instructions")
                .filter(|text| text.as_str().is_some())
                .map(|text| ("instructions".to_owned(), text)),
        );
        result
    }

    /// A list may be asked for any number of times, and then its last recording repeats.
    fn find(&self, request: &Message) -> Result<usize, McpError> {
        let asked = Exchange::of(request);
        let key = request_key(&asked);
        let recorded = self.by_request.get(&key).map_or(&[][..], Vec::as_slice);
        let resumed = request.params().get_string("requestState").and_then(|state| state.parse().ok());
        if let Some(resumed) = resumed.filter(|resumed| recorded.contains(resumed)) {
            return Ok(resumed);
        }
        let count = *lock(&self.state).counts.entry(key.clone()).and_modify(|count| *count += 1).or_default();
        let found = recorded.get(count).or(recorded.last().filter(|_| asked.method.ends_with("/list")));
        found.copied().ok_or_else(|| self.miss(&key, recorded.len()))
    }

    fn miss(&self, key: &str, recordings: usize) -> McpError {
        let path = self.path.display();
        let start = |key: &str| shorten(key, 500).to_string();
        if recordings > 0 {
            return McpError::permanent(
                crate::base::diagnostic::Code::InvalidServer,
                format!("{path} has this request only {recordings} time(s)"),
            )
            .note("request", key);
        }
        let likeness = |other: &&String| {
            (
                (strsim::normalized_levenshtein(&start(key), &start(other)) * 1e6) as u64,
                std::cmp::Reverse(self.by_request[*other][0]),
            )
        };
        let miss = McpError::permanent(
            crate::base::diagnostic::Code::InvalidServer,
            format!("{path} has no recording of this request"),
        )
        .note("request", key);
        self.by_request
            .keys()
            .max_by_key(likeness)
            .into_iter()
            .fold(miss, |miss, nearest| miss.note("nearest", nearest))
    }

    /// A host may call tools that it listed in some earlier session, and may read only a list's first page.
    fn unrecorded_list(&self, method: &str) -> Option<Fields> {
        let (_, key) = LISTS.into_iter().find(|(list, _)| *list == method)?;
        if method != "tools/list" {
            let is_offered = self
                .greeting
                .get("capabilities")
                .and_then(|offered| offered.get(method.split('/').next()?))
                .is_some();
            return (self.has_empty_lists || !is_offered).then(|| fields([(key, Value::from_iter([]))]));
        }
        let with =
            |method: &'static str| self.exchanges.iter().filter(move |exchange| exchange.method == method);
        let listed =
            with("tools/list").filter_map(|page| page.outcome.as_ref().ok()?.get(key)?.elements()).flatten();
        let listed: HashSet<String> = listed.filter_map(|tool| tool.get_string("name")).collect();
        let called: indexmap::IndexSet<&str> =
            with("tools/call").filter_map(|call| call.params.get("name")?.as_str()).collect();
        let unlisted = called.iter().filter(|name| !listed.contains(**name));
        let tools = unlisted
            .map(|name| json!({ "name": name, "inputSchema": { "type": "object" } }).into())
            .collect();
        (self.has_empty_lists || !called.is_empty()).then(|| fields([(key, tools)]))
    }

    /// Asks the next question, or else gives the recorded reply.
    fn go_on(&self, mut interview: Interview) {
        let (exchange, request) = (&self.exchanges[interview.exchange], &interview.request);
        let send = |message| drop(interview.outbox.send(message));
        let is_answered = request.params().get("requestState").is_some();
        match exchange.questions.get(interview.asked).filter(|_| !is_answered) {
            Some(_) if is_modern(request) => {
                let question = |asked: &crate::mcp::exchange::RecordedQuestion| {
                    Value::map([
                        ("method", asked.method.as_str().into()),
                        ("params", asked.params.fields().unwrap_or_default().into()),
                    ])
                };
                let questions: Fields = exchange
                    .questions
                    .iter()
                    .enumerate()
                    .map(|(index, asked)| (format!("q{index}"), question(asked)))
                    .collect();
                let state = Value::string(interview.exchange.to_string());
                send(reply(
                    request,
                    fields([
                        ("resultType", "input_required".into()),
                        ("inputRequests", questions.into()),
                        ("requestState", state),
                    ]),
                ));
            }
            Some(question) => {
                let id = uuid::Uuid::new_v4().to_string();
                send(Message::request(id.as_str().into(), &question.method, question.params.clone()));
                interview.asked += 1;
                lock(&self.state).interviews.insert(id, interview);
            }
            None => {
                exchange
                    .notifications
                    .iter()
                    .filter_map(|recorded| notification(recorded, request))
                    .for_each(send);
                send(match &exchange.outcome {
                    Ok(result) => reply(request, result.fields().unwrap_or_default()),
                    Err(error) => {
                        Message::raw_error(request.id().cloned().unwrap_or(Value::NULL), error.clone())
                    }
                });
            }
        }
    }
}

fn is_modern(request: &Message) -> bool {
    request.params().get("_meta").is_some_and(|meta| meta.get(REVISION_KEY).is_some())
}

/// With the fields that 2026-07-28 requires, which an older recording lacks.
fn reply(request: &Message, mut result: Fields) -> Message {
    let method = request.method().unwrap_or_default();
    if is_modern(request) {
        let kind = result.entry("resultType".to_owned()).or_insert("complete".into());
        if kind.as_str() == Some("complete")
            && (method.ends_with("/list") || matches!(method, "resources/read" | "server/discover"))
        {
            result.entry("ttlMs".to_owned()).or_insert(0_u64.into());
            result.entry("cacheScope".to_owned()).or_insert("private".into());
        }
    }
    Message::result(request.id().cloned().unwrap_or(Value::NULL), result.into())
}

/// Progress goes only to a request that has a token for it.
fn notification(recorded: &Value, request: &Message) -> Option<Message> {
    let mut params = recorded.get("params").and_then(|params| params.fields()).unwrap_or_default();
    if let Some(token) = params.get_mut("progressToken") {
        *token = request.params().get("_meta")?.get("progressToken")?;
    }
    Some(Message::notification(&recorded.get_string("method")?, params.into()))
}

/// Clients differ in the order of keys, and in whether they send what is empty.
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
