//! The assertion `schema`, which validates against an inline JSON Schema or the tool's own `outputSchema`.

mod keywords;
#[cfg(target_family = "wasm")]
mod random;

use std::rc::Rc;

use jsonschema::{ValidationError, Validator};
use kit::{CompileCache, Plugin, Result, Value, VariableUses, Verdict, decode, json_excerpt, response_field};
use serde_json::Value as Json;

/// The config of `schema: output`, as JSON text.
const USE_OUTPUT_SCHEMA: &str = r#""output""#;

pub struct SchemaPlugin;

kit::export!(SchemaPlugin);

thread_local! {
    static COMPILED: CompileCache<Validator> = CompileCache::default();
}

impl Plugin for SchemaPlugin {
    const MANIFEST: &str = include_str!("../manifest.json");

    fn check(_name: &str, config: &str, subject: Value) -> Result<Verdict> {
        if config == USE_OUTPUT_SCHEMA {
            return check_structured_content();
        }
        // `inspect` does this too, but a config with a template in it was not final then.
        keywords::ensure_effective(&decode(config)?)?;
        validate(&decode(&subject.json)?, config, "a value that fits the schema")
    }

    fn inspect(_name: &str, config: &str) -> Result<VariableUses> {
        if config != USE_OUTPUT_SCHEMA {
            keywords::ensure_effective(&decode(config)?)?;
            compile(config)?;
        }
        Ok(VariableUses::default())
    }
}

fn check_structured_content() -> Result<Verdict> {
    let tool = response_field("tool")?.ok_or("`schema: output` needs a `tool:` step")?;
    let schema = tool.get("outputSchema").ok_or("the tool declares no `outputSchema`")?;
    let expected = "structured content that fits the tool's `outputSchema`";
    let result = response_field("result")?.unwrap_or_default();
    match result.get("structuredContent") {
        Some(content) => validate(content, &schema.to_string(), expected),
        None => Ok(Verdict::new(false, expected).with_actual("a result without any")),
    }
}

/// Validates `instance` against the JSON text `schema`. `expected` is the verdict's description.
fn validate(instance: &Json, schema: &str, expected: &str) -> Result<Verdict> {
    let validator = compile(schema)?;
    let errors: Vec<String> = validator.iter_errors(instance).map(|error| describe_error(&error)).collect();
    Ok(Verdict::new(errors.is_empty(), expected).with_actual(json_excerpt(instance)).with_notes(errors))
}

/// One line that starts with a dot path. The jsonschema crate's message would have the whole invalid value
/// in it, so that is replaced with an excerpt.
fn describe_error(error: &ValidationError) -> String {
    let pointer = error.instance_path().as_str();
    let path = if pointer.is_empty() { ".".to_owned() } else { pointer.replace('/', ".") };
    format!("{path}: {}", error.masked_with(json_excerpt(error.instance())))
}

fn compile(schema: &str) -> Result<Rc<Validator>> {
    COMPILED.with(|cache| cache.get_or_compile(schema, build_validator))
}

fn build_validator(schema: &str) -> Result<Validator> {
    // In newer drafts `format` is only an annotation by default, but an assertion's author means a check.
    let options = jsonschema::options().should_validate_formats(true);
    options.build(&decode(schema)?).map_err(|error| format!("broken schema: {error}"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_error_is_noted_with_its_path() {
        let verdict =
            validate(&json!({"a": [1]}), r#"{"properties": {"a": {"items": {"type": "null"}}}}"#, "");
        assert_eq!(verdict.unwrap().details.unwrap(), r#"{"notes":[".a.0: 1 is not of type \"null\""]}"#);
    }

    #[test]
    fn formats_are_checked() {
        let is_date = |text| validate(&json!(text), r#"{"format": "date"}"#, "").unwrap().passed;
        assert!(is_date("2026-02-28"));
        assert!(!is_date("2026-02-30"));
    }
}
