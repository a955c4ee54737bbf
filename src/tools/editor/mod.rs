//! The JSON Schema of the rondo format, which `ocarina schema` prints for editors.
//!
//! `rondo.schema.json` describes the core format. [`rondo_schema`] adds the words that plugins provide,
//! after `loosen.rs` has adapted their schemas. A test checks that the schema and the parser agree.

mod loosen;

use serde_json::{Value as Json, json};

use self::loosen::{ConfigTemplates, loosen};
use crate::plugin::{Registry, WordKind};

const CORE_SCHEMA: &str = include_str!("rondo.schema.json");

/// The schema of a rondo that can use the plugins in `registry`.
pub fn rondo_schema(registry: &Registry) -> Json {
    let mut schema: Json = serde_json::from_str(CORE_SCHEMA).expect("the core schema is valid JSON");
    let definitions = &mut schema["definitions"];
    for kind in WordKind::ALL {
        for key in registry.words(kind) {
            let Ok(word) = registry.find(kind, key) else { continue };
            let definition_name = format!("{kind}.{}.{}", word.plugin_name(), word.name);
            let location = format!("#/definitions/{definition_name}");
            let templates = if word.literal { ConfigTemplates::Literal } else { ConfigTemplates::Expanded };
            let mut config_schema = word.config.clone();
            loosen(&mut config_schema, &location, templates);
            definitions[&definition_name] = config_schema;
            add_key(definitions, kind, key, json!({ "$ref": location, "description": word.summary }));
        }
    }
    schema
}

/// Allows `key` wherever a rondo can write a word of this kind.
fn add_key(definitions: &mut Json, kind: WordKind, key: &str, property: Json) {
    match kind {
        WordKind::Selector => definitions["selection"]["properties"][key] = property,
        WordKind::Assertion => {
            let check_properties = &mut definitions["check"]["properties"];
            check_properties["not"]["properties"][key] = property.clone();
            check_properties[key] = property;
        }
        WordKind::Step => {
            let step = &mut definitions["step"];
            step["properties"][key] = property;
            let actions = step["oneOf"].as_array_mut().expect("the core schema lists a step's actions");
            actions.push(json!({ "required": [key] }));
        }
    }
}
