//! Holding a config to the schema in its plugin's manifest.

use std::sync::OnceLock;

use jsonschema::error::ValidationErrorKind as Fault;
use jsonschema::{ValidationError, Validator};
use serde_json::Value as Json;

use super::PluginWord;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::value::{Value, shorten};
use crate::schema::fit;

/// Compiled when it is first used.
#[derive(Default)]
pub struct ConfigSchema(OnceLock<Result<Validator, String>>);

impl PluginWord {
    /// The config as the plugin is to get it.
    pub fn prepare(&self, config: &Value) -> Result<Value, Diagnostic> {
        self.prepare_where(config, |_| true)
    }

    /// For a config that still holds templates, each of which may turn into anything.
    pub fn prepare_unexpanded(&self, config: &Value) -> Result<Value, Diagnostic> {
        self.prepare_where(config, |error| {
            let is_about_shape =
                matches!(error.kind(), Fault::Required { .. } | Fault::AdditionalProperties { .. });
            let has_templated_key =
                error.instance().as_object().is_some_and(|map| map.keys().any(|key| key.contains("{{")));
            if is_about_shape { !has_templated_key } else { !error.instance().to_string().contains("{{") }
        })
    }

    fn prepare_where(
        &self,
        config: &Value,
        counts: impl Fn(&ValidationError) -> bool,
    ) -> Result<Value, Diagnostic> {
        let name = &self.name;
        let compile = || jsonschema::validator_for(&self.config).map_err(|error| error.to_string());
        let validator = self.schema().0.get_or_init(compile).as_ref();
        let validator = validator.map_err(|error| {
            Diagnostic::error(
                Code::InvalidPluginConfig,
                format!("the config schema of `{name}` is broken: {error}"),
            )
        })?;
        let fitted = fit(config, &self.config);
        let tree = fitted.to_tree().map_err(|error| {
            Diagnostic::error(Code::InvalidPluginConfig, format!("`{name}` cannot take this: {error}"))
        })?;
        if validator.is_valid(&tree) {
            return Ok(fitted);
        }
        let mut errors: Vec<_> = validator.iter_errors(&tree).filter(counts).collect();
        // A misspelt key is also a missing one, and the misspelling is the better news.
        errors.sort_by_key(|error| !matches!(error.kind(), Fault::AdditionalProperties { .. }));
        errors.first().map_or(Ok(fitted), |error| Err(self.explain(error)))
    }

    fn explain(&self, error: &ValidationError) -> Diagnostic {
        let place = format!("{}{}", self.name, error.instance_path().as_str().replace('/', "."));
        let given = shorten(&error.instance().to_string(), 100).into_owned();
        let is_empty = matches!(given.as_str(), "\"\"" | "[]" | "{}");
        match error.kind() {
            Fault::MinLength { .. } | Fault::MinItems { .. } | Fault::MinProperties { .. } if is_empty => {
                Diagnostic::error(
                    Code::InvalidPluginConfig,
                    format!("`{place}` is empty, so it would do nothing"),
                )
            }
            Fault::AdditionalProperties { unexpected } => {
                let owner = self
                    .config
                    .pointer(error.schema_path().as_str().trim_end_matches("/additionalProperties"));
                let known = owner
                    .and_then(|owner| owner["properties"].as_object())
                    .into_iter()
                    .flat_map(|known| known.keys());
                let key = unexpected.first().map_or("", String::as_str);
                Diagnostic::error(Code::InvalidPluginConfig, format!("unknown key `{key}` in `{place}`"))
                    .suggest(key, known.map(String::as_str))
            }
            Fault::Enum { options } if error.instance().is_string() => {
                let known = options.as_array().into_iter().flatten().filter_map(Json::as_str);
                Diagnostic::error(Code::InvalidPluginConfig, format!("`{place}` cannot be {given}"))
                    .suggest(given.trim_matches('"'), known)
            }
            Fault::AnyOf { context } | Fault::OneOfNotValid { context } => {
                let of_this_type = |branch: &&Vec<ValidationError>| {
                    !branch
                        .iter()
                        .any(|error| matches!(error.kind(), Fault::Type { .. } | Fault::Constant { .. }))
                };
                let nearest =
                    context.iter().find(of_this_type).or(context.first()).and_then(|branch| branch.first());
                nearest.map_or_else(
                    || Diagnostic::error(Code::InvalidPluginConfig, format!("`{place}` cannot be {given}")),
                    |error| self.explain(error),
                )
            }
            _ => Diagnostic::error(
                Code::InvalidPluginConfig,
                format!("`{place}` cannot take this: {}", error.masked_with(given)),
            ),
        }
    }
}
