//! Building a cassette's messages for the revision that the client speaks, which may not be the recorded one.

use serde_json::json;

use crate::base::value::{Fields, Value, fields};
use crate::mcp::message::Message;
use crate::mcp::revision::{LOG_LEVEL_KEY, REVISION_KEY};
use crate::mcp::{RecordedQuestion, Revision};

const SERVER_INFO_KEY: &str = "io.modelcontextprotocol/serverInfo";
const LOG_LEVELS: [&str; 8] =
    ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

/// Whether the request is of 2026-07-28, which has no handshake.
pub fn is_without_handshake(request: &Message) -> bool {
    request.params().get("_meta").is_some_and(|meta| meta.get(REVISION_KEY).is_some())
}

/// Adds the fields that 2026-07-28 requires, which an older recording lacks.
pub fn result_reply(request: &Message, mut result: Fields) -> Message {
    if is_without_handshake(request) {
        let method = request.method().unwrap_or_default();
        let is_cacheable =
            method.ends_with("/list") || matches!(method, "resources/read" | "server/discover");
        let result_type = result.entry("resultType".to_owned()).or_insert("complete".into());
        if result_type.as_str() == Some("complete") && is_cacheable {
            result.entry("ttlMs".to_owned()).or_insert(0_u64.into());
            result.entry("cacheScope".to_owned()).or_insert("private".into());
        }
    }
    Message::result(request.id().cloned().unwrap_or(Value::NULL), result.into())
}

/// The result for an `initialize` or a `server/discover`. `recorded` is the recorded result of either.
pub fn handshake_result(request: &Message, recorded: &Value) -> Fields {
    let server_info = recorded.get("serverInfo").or_else(|| recorded.get("_meta")?.get(SERVER_INFO_KEY));
    let server_info = server_info.unwrap_or_else(|| json!({ "name": "cassette", "version": "1" }).into());
    let mut result = if request.method() == Some("initialize") {
        let requested =
            request.params().get_string("protocolVersion").and_then(|name| Revision::named(&name));
        let revision =
            requested.filter(|revision| revision.has_handshake()).unwrap_or(Revision::NEWEST_WITH_HANDSHAKE);
        fields([("protocolVersion", revision.as_str().into()), ("serverInfo", server_info)])
    } else {
        let revisions = Revision::ALL.iter().map(|revision| revision.as_str().into()).collect();
        fields([("supportedVersions", revisions), ("_meta", Value::map([(SERVER_INFO_KEY, server_info)]))])
    };

    let mut capabilities = Fields::new();
    for capability in ["tools", "resources", "prompts", "logging"] {
        if capability == "tools" || has_capability(recorded, capability) {
            capabilities.insert(capability.to_owned(), Fields::new().into());
        }
    }
    result.insert("capabilities".to_owned(), capabilities.into());
    if let Some(instructions) = recorded.get("instructions")
        && instructions.as_str().is_some()
    {
        result.insert("instructions".to_owned(), instructions);
    }
    result
}

pub fn has_capability(handshake_result: &Value, capability: &str) -> bool {
    handshake_result.get("capabilities").is_some_and(|capabilities| capabilities.get(capability).is_some())
}

/// In 2026-07-28 all questions go in one result. The client then repeats its request with `request_state`.
pub fn input_required_result(questions: &[RecordedQuestion], request_state: String) -> Fields {
    let mut input_requests = Fields::new();
    for (index, question) in questions.iter().enumerate() {
        let params = question.params.fields().unwrap_or_default();
        let request = Value::map([("method", question.method.as_str().into()), ("params", params.into())]);
        input_requests.insert(format!("q{index}"), request);
    }
    fields([
        ("resultType", "input_required".into()),
        ("inputRequests", input_requests.into()),
        ("requestState", Value::string(request_state)),
    ])
}

/// A recorded notification for `request`. Progress is left out if the request has no token for it.
///
/// `session_level` is the level from `logging/setLevel`.
pub fn notification_for(request: &Message, recorded: &Value, session_level: Option<&str>) -> Option<Message> {
    let method = recorded.get_string("method")?;
    let mut params = recorded.get("params").and_then(|params| params.fields()).unwrap_or_default();
    if method == "notifications/message" {
        // In 2026-07-28 a request with no level gets no log. In earlier revisions it gets all of it.
        let wanted = if is_without_handshake(request) {
            Some(request.params().get("_meta")?.get_string(LOG_LEVEL_KEY)?)
        } else {
            session_level.map(str::to_owned)
        };
        if severity(params.get("level").and_then(Value::as_str)) < severity(wanted.as_deref()) {
            return None;
        }
    }
    if let Some(token) = params.get_mut("progressToken") {
        *token = request.params().get("_meta")?.get("progressToken")?;
    }
    Some(Message::notification(&method, params.into()))
}

fn severity(level: Option<&str>) -> usize {
    LOG_LEVELS.iter().position(|known| Some(*known) == level).unwrap_or(0)
}

/// The refusal of a request whose `_meta` names a revision that Ocarina does not speak.
pub fn unknown_revision_reply(request: &Message) -> Option<Message> {
    let requested = request.params().get("_meta")?.get(REVISION_KEY)?;
    let error = Revision::unsupported_error(&requested.text())?;
    Some(Message::raw_error(request.id()?.clone(), error))
}
