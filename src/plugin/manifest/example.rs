//! An example in a manifest. `plugin info` shows it, and `plugin test` runs it.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

/// One use of a word, and its expected outcome. Values stay JSON text, so that numbers stay as they were written.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Example {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "keep_null")]
    pub subject: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, Box<RawValue>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub response: BTreeMap<String, Box<RawValue>>,
    /// What the server answers to a step's calls and requests, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub replies: Vec<Box<RawValue>>,
    /// The expected result. Without one, a selector is expected to find no match.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "keep_null")]
    pub result: Option<Box<RawValue>>,
    /// If this is set, the word is expected to fail with an error that contains it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// Reads `null` as a value. By default serde would treat it like a missing key.
fn keep_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Box<RawValue>>, D::Error> {
    Box::deserialize(deserializer).map(Some)
}
