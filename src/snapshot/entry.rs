//! From a call's whole result to its entry in a snapshot file, and comparing two entries.

use std::collections::HashMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use indexmap::IndexMap;

use super::matchers::{self, ANY};
use super::{JsonTree, SnapshotRules, diff};
use crate::base::digest::sha256_hex;
use crate::base::value::{Fields, Value, ValueKind, fields};
use crate::syntax::write;

/// These say how a result was delivered, and differ between revisions of the protocol.
const ENVELOPE_KEYS: [&str; 4] = ["_meta", "resultType", "ttlMs", "cacheScope"];
/// The key for the data in a text block.
const JSON_KEY: &str = "json";
/// The key for the data in a string that an SDK has wrapped as structured content.
const WRAPPED_JSON_KEY: &str = "<json>";
/// Deeper data is kept as text, because a YAML file may not be much deeper than this.
const MAX_DEPTH: usize = 90;

/// What a step got.
pub enum Recordable<'a> {
    /// The result of a tool, a resource or a prompt.
    Result(&'a Value),
    /// A JSON-RPC error.
    Error(&'a Value),
    /// The items of all pages of a list.
    Output(&'a Value),
}

impl SnapshotRules<'_> {
    /// `hide` replaces the parts of a text that differ between runs, such as the name of `temp_dir`.
    pub fn entry_for(self, received: Recordable, hide: &dyn Fn(&str) -> String) -> JsonTree {
        let value = match received {
            Recordable::Result(result) => readable_result(result),
            Recordable::Error(error) => Value::map([("error", error.clone())]),
            Recordable::Output(output) => Value::map([("output", output.clone())]),
        };
        let value = value.masked();
        let mut entry = JsonTree::of(&value)
            .filter(|tree| tree.depth() <= MAX_DEPTH)
            .unwrap_or_else(|| JsonTree::String(value.compact_json().into_owned()));
        let hide = |text: &str| {
            let mut text = hide(text);
            matchers::escape(&mut text);
            self.apply_masks(&text)
        };
        rewrite_scalars(&mut entry, &hide, self);
        self.hide_ignored(&mut entry);
        entry
    }

    /// The entry to store in place of `stored`, and a diff if the two do not match.
    pub fn compare_entries(
        self,
        stored: &JsonTree,
        received: JsonTree,
        hide: &dyn Fn(&str) -> String,
    ) -> (JsonTree, Option<String>) {
        // The rules may be newer than the entry, and a date in it may have become `today`.
        let mut expected = stored.clone();
        let mask = |text: &str| {
            if matchers::is_matcher(text) { text.to_owned() } else { self.apply_masks(&hide(text)) }
        };
        let as_stored = matchers::in_stored_form(stored, received.clone());
        if as_stored.json() == stored.json() {
            return (as_stored, None);
        }
        rewrite_scalars(&mut expected, &mask, self);
        self.hide_ignored(&mut expected);
        let received = matchers::in_stored_form(&expected, received);
        if received.json() == expected.json() {
            return (received, None);
        }
        let difference = diff(yaml(&expected).trim_end(), yaml(&received).trim_end());
        (received, Some(difference))
    }

    /// An ignored path starts at the data, wherever in the result that is.
    fn hide_ignored(self, entry: &mut JsonTree) {
        match entry {
            JsonTree::Array(blocks) => {
                for block in blocks {
                    self.hide_ignored(block);
                }
            }
            JsonTree::Object(fields) => {
                for (key, field) in fields {
                    match key.as_str() {
                        JSON_KEY | "structuredContent" | "output" | "error" => {
                            self.hide_ignored_in_data(field)
                        }
                        _ => self.hide_ignored(field),
                    }
                }
            }
            _ => {}
        }
    }

    /// SDKs wrap data as `{"result": …}` in the structured content and not in the text, so a path is
    /// tried with and without that wrapper.
    fn hide_ignored_in_data(self, data: &mut JsonTree) {
        if self.ignore.is_empty() {
            return;
        }
        let taken = std::mem::replace(data, JsonTree::Keyword(None));
        let mut wrapper = JsonTree::Object(IndexMap::from([("result".to_owned(), taken)]));
        let mut level = &mut wrapper;
        for depth in 0.. {
            for path in self.ignore.iter().filter(|path| depth > 0 || path.is_inside("result")) {
                path.replace_in(level, ANY);
            }
            let JsonTree::Object(fields) = level else { break };
            let is_wrapper = |key: &String, field: &JsonTree| {
                matches!(key.as_str(), "result" | WRAPPED_JSON_KEY)
                    || matches!(field, JsonTree::Object(inner) if inner.contains_key(WRAPPED_JSON_KEY))
            };
            if fields.len() != 1 || !fields.iter().all(|(key, field)| is_wrapper(key, field)) {
                break;
            }
            level = &mut fields[0];
        }
        if let JsonTree::Object(mut fields) = wrapper {
            *data = fields.swap_remove("result").unwrap_or(JsonTree::Keyword(None));
        }
    }
}

fn yaml(entry: &JsonTree) -> String {
    match entry {
        JsonTree::Object(_) | JsonTree::Array(_) => write::expanded_block(&entry.to_value()),
        _ => entry.json(),
    }
}

/// Passes each string and each key through `rewrite`. A number that a mask changes becomes a string.
fn rewrite_scalars(tree: &mut JsonTree, rewrite: &dyn Fn(&str) -> String, rules: SnapshotRules) {
    match tree {
        JsonTree::Object(fields) => {
            let mut key_counts: HashMap<String, usize> = HashMap::new();
            for (key, mut field) in std::mem::take(fields) {
                rewrite_scalars(&mut field, rewrite, rules);
                let mut key = rewrite(&key);
                // Keys that differ only in a hidden part must not replace each other.
                let count = *key_counts.entry(key.clone()).and_modify(|count| *count += 1).or_insert(1);
                if count > 1 {
                    key = format!("{key} ({count})");
                }
                fields.insert(key, field);
            }
        }
        JsonTree::Array(elements) => {
            for element in elements {
                rewrite_scalars(element, rewrite, rules);
            }
        }
        JsonTree::String(text) => *text = rewrite(text),
        JsonTree::Number(number) => {
            let masked = rules.apply_masks(number.get());
            if masked != number.get() {
                *tree = JsonTree::String(masked);
            }
        }
        JsonTree::Keyword(_) => {}
    }
}

fn readable_result(result: &Value) -> Value {
    let mut readable = Fields::new();
    for (key, field) in result.fields().unwrap_or_default() {
        let field = match key.as_str() {
            "isError" if !field.is_true() => continue,
            key if ENVELOPE_KEYS.contains(&key) => continue,
            "content" | "contents" | "messages" => match field.elements() {
                Some(blocks) => blocks.iter().map(readable_block).collect(),
                None => field,
            },
            "structuredContent" => readable_structured_content(field),
            _ => field,
        };
        readable.insert(key, field);
    }
    readable.into()
}

fn readable_block(block: &Value) -> Value {
    let Some(block_fields) = block.fields() else { return block.clone() };
    let mut readable = Fields::new();
    for (key, field) in block_fields {
        match (key.as_str(), field.as_str()) {
            ("text", Some(_)) => {
                readable.extend([data_in(&field).map_or((key, field), |data| (JSON_KEY.to_owned(), data))])
            }
            ("data" | "blob", Some(base64)) => readable.extend(size_and_hash(base64)),
            ("content" | "resource", None) => readable.extend([(key, readable_block(&field))]),
            _ => readable.extend([(key, field)]),
        }
    }
    readable.into()
}

fn readable_structured_content(structured: Value) -> Value {
    let wrapper = structured.fields().unwrap_or_default();
    if wrapper.len() == 1
        && let Some((key, text)) = wrapper.first()
        && let Some(data) = data_in(text)
    {
        return Value::map([(key, Value::map([(WRAPPED_JSON_KEY, data)]))]);
    }
    structured
}

/// The list or the map in a string that is strict JSON.
fn data_in(text: &Value) -> Option<Value> {
    let data = Value::parse(text.as_str()?).ok()?;
    matches!(data.kind(), ValueKind::List | ValueKind::Map).then_some(data)
}

fn size_and_hash(base64: &str) -> Fields {
    let digits: String = base64.split_whitespace().collect();
    let (size_key, bytes) = match BASE64_STANDARD.decode(&digits) {
        Ok(bytes) => ("bytes", bytes),
        Err(_) => ("characters that are not base64", digits.into_bytes()),
    };
    fields([(size_key, (bytes.len() as u64).into()), ("sha256", Value::string(sha256_hex(&bytes)))])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::snapshot::IgnoredPath;

    fn entry(result: &str, ignore: &[&str]) -> String {
        let ignore: Vec<IgnoredPath> = ignore.iter().map(|path| IgnoredPath::parse(path).unwrap()).collect();
        let rules = SnapshotRules { ignore: &ignore, masks: &[] };
        rules.entry_for(Recordable::Result(&Value::parse(result).unwrap()), &str::to_owned).json()
    }

    #[test]
    fn json_in_text_becomes_data_and_a_picture_its_size_and_hash() {
        let result = r#"{"content": [{"text": "[1]"}, {"text": "[None]"}, {"data": "YQ=="}], "isError": false, "_meta": {}}"#;
        let hash = "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb";
        assert_eq!(
            entry(result, &[]),
            format!(r#"{{"content":[{{"json":[1]}},{{"text":"[None]"}},{{"bytes":1,"sha256":"{hash}"}}]}}"#)
        );
    }

    #[test]
    fn an_ignored_path_works_with_and_without_the_wrapper_of_an_sdk() {
        let result = r#"{"content": [{"text": "{\"id\": 1}"}], "structuredContent": {"result": {"id": 1}}}"#;
        let expected =
            r#"{"content":[{"json":{"id":"<any>"}}],"structuredContent":{"result":{"id":"<any>"}}}"#;
        assert_eq!(entry(result, &[".id"]), expected);
        assert_eq!(entry(result, &[".result.id"]), expected);
        assert_eq!(
            entry(r#"{"structuredContent": {"result": "{\"id\": 1}"}}"#, &[".id"]),
            r#"{"structuredContent":{"result":{"<json>":{"id":"<any>"}}}}"#
        );
    }

    #[test]
    fn a_server_cannot_write_a_matcher() {
        assert_eq!(entry(r#"{"content": [{"text": "<any>"}]}"#, &[]), r#"{"content":[{"text":"\\<any>"}]}"#);
    }
}
