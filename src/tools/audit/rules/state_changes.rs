//! Comparing two reads, for the rules about tools that claim to change nothing.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use super::JudgedCall;
use crate::base::value::{Value, ValueKind};
use crate::schema::{dotted_path, field_pointer, name_words};
use crate::tools::audit::call::Reread;
use crate::tools::audit::finding::{RondoCheck, Symptom};

/// A field that ends in one of these is set by any write, and so says nothing about a repeated one.
const TIME_WORDS: [&str; 6] = ["at", "time", "timestamp", "modified", "updated", "mtime"];

pub fn comparable(output: &Value) -> Json {
    if output.kind() == ValueKind::String {
        output.text().into()
    } else {
        output.to_tree().unwrap_or_default()
    }
}

/// The parts that differ, as JSON pointers with `*` for each index.
pub fn changed_parts(before: &Json, after: &Json) -> BTreeSet<String> {
    differences(before, after, "").iter().map(|pointer| without_indexes(pointer)).collect()
}

/// A list or a map that has other members is one difference.
fn differences(before: &Json, after: &Json, pointer: &str) -> Vec<String> {
    match (before, after) {
        _ if before == after => Vec::new(),
        (Json::Object(old), Json::Object(new))
            if old.len() == new.len() && old.keys().all(|key| new.contains_key(key)) =>
        {
            old.iter()
                .flat_map(|(key, value)| differences(value, &new[key], &field_pointer(pointer, key)))
                .collect()
        }
        (Json::Array(old), Json::Array(new)) if old.len() == new.len() => old
            .iter()
            .zip(new)
            .enumerate()
            .flat_map(|(index, (old, new))| differences(old, new, &format!("{pointer}/{index}")))
            .collect(),
        _ => vec![pointer.to_owned()],
    }
}

fn without_indexes(pointer: &str) -> String {
    pointer
        .split('/')
        .map(|part| if part.parse::<usize>().is_ok() { "*" } else { part })
        .collect::<Vec<_>>()
        .join("/")
}

fn is_within(inner: &str, outer: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// `claim` is the start of the message, up to what has changed.
pub fn change_after(judged: &JudgedCall, reread: &Reread, claim: &str) -> Option<Symptom> {
    let before = judged.first_read?;
    let reader = judged.call.operation.name();
    let symptom = |message: String, check| Symptom {
        check: Some(check),
        ..Symptom::error(message).about(&reread.tool_between)
    };
    if let Some(error) = judged.observation.error_text() {
        let is_rate_limit = ["rate", "too many"].iter().any(|words| error.to_lowercase().contains(words));
        return (!is_rate_limit).then(|| {
            symptom(format!("{claim} what `{reader}` returns into an error: {error}"), RondoCheck::Succeeds)
        });
    }
    let after = comparable(&judged.observation.output()?);
    let is_time = |pointer: &str| {
        reread.repeats.is_some()
            && name_words(pointer).last().is_some_and(|word| TIME_WORDS.contains(&word.as_str()))
    };
    let is_volatile =
        |pointer: &str| reread.volatile.iter().any(|part| is_within(&without_indexes(pointer), part));
    let pointer = differences(before, &after, "")
        .into_iter()
        .find(|pointer| !is_volatile(pointer) && !is_time(pointer))?;

    let [old, new] = [before, &after]
        .map(|output| Value::from(output.pointer(&pointer).cloned().unwrap_or_default()).brief());
    let place = if pointer.is_empty() { String::new() } else { format!(" at `{}`", dotted_path(&pointer)) };
    let has_volatile_part = reread.volatile.iter().any(|part| is_within(part, &without_indexes(&pointer)));
    let grab = if has_volatile_part {
        json!([grab_for(&pointer), { "cel": "size(output)" }])
    } else {
        grab_for(&pointer)
    };
    Some(symptom(
        format!("{claim} what `{reader}` returns{place} from {old} to {new}"),
        RondoCheck::Unchanged(grab),
    ))
}

/// What a rondo writes under `grab` for the part at a JSON pointer.
pub fn grab_for(pointer: &str) -> Json {
    let escape = |part: &str| -> String {
        let key = part.replace("~1", "/").replace("~0", "~");
        key.chars()
            .map(|character| {
                if character.is_alphanumeric() || "_-".contains(character) {
                    character.to_string()
                } else {
                    format!("\\{character}")
                }
            })
            .collect()
    };
    format!(".{}", pointer.split('/').skip(1).map(escape).collect::<Vec<_>>().join(".")).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changed_parts_are_the_same_for_every_item_of_a_list() {
        let read = |time: u32, tags: &[&str]| json!({ "rows": [{ "id": 1, "seen": time }, { "id": 2, "seen": time }], "tags": tags });
        assert_eq!(Vec::from_iter(changed_parts(&read(1, &[]), &read(2, &["a"]))), ["/rows/*/seen", "/tags"]);
    }

    #[test]
    fn a_grab_escapes_what_a_path_would_read_as_syntax() {
        assert_eq!(grab_for("/a.b/0/c~1d"), r".a\.b.0.c\/d");
        assert_eq!(grab_for(""), ".");
    }
}
