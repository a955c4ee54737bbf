//! The lock file. `servers` is Go Ocarina's whole format, to which this adds.

use std::collections::BTreeMap;
use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use super::{Contract, Listing};
use crate::base::diagnostic::{Code, Diagnostic, Source};

const VERSION: u32 = 1;
const OF_A_TOOL: &[&str] =
    &["title", "description", "inputSchema", "outputSchema", "annotations", "execution"];
const OF_A_PROMPT: &[&str] = &["title", "description", "arguments"];
const OF_A_TEMPLATE: &[&str] = &["name", "title", "description", "mimeType"];

/// Each server's contract, by its key in the rondo.
#[derive(Default)]
pub struct LockFile {
    pub servers: IndexMap<String, Contract>,
}

#[derive(Deserialize, Serialize)]
struct File {
    version: Option<u32>,
    servers: BTreeMap<String, Option<Listing>>,
    #[serde(default)]
    details: BTreeMap<String, Details>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Details {
    instructions: Option<String>,
    prompts: Option<Listing>,
    resource_templates: Option<Listing>,
}

impl LockFile {
    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        let source = Source::read(path)?;
        let unreadable = |cause: String| {
            Diagnostic::error(
                Code::InvalidLock,
                format!("{} is not a lock file that can be read: {cause}", path.display()),
            )
        };
        let tree: Json =
            serde_json::from_str(&source.text).map_err(|error| match source.text.find("\n<<<<<<<") {
                Some(at) => unreadable("it has a merge conflict".into()).at(&source.span_at(at + 1)),
                None => unreadable(error.to_string()),
            })?;
        if tree["version"].as_u64().is_some_and(|version| version > VERSION.into()) {
            return Err(unreadable("a newer Ocarina wrote it".into()));
        }
        let File { servers, mut details, .. } =
            serde_json::from_value(tree).map_err(|error| unreadable(error.to_string()))?;
        let mut lock = Self::default();
        for (key, tools) in servers {
            let Details { instructions, prompts, resource_templates: templates } =
                details.remove(&key).unwrap_or_default();
            let contract = Contract {
                instructions,
                tools: tools.unwrap_or_default(),
                prompts,
                templates,
                ..Contract::default()
            };
            let mut entries =
                contract.tools.iter().chain(contract.prompts.iter().chain(&contract.templates).flatten());
            if let Some((name, _)) = entries.find(|(_, entry)| !entry.is_object()) {
                return Err(unreadable(format!("the entry `{name}` is not a map")));
            }
            lock.servers.insert(key, contract);
        }
        Ok(lock)
    }

    /// The same contract always gives the same bytes, in whatever order the server lists things.
    pub fn to_text(&self) -> String {
        let mut file = File { version: Some(VERSION), servers: BTreeMap::new(), details: BTreeMap::new() };
        for (key, contract) in &self.servers {
            file.servers.insert(key.clone(), Some(pinned(&contract.tools, OF_A_TOOL)));
            let details = Details {
                instructions: contract.instructions.clone(),
                prompts: contract.prompts.as_ref().map(|prompts| pinned(prompts, OF_A_PROMPT)),
                resource_templates: contract
                    .templates
                    .as_ref()
                    .map(|templates| pinned(templates, OF_A_TEMPLATE)),
            };
            file.details.insert(key.clone(), details);
        }
        serde_json::to_string_pretty(&file).expect("it has only text for keys") + "\n"
    }
}

/// A field that the server lacks is pinned as null, so that its arrival is noticed.
fn pinned(listing: &Listing, fields: &[&str]) -> Listing {
    let pin = |definition: &Json| {
        fields
            .iter()
            .map(|field| ((*field).to_owned(), in_stable_order(&definition[field])))
            .collect::<Map<_, _>>()
    };
    let mut pinned: Listing =
        listing.iter().map(|(name, definition)| (name.clone(), pin(definition).into())).collect();
    pinned.sort_keys();
    pinned
}

/// Keys are sorted, and so are the lists that a schema reads as sets. 1.0 becomes 1, as Go has it.
pub(super) fn in_stable_order(json: &Json) -> Json {
    match json {
        Json::Object(map) => {
            let mut sorted: Map<String, Json> =
                map.iter().map(|(key, value)| (key.clone(), in_stable_order(value))).collect();
            sorted.sort_keys();
            for key in ["required", "enum", "type"] {
                if let Some(Json::Array(set)) = sorted.get_mut(key) {
                    set.sort_by_key(Json::to_string);
                }
            }
            sorted.into()
        }
        Json::Array(elements) => elements.iter().map(in_stable_order).collect(),
        Json::Number(number) if number.is_f64() => number
            .to_string()
            .strip_suffix(".0")
            .and_then(|whole| whole.parse().ok())
            .map_or_else(|| json.clone(), Json::Number),
        _ => json.clone(),
    }
}
