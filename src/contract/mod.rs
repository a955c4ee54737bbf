//! What a server offers: reading that, pinning it, comparing two of them, and holding a rondo to one.

mod arguments;
mod compare;
mod describe;
mod drift;
mod grabs;
mod lock;
mod markdown;
mod review;
mod sample;
mod schema_changes;
mod starter;
mod word_diff;

use std::time::Duration;

use indexmap::IndexMap;
use serde_json::{Map, Value as Json, json};

pub use self::describe::{DocsFormat, ServerDescriber};
pub use self::drift::{ServerChange, changes_text};
pub use self::lock::LockFile;
pub use self::review::{CallReviewer, Finding, FindingKind};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::value::Value;
use crate::mcp::{McpError, Session};

const PATIENCE: Duration = Duration::from_secs(5 * 60);

/// Definitions as the server gives them, by their names or URIs.
pub type Listing = IndexMap<String, Json>;

/// A part is `None` where the source says nothing about it, as an old lock file does not.
#[derive(Clone, Default)]
pub struct Contract {
    /// The server's name, version and protocol revision.
    pub identity: Json,
    pub instructions: Option<String>,
    pub tools: Listing,
    pub prompts: Option<Listing>,
    pub templates: Option<Listing>,
    pub resources: Option<Listing>,
    /// Why a part is missing from a live server's.
    pub warnings: Vec<Diagnostic>,
}

impl Contract {
    /// It reads every page of every list, and calls nothing.
    pub async fn read(session: &Session) -> Result<Self, McpError> {
        let call = session.begin_call(Vec::new(), None);
        let read = async {
            let tools = listing(session, "tools", "name", call.list_tools().await)?;
            // Most rondos need no other list, and should not be held up by a broken one.
            let mut warnings = Vec::new();
            let mut optional = |listed: Result<Listing, McpError>| match listed {
                Err(refusal) if refusal.as_rpc().is_some() => {
                    warnings
                        .push(Diagnostic::warning(Code::InvalidArguments, format!("the server {refusal}")));
                    Ok(None)
                }
                listed => listed.map(Some),
            };
            Ok(Self {
                identity: session.identity().to_tree().unwrap_or_default(),
                instructions: Some(crate::base::secrets::mask(session.instructions()).into_owned()),
                tools,
                prompts: optional(listing(session, "prompts", "name", call.list_prompts().await))?,
                templates: optional(listing(
                    session,
                    "resources",
                    "uriTemplate",
                    call.list_templates().await,
                ))?,
                resources: optional(listing(session, "resources", "uri", call.list_resources().await))?,
                warnings,
            })
        };
        tokio::time::timeout(PATIENCE, read)
            .await
            .map_err(|_| McpError::transient(Code::Timeout, "its lists did not come within 5m"))?
    }

    pub fn to_json(&self) -> Json {
        let list = |listing: Option<&Listing>| {
            listing.into_iter().flat_map(Listing::values).cloned().collect::<Json>()
        };
        json!({
            "server": self.identity,
            "instructions": self.instructions,
            "tools": list(Some(&self.tools)),
            "prompts": list(self.prompts.as_ref()),
            "resources": list(self.resources.as_ref()),
            "resourceTemplates": list(self.templates.as_ref()),
        })
    }
}

fn listing(
    session: &Session,
    capability: &str,
    key: &str,
    listed: Result<Vec<Value>, McpError>,
) -> Result<Listing, McpError> {
    let listed = match listed {
        Err(refusal) if refusal.as_rpc().is_some() && !session.offers(capability) => Vec::new(),
        listed => listed.map_err(|error| error.context(&format!("cannot list its {capability}")))?,
    };
    let mut listing = Listing::new();
    for definition in listed.iter().map(Value::masked) {
        let faulty = |fault: &str| {
            McpError::protocol(format!("one of its {capability} {fault}: {}", definition.brief()))
        };
        let name = definition.get_string(key).ok_or_else(|| faulty(&format!("has no `{key}`")))?;
        let tree = definition.to_tree().map_err(|error| faulty(&format!("cannot be read ({error})")))?;
        // A lock could pin only one of the two, and a client might show the other.
        if listing.insert(name, tree.clone()).is_some_and(|other| other != tree && key == "name") {
            return Err(faulty("has the name of another"));
        }
    }
    Ok(listing)
}

/// A prompt's arguments as the schema that a tool would give for them.
fn prompt_schema(prompt: &Json) -> Json {
    let arguments = || {
        list(&prompt["arguments"]).iter().filter_map(|argument| Some((argument["name"].as_str()?, argument)))
    };
    let property = |(name, argument): (&str, &Json)| {
        let mut property = json!({ "type": "string" });
        for key in ["title", "description"].into_iter().filter(|key| !argument[key].is_null()) {
            property[key] = argument[key].clone();
        }
        (name.to_owned(), property)
    };
    let required = arguments().filter(|(_, argument)| argument["required"] == true).map(|(name, _)| name);
    json!({ "type": "object", "properties": arguments().map(property).collect::<Map<_, _>>(), "required": required.collect::<Json>() })
}

fn list(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}
