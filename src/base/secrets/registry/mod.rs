//! A collection of secrets that can mask text.

#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::Value as Json;

use super::MASK;
use super::credentials::is_worth_masking;
use super::finder::SecretFinder;
use super::unescape::UnescapedText;

/// One line of a longer secret, such as a PEM key, is a secret by itself from this length.
const MIN_LINE_BYTES: usize = 8;

/// What a secret belongs to, and where text is being masked.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SecretScope {
    Process,
    /// One run under `serve` or `load`, by a number that is never reused.
    Run(u64),
}

impl SecretScope {
    /// Whether the secrets of `owner` are masked in this scope.
    ///
    /// The task that reads a server's output belongs to no run, so the process masks the secrets of all runs.
    fn masks_secrets_of(self, owner: Self) -> bool {
        self == Self::Process || owner == Self::Process || self == owner
    }
}

pub struct SecretRegistry {
    finders: BTreeMap<SecretScope, SecretFinder>,
}

impl SecretRegistry {
    pub const fn new() -> Self {
        Self { finders: BTreeMap::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.finders.is_empty()
    }

    /// Adds a secret and each of its parts, since a long secret may be shown in another layout.
    pub fn add(&mut self, scope: SecretScope, secret: &str) {
        let secret = secret.trim();
        for part in parts_of(secret) {
            if part != secret {
                self.add(scope, &part);
            }
        }
        if !secret.is_empty() && secret != MASK {
            self.finders.entry(scope).or_default().add(secret);
        }
    }

    pub fn forget(&mut self, scope: SecretScope) {
        self.finders.remove(&scope);
    }

    /// Replaces each secret with [`MASK`]. The result is borrowed if, and only if, the text has no secret.
    pub fn mask<'a>(&self, scope: SecretScope, text: &'a str) -> Cow<'a, str> {
        let unescaped = UnescapedText::of(text);
        let mut ranges = Vec::new();
        for (owner, finder) in &self.finders {
            if scope.masks_secrets_of(*owner) {
                ranges.extend(finder.find_in(text, unescaped.as_ref()));
            }
        }
        if ranges.is_empty() { text.into() } else { mask_ranges(text, ranges).into() }
    }
}

/// The values inside a JSON object or array, or else the long lines of the text.
fn parts_of(secret: &str) -> Vec<String> {
    if let Ok(json @ (Json::Object(_) | Json::Array(_))) = serde_json::from_str(secret) {
        let mut parts = scalars_in(&json);
        parts.retain(|part| is_worth_masking(part));
        return parts;
    }
    secret.lines().map(str::trim).filter(|line| line.len() >= MIN_LINE_BYTES).map(str::to_owned).collect()
}

fn scalars_in(json: &Json) -> Vec<String> {
    match json {
        Json::Object(fields) => fields.values().flat_map(scalars_in).collect(),
        Json::Array(elements) => elements.iter().flat_map(scalars_in).collect(),
        Json::String(text) => vec![text.clone()],
        scalar => vec![scalar.to_string()],
    }
}

/// Ranges that overlap or touch are replaced by a single mask.
fn mask_ranges(text: &str, mut ranges: Vec<Range<usize>>) -> String {
    ranges.sort_by_key(|range| range.start);
    let mut masked = String::new();
    let mut masked_until = 0;
    for range in ranges {
        if masked.is_empty() || range.start > masked_until {
            masked.push_str(&text[masked_until..range.start]);
            masked.push_str(MASK);
        }
        masked_until = masked_until.max(range.end);
    }
    masked + &text[masked_until..]
}
