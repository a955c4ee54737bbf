//! A JSON Schema of the rondo format, for editors. A test holds it to the parser's verdicts.

use serde_json::{Value as Json, json};

use crate::plugin::{Registry, WordKind};

const CORE: &str = include_str!("rondo.schema.json");

pub fn rondo_schema(registry: &Registry) -> Json {
    let mut schema: Json = serde_json::from_str(CORE).expect("the core's schema is JSON");
    let definitions = &mut schema["definitions"];
    for kind in WordKind::ALL {
        for word in registry.words(kind) {
            let Ok(provision) = registry.find(kind, word) else { continue };
            let name = format!("{kind}.{}.{}", provision.plugin_name(), provision.name);
            let place = format!("#/definitions/{name}");
            definitions[&name] = provision.config.clone();
            loosen(&mut definitions[&name], &place, !provision.literal);
            let property = json!({ "$ref": place, "description": provision.summary });
            match kind {
                WordKind::Selector => definitions["selection"]["properties"][word] = property,
                WordKind::Assertion => {
                    definitions["check"]["properties"]["not"]["properties"][word] = property.clone();
                    definitions["check"]["properties"][word] = property;
                }
                WordKind::Step => {
                    definitions["step"]["properties"][word] = property;
                    definitions["step"]["oneOf"]
                        .as_array_mut()
                        .expect("it lists the actions")
                        .push(json!({ "required": [word] }));
                }
            }
        }
    }
    schema
}

/// A config's schema is for the value that the plugin gets. This makes it one for what a rondo may
/// write, which is fitted first and may be a template. `place` is where the schema now is.
fn loosen(schema: &mut Json, place: &str, takes_templates: bool) {
    let Json::Object(keywords) = schema else { return };
    keywords.retain(|key, _| !matches!(key.as_str(), "$id" | "$schema"));
    for (key, value) in keywords.iter_mut() {
        let inner: Vec<&mut Json> = match (key.as_str(), value) {
            ("$ref", Json::String(reference)) => {
                *reference = reference.replacen('#', place, 1);
                continue;
            }
            ("properties" | "patternProperties" | "$defs" | "definitions", Json::Object(schemas)) => {
                schemas.values_mut().collect()
            }
            ("anyOf" | "oneOf" | "allOf" | "prefixItems" | "items", Json::Array(schemas)) => {
                schemas.iter_mut().collect()
            }
            ("items" | "additionalProperties" | "then" | "else", schema) => vec![schema],
            _ => continue,
        };
        inner.into_iter().for_each(|schema| loosen(schema, place, takes_templates));
    }
    // A template fits every branch.
    if let Some(branches) = keywords.remove("oneOf") {
        keywords.entry("anyOf").or_insert(branches);
    }
    let mut types: Vec<Json> = keywords
        .get("type")
        .map(|types| types.as_array().cloned().unwrap_or_else(|| vec![types.clone()]))
        .unwrap_or_default();
    if types.contains(&json!("string")) {
        types.extend(
            [json!("number"), json!("boolean"), json!("array"), json!("object")]
                .into_iter()
                .filter(|name| !keywords["type"].as_array().is_some_and(|types| types.contains(name))),
        );
        if let Some(Json::String(pattern)) = keywords.get_mut("pattern").filter(|_| takes_templates) {
            *pattern = format!(r"{pattern}|\{{\{{");
        }
    } else if !types.is_empty() {
        types.push(json!("string"));
        keywords.insert("pattern".into(), json!(r"\{\{|^\s*([-0-9\[{]|true$|false$)"));
    }
    if !types.is_empty() {
        keywords.insert("type".into(), types.into());
    }
    if takes_templates && (keywords.contains_key("enum") || keywords.contains_key("const")) {
        *schema = json!({ "anyOf": [schema.take(), { "$ref": "#/definitions/template" }] });
    }
}
