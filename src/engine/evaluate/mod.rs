//! Gives the parts of a step their values: templates, grabs, checks and answers.
//!
//! Start with [`Evaluator`], whose methods are spread over the files of this folder. [`ScopeBuilder`]
//! (`scope`) makes the variables that a rondo or a motif starts with.

mod answers;
mod built_ins;
mod checks;
mod grabs;
mod loops;
mod paths;
mod scope;
mod step_info;
mod templates;

pub use self::answers::unused_answer_error;
pub use self::built_ins::current_time;
pub use self::checks::{CheckError, Expectation};
pub use self::grabs::GrabOutcome;
pub use self::loops::{LoopItem, ShadowedVariables, set_loop_variables};
pub use self::scope::{
    FileScope, KnownValues, RunInput, ScopeBuilder, forget_captures, set_variable, warn_if_weak_secret,
};
pub use self::step_info::ExpandedAction;
use super::response::StepResponse;
use super::{Event, RunContext};
use crate::analysis::{BoundConfig, Program, SnapshotMode, StepPath};
use crate::base::diagnostic::Diagnostic;
use crate::base::value::{Value, Variables};
use crate::plugin::{LogLevel, PluginContext, PluginWord};
use crate::syntax::PluginUse;

/// If each template uses the one before it twice, a small file would otherwise fill any memory.
const MAX_EXPANSION_BYTES: usize = 256 << 20;

/// A view of the variables and the response as they are at one moment.
#[derive(Clone, Copy)]
pub struct Evaluator<'a> {
    pub program: &'a Program,
    pub context: &'a RunContext,
    pub variables: &'a Variables,
    /// The step that plugins' log messages belong to.
    pub path: &'a StepPath,
    pub response: Option<&'a StepResponse>,
    pub unset_variables: UnsetVariables,
    /// How many bytes one value may expand to.
    pub byte_limit: usize,
}

/// What a template does with a variable that has no value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UnsetVariables {
    Fail,
    /// It stays as `{{name}}`, as in a dry run.
    KeepAsTemplate,
}

impl<'a> Evaluator<'a> {
    pub fn new(program: &'a Program, context: &'a RunContext, variables: &'a Variables) -> Self {
        let is_dry = context.options.mode.is_dry();
        Self {
            program,
            context,
            variables,
            path: StepPath::root(),
            response: None,
            unset_variables: if is_dry { UnsetVariables::KeepAsTemplate } else { UnsetVariables::Fail },
            byte_limit: MAX_EXPANSION_BYTES,
        }
    }

    pub fn with_response(self, response: &'a StepResponse) -> Self {
        Self { response: Some(response), ..self }
    }

    /// The word that a plugin use names, and its config with templates expanded and fitted to its schema.
    pub async fn configure(&self, plugin_use: &PluginUse) -> Result<(&'a PluginWord, Value), Diagnostic> {
        let bound = self.program.word(plugin_use)?;
        let config = match &bound.config {
            BoundConfig::Final(config) => Ok(config.clone()),
            BoundConfig::Invalid(error) => Err(Diagnostic::clone(error)),
            BoundConfig::Templated(_) => {
                let mut expanded = self.expand(&plugin_use.config).await?;
                // To a word such as `contains`, a captured output is one text and not a list of parts.
                if expanded.is_list_from_text() && bound.word.compares_text() {
                    expanded = Value::string(expanded.text().into_owned());
                }
                if self.can_expand(&plugin_use.config) {
                    bound.word.prepare(&expanded)
                } else {
                    bound.word.prepare_unexpanded(&expanded)
                }
            }
        };
        Ok((&bound.word, config.map_err(|error| error.at(&plugin_use.span()))?))
    }

    /// The variables that a plugin says its step would set. They are unknown after it in a dry run.
    pub async fn variables_set_by(&self, step_kind: &PluginWord, config: &Value) -> Vec<String> {
        self.context.sandbox.inspect(step_kind, config, self).await.unwrap_or_default().writes
    }
}

impl PluginContext for Evaluator<'_> {
    fn variables(&self) -> Variables {
        self.variables.clone()
    }

    fn response(&self, field: &str) -> Option<Value> {
        match field {
            "update" => Some((self.context.options.program.snapshots == SnapshotMode::Update).into()),
            "variable_versions" => Some(self.variables.versions().into()),
            _ => self.response?.field(field),
        }
    }

    fn log(&self, level: LogLevel, text: String) {
        self.context.emit(&Event::Log { path: self.path, level, text: &text });
    }
}
