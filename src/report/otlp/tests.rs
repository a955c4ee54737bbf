//! Tests of the OTLP settings, spans and encodings.

use serde_json::json;

use super::messages::{OtlpSpan, OtlpSpanKind, OtlpStatus};
use super::*;
use crate::report::testing::sample_transcript;

const TRACEPARENT: &str = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
const ENDPOINT: (&str, &str) = ("OTEL_EXPORTER_OTLP_ENDPOINT", "http://127.0.0.1:4318/");

fn exporter(variables: &[(&str, &str)]) -> Result<Option<OtlpExporter>, Diagnostic> {
    let lookup = |wanted: &str| {
        let (_, value) = variables.iter().find(|(name, _)| *name == wanted)?;
        Some((*value).to_owned())
    };
    OtlpExporter::from_variables(&OtelVariables(&lookup))
}

fn sample_spans(parent: Option<&TraceParent>) -> Vec<OtlpSpan> {
    spans_of_run(&sample_transcript().runs[0], parent).collect()
}

#[test]
fn there_is_no_exporter_without_an_endpoint_or_when_traces_are_off() {
    assert!(exporter(&[]).unwrap().is_none());
    assert!(exporter(&[("OTEL_EXPORTER_OTLP_ENDPOINT", " ")]).unwrap().is_none());
    assert!(exporter(&[ENDPOINT, ("OTEL_SDK_DISABLED", "TRUE")]).unwrap().is_none());
    assert!(exporter(&[ENDPOINT, ("OTEL_TRACES_EXPORTER", "none")]).unwrap().is_none());
}

#[test]
fn settings_for_traces_override_the_general_ones() {
    let general = exporter(&[ENDPOINT]).unwrap().unwrap();
    assert_eq!(general.url.as_str(), "http://127.0.0.1:4318/v1/traces");
    assert_eq!(general.encoding, OtlpEncoding::Json);
    assert_eq!(general.timeout, Some(Duration::from_secs(2)));

    let variables = [
        ENDPOINT,
        ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "http://127.0.0.1:9/spans"),
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc"),
        ("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "http/protobuf"),
        ("OTEL_EXPORTER_OTLP_TIMEOUT", "250"),
    ];
    let specific = exporter(&variables).unwrap().unwrap();
    assert_eq!(specific.url.as_str(), "http://127.0.0.1:9/spans");
    assert_eq!(specific.encoding, OtlpEncoding::Protobuf);
    assert_eq!(specific.timeout, Some(Duration::from_millis(250)));
}

