//! Turns a run into OpenTelemetry spans: one for the run, and below it one for each step.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use uuid::Uuid;

use super::messages::{OtlpAttribute, OtlpSpan, OtlpSpanKind, OtlpStatus};
use crate::engine::RunStatus;
use crate::report::summary::plain_summary_line;
use crate::report::transcript::{RunRecord, StepRecord, StepVerdict};

const TRACE_ID_BYTES: usize = 16;
const SPAN_ID_BYTES: usize = 8;

/// The trace that a new span belongs to, and the span that it goes under.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TraceParent {
    trace_id: Vec<u8>,
    /// Empty if the new span is the root of its trace.
    span_id: Vec<u8>,
}

impl TraceParent {
    /// Parses a W3C `traceparent`, which has the form `VERSION-TRACE_ID-SPAN_ID-FLAGS`.
    pub fn parse(text: &str) -> Option<Self> {
        let parts: Vec<&str> = text.split('-').collect();
        let [_version, trace_id, span_id, _flags] = parts[..] else { return None };
        Some(Self {
            trace_id: parse_id(trace_id, TRACE_ID_BYTES)?,
            span_id: parse_id(span_id, SPAN_ID_BYTES)?,
        })
    }

    fn new_trace() -> Self {
        Self { trace_id: Uuid::new_v4().as_bytes().to_vec(), span_id: Vec::new() }
    }
}

fn parse_id(hex: &str, byte_count: usize) -> Option<Vec<u8>> {
    if hex.len() != byte_count * 2 || !hex.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return None;
    }
    (0..hex.len()).step_by(2).map(|start| u8::from_str_radix(&hex[start..start + 2], 16).ok()).collect()
}

/// The run's span, and then those of its steps. Without a `parent`, the run starts a trace of its own.
pub fn spans_of_run<'a>(
    run: &'a RunRecord,
    parent: Option<&TraceParent>,
) -> impl Iterator<Item = OtlpSpan> + use<'a> {
    let parent = parent.cloned().unwrap_or_else(TraceParent::new_trace);
    let status = match run.summary.status {
        RunStatus::Passed => OtlpStatus::ok(),
        _ => OtlpStatus::error(plain_summary_line(&run.summary)),
    };
    let mut attributes = vec![OtlpAttribute::string("code.file.path", &run.file)];
    if run.is_flaky() {
        attributes.push(OtlpAttribute::string("ocarina.status", "flaky"));
        attributes.push(OtlpAttribute::integer("ocarina.attempts", run.attempt));
    }
    let run_span = OtlpSpan {
        attributes,
        status,
        ..new_span(&parent, run.name.to_string(), run.started, run.summary.duration)
    };
    let parent_of_steps = TraceParent { span_id: run_span.span_id.clone(), ..parent };
    let step_spans = run.steps.iter().map(move |record| step_span(record, &parent_of_steps));
    std::iter::once(run_span).chain(step_spans)
}

fn step_span(record: &StepRecord, parent: &TraceParent) -> OtlpSpan {
    let kind = if record.step.server.is_some() { OtlpSpanKind::Client } else { OtlpSpanKind::Internal };
    let status = if let Some(error) = record.unhandled_errors().first() {
        OtlpStatus::error(error.message.clone())
    } else if let StepVerdict::Passed = record.verdict {
        OtlpStatus::ok()
    } else {
        OtlpStatus::default()
    };
    OtlpSpan {
        kind: kind.into(),
        attributes: step_attributes(record),
        status,
        ..new_span(parent, record.step.name.clone(), record.started, record.duration)
    }
}

fn step_attributes(record: &StepRecord) -> Vec<OtlpAttribute> {
    let step = &record.step;
    let status = match &record.verdict {
        StepVerdict::Passed => "ok",
        StepVerdict::Failed { handled: None, .. } => "failed",
        StepVerdict::Failed { handled: Some(how), .. } => &how.to_string(),
        StepVerdict::Skipped { .. } => "skipped",
    };
    let mut attributes = vec![OtlpAttribute::string("ocarina.status", status)];
    for (key, text) in [
        ("ocarina.server", &step.server),
        ("gen_ai.tool.name", &step.tool),
        ("mcp.resource.uri", &step.resource),
    ] {
        if let Some(text) = text {
            attributes.push(OtlpAttribute::string(key, text));
        }
    }
    attributes.push(OtlpAttribute::string("code.file.path", &step.span.file()));
    attributes.push(OtlpAttribute::integer("code.line.number", step.span.start.line));
    attributes.push(OtlpAttribute::integer("ocarina.attempts", record.attempts));
    attributes
}

/// An internal span with a random id, no attributes and no status.
fn new_span(parent: &TraceParent, name: String, started: SystemTime, duration: Duration) -> OtlpSpan {
    let (_, random_id) = Uuid::new_v4().as_u64_pair();
    OtlpSpan {
        trace_id: parent.trace_id.clone(),
        span_id: random_id.to_be_bytes().to_vec(),
        parent_span_id: parent.span_id.clone(),
        name,
        kind: OtlpSpanKind::Internal.into(),
        start_time_unix_nano: unix_nanoseconds(started),
        end_time_unix_nano: unix_nanoseconds(started + duration),
        ..OtlpSpan::default()
    }
}

fn unix_nanoseconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64
}
