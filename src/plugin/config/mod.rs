//! Validating a word's config against the JSON Schema in its plugin's manifest.
//!
//! Start with [`PluginWord::prepare`]. The rest chooses one error and puts it in the rondo's terms.

mod defaults;
#[cfg(test)]
mod tests;

use std::sync::OnceLock;

use jsonschema::error::ValidationErrorKind as ErrorKind;
use jsonschema::{ValidationError, Validator};
use serde_json::Value as Json;

use self::defaults::{has_defaults, with_defaults};
use super::wasm::PluginLimits;
use super::{Plugin, PluginWord};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::digest::sha256_hex;
use crate::base::value::{Value, ValueKind, shorten};
use crate::schema::{Shape, fit};

/// How much of a wrong value an error shows.
const MAX_SHOWN_CHARS: usize = 100;

/// What is worked out from a word's schemas when it is first needed.
#[derive(Default)]
pub struct ConfigSchema {
    validator: OnceLock<Result<Validator, ValidationError<'static>>>,
    has_defaults: OnceLock<bool>,
    skip_inspection: OnceLock<Option<Validator>>,
}

impl PluginWord {
    /// Converts the config's values to the types that the schema asks for, validates it, and fills in defaults.
    ///
    /// The result is what the plugin receives.
    pub fn prepare(&self, config: &Value) -> Result<Value, Diagnostic> {
        self.prepare_ignoring(config, |_| false)
    }

    /// Like [`Self::prepare`], for a config that still holds templates. A template may expand to any value.
    pub fn prepare_unexpanded(&self, config: &Value) -> Result<Value, Diagnostic> {
        self.prepare_ignoring(config, may_be_fixed_by_expansion)
    }

    /// Whether the plugin's inspector may have something to say about a prepared config.
    pub fn needs_inspection(&self, config: &Value) -> bool {
        let Some(schema) = &self.skip_inspection else { return true };
        if let Json::Bool(skips_all) = schema {
            return !skips_all;
        }
        match (self.schema().skip_inspection.get_or_init(|| self.compile(schema).ok()), config.to_tree()) {
            (Some(validator), Ok(tree)) => !validator.is_valid(&tree),
            _ => true,
        }
    }

    /// A hash of all that an inspection's result depends on. It hides the config, which may hold a secret.
    pub fn inspection_key(&self, config: &Value) -> String {
        let Plugin { code, limits, .. } = self.plugin();
        let PluginLimits { call_timeout, memory_bytes } = limits;
        let word = format!("{} {call_timeout:?} {memory_bytes} {} {}", code.sha256, self.kind, self.name);
        sha256_hex(format!("{word} {}", config.json()).as_bytes())
    }

    fn prepare_ignoring(
        &self,
        config: &Value,
        is_ignored: impl Fn(&ValidationError) -> bool,
    ) -> Result<Value, Diagnostic> {
        let validator = self.validator()?;
        let fitted = match self.config.get("default") {
            Some(default) if config.kind() == ValueKind::Null => default.clone().into(),
            _ => fit(config, &self.config),
        };
        let tree = fitted
            .to_tree()
            .map_err(|error| invalid_config(format!("`{}` cannot take this: {error}", self.name)))?;
        if validator.is_valid(&tree) {
            // Defaults come last, since a schema may have one that it does not allow, such as null.
            return Ok(if *self.schema().has_defaults.get_or_init(|| has_defaults(&self.config)) {
                with_defaults(&fitted, &Shape::of(&self.config))
            } else {
                fitted
            });
        }
        let errors: Vec<_> = validator.iter_errors(&tree).filter(|error| !is_ignored(error)).collect();
        // A misspelt key is both unknown and missing. The error for the unknown key is the more useful one.
        let unknown_key =
            errors.iter().find(|error| matches!(error.kind(), ErrorKind::AdditionalProperties { .. }));
        match unknown_key.or(errors.first()) {
            Some(error) => Err(self.explain(error)),
            None => Ok(fitted),
        }
    }

