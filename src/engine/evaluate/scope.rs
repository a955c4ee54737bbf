//! The variables that a rondo or a motif starts with, and how steps change them.

use std::path::Path;
use std::time::Duration;

use serde_json::json;

use super::{Evaluator, MAX_EXPANSION_BYTES, UnsetVariables};
use crate::analysis::{ParamSource, Program, ProgramStep};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::value::{Fields, Value, ValueKind, Variables};
use crate::engine::RunContext;
use crate::schema::{fit, has_type};
use crate::syntax::{Action, BUILT_IN_NAMES, MotifUse, Rondo};

/// A shorter value, such as the folder `/`, would be found in unrelated text.
const MIN_BUILT_IN_LENGTH: usize = 8;

/// What the steps of one file start with.
#[derive(Clone)]
pub struct FileScope {
    pub variables: Variables,
    /// The file's own `timeout`.
    pub default_timeout: Option<Duration>,
}

/// The values that differ between runs of one rondo. They override `keys`, and `-e` overrides them.
#[derive(Clone, Copy)]
pub enum RunInputs<'a> {
    None,
    Values(&'a Fields),
    /// The cells of a table's row. Each is text that takes the type of the key that it overrides.
    Cells(&'a Fields),
}

/// Which values exist when keys are evaluated. A key that needs a missing value is left unset.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KnownValues {
    All,
    /// A data row or a caller's arguments will come later.
    AllButInputs,
    /// `temp_dir`, `run_id` and the outputs of steps are missing too.
    DryRun,
}

/// A value for a variable that comes from outside its file. It is `None` if a dry run cannot know it.
type Override<'a> = (&'a str, Option<Value>);

/// Evaluates the `keys` and `params` of the files of one run.
#[derive(Clone, Copy)]
pub struct ScopeBuilder<'a> {
    pub program: &'a Program,
    pub context: &'a RunContext,
    pub run_id: &'a str,
    pub temp_dir: Option<&'a Path>,
}

