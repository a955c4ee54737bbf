//! The three kinds of word that a plugin can provide, and the names that are reserved for each.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{ManifestError, validate_name};

const CORE_ASSERTION_WORDS: &str = "grab exists not message";
const CORE_SELECTOR_WORDS: &str = "default";
const CORE_STEP_WORDS: &str = "allow_destructive always answers args as block collect echo expect from grab \
    ignore_errors list_prompts list_resources list_tools loop motif name prompt register rescue resource result \
    retry server snapshot tags timeout tool when with";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum WordKind {
    /// Checks a value, under `expect`.
    Assertion,
    /// Takes a part of a value, under `grab` or as a template's filter.
    Selector,
    /// Runs as a step of its own.
    Step,
}

impl WordKind {
    pub const ALL: [Self; 3] = [Self::Assertion, Self::Selector, Self::Step];

    /// The keys that the rondo format itself uses in the map where a word of this kind is written.
    ///
    /// These lists are part of the plugin contract and never grow. If the format later takes up a word
    /// that a plugin already provides, the plugin keeps it.
    pub fn core_words(self) -> impl Iterator<Item = &'static str> {
        let words = match self {
            Self::Assertion => CORE_ASSERTION_WORDS,
            Self::Selector => CORE_SELECTOR_WORDS,
            Self::Step => CORE_STEP_WORDS,
        };
        words.split(' ')
    }

    /// Checks that a plugin may give this name to a word of this kind.
    pub fn validate_word(self, word: &str) -> Result<(), ManifestError> {
        if self.core_words().any(|core_word| core_word == word) {
            return Err(ManifestError::ReservedWord { kind: self, word: word.to_owned() });
        }
        validate_name(word)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Assertion => "assertion",
            Self::Selector => "selector",
            Self::Step => "step",
        }
    }
}

impl fmt::Display for WordKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}
