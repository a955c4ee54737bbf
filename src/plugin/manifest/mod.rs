//! A plugin's manifest: the JSON that gives its name, the words that it provides and the access that it needs.
//!
//! Start with [`Manifest::parse`]. Each word has a [`ManifestEntry`], a [`WordKind`] and some [`Example`]s.

mod example;
#[cfg(test)]
mod tests;
mod word_kind;

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::base::diagnostic::Diagnostic;
use crate::base::value::Value;
use crate::syntax::Access;
pub use example::Example;
pub use word_kind::WordKind;

/// What a plugin's `describe` function returns.
///
/// Unknown keys are ignored, so that a later version of the contract can add some.
#[derive(Deserialize, Serialize)]
pub struct Manifest {
    pub name: String,
    pub version: String,
    #[serde(default)]
    pub description: String,
    pub provides: Vec<ManifestEntry>,
    #[serde(default)]
    needs: BTreeMap<String, Json>,
}

/// One word in a manifest's `provides`.
#[derive(Deserialize, Serialize)]
pub struct ManifestEntry {
    pub kind: WordKind,
    pub name: String,
    #[serde(default)]
    pub summary: String,
    /// The JSON Schema of the word's config.
    #[serde(default = "schema_for_any_config")]
    pub config: Json,
    /// The JSON Schema of the configs about which the inspector has nothing to say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skip_inspection: Option<Json>,
    /// The config is code, so templates in it are not expanded.
    #[serde(default)]
    pub literal: bool,
    /// A step with this word is a negative test: it expects its call to fail.
    #[serde(default)]
    pub expects_error: bool,
    /// Such a step may also call a tool that the server does not list.
    #[serde(default)]
    pub expects_rejection: bool,
    /// The step always talks to its server, which must therefore be known before the run.
    #[serde(default)]
    pub uses_server: bool,
    /// Set if the word reads only one form of its subject, so that the other need not be sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<SubjectForm>,
    /// The word of the same plugin that takes this one's place in a strict run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub strict: Option<String>,
    #[serde(default)]
    pub examples: Vec<Example>,
}

impl ManifestEntry {
    /// The config of the first example that has one and works.
    pub fn example_config(&self) -> Option<Value> {
        let mut working = self.examples.iter().filter(|example| example.error.is_none());
        Value::parse(working.find_map(|example| example.config.as_ref())?.get().to_owned()).ok()
    }

    /// Whether the word reads its subject's text, and names text as a type of its config.
    pub fn compares_text(&self) -> bool {
        let takes_text = self.config["type"].as_array().is_some_and(|types| types.contains(&"string".into()));
        self.subject == Some(SubjectForm::Text) && takes_text
    }
}

fn schema_for_any_config() -> Json {
    Json::Bool(true)
}

/// The subject is the value that a selector or an assertion works on. These are the forms that a word can ask for.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SubjectForm {
    Text,
    Json,
    /// The JSON form, except that a field which holds JSON is the string that the server sent.
    Sent,
}

/// The folders, hosts or variables that a manifest asks for under one key of its `needs`.
#[derive(Debug, PartialEq, Eq)]
pub enum AccessNeed {
    /// A list: the plugin needs all of these, and gets no others.
    Exactly(Vec<String>),
    /// `true`: the plugin gets whichever the rondo grants.
    ChosenByRondo,
}

#[derive(Debug, thiserror::Error)]
pub enum ManifestError {
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("{0:?} cannot be a name; start with a letter, and use letters, digits, `_` and `-`")]
    InvalidName(String),
    #[error("`provides` is empty")]
    NoWords,
    #[error("no {kind} can be called `{word}`, which the rondo format uses in the same place")]
    ReservedWord { kind: WordKind, word: String },
    #[error("the {kind} `{word}` is there twice")]
    DuplicateWord { kind: WordKind, word: String },
    #[error("the `{key}` of `{word}` is no JSON Schema: {cause}")]
    InvalidSchema { key: &'static str, word: String, cause: String },
    #[error("`needs.{key}` is neither a list of text nor `true`")]
    MalformedNeed { key: &'static str },
    #[error(transparent)]
    InvalidNeedItem(#[from] Diagnostic),
}

impl Manifest {
    /// Reads and validates a manifest.
    pub fn parse(json: &str) -> Result<Self, ManifestError> {
        let manifest: Self = serde_json::from_str(json)?;
        validate_name(&manifest.name)?;
        manifest.validate_words()?;
        for access in Access::ALL {
            manifest.parse_need(access)?;
        }
        Ok(manifest)
    }

    fn validate_words(&self) -> Result<(), ManifestError> {
        if self.provides.is_empty() {
            return Err(ManifestError::NoWords);
        }
        let mut seen = HashSet::new();
        for ManifestEntry { kind, name, config, skip_inspection, .. } in &self.provides {
            kind.validate_word(name)?;
            if !seen.insert((kind, name)) {
                return Err(ManifestError::DuplicateWord { kind: *kind, word: name.clone() });
            }
            for (key, schema) in [("config", Some(config)), ("skip_inspection", skip_inspection.as_ref())] {
                if let Some(Err(error)) = schema.map(jsonschema::validator_for) {
                    return Err(ManifestError::InvalidSchema {
                        key,
                        word: name.clone(),
                        cause: error.to_string(),
                    });
                }
            }
        }
        Ok(())
    }

    pub fn has_word(&self, kind: WordKind, name: &str) -> bool {
        self.provides.iter().any(|entry| entry.kind == kind && entry.name == name)
    }

    /// What the plugin asks for of this kind of access, if anything.
    pub fn need(&self, access: Access) -> Option<AccessNeed> {
        // `parse` has already rejected a need that cannot be read.
        self.parse_need(access).unwrap_or(None)
    }

    /// Each kind of access that the plugin asks for.
    pub fn needs(&self) -> impl Iterator<Item = (Access, AccessNeed)> {
        Access::ALL.into_iter().filter_map(|access| Some((access, self.need(access)?)))
    }

    /// The keys under `needs` that are not a kind of access.
    pub fn unknown_needs(&self) -> impl Iterator<Item = &str> {
        let is_known = |key: &str| Access::ALL.iter().any(|access| access.key() == key);
        self.needs.keys().map(String::as_str).filter(move |key| !is_known(key))
    }

    fn parse_need(&self, access: Access) -> Result<Option<AccessNeed>, ManifestError> {
        let key = access.key();
        match self.needs.get(key) {
            None | Some(Json::Null | Json::Bool(false)) => Ok(None),
            Some(Json::Bool(true)) => Ok(Some(AccessNeed::ChosenByRondo)),
            Some(Json::Array(items)) if items.is_empty() => Ok(None),
            Some(Json::Array(items)) => {
                let mut normalised = Vec::new();
                for item in items {
                    let text = item.as_str().ok_or(ManifestError::MalformedNeed { key })?;
                    normalised.push(access.normal_form(text)?);
                }
                Ok(Some(AccessNeed::Exactly(normalised)))
            }
            Some(_) => Err(ManifestError::MalformedNeed { key }),
        }
    }
}

/// Validates the name of a plugin or a word. It must be safe as a file's name and as a key in YAML.
pub fn validate_name(name: &str) -> Result<(), ManifestError> {
    let is_valid = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|character| character.is_ascii_alphanumeric() || "_-".contains(character));
    if is_valid { Ok(()) } else { Err(ManifestError::InvalidName(name.to_owned())) }
}
