//! One difference between two versions of a schema, or of the definition that holds it.

use indexmap::IndexSet;
use serde::{Serialize, Serializer};
use serde_json::Value as Json;

use crate::base::value::shorten;

/// A message quotes at most this many characters of a value.
const MAX_QUOTED_CHARACTERS: usize = 120;

/// What a change means for a client. Classes sort from the most serious to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeClass {
    /// A call that worked may now fail.
    Breaking,
    /// Text that a model or a person reads is different.
    Wording,
    /// Calls that worked still work.
    Compatible,
    /// A tool, prompt or template was added.
    New,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Change {
    pub class: ChangeClass,
    /// Where the change is, such as `["tools", "say", "inputSchema", "text"]`.
    #[serde(serialize_with = "serialize_with_dots")]
    pub path: Vec<String>,
    /// The rest of a sentence that starts with the path, such as "is now required".
    pub message: String,
    /// The old value, or null if there was none or it is not of interest.
    pub before: Json,
    /// The new value, or null if there is none or it is not of interest.
    pub after: Json,
}

impl Change {
    /// A change that its message describes fully, with no values.
    pub fn new(class: ChangeClass, path: &[&str], message: impl Into<String>) -> Self {
        let path = path.iter().map(|segment| (*segment).to_owned()).collect();
        Self { class, path, message: message.into(), before: Json::Null, after: Json::Null }
    }

    /// A value was added, removed or replaced. Null stands for the side that lacks it.
    pub fn of_value(class: ChangeClass, path: &[&str], before: &Json, after: &Json) -> Self {
        let message = if class == ChangeClass::Wording {
            "is reworded".to_owned()
        } else if before.is_null() {
            format!("is now {}", quote(after))
        } else if after.is_null() {
            format!("was {}, and is gone", quote(before))
        } else {
            let [before, after] = quote_difference(before, after);
            format!("was {before}, and is {after}")
        };
        Self::new(class, path, message).with_values(before, after)
    }

    pub fn with_values(self, before: &Json, after: &Json) -> Self {
        Self { before: before.clone(), after: after.clone(), ..self }
    }
}

/// The keys whose values differ between two objects, including those that only one of them has.
pub fn differing_keys<'a>(before: &'a Json, after: &'a Json) -> IndexSet<&'a str> {
    let objects = [before, after].into_iter().filter_map(Json::as_object);
    let keys = objects.flat_map(|object| object.keys()).map(String::as_str);
    keys.filter(|key| before.get(key) != after.get(key)).collect()
}

fn quote(json: &Json) -> String {
    shorten(&json.to_string(), MAX_QUOTED_CHARACTERS).into_owned()
}

/// Quotes two values from shortly before their first difference, if it would otherwise be cut off.
fn quote_difference(before: &Json, after: &Json) -> [String; 2] {
    let texts = [before, after].map(Json::to_string);
    let common = texts[0].chars().zip(texts[1].chars()).take_while(|(left, right)| left == right).count();
    let context = MAX_QUOTED_CHARACTERS / 2;
    let is_long = texts.iter().any(|text| text.chars().count() > MAX_QUOTED_CHARACTERS);
    let skipped = if is_long { common.saturating_sub(context) } else { 0 };
    let ellipsis = if skipped > 0 { "…" } else { "" };
    texts.map(|text| {
        let rest: String = text.chars().skip(skipped).collect();
        format!("{ellipsis}{}", shorten(&rest, MAX_QUOTED_CHARACTERS))
    })
}

fn serialize_with_dots<S: Serializer>(path: &[String], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path.join("."))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_message_says_whether_a_value_was_added_removed_or_replaced() {
        let message = |class, before, after| Change::of_value(class, &[], &before, &after).message;
        assert_eq!(message(ChangeClass::Breaking, json!(null), json!(1)), "is now 1");
        assert_eq!(message(ChangeClass::Breaking, json!("a"), json!(null)), r#"was "a", and is gone"#);
        assert_eq!(message(ChangeClass::Compatible, json!(1), json!([2])), "was 1, and is [2]");
        assert_eq!(message(ChangeClass::Wording, json!("a"), json!("b")), "is reworded");
    }

    #[test]
    fn differing_keys_include_those_on_one_side_only() {
        let before = json!({ "same": 1, "changed": 1, "removed": 1 });
        let after = json!({ "added": 1, "changed": 2, "same": 1 });
        assert_eq!(Vec::from_iter(differing_keys(&before, &after)), ["changed", "removed", "added"]);
    }

    #[test]
    fn a_late_difference_is_in_the_message() {
        let [before, after] = ["old", "new"].map(|end| Json::from(format!("{}{end}", "x".repeat(500))));
        let message = Change::of_value(ChangeClass::Breaking, &[], &before, &after).message;
        let shared = "x".repeat(60);
        assert_eq!(message, format!("was …{shared}old\", and is …{shared}new\""));
    }
}
