//! Where in an output a value was, and the grab that finds its like there in another run.

use std::ops::Range;

use regex::Regex;

use super::distinctive::{is_of_a_word, words};
use crate::base::value::Value;

/// Of the text before a value, this much goes into the pattern that finds it.
const MOST_CONTEXT: usize = 40;

pub struct Origin {
    pub step: usize,
    pub output: Value,
    /// The path to it, or to the text that it is in.
    pub path: Vec<Key>,
    /// That text.
    pub within: Option<Value>,
    pub variable: Option<String>,
}

#[derive(Clone)]
pub enum Key {
    Name(String),
    Index(usize),
}

impl Origin {
    /// `None` where a grab might well find something else.
    pub fn grab(&self, value: &str) -> Option<Value> {
        let name =
            self.within.as_ref().and_then(Value::as_str).filter(|text| !text.contains(char::is_whitespace));
        let path = self.path_to(name.unwrap_or(value))?;
        let pattern = match &self.within {
            Some(text) => Some(pattern(&text.text(), value)?),
            None => path.is_empty().then(|| r"(\S+)".to_owned()),
        };
        let pattern = pattern.map(|pattern| Value::map([("regex", Value::string(pattern))]));
        let stages: Vec<Value> =
            (!path.is_empty()).then(|| Value::string(path)).into_iter().chain(pattern).collect();
        Some(if let [only] = stages.as_slice() { only.clone() } else { stages.into_iter().collect() })
    }

    fn path_to(&self, value: &str) -> Option<String> {
        let (mut dotted, mut bracketed, mut reached) =
            (Some(String::new()), "$".to_owned(), self.output.clone());
        for key in &self.path {
            let (dot, bracket, inner) = match key {
                Key::Name(name) => (
                    is_plain(name).then(|| name.clone()),
                    Value::from(name.as_str()).json().into_owned(),
                    reached.get(name)?,
                ),
                Key::Index(index) => {
                    let list = reached.elements()?;
                    // One of several files was chosen for its name, and not for its place in the list.
                    if list.len() > 1 && value.contains(['.', '/']) {
                        return None;
                    }
                    (
                        Some(query_for(&list, *index).unwrap_or_else(|| index.to_string())),
                        index.to_string(),
                        list[*index].clone(),
                    )
                }
            };
            (dotted, reached) = (dotted.zip(dot).map(|(path, dot)| format!("{path}.{dot}")), inner);
            bracketed += &format!("[{bracket}]");
        }
        Some(dotted.unwrap_or(bracketed))
    }
}

fn is_plain(name: &str) -> bool {
    !name.is_empty() && name.chars().all(is_of_a_word)
}

/// One that picks an element by its name, as the list may come in another order.
fn query_for(list: &[Value], index: usize) -> Option<String> {
    let query = |key: &str| {
        let name = list[index].get_string(key)?;
        let is_lasting = words(&name).next().is_none()
            && name.chars().all(|character| character.is_alphanumeric() || " _-.@/".contains(character));
        let is_unique =
            list.iter().filter(|element| element.get_string(key).as_ref() == Some(&name)).count() == 1;
        (is_lasting && is_unique && list.len() > 1).then(|| format!(r#"#({key}=="{name}")"#))
    };
    ["name", "title", "label", "email", "path", "key"].into_iter().find_map(query)
}

/// One that finds the value by the words before it, as those will be there again.
fn pattern(text: &str, value: &str) -> Option<String> {
    let found: Vec<Range<usize>> = words(text).collect();
    let index = found.iter().position(|word| text[word.clone()] == *value)?;
    let before = &text[index.checked_sub(1).map_or(0, |earlier| found[earlier].end)..found[index].start];
    // A number in it may well be another next time.
    let before = before.rsplit(|character: char| character == '\n' || character.is_numeric()).next()?;
    let before =
        regex::escape(&before[before.ceil_char_boundary(before.len().saturating_sub(MOST_CONTEXT))..]);
    let letter = if text.is_ascii() { r"\w-" } else { "0-9A-Za-z_-" };
    let after_words = format!("{before}([{letter}]+)");
    let by_shape = format!("(?:^|[^{letter}])([{letter}]{{{}}})(?:[^{letter}]|$)", value.len());
    let by_count = |pattern: &String| {
        let earlier = Regex::new(pattern).ok()?.captures_iter(text).position(|found| &found[1] == value)?;
        Some(format!(
            "(?s)(?:.*?{}){{{earlier}}}.*?{pattern}",
            pattern.replace(&format!("([{letter}]"), &format!("(?:[{letter}]"))
        ))
    };
    let finds_it = |pattern: &String| {
        Regex::new(pattern)
            .ok()
            .and_then(|regex| regex.captures(text))
            .is_some_and(|found| &found[1] == value)
    };
    let direct = [after_words, by_shape];
    direct.iter().cloned().chain(direct.iter().rev().filter_map(by_count)).find(finds_it)
}