    fn validator(&self) -> Result<&Validator, Diagnostic> {
        let compiled = self.schema().validator.get_or_init(|| self.compile(&self.config));
        compiled.as_ref().map_err(|error| {
            Diagnostic::error(
                Code::InvalidPlugin,
                format!("the config schema of `{}` is broken: {error}", self.name),
            )
        })
    }

    fn compile(&self, schema: &Json) -> Result<Validator, ValidationError<'static>> {
        // The bundled schemas need no later draft, and the library sets up this one's meta-schema sooner.
        if self.plugin().is_bundled() {
            jsonschema::draft7::new(schema)
        } else {
            jsonschema::validator_for(schema)
        }
    }

    fn explain(&self, error: &ValidationError) -> Diagnostic {
        let path = format!("{}{}", self.name, error.instance_path().as_str().replace('/', "."));
        let value = shorten(&error.instance().to_string(), MAX_SHOWN_CHARS).into_owned();
        let is_empty = matches!(value.as_str(), "\"\"" | "[]" | "{}");
        match error.kind() {
            ErrorKind::MinLength { .. } | ErrorKind::MinItems { .. } | ErrorKind::MinProperties { .. }
                if is_empty =>
            {
                invalid_config(format!("`{path}` is empty, so it would do nothing"))
            }
            ErrorKind::AdditionalProperties { unexpected } => {
                let key = unexpected.first().map_or("", String::as_str);
                invalid_config(format!("unknown key `{key}` in `{path}`"))
                    .suggest(key, self.known_keys(error))
            }
            ErrorKind::Enum { options } if error.instance().is_string() => {
                let options = options.as_array().map(Vec::as_slice).unwrap_or_default();
                invalid_config(format!("`{path}` cannot be {value}"))
                    .suggest(value.trim_matches('"'), options.iter().filter_map(Json::as_str))
            }
            ErrorKind::AnyOf { context } | ErrorKind::OneOfNotValid { context } => {
                match closest_branch_error(context) {
                    Some(error) => self.explain(error),
                    None => invalid_config(format!("`{path}` cannot be {value}")),
                }
            }
            _ => invalid_config(format!("`{path}` cannot take this: {}", error.masked_with(value))),
        }
    }

    /// The keys that the schema allows in the map where an `additionalProperties` error was found.
    fn known_keys(&self, error: &ValidationError) -> Vec<&str> {
        let pointer = error.schema_path().as_str().trim_end_matches("/additionalProperties");
        match self.config.pointer(pointer).and_then(|schema| schema["properties"].as_object()) {
            Some(properties) => properties.keys().map(String::as_str).collect(),
            None => Vec::new(),
        }
    }
}

/// Whether the error is about text that holds a template, and so may be gone once that is expanded.
fn may_be_fixed_by_expansion(error: &ValidationError) -> bool {
    match error.kind() {
        // A template in a value cannot change which keys a map has.
        ErrorKind::Required { .. } | ErrorKind::AdditionalProperties { .. } => {
            error.instance().as_object().is_some_and(|map| map.keys().any(|key| key.contains("{{")))
        }
        _ => error.instance().to_string().contains("{{"),
    }
}

/// Chooses one error from the branches of an `anyOf` or a `oneOf`.
///
/// A branch that accepts the value's type is most likely the one that the author meant.
fn closest_branch_error<'a>(
    branches: &'a [Vec<ValidationError<'static>>],
) -> Option<&'a ValidationError<'static>> {
    let is_type_mismatch =
        |error: &ValidationError| matches!(error.kind(), ErrorKind::Type { .. } | ErrorKind::Constant { .. });
    let same_type = branches.iter().find(|errors| !errors.iter().any(is_type_mismatch));
    same_type.or(branches.first())?.first()
}

fn invalid_config(message: String) -> Diagnostic {
    Diagnostic::error(Code::InvalidPluginConfig, message)
}
