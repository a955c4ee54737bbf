//! The same request as protobuf. The generated types would bring the whole OpenTelemetry SDK
//! along, for twenty fields.

use serde_json::Value as Json;

/// The number of a field, by the key that its message is under.
fn number(message: &str, field: &str) -> u64 {
    match (message, field) {
        ("spans", "spanId") | ("status", "message") | (_, "scopeSpans" | "spans" | "version" | "value") => 2,
        (_, "code" | "intValue") => 3,
        ("spans", "parentSpanId") => 4,
        ("spans", "name") => 5,
        ("spans", "kind") => 6,
        ("spans", "startTimeUnixNano") => 7,
        ("spans", "endTimeUnixNano") => 8,
        ("spans", "attributes") => 9,
        ("spans", "status") => 15,
        _ => 1,
    }
}

pub fn encode(message: &str, json: &Json) -> Vec<u8> {
    const VARINT: u64 = 0;
    const FIXED_64: u64 = 1;
    const BYTES: u64 = 2;
    let mut encoded = Vec::new();
    for (field, values) in json.as_object().into_iter().flatten() {
        for value in values.as_array().map_or(std::slice::from_ref(values), Vec::as_slice) {
            let text = value.as_str().unwrap_or_default();
            let whole = value.as_u64().or(text.parse().ok()).unwrap_or_default();
            let sized = |bytes: Vec<u8>| (BYTES, [varint(bytes.len() as u64), bytes].concat());
            let (kind, bytes) = match field.as_str() {
                "kind" | "code" | "intValue" => (VARINT, varint(whole)),
                "startTimeUnixNano" | "endTimeUnixNano" => (FIXED_64, whole.to_le_bytes().to_vec()),
                "traceId" | "spanId" | "parentSpanId" => sized(
                    (0..text.len())
                        .step_by(2)
                        .filter_map(|at| u8::from_str_radix(&text[at..at + 2], 16).ok())
                        .collect(),
                ),
                _ if value.is_object() => sized(encode(field, value)),
                _ => sized(text.into()),
            };
            encoded.extend([varint(number(message, field) << 3 | kind), bytes].concat());
        }
    }
    encoded
}

fn varint(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}
