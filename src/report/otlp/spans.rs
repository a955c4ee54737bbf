//! Spans in OTLP's JSON.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::{Value as Json, json};
use uuid::Uuid;

use crate::engine::RunStatus;
use crate::report::text::plain_summary_line;
use crate::report::transcript::{Run, StepRecord, Verdict};

const INTERNAL: u8 = 1;
const CLIENT: u8 = 3;
const OK: u8 = 1;
const ERROR: u8 = 2;

/// `parent` is a W3C `traceparent`, as a CI system may give one for its job.
pub fn of<'a>(run: &'a Run, parent: Option<&str>) -> impl Iterator<Item = Json> + use<'a> {
    let is_id = |id: &str, length| id.len() == length && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    let (trace, parent) = match parent.map(|parent| parent.split('-').collect::<Vec<_>>()).as_deref() {
        Some([_, trace, parent, _]) if is_id(trace, 32) && is_id(parent, 16) => {
            ((*trace).to_owned(), (*parent).to_owned())
        }
        _ => (Uuid::new_v4().simple().to_string(), String::new()),
    };
    let mut root = span(&trace, &parent, &run.name(), run.started, run.summary.duration);
    root["attributes"] = json!([attribute("code.file.path", &run.file)]);
    root["status"] = match run.summary.status {
        RunStatus::Passed => json!({ "code": OK }),
        _ => json!({ "code": ERROR, "message": plain_summary_line(&run.summary) }),
    };
    let id = root["spanId"].as_str().unwrap_or_default().to_owned();
    [root].into_iter().chain(run.steps.iter().map(move |record| of_step(record, &trace, &id)))
}

fn of_step(record: &StepRecord, trace: &str, parent: &str) -> Json {
    let step = &record.step;
    let mut span = span(trace, parent, &step.name, record.started, record.duration);
    let status = match &record.verdict {
        Verdict::Passed => "ok".to_owned(),
        Verdict::Failed(_, handled) => handled.map_or_else(|| "failed".to_owned(), |how| how.to_string()),
        Verdict::Skipped(_) => "skipped".to_owned(),
    };
    span["status"] = match (&record.verdict, record.standing_failures().first()) {
        (_, Some(failure)) => json!({ "code": ERROR, "message": failure.message }),
        (Verdict::Passed, _) => json!({ "code": OK }),
        _ => json!({}),
    };
    let texts = [
        ("ocarina.status", Some(status)),
        ("ocarina.server", step.server.clone()),
        ("gen_ai.tool.name", step.tool.clone()),
        ("mcp.resource.uri", step.resource.clone()),
        ("code.file.path", Some(step.span.file())),
    ];
    let numbers = [("code.line.number", step.span.start.line), ("ocarina.attempts", record.attempts)];
    let numbers =
        numbers.map(|(key, number)| json!({ "key": key, "value": { "intValue": number.to_string() } }));
    span["attributes"] =
        texts.into_iter().filter_map(|(key, text)| Some(attribute(key, &text?))).chain(numbers).collect();
    if step.server.is_some() {
        span["kind"] = CLIENT.into();
    }
    span
}

fn span(trace: &str, parent: &str, name: &str, started: SystemTime, duration: Duration) -> Json {
    let nanoseconds =
        |time: SystemTime| time.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos().to_string();
    json!({
        "traceId": trace,
        "spanId": format!("{:016x}", Uuid::new_v4().as_u64_pair().1),
        "parentSpanId": parent,
        "name": name,
        "kind": INTERNAL,
        "startTimeUnixNano": nanoseconds(started),
        "endTimeUnixNano": nanoseconds(started + duration),
    })
}

pub fn attribute(key: &str, text: &str) -> Json {
    json!({ "key": key, "value": { "stringValue": text } })
}