impl ScopeBuilder<'_> {
    /// What is known once a run has its inputs.
    pub fn known_in_run(&self) -> KnownValues {
        if self.context.options.mode.is_dry() { KnownValues::DryRun } else { KnownValues::All }
    }

    /// What is known before a run has its inputs.
    pub fn known_before_run(&self) -> KnownValues {
        let sources = &self.context.options.variables;
        let awaits_inputs = sources.params == ParamSource::Caller || !sources.columns.is_empty();
        match self.known_in_run() {
            KnownValues::All if awaits_inputs => KnownValues::AllButInputs,
            known => known,
        }
    }

    /// The scope of the played file.
    pub async fn rondo_scope(
        &self,
        inputs: RunInputs<'_>,
        known: KnownValues,
    ) -> Result<FileScope, Diagnostic> {
        let variables = self.rondo_variables(inputs, known).await?;
        let default_timeout = self.default_timeout(&self.program.rondo, &variables, known).await?;
        Ok(FileScope { variables, default_timeout })
    }

    pub async fn rondo_variables(
        &self,
        inputs: RunInputs<'_>,
        known: KnownValues,
    ) -> Result<Variables, Diagnostic> {
        self.file_variables(&self.program.rondo, self.overrides(inputs), known).await
    }

    /// The scope of one use of a motif. `caller` has the variables of the step that uses it.
    pub async fn motif_scope(
        &self,
        motif: &MotifUse,
        caller: Evaluator<'_>,
    ) -> Result<FileScope, Diagnostic> {
        let variables = self.motif_variables(motif, caller).await?;
        let default_timeout = self.default_timeout(&motif.rondo, &variables, self.known_in_run()).await?;
        Ok(FileScope { variables, default_timeout })
    }

    pub async fn motif_variables(
        &self,
        motif: &MotifUse,
        caller: Evaluator<'_>,
    ) -> Result<Variables, Diagnostic> {
        let mut arguments = Vec::new();
        for argument in &motif.with {
            arguments.push((argument.name.as_str(), caller.expand_if_possible(&argument.value).await?));
        }
        self.file_variables(&motif.rondo, arguments, self.known_in_run()).await
    }

    fn overrides<'i>(&'i self, inputs: RunInputs<'i>) -> Vec<Override<'i>> {
        let command_line = &self.context.options.variables.command_line;
        let mut overrides = Vec::new();
        if let RunInputs::Values(values) | RunInputs::Cells(values) = inputs {
            for (name, value) in values {
                if command_line.iter().any(|(other, _)| other == name) {
                    continue;
                }
                let value = match inputs {
                    RunInputs::Cells(_) => self.with_type_of_key(name, &value.text()),
                    _ => value.clone(),
                };
                overrides.push((name.as_str(), Some(value)));
            }
        }
        for (name, text) in command_line {
            overrides.push((name.as_str(), Some(self.with_type_of_key(name, text))));
        }
        overrides
    }

    /// The built-in variables, overridden by the file's keys, overridden by `overrides`.
    async fn file_variables(
        &self,
        file: &Rondo,
        overrides: Vec<Override<'_>>,
        known: KnownValues,
    ) -> Result<Variables, Diagnostic> {
        let keys = file.keys_in_order(|key| overrides.iter().any(|(name, _)| *name == key))?;
        let mut variables = self.built_in_variables(file, known);
        for (name, value) in overrides {
            self.define(file, &mut variables, name, value)?;
        }
        // All keys are in memory at once, so they share one limit.
        let mut byte_limit = MAX_EXPANSION_BYTES;
        for key in keys {
            let evaluator = Evaluator { byte_limit, ..self.evaluator(&variables, known) };
            let value = evaluator.expand_if_possible(&key.value).await?;
            if let Some(value) = &value
                && key.value.fixed().is_none()
            {
                byte_limit = value.remaining_budget(byte_limit).unwrap_or(byte_limit);
            }
            self.define(file, &mut variables, &key.name, value)?;
        }
        Ok(variables)
    }

    fn built_in_variables(&self, file: &Rondo, known: KnownValues) -> Variables {
        let path_value = |path: &Path| Value::string(path.display().to_string());
        let folder = Path::new(".").join(file.folder());
        let folder = std::path::absolute(&folder).unwrap_or(folder);
        let mut variables = Variables::default();
        // Going through the components drops a trailing slash.
        variables.insert("rondo_dir".to_owned(), path_value(folder.components().as_path()));
        if known != KnownValues::DryRun {
            variables.insert("run_id".to_owned(), self.run_id.into());
            if let Some(temp_dir) = self.temp_dir {
                variables.insert("temp_dir".to_owned(), path_value(temp_dir));
            }
        }
        variables
    }

    async fn default_timeout(
        &self,
        file: &Rondo,
        variables: &Variables,
        known: KnownValues,
    ) -> Result<Option<Duration>, Diagnostic> {
        let evaluator = self.evaluator(variables, known);
        match &file.timeout {
            Some(timeout) if timeout.templated().is_none_or(|written| evaluator.can_expand(written)) => {
                evaluator.setting(timeout).await.map(Some)
            }
            _ => Ok(None),
        }
    }

    fn evaluator<'e>(&'e self, variables: &'e Variables, known: KnownValues) -> Evaluator<'e> {
        let unset_variables =
            if known == KnownValues::All { UnsetVariables::Fail } else { UnsetVariables::KeepAsTemplate };
        Evaluator { unset_variables, ..Evaluator::new(self.program, self.context, variables) }
    }

    /// Sets a key or a param. A param that declares a type is converted to it, and checked.
    fn define(
        &self,
        file: &Rondo,
        variables: &mut Variables,
        name: &str,
        value: Option<Value>,
    ) -> Result<(), Diagnostic> {
        let rondo = &self.program.rondo;
        let Some(value) = value else {
            variables.remove(name);
            return Ok(());
        };
        let param = file.params.iter().find(|param| *param.name == name);
        let Some((param, type_name)) = param.and_then(|param| Some((param, param.type_name.as_ref()?)))
        else {
            set_variable(rondo, variables, name, value);
            return Ok(());
        };
        let value = fit(&value, &json!({ "type": type_name }));
        // It is set before the check, so that a secret is masked in the error.
        set_variable(rondo, variables, name, value.clone());
        if !has_type(&value, type_name) {
            let message =
                format!("the param `{name}` has the type {type_name}, and is given {}", value.brief());
            return Err(Diagnostic::error(Code::InvalidValue, message).at(&param.name.span));
        }
        Ok(())
    }

    /// Text from `-e` or a cell becomes a number, boolean, list or map only if the key that it overrides is one.
    fn with_type_of_key(&self, name: &str, text: &str) -> Value {
        let rondo = &self.program.rondo;
        let Some(key) = rondo.keys.iter().find(|key| *key.name == name) else {
            return Value::string(text);
        };
        let kind = key.value.as_written().kind();
        let (type_name, json_text) = match kind {
            ValueKind::Number => ("number", text.to_owned()),
            ValueKind::Boolean => ("boolean", text.to_lowercase()),
            ValueKind::List => ("array", text.to_owned()),
            ValueKind::Map => ("object", text.to_owned()),
            ValueKind::Null | ValueKind::String => return Value::string(text),
        };
        let value = fit(&Value::string(json_text), &json!({ "type": type_name }));
        if value.kind() == kind {
            return value;
        }
        let shown = if rondo.is_secret(name) {
            "other text".to_owned()
        } else {
            format!("the text {}", Value::string(text).brief())
        };
        let warning =
            Diagnostic::warning(Code::InvalidValue, format!("`{name}` is {kind}, and is given {shown}"));
        self.context
            .report(&warning.at(&key.name.span).help("the value has to be one in JSON to keep the type"));
        Value::string(text)
    }
}

/// Every variable gets its value here, so that a secret one is masked from then on.
pub fn set_variable(rondo: &Rondo, variables: &mut Variables, name: &str, value: Value) {
    if rondo.is_secret(name) {
        value.mark_secret();
    }
    variables.insert(name.to_owned(), value);
}

/// Unsets the variables that a step would have set, so that no later step reads a stale value.
pub fn forget_captures(step: &ProgramStep, variables: &mut Variables) {
    for name in step.syntax.captures() {
        variables.remove(name.as_str());
    }
    // The steps of a motif have variables of their own.
    if let Action::Block(_) = step.syntax.action {
        for inner in step.body_and_always().filter(|inner| inner.passes_tag_filter) {
            forget_captures(inner, variables);
        }
    }
}

/// The built-in variables whose values snapshots and cassettes replace, since they differ between runs.
pub fn built_in_values(variables: &Variables) -> Fields {
    let mut values = Fields::new();
    for name in BUILT_IN_NAMES {
        if let Some(value) = variables.get(name)
            && value.text().len() >= MIN_BUILT_IN_LENGTH
        {
            values.insert(name.to_owned(), value.clone());
        }
    }
    values
}
