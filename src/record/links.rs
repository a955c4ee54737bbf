//! Where an argument is a distinctive value that first came from an earlier output, such as a
//! fresh id, the recording takes it from that output again.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use regex::Regex;

use crate::rondo::{BUILT_IN_NAMES, write};
use crate::value::{Kind, Value};

const SHORTEST: usize = 5;
const LONGEST: usize = 512;
/// Of the text before a value, this much goes into the pattern that finds it.
const MOST_CONTEXT: usize = 40;
const MOST_VALUES: usize = 500_000;
const TAKEN: [&str; 5] = ["item", "index", "output", "response", "env"];

/// Adds a name and its grab to the `echo` of a step.
pub type Echo<'a> = dyn FnMut(usize, &str, &Value) + 'a;

#[derive(Default)]
pub struct Links {
    /// `None` for a value that the host came up with itself.
    origins: HashMap<String, Option<Origin>>,
    names: HashSet<String>,
}

struct Origin {
    step: usize,
    /// The path to it, or to the text that it is in.
    path: Vec<Key>,
    /// That text, as far as the value's end.
    within: Option<Value>,
    variable: Option<String>,
}

#[derive(Clone)]
enum Key {
    Name(String),
    Index(usize),
}

impl Links {
    pub fn learn(&mut self, step: usize, output: &Value) {
        let mut unvisited = vec![(Vec::new(), output.clone())];
        while let Some((path, value)) = unvisited.pop().filter(|_| self.origins.len() < MOST_VALUES) {
            let below = |key: Key, value: Value| ([path.as_slice(), &[key]].concat(), value);
            let mut add = |text: &str, within: Option<Value>| {
                self.origins
                    .entry(text.to_owned())
                    .or_insert_with(|| Some(Origin { step, path: path.clone(), within, variable: None }));
            };
            match value.kind() {
                Kind::Map => unvisited.extend(
                    value
                        .fields()
                        .into_iter()
                        .flatten()
                        .rev()
                        .map(|(key, field)| below(Key::Name(key), field)),
                ),
                Kind::List => {
                    unvisited.extend(
                        value
                            .elements()
                            .unwrap_or_default()
                            .into_iter()
                            .enumerate()
                            .rev()
                            .map(|(index, element)| below(Key::Index(index), element)),
                    );
                }
                Kind::Number | Kind::String => {
                    let text = value.text();
                    if is_distinctive(&text) {
                        add(&text, None);
                    }
                    words(&text)
                        .filter(|_| value.kind() == Kind::String)
                        .for_each(|word| add(&text[word], Some(value.clone())));
                }
                Kind::Null | Kind::Boolean => {}
            }
        }
    }

    /// The text with a template for the whole of it, or else for each word that has an origin.
    pub fn spell(&mut self, text: &str, echo: &mut Echo) -> String {
        if let Some(template) = self.template_for(text, echo) {
            return template;
        }
        let (mut spelt, mut copied) = (String::new(), 0);
        for word in words(text) {
            // A brace before a template would become part of it.
            if let Some(template) =
                self.template_for(&text[word.clone()], echo).filter(|_| !text[..word.start].ends_with("{{"))
            {
                spelt.extend([write::literal(&text[copied..word.start]), template]);
                copied = word.end;
            }
        }
        spelt + &write::literal(&text[copied..])
    }

    pub fn template_for(&mut self, value: &str, echo: &mut Echo) -> Option<String> {
        if !is_distinctive(value) {
            return None;
        }
        let origin = self.origins.entry(value.to_owned()).or_default().as_mut()?;
        if origin.variable.is_none() {
            let grab = origin.grab(value)?;
            let name = fresh_name(&origin.path, &mut self.names);
            echo(origin.step, &name, &write::without_templates(&grab));
            origin.variable = Some(name);
        }
        Some(format!("{{{{{}}}}}", origin.variable.as_ref()?))
    }
}

