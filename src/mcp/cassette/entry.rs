//! One line of a cassette.

use std::cmp::Reverse;

use crate::base::value::{Fields, Value, fields};
use crate::mcp::{Exchange, RecordedQuestion};

pub struct CassetteEntry {
    /// The rondo's path. It is empty if a host was recorded.
    pub rondo: String,
    /// The server's key.
    pub server: String,
    /// The values that `temp_dir` and the other built-in variables had. A replay replaces them with its own.
    pub built_in: Fields,
    pub exchange: Exchange,
}

impl CassetteEntry {
    pub fn to_line(&self) -> String {
        let Exchange { method, params, questions, notifications, outcome } = &self.exchange;
        let mut line = fields([
            ("rondo", self.rondo.as_str().into()),
            ("server", self.server.as_str().into()),
            ("method", method.as_str().into()),
            ("params", params.clone().into()),
            ("questions", questions.iter().map(question_value).collect()),
            ("notifications", notifications.iter().cloned().collect()),
        ]);
        line.retain(|_, value| !matches!(&*value.json(), "[]" | r#""""#));
        match outcome {
            Ok(result) => line.insert("result".to_owned(), result.clone()),
            Err(error) => line.insert("error".to_owned(), error.clone()),
        };
        // Only the built-in values that occur in the line are written.
        let text = Value::from(line.clone()).json().into_owned();
        let mut built_in = self.built_in.clone();
        built_in.retain(|_, value| text.contains(&as_written_in_json(value)));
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
            notifications: list("notifications"),
            outcome: match line.get("error") {
                Some(error) => Err(error),
                None => Ok(line.get("result")?),
            },
        };
        Some(Self {
            rondo: line.get_string("rondo").unwrap_or_default(),
            server: line.get_string("server")?,
            built_in: line.get("built_in").and_then(|values| values.fields()).unwrap_or_default(),
            exchange,
        })
    }

    /// The exchange as it would have been in a run with these built-in values.
    pub(super) fn exchange_with_built_ins(&self, current: &Fields) -> Exchange {
        let mut replacements = Vec::new();
        for (name, recorded) in &self.built_in {
            if let Some(current) = current.get(name) {
                replacements.push((as_written_in_json(recorded), as_written_in_json(current)));
            }
        }
        if replacements.is_empty() {
            return self.exchange.clone();
        }
        // The longest comes first, because `temp_dir` may be inside `rondo_dir`.
        replacements.sort_by_key(|(recorded, _)| Reverse(recorded.len()));
        let mut line = self.to_line();
        for (recorded, current) in &replacements {
            line = line.replace(recorded, current);
        }
        match Value::parse(line).ok().and_then(|line| Self::parse(&line)) {
            Some(entry) => entry.exchange,
            None => self.exchange.clone(),
        }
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
        let entry = CassetteEntry::parse(&Value::parse(line).unwrap()).unwrap();
        let current = fields([("rondo_dir", "/new".into()), ("temp_dir", r"C:\tmp".into())]);
        let exchange = entry.exchange_with_built_ins(&current);
        assert_eq!(exchange.params["path"].text(), r"C:\tmp/x");
        assert_eq!(exchange.outcome.ok().unwrap().get_string("in").unwrap(), "/new");
    }
}
