//! Texts that a regular expression matches.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use jsonschema::{PatternOptions, Validator};
use regex_syntax::hir::{Class, ClassUnicode, Hir, HirKind};
use serde_json::json;

use crate::base::sync::lock;

const MAX_TEXT_BYTES: usize = 20_000;
const MAX_BRANCHES: usize = 24;
/// A text that takes more to match counts as no match. It could hang the server's own check too.
const MAX_BACKTRACKS: usize = 10_000;
/// What a class is asked for, in this order. The first character of a class such as `.` is unprintable.
const PREFERRED_CHARACTERS: &str = "aA1z09Z_- .é";

#[derive(Default)]
pub struct PatternCache(Mutex<HashMap<String, Arc<TextPattern>>>);

pub struct TextPattern {
    /// It is `None` for a pattern that only the validator can read.
    tree: Option<Hir>,
    validator: Option<Validator>,
}

/// Which of a pattern's texts to make.
#[derive(Clone, Copy)]
pub struct PatternChoice {
    /// Counts through the branches of each `|` and the characters of each class.
    pub branch: usize,
    /// How often each `*`, `+` or `?` repeats, as far as it allows.
    pub repetitions: usize,
    /// Whether each character takes the next of its class, for patterns that want several kinds.
    pub is_mixed: bool,
}

impl PatternCache {
    pub fn get(&self, pattern: &str) -> Arc<TextPattern> {
        let compile = || {
            let tree = regex_syntax::parse(&without_look_around(pattern)).ok();
            let options = jsonschema::options()
                .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(MAX_BACKTRACKS));
            Arc::new(TextPattern { tree, validator: options.build(&json!({ "pattern": pattern })).ok() })
        };
        lock(&self.0).entry(pattern.to_owned()).or_insert_with(compile).clone()
    }
}

impl TextPattern {
    pub fn matches(&self, text: &str) -> bool {
        self.validator.as_ref().is_none_or(|validator| validator.is_valid(&text.into()))
    }

    pub fn text(&self, choice: PatternChoice) -> Option<String> {
        let mut text = String::new();
        append_match(self.tree.as_ref()?, choice, &mut text);
        Some(text)
    }

    /// How many values of [`PatternChoice::branch`] it takes to reach every branch.
    pub fn branch_count(&self) -> usize {
        self.tree.as_ref().map_or(0, branch_count).clamp(5, MAX_BRANCHES)
    }
}

fn branch_count(tree: &Hir) -> usize {
    let inside = tree.kind().subs().iter().map(branch_count).max().unwrap_or(1);
    if let HirKind::Alternation(branches) = tree.kind() {
        inside.saturating_mul(branches.len())
    } else {
        inside
    }
}

fn append_match(tree: &Hir, choice: PatternChoice, text: &mut String) {
    match tree.kind() {
        HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(Class::Unicode(class)) => {
            let offset = if choice.is_mixed { text.len() } else { 0 };
            text.extend(character_in(class, choice.branch + offset));
        }
        HirKind::Repetition(repetition) => {
            let count = choice.repetitions.min(repetition.max.map_or(usize::MAX, |max| max as usize));
            for _ in 0..count.max(repetition.min as usize).min(MAX_TEXT_BYTES) {
                let length_before = text.len();
                append_match(&repetition.sub, choice, text);
                if text.len() == length_before || text.len() > MAX_TEXT_BYTES {
                    break;
                }
            }
        }
        HirKind::Alternation(branches) => {
            let inside = PatternChoice { branch: choice.branch / branches.len(), ..choice };
            append_match(&branches[choice.branch % branches.len()], inside, text);
        }
        HirKind::Capture(_) | HirKind::Concat(_) => {
            for part in tree.kind().subs() {
                append_match(part, choice, text);
            }
        }
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => {}
    }
}

fn character_in(class: &ClassUnicode, index: usize) -> Option<char> {
    let is_member = |character: &char| {
        class.ranges().iter().any(|range| (range.start()..=range.end()).contains(character))
    };
    let mut members: Vec<char> = PREFERRED_CHARACTERS.chars().filter(is_member).collect();
    // A small class, such as `[smhd]`, is a choice between its members.
    if members.len() < 3 {
        members =
            class.ranges().iter().flat_map(|range| range.start()..=range.end()).take(MAX_BRANCHES).collect();
    }
    members.get(index % members.len().max(1)).copied()
}

/// The parser has no look-around. What is made without it is still checked against the whole pattern.
fn without_look_around(pattern: &str) -> String {
    let mut kept = String::new();
    let mut depth = 0;
    let mut is_in_class = false;
    let mut characters = pattern.char_indices();
    while let Some((offset, character)) = characters.next() {
        let was_outside = depth == 0;
        let mut escaped = None;
        match character {
            '\\' => escaped = characters.next().map(|(_, next)| next),
            '[' => is_in_class = true,
            ']' => is_in_class = false,
            '(' if !is_in_class
                && (depth > 0
                    || ["(?=", "(?!", "(?<=", "(?<!"]
                        .iter()
                        .any(|start| pattern[offset..].starts_with(start))) =>
            {
                depth += 1
            }
            ')' if !is_in_class && depth > 0 => depth -= 1,
            _ => {}
        }
        if was_outside && depth == 0 {
            kept.push(character);
            kept.extend(escaped);
        }
    }
    kept
}