impl Origin {
    fn grab(&self, value: &str) -> Option<Value> {
        let is_plain = |key: &Key| match key {
            Key::Name(name) => !name.is_empty() && name.chars().all(is_of_a_word),
            Key::Index(_) => true,
        };
        let path: String = if self.path.iter().all(is_plain) {
            self.path
                .iter()
                .map(|key| match key {
                    Key::Name(name) => format!(".{name}"),
                    Key::Index(index) => format!(".{index}"),
                })
                .collect()
        } else {
            let step = |key: &Key| match key {
                Key::Name(name) => format!("[{}]", Value::from(name.as_str()).json()),
                Key::Index(index) => format!("[{index}]"),
            };
            ["$".to_owned()].into_iter().chain(self.path.iter().map(step)).collect()
        };
        let pattern = match &self.within {
            Some(text) => Some(pattern(&text.text(), value)?),
            None => self.path.is_empty().then(|| r"(\S+)".to_owned()),
        };
        let pattern = pattern.map(|pattern| Value::map([("regex", Value::string(pattern))]));
        let stages: Vec<Value> =
            (!path.is_empty()).then(|| Value::string(path)).into_iter().chain(pattern).collect();
        Some(if let [only] = stages.as_slice() { only.clone() } else { stages.into_iter().collect() })
    }
}

/// One that finds the value by the words before it, as those will be there again.
fn pattern(text: &str, value: &str) -> Option<String> {
    let found: Vec<Range<usize>> = words(text).collect();
    let index = found.iter().position(|word| text[word.clone()] == *value)?;
    let before = &text[index.checked_sub(1).map_or(0, |earlier| found[earlier].end)..found[index].start];
    // A number in it may well be another next time.
    let before = before.rsplit(|character: char| character == '\n' || character.is_numeric()).next()?;
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(MOST_CONTEXT))..];
    let after_words = format!(r"{}([\w-]+)", regex::escape(before));
    let by_shape = format!(r"\b([\w-]{{{}}})(?:[^\w-]|$)", value.chars().count());
    let finds_it = |pattern: &String| {
        Regex::new(pattern)
            .ok()
            .and_then(|regex| regex.captures(text))
            .is_some_and(|found| &found[1] == value)
    };
    [after_words, by_shape].into_iter().find(finds_it)
}

fn fresh_name(path: &[Key], names: &mut HashSet<String>) -> String {
    let last =
        path.iter().rev().find_map(|key| if let Key::Name(name) = key { Some(name.as_str()) } else { None });
    let stem = last.unwrap_or_default().replace(|character: char| !character.is_ascii_alphanumeric(), "_");
    let stem = if stem.starts_with(char::is_alphabetic) { &stem } else { "id" };
    let mut candidates = [stem.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
    let is_free = |name: &String| {
        !TAKEN.iter().chain(&BUILT_IN_NAMES).any(|taken| taken == name) && names.insert(name.clone())
    };
    candidates.find(is_free).expect("the numbers do not end")
}

fn is_of_a_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '-')
}

/// The distinctive ones.
fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let start = |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
    text.split(|character| !is_of_a_word(character))
        .filter(|word| is_distinctive(word))
        .map(move |word| start(word)..start(word) + word.len())
}

/// Whether the host can hardly have come by it otherwise than from the server.
fn is_distinctive(value: &str) -> bool {
    if !(SHORTEST..=LONGEST).contains(&value.len()) || value.contains(char::is_whitespace) {
        return false;
    }
    let digits = value.trim_start_matches('-');
    if digits.chars().all(|character| character.is_ascii_digit() || character == '.') {
        return digits.len() >= SHORTEST && !digits.contains('.') && !digits.ends_with("000");
    }
    let changes_of_case = value
        .as_bytes()
        .windows(2)
        .filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
        .count();
    let is_hex = value.len() >= 8 && value.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_a_standard = matches!(
        value.to_lowercase().as_str(),
        "utf-8" | "utf-16" | "base64" | "sha256" | "oauth2" | "python3"
    );
    !is_a_standard
        && (value.contains(char::is_numeric)
            || is_hex
            || (changes_of_case >= 3 && changes_of_case * 5 >= value.len()))
}
