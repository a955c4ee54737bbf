//! Turns the schema of a plugin's config into a schema of what a rondo may write for it.
//!
//! A plugin's schema describes the value that the plugin gets. By then, templates have been expanded and
//! types converted, so a rondo may write more than that schema allows.

use serde_json::{Map, Value as Json, json};

/// Matches a template, or text that starts like a number, a list, a map or a boolean.
const CONVERTIBLE_TEXT_PATTERN: &str = r"\{\{|^\s*([-0-9\[{]|true$|false$)";

/// What `{{…}}` means in the config of a plugin's word.
#[derive(Clone, Copy, PartialEq)]
pub enum ConfigTemplates {
    Expanded,
    /// The plugin gets the text as it is written.
    Literal,
}

/// Loosens `schema` and its subschemas. `location` is the reference to its new place in the rondo's schema.
pub fn loosen(schema: &mut Json, location: &str, templates: ConfigTemplates) {
    let Json::Object(keywords) = schema else { return };
    // The schema is no longer a document of its own, so its references must start from the new root.
    keywords.retain(|keyword, _| !matches!(keyword.as_str(), "$id" | "$schema"));
    if let Some(Json::String(reference)) = keywords.get_mut("$ref") {
        *reference = reference.replacen('#', location, 1);
    }
    for (keyword, value) in keywords.iter_mut() {
        for subschema in subschemas(keyword, value) {
            loosen(subschema, location, templates);
        }
    }
    // A template matches every branch, which `oneOf` would reject.
    if let Some(branches) = keywords.remove("oneOf") {
        keywords.entry("anyOf").or_insert(branches);
    }
    allow_convertible_types(keywords, templates);
    let has_choices = keywords.contains_key("enum") || keywords.contains_key("const");
    if has_choices && templates == ConfigTemplates::Expanded {
        *schema = json!({ "anyOf": [schema.take(), { "$ref": "#/definitions/template" }] });
    }
}

/// The schemas in a keyword's value. Those under `not` and `if` are left out, since a looser schema
/// there could reject more.
fn subschemas<'a>(keyword: &str, value: &'a mut Json) -> Vec<&'a mut Json> {
    match (keyword, value) {
        ("properties" | "patternProperties" | "$defs" | "definitions", Json::Object(schemas)) => {
            schemas.values_mut().collect()
        }
        ("anyOf" | "oneOf" | "allOf" | "prefixItems" | "items", Json::Array(schemas)) => {
            schemas.iter_mut().collect()
        }
        ("items" | "additionalProperties" | "then" | "else", schema) => vec![schema],
        _ => Vec::new(),
    }
}

/// Adds the types that a run converts to the wanted one: any data to text, and suitable text to data.
fn allow_convertible_types(keywords: &mut Map<String, Json>, templates: ConfigTemplates) {
    let mut types = match keywords.get("type") {
        Some(Json::Array(types)) => types.clone(),
        Some(only_type) => vec![only_type.clone()],
        None => Vec::new(),
    };
    if types.is_empty() {
        return;
    }
    if types.contains(&json!("string")) {
        for data_type in [json!("number"), json!("boolean"), json!("array"), json!("object")] {
            if !types.contains(&data_type) {
                types.push(data_type);
            }
        }
        if templates == ConfigTemplates::Expanded
            && let Some(Json::String(pattern)) = keywords.get_mut("pattern")
        {
            pattern.push_str(r"|\{\{");
        }
    } else {
        types.push(json!("string"));
        keywords.insert("pattern".into(), CONVERTIBLE_TEXT_PATTERN.into());
    }
    keywords.insert("type".into(), types.into());
}

#[cfg(test)]
mod tests {
    use super::*;

    fn loosened(mut schema: Json, templates: ConfigTemplates) -> Json {
        loosen(&mut schema, "#/definitions/word", templates);
        schema
    }

    #[test]
    fn a_number_may_be_written_as_numeric_text_or_as_a_template() {
        let schema = loosened(json!({ "type": "integer" }), ConfigTemplates::Expanded);
        let accepted = [json!(1), json!("-1"), json!("{{count}}"), json!("many"), json!(true)]
            .map(|value| jsonschema::is_valid(&schema, &value));
        assert_eq!(accepted, [true, true, true, false, false]);
    }

    #[test]
    fn text_may_be_written_as_any_data() {
        assert_eq!(
            loosened(json!({ "type": ["array", "string"] }), ConfigTemplates::Literal),
            json!({ "type": ["array", "string", "number", "boolean", "object"] })
        );
    }

    #[test]
    fn choices_and_patterns_allow_a_template_only_if_it_is_expanded() {
        let choices = json!({ "enum": ["a"] });
        assert_eq!(loosened(choices.clone(), ConfigTemplates::Literal), choices);
        assert_eq!(
            loosened(choices.clone(), ConfigTemplates::Expanded),
            json!({ "anyOf": [choices, { "$ref": "#/definitions/template" }] })
        );
        let text = json!({ "type": "string", "pattern": "^a" });
        assert_eq!(loosened(text.clone(), ConfigTemplates::Literal)["pattern"], "^a");
        assert_eq!(loosened(text, ConfigTemplates::Expanded)["pattern"], r"^a|\{\{");
    }

    #[test]
    fn nested_references_move_with_the_schema() {
        let schema = json!({ "$id": "word.json", "oneOf": [{ "items": { "$ref": "#/$defs/item" } }] });
        assert_eq!(
            loosened(schema, ConfigTemplates::Expanded),
            json!({ "anyOf": [{ "items": { "$ref": "#/definitions/word/$defs/item" } }] })
        );
    }
}
