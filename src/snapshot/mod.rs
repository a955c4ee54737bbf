//! Comparing an output with its recording, with what varies hidden on both sides.

mod ignored;

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use regex::{NoExpand, Regex};
use serde_json::{Map, Value as Json};
use similar::TextDiff;

pub use self::ignored::IgnoredPath;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::value::{Value, ValueKind, without_secrets};

const TIMESTAMP: &str = r"(?x)
    [0-9]{4}-[0-9]{2}-[0-9]{2}[T\ ][0-9]{2}:[0-9]{2}(:[0-9]{2}([.,][0-9]+)?)?(Z|\ ?[+-][0-9]{2}:?[0-9]{2})?
  | [A-Z][a-z]{2},\ [0-9]{1,2}\ [A-Z][a-z]{2}\ [0-9]{4}\ [0-9]{2}:[0-9]{2}:[0-9]{2}\ ([A-Z]{1,3}|[+-][0-9]{4})";
const UUID: &str = "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}";

/// A setting that a step lacks is that of the block or the file round it.
#[derive(Clone, Copy, Default)]
pub struct SnapshotRules<'a> {
    pub ignore: &'a [IgnoredPath],
    pub masks: &'a [Mask],
}

#[derive(Clone)]
pub struct Mask {
    pattern: Arc<Regex>,
    stand_in: &'static str,
}

impl Mask {
    pub const NAMES: [&str; 2] = ["timestamp", "uuid"];

    pub fn named(name: &str) -> Option<Self> {
        static NAMED: LazyLock<[Mask; 2]> = LazyLock::new(|| {
            [(TIMESTAMP, "<timestamp>"), (UUID, "<uuid>")].map(|(pattern, stand_in)| Mask {
                pattern: Regex::new(pattern).expect("it is valid").into(),
                stand_in,
            })
        });
        Self::NAMES.iter().position(|known| *known == name).map(|index| NAMED[index].clone())
    }

    pub fn regex(pattern: &str) -> Result<Self, Diagnostic> {
        let pattern = Regex::new(pattern).map_err(|error| {
            Diagnostic::error(
                Code::InvalidValue,
                format!(
                    "this is no regular expression: {}",
                    error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ")
                ),
            )
        })?;
        Ok(Self { pattern: pattern.into(), stand_in: "<masked>" })
    }
}

impl SnapshotRules<'_> {
    /// A diff, unless they are the same. Two JSON documents are compared by their structure.
    pub fn difference(self, recorded: &str, received: &str) -> Option<String> {
        // A mask may span a key and its value, which only the text has side by side.
        if self.hide(&without_secrets(recorded)) == self.hide(&without_secrets(received)) {
            return None;
        }
        let (recorded, received) = (self.normalize(recorded), self.normalize(received));
        (recorded != received).then(|| diff(&recorded, &received))
    }

    /// The text with what varies hidden, and JSON in one spelling.
    pub fn normalize(self, text: &str) -> String {
        let output = Value::output(without_secrets(text));
        match output.to_tree().ok().filter(|_| output.kind() != ValueKind::String) {
            Some(mut tree) => {
                self.ignore.iter().for_each(|path| path.remove_from(&mut tree));
                format!("{:#}", self.normal_form(&tree))
            }
            None => self.hide(&output.text()),
        }
    }

    fn hide(self, text: &str) -> String {
        self.masks.iter().fold(text.to_owned(), |text, mask| {
            mask.pattern.replace_all(&text, NoExpand(mask.stand_in)).into_owned()
        })
    }

    fn normal_form(self, json: &Json) -> Json {
        match json {
            Json::Object(fields) => {
                let mut normal = Map::new();
                for (key, value) in fields {
                    let mut key = self.hide(key);
                    // Keys that were told apart by what is now hidden must not become one.
                    while normal.contains_key(&key) {
                        key.push('\'');
                    }
                    normal.insert(key, self.normal_form(value));
                }
                normal.sort_keys();
                normal.into()
            }
            Json::Array(elements) => elements.iter().map(|element| self.normal_form(element)).collect(),
            Json::String(text) => self.hide(text).into(),
            Json::Number(number) => {
                let spelling = number.to_string();
                let hidden = self.hide(spelling.strip_suffix(".0").unwrap_or(&spelling));
                hidden.parse().map_or(Json::String(hidden), Json::Number)
            }
            Json::Null | Json::Bool(_) => json.clone(),
        }
    }
}

fn diff(recorded: &str, received: &str) -> String {
    let [recorded, received] = [recorded, received].map(|text| format!("{text}\n"));
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&recorded, &received);
    let hunks = diff.unified_diff().context_radius(2).to_string();
    let lines = hunks
        .split_terminator('\n')
        .skip(1)
        .map(|line| if line.starts_with("@@") { " …".to_owned() } else { line.replace('\r', "\\r") });
    ["-recorded +received".to_owned()].into_iter().chain(lines).collect::<Vec<_>>().join("\n")
}
