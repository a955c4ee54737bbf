//! Where an argument is a distinctive value that first came from an earlier output, such as a
//! fresh id, the recording takes it from that output again.

use std::collections::{HashMap, HashSet};

use super::distinctive::{is_a_measure, is_distinctive, words};
use super::origin::{Key, Origin};
use crate::base::value::{Value, ValueKind};
use crate::syntax::{BUILT_IN_NAMES, write};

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

impl Links {
    pub fn learn(&mut self, step: usize, output: &Value) {
        let mut unvisited = vec![(Vec::new(), output.clone())];
        while let Some((path, value)) = unvisited.pop().filter(|_| self.origins.len() < MOST_VALUES) {
            let below = |key: Key, value: Value| ([path.as_slice(), &[key]].concat(), value);
            let mut add = |text: &str, within: Option<Value>| {
                self.origins.entry(text.to_owned()).or_insert_with(|| {
                    Some(Origin { step, output: output.clone(), path: path.clone(), within, variable: None })
                });
            };
            match value.kind() {
                ValueKind::Map => unvisited.extend(
                    value
                        .fields()
                        .into_iter()
                        .flatten()
                        .rev()
                        .map(|(key, field)| below(Key::Name(key), field)),
                ),
                ValueKind::List => {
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
                ValueKind::Number if matches!(path.last(), Some(Key::Name(name)) if is_a_measure(name)) => {}
                ValueKind::Number | ValueKind::String => {
                    let text = value.text();
                    if is_distinctive(&text) {
                        add(&text, None);
                    }
                    words(&text)
                        .filter(|_| value.kind() == ValueKind::String)
                        .for_each(|word| add(&text[word], Some(value.clone())));
                }
                ValueKind::Null | ValueKind::Boolean => {}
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
                spelt.extend([write::escape_templates(&text[copied..word.start]), template]);
                copied = word.end;
            }
        }
        spelt + &write::escape_templates(&text[copied..])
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