#[test]
fn settings_that_cannot_be_used_give_a_warning() {
    assert_eq!(
        exporter(&[ENDPOINT, ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")]).err().unwrap().message,
        "no traces were sent: the protocol is `grpc`, and Ocarina speaks http/json and http/protobuf"
    );
    assert_eq!(
        exporter(&[("OTEL_EXPORTER_OTLP_ENDPOINT", "localhost:4318")]).err().unwrap().message,
        "no traces were sent: the endpoint does not start with http:// or https://"
    );
}

#[test]
fn the_service_name_variable_overrides_the_resource_attribute() {
    let attributes = ("OTEL_RESOURCE_ATTRIBUTES", "service.name=listed, team = a%20b,broken");
    let expected = |name| [OtlpAttribute::string("team", "a b"), OtlpAttribute::string("service.name", name)];
    assert_eq!(exporter(&[ENDPOINT, attributes]).unwrap().unwrap().resource.attributes, expected("listed"));
    let named = exporter(&[ENDPOINT, attributes, ("OTEL_SERVICE_NAME", "named")]).unwrap().unwrap();
    assert_eq!(named.resource.attributes, expected("named"));
}

#[test]
fn a_malformed_traceparent_is_ignored() {
    assert_eq!(TraceParent::parse("00-0af7-b7ad6b7169203331-01"), None);
    assert_eq!(TraceParent::parse(&TRACEPARENT.replace("b7", "+7")), None);
    assert_eq!(TraceParent::parse(&format!("{TRACEPARENT}-00")), None);
}

#[test]
fn steps_are_children_of_their_run() {
    let spans = sample_spans(None);
    assert_eq!(spans.len(), 5);
    assert_eq!(spans[0].trace_id.len(), 16);
    assert!(spans[0].parent_span_id.is_empty());
    for step in &spans[1..] {
        assert_eq!(step.trace_id, spans[0].trace_id);
        assert_eq!(step.parent_span_id, spans[0].span_id);
    }
}

#[test]
fn only_an_unhandled_failure_is_an_error() {
    let statuses: Vec<OtlpStatus> = sample_spans(None).into_iter().map(|span| span.status).collect();
    let expected = json!([
        { "code": 2, "message": "1 passed, 1 failed, 1 handled, 1 skipped in 40 ms" },
        { "code": 1 },
        {},
        { "code": 2, "message": "expected 2" },
        {},
    ]);
    assert_eq!(json!(statuses), expected);
}

#[test]
fn json_has_ids_in_hex_and_large_numbers_as_strings() {
    let mut span = sample_spans(TraceParent::parse(TRACEPARENT).as_ref()).remove(1);
    span.span_id = vec![0, 1, 2, 3, 4, 5, 6, 0xff];
    span.parent_span_id.clear();
    let resource = OtlpResource { attributes: vec![OtlpAttribute::string("service.name", "ocarina")] };
    let expected_span = json!({
        "traceId": "0af7651916cd43dd8448eb211c80319c",
        "spanId": "00010203040506ff",
        "parentSpanId": "",
        "name": "add",
        "kind": 3,
        "startTimeUnixNano": "1000000000",
        "endTimeUnixNano": "1010000000",
        "attributes": [
            { "key": "ocarina.status", "value": { "stringValue": "ok" } },
            { "key": "ocarina.server", "value": { "stringValue": "default" } },
            { "key": "gen_ai.tool.name", "value": { "stringValue": "add" } },
            { "key": "code.file.path", "value": { "stringValue": "tasks.yaml" } },
            { "key": "code.line.number", "value": { "intValue": "1" } },
            { "key": "ocarina.attempts", "value": { "intValue": "1" } },
        ],
        "status": { "code": 1 },
    });
    let expected = json!({ "resourceSpans": [{
        "resource": { "attributes": [{ "key": "service.name", "value": { "stringValue": "ocarina" } }] },
        "scopeSpans": [{
            "scope": { "name": "ocarina", "version": env!("CARGO_PKG_VERSION") },
            "spans": [expected_span],
        }],
    }] });
    assert_eq!(json!(ExportTraceServiceRequest::new(resource, vec![span])), expected);
}

#[test]
fn protobuf_survives_a_round_trip() {
    let resource = OtlpResource { attributes: vec![OtlpAttribute::string("empty", "")] };
    let request = ExportTraceServiceRequest::new(resource, sample_spans(None));
    assert_eq!(ExportTraceServiceRequest::decode(request.encode_to_vec().as_slice()).unwrap(), request);
}

/// A round trip cannot notice a wrong field number, so this test spells out the bytes.
#[test]
fn protobuf_uses_the_field_numbers_of_the_standard() {
    let span = OtlpSpan {
        trace_id: vec![0xaa],
        span_id: vec![0xbb],
        parent_span_id: vec![0xcc],
        name: "n".to_owned(),
        kind: OtlpSpanKind::Client.into(),
        start_time_unix_nano: 1,
        end_time_unix_nano: 2,
        attributes: vec![OtlpAttribute::integer("k", 0)],
        status: OtlpStatus::error("m".to_owned()),
    };
    // A field starts with its number times 8 plus its wire type: 0 varint, 1 fixed64, 2 length-delimited.
    let fields: [&[u8]; 9] = [
        &[0x0a, 1, 0xaa],
        &[0x12, 1, 0xbb],
        &[0x22, 1, 0xcc],
        &[0x2a, 1, b'n'],
        &[0x30, 3],
        &[0x39, 1, 0, 0, 0, 0, 0, 0, 0],
        &[0x41, 2, 0, 0, 0, 0, 0, 0, 0],
        &[0x4a, 7, 0x0a, 1, b'k', 0x12, 2, 0x18, 0],
        &[0x7a, 5, 0x12, 1, b'm', 0x18, 2],
    ];
    assert_eq!(span.encode_to_vec(), fields.concat());
}
