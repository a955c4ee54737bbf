use std::collections::{BTreeMap, HashSet};
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value as Json;
use serde_json::value::RawValue;

use crate::syntax::Access;

/// What a plugin's `describe` returns. Keys that are not known here are ignored, since that is
/// how the contract grows.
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

#[derive(Deserialize, Serialize)]
pub struct ManifestEntry {
    pub kind: WordKind,
    pub name: String,
    #[serde(default)]
    pub summary: String,
    /// A JSON Schema.
    #[serde(default = "any_config")]
    pub config: Json,
    /// The config is code, so no templates are expanded in it.
    #[serde(default)]
    pub literal: bool,
    /// Makes the step a negative test.
    #[serde(default)]
    pub expects_error: bool,
    /// Lets such a test call a tool that the server does not list.
    #[serde(default)]
    pub expects_rejection: bool,
    /// The step always talks to its server, which must therefore be known before the run.
    #[serde(default)]
    pub uses_server: bool,
    /// The only form of the subject that is read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<SubjectForm>,
    #[serde(default)]
    pub examples: Vec<Example>,
}

/// Values stay as JSON text, so that numbers keep their spelling.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Example {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "even_null")]
    pub subject: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, Box<RawValue>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub response: BTreeMap<String, Box<RawValue>>,
    /// What the server answers to a step's calls and requests, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub replies: Vec<Box<RawValue>>,
    /// Without it, a selector is to find no match.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "even_null")]
    pub result: Option<Box<RawValue>>,
    /// A part of the error that is to come in place of a result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

fn any_config() -> Json {
    Json::Bool(true)
}

fn even_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Box<RawValue>>, D::Error> {
    Box::deserialize(deserializer).map(Some)
}

pub enum AccessNeed {
    These(Vec<String>),
    /// The rondo is to name the folders, hosts or variables.
    Named,
}

impl Manifest {
    pub fn parse(json: &str) -> Result<Self, String> {
        let manifest: Self = serde_json::from_str(json).map_err(|error| error.to_string())?;
        Self::refuse_name(&manifest.name)?;
        if manifest.provides.is_empty() {
            return Err("`provides` is empty".into());
        }
        let mut seen = HashSet::new();
        for ManifestEntry { kind, name, config, .. } in &manifest.provides {
            kind.refuse_word(name)?;
            if !seen.insert((kind, name)) {
                return Err(format!("the {kind} `{name}` is there twice"));
            }
            jsonschema::validator_for(config)
                .map_err(|error| format!("the `config` of `{name}` is no JSON Schema: {error}"))?;
        }
        Access::ALL.into_iter().try_for_each(|access| manifest.read_need(access).map(drop))?;
        Ok(manifest)
    }

    /// A name is also a file's name and a key in YAML, so it is kept plain.
    pub fn refuse_name(name: &str) -> Result<(), String> {
        let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        if is_plain {
            Ok(())
        } else {
            Err(format!(
                "{name:?} cannot be a name; start with a letter, and use letters, digits, `_` and `-`"
            ))
        }
    }

    pub fn needs(&self) -> impl Iterator<Item = (Access, AccessNeed)> {
        Access::ALL.into_iter().filter_map(|access| Some((access, self.read_need(access).ok()??)))
    }

    pub fn unknown_needs(&self) -> impl Iterator<Item = &str> {
        self.needs
            .keys()
            .map(String::as_str)
            .filter(|key| Access::ALL.iter().all(|access| access.key() != *key))
    }

    fn read_need(&self, access: Access) -> Result<Option<AccessNeed>, String> {
        let malformed = || format!("`needs.{}` is neither a list of text nor `true`", access.key());
        match self.needs.get(access.key()) {
            None | Some(Json::Null | Json::Bool(false)) => Ok(None),
            Some(Json::Bool(true)) => Ok(Some(AccessNeed::Named)),
            Some(Json::Array(items)) => {
                let items = items.iter().map(|item| {
                    access.normal_form(item.as_str().ok_or_else(malformed)?).map_err(|error| error.message)
                });
                Ok(Some(items.collect::<Result<Vec<_>, _>>()?)
                    .filter(|items| !items.is_empty())
                    .map(AccessNeed::These))
            }
            Some(_) => Err(malformed()),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum WordKind {
    Assertion,
    Selector,
    Step,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SubjectForm {
    Text,
    Json,
}

const STEP_WORDS: &str = "allow_destructive always answers args as block collect echo expect from grab ignore_errors \
    list_prompts list_resources list_tools loop motif name prompt register rescue resource result retry server snapshot \
    tags timeout tool when with";

impl WordKind {
    pub const ALL: [Self; 3] = [Self::Assertion, Self::Selector, Self::Step];

    /// The core's own words in the map where a rondo writes a name of this kind. They are part of
    /// the contract and never grow: a plugin keeps a word that the core takes up later.
    pub fn core_words(self) -> impl Iterator<Item = &'static str> {
        let words = match self {
            Self::Assertion => "grab exists not message",
            Self::Selector => "default",
            Self::Step => STEP_WORDS,
        };
        words.split(' ')
    }

    pub fn refuse_word(self, word: &str) -> Result<(), String> {
        if self.core_words().any(|core| core == word) {
            return Err(format!(
                "no {self} can be called `{word}`, which the rondo format uses in the same place"
            ));
        }
        Manifest::refuse_name(word)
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
