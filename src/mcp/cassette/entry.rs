//! One line of a cassette.

use std::cmp::Reverse;

use bytestring::ByteString;

use crate::base::value::{Fields, Value, fields};
use crate::mcp::{Exchange, RecordedQuestion, is_handshake_method};

pub struct CassetteEntry {
    /// The rondo's path. It is empty if a host was recorded.
    pub rondo: String,
    /// The test, row or hook. It is empty for a rondo that has none.
    pub run: String,
    /// The server's key.
    pub server: String,
    /// The values that `temp_dir` and the other built-in variables had. A replay replaces them with its own.
    pub built_in: Fields,
    pub exchange: Exchange,
}

impl CassetteEntry {
    pub fn to_line(&self) -> String {
        let Exchange { method, params, questions, notifications, outcome, no_reply, .. } = &self.exchange;
        let mut line = fields([
            ("rondo", self.rondo.as_str().into()),
            ("run", self.run.as_str().into()),
            ("server", self.server.as_str().into()),
            ("method", method.as_str().into()),
            ("params", params.clone().into()),
            ("questions", questions.iter().map(question_value).collect()),
            ("notifications", notifications.kept.iter().cloned().collect()),
        ]);
        line.retain(|_, value| !matches!(&*value.json(), "[]" | r#""""#));
        match outcome {
            Ok(result) => line.insert("result".to_owned(), result.clone()),
            Err(error) => line.insert("error".to_owned(), error.clone()),
        };
        if let Some(no_reply) = no_reply {
            line.insert("no_reply".to_owned(), serde_json::json!(no_reply).into());
        }
        // Only the built-in values that occur in the line are written, and with the handshake the time of the run.
        let text = Value::from(line.clone()).json().into_owned();
        let mut built_in = self.built_in.clone();
        built_in.retain(|name, value| {
            (name == "now" && is_handshake_method(method)) || text.contains(&as_written_in_json(value))
        });
        if built_in.is_empty() {
            return text + "\n";
        }
        line.insert("built_in".to_owned(), built_in.into());
        format!("{}\n", Value::from(line).json())
    }

    pub(super) fn parse(line: &Value) -> Option<Self> {
        let list = |key: &str| line.get(key).and_then(|list| list.elements()).unwrap_or_default();
        let mut questions = Vec::new();
        for question in list("questions") {
            questions.push(RecordedQuestion::new(
                "",
                &question.get_string("method")?,
                question.get("params")?,
            ));
        }
        let exchange = Exchange {
            method: line.get_string("method")?,
            params: line.get("params")?.fields()?,
            questions,
            notifications: list("notifications").into(),
            no_reply: line.get("no_reply").and_then(|kind| serde_json::from_str(&kind.json()).ok()),
            number: 0,
            outcome: match line.get("error") {
                Some(error) => Err(error),
                None => Ok(line.get("result")?),
            },
        };
        Some(Self {
            rondo: line.get_string("rondo").unwrap_or_default(),
            run: line.get_string("run").unwrap_or_default(),
            server: line.get_string("server")?,
            built_in: line.get("built_in").and_then(|values| values.fields()).unwrap_or_default(),
            exchange,
        })
    }
}

/// A valid entry that is kept as its text, which takes a fraction of the memory.
#[derive(Clone)]
pub struct CassetteLine(pub(super) ByteString);

impl CassetteLine {
    /// Returns `None` if the text is no entry.
    pub(super) fn parse(&self) -> Option<CassetteEntry> {
        CassetteEntry::parse(&Value::fields_in(&self.0)?.into())
    }

    pub(super) fn entry(&self) -> CassetteEntry {
        self.parse().expect("each line is checked when its file is read")
    }

    /// The line as it would have been in a run with these built-in values.
    pub(super) fn with_built_ins(&self, current: &Fields) -> Self {
        let mut replacements = Vec::new();
        for (name, recorded) in &self.entry().built_in {
            if let Some(current) = current.get(name) {
                replacements.push((as_written_in_json(recorded), as_written_in_json(current)));
            }
        }
        if replacements.is_empty() {
            return self.clone();
        }
        // The longest comes first, because `temp_dir` may be inside `rondo_dir`.
        replacements.sort_by_key(|(recorded, _)| Reverse(recorded.len()));
        let mut text = self.entry().to_line();
        for (recorded, current) in &replacements {
            text = text.replace(recorded, current);
        }
        let replaced = Self(text.into());
        if replaced.parse().is_some() { replaced } else { self.clone() }
    }
}

fn question_value(question: &RecordedQuestion) -> Value {
    Value::map([
        ("method", question.method.as_str().into()),
        ("params", question.params.clone()),
        ("answer", question.answer.clone().unwrap_or(Value::NULL)),
    ])
}

/// A string with JSON's escapes and without its quotes.
fn as_written_in_json(value: &Value) -> String {
    value.json().trim_matches('"').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replay_puts_its_own_folders_in_the_place_of_the_recorded_ones() {
        let line = r#"{"server":"a","method":"tools/call","params":{"path":"/old/tmp/x"},"result":{"in":"/old"},
            "built_in":{"rondo_dir":"/old","temp_dir":"/old/tmp"}}"#;
        let current = fields([("rondo_dir", "/new".into()), ("temp_dir", r"C:\tmp".into())]);
        let exchange = CassetteLine(line.into()).with_built_ins(&current).entry().exchange;
        assert_eq!(exchange.params["path"].text(), r"C:\tmp/x");
        assert_eq!(exchange.outcome.ok().unwrap().get_string("in").unwrap(), "/new");
    }
}
