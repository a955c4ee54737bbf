//! The OTLP messages that Ocarina sends, with only the fields that it fills in.
//!
//! The same structs give protobuf through prost and JSON through serde. Their field numbers come from
//! `trace.proto`, `common.proto` and `resource.proto` of opentelemetry-proto. The crate with the generated
//! types is not used, because it would bring in the whole OpenTelemetry SDK for these twenty fields.

use std::fmt::Display;

use prost::{Enumeration, Message};
use serde::{Serialize, Serializer};

#[derive(Clone, PartialEq, Message, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ExportTraceServiceRequest {
    #[prost(message, repeated, tag = "1")]
    pub resource_spans: Vec<ResourceSpans>,
}

#[derive(Clone, PartialEq, Message, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ResourceSpans {
    #[prost(message, required, tag = "1")]
    pub resource: OtlpResource,
    #[prost(message, repeated, tag = "2")]
    pub scope_spans: Vec<ScopeSpans>,
}

/// The service that produced the spans. It has nothing to do with an MCP resource.
#[derive(Clone, PartialEq, Message, Serialize)]
pub struct OtlpResource {
    #[prost(message, repeated, tag = "1")]
    pub attributes: Vec<OtlpAttribute>,
}

#[derive(Clone, PartialEq, Message, Serialize)]
pub struct ScopeSpans {
    #[prost(message, required, tag = "1")]
    pub scope: InstrumentationScope,
    #[prost(message, repeated, tag = "2")]
    pub spans: Vec<OtlpSpan>,
}

/// The library that produced the spans.
#[derive(Clone, PartialEq, Message, Serialize)]
pub struct InstrumentationScope {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "2")]
    pub version: String,
}

#[derive(Clone, PartialEq, Message, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OtlpSpan {
    #[prost(bytes = "vec", tag = "1")]
    #[serde(serialize_with = "as_hex")]
    pub trace_id: Vec<u8>,
    #[prost(bytes = "vec", tag = "2")]
    #[serde(serialize_with = "as_hex")]
    pub span_id: Vec<u8>,
    /// Empty for the root of a trace.
    #[prost(bytes = "vec", tag = "4")]
    #[serde(serialize_with = "as_hex")]
    pub parent_span_id: Vec<u8>,
    #[prost(string, tag = "5")]
    pub name: String,
    #[prost(enumeration = "OtlpSpanKind", tag = "6")]
    pub kind: i32,
    #[prost(fixed64, tag = "7")]
    #[serde(serialize_with = "as_string")]
    pub start_time_unix_nano: u64,
    #[prost(fixed64, tag = "8")]
    #[serde(serialize_with = "as_string")]
    pub end_time_unix_nano: u64,
    #[prost(message, repeated, tag = "9")]
    pub attributes: Vec<OtlpAttribute>,
    #[prost(message, required, tag = "15")]
    pub status: OtlpStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
pub enum OtlpSpanKind {
    Unspecified = 0,
    Internal = 1,
    /// A request to another service.
    Client = 3,
}

/// Whether a span succeeded. The default value says neither.
#[derive(Clone, PartialEq, Message, Serialize)]
pub struct OtlpStatus {
    #[prost(enumeration = "OtlpStatusCode", optional, tag = "3")]
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<i32>,
    #[prost(string, optional, tag = "2")]
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
pub enum OtlpStatusCode {
    Unset = 0,
    Ok = 1,
    // Not named `Error`, which would clash with the associated type of the derived `TryFrom`.
    Failed = 2,
}

/// The protocol calls this message `KeyValue`.
#[derive(Clone, PartialEq, Message, Serialize)]
pub struct OtlpAttribute {
    #[prost(string, tag = "1")]
    key: String,
    #[prost(message, required, tag = "2")]
    value: AnyValue,
}

/// Exactly one field is set. On the wire this is the same as the protocol's `oneof`.
#[derive(Clone, PartialEq, Message, Serialize)]
#[serde(rename_all = "camelCase")]
struct AnyValue {
    #[prost(string, optional, tag = "1")]
    #[serde(skip_serializing_if = "Option::is_none")]
    string_value: Option<String>,
    #[prost(int64, optional, tag = "3")]
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_optional_string")]
    int_value: Option<i64>,
}

impl ExportTraceServiceRequest {
    pub fn new(resource: OtlpResource, spans: Vec<OtlpSpan>) -> Self {
        let scope =
            InstrumentationScope { name: "ocarina".into(), version: env!("CARGO_PKG_VERSION").into() };
        let scope_spans = vec![ScopeSpans { scope, spans }];
        Self { resource_spans: vec![ResourceSpans { resource, scope_spans }] }
    }
}

impl OtlpStatus {
    pub fn ok() -> Self {
        Self { code: Some(OtlpStatusCode::Ok.into()), message: None }
    }

    pub fn error(message: String) -> Self {
        Self { code: Some(OtlpStatusCode::Failed.into()), message: Some(message) }
    }
}

impl OtlpAttribute {
    pub fn string(key: &str, text: &str) -> Self {
        Self { key: key.to_owned(), value: AnyValue { string_value: Some(text.to_owned()), int_value: None } }
    }

    pub fn integer(key: &str, number: u32) -> Self {
        Self { key: key.to_owned(), value: AnyValue { string_value: None, int_value: Some(number.into()) } }
    }
}

/// OTLP's JSON writes ids in hex, unlike ordinary protobuf JSON, which uses base64 for bytes.
fn as_hex<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    serializer.serialize_str(&hex)
}

/// OTLP's JSON writes 64-bit numbers as strings, because many JSON readers would round them.
fn as_string<S: Serializer>(number: &impl Display, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(number)
}

fn as_optional_string<S: Serializer>(number: &Option<i64>, serializer: S) -> Result<S::Ok, S::Error> {
    match number {
        Some(number) => as_string(number, serializer),
        None => serializer.serialize_none(),
    }
}
