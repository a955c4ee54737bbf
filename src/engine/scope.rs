use std::path::Path;
use std::time::Duration;

use serde_json::json;

use super::evaluate::{Evaluator, LARGEST_EXPANSION};
use super::{Engine, Event};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::value::{Fields, Value, ValueKind};
use crate::schema::{fit, has_type};
use crate::syntax::{BUILT_IN_NAMES, Param, Rondo, Setting, TemplatedValue};

/// The variables of one file.
pub type Scope = crate::base::value::Variables;

/// Those of the built-in names whose values are long enough to be told from other text.
pub fn built_in(scope: &Scope) -> Fields {
    let values =
        BUILT_IN_NAMES.into_iter().filter_map(|name| Some((name.to_owned(), scope.get(name)?.clone())));
    values.filter(|(_, value)| value.text().len() >= 8).collect()
}

/// Values for one run, between `keys` and `-e`.
#[derive(Clone, Copy)]
pub struct Given<'a> {
    pub values: &'a Fields,
    /// They are text that takes the type of the key that it overrides.
    pub are_cells: bool,
}

/// What a scope may lack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Known {
    Everything,
    /// Keys that rest on a row or on a caller's arguments are left out.
    AllButInputs,
    /// So are those that rest on `temp_dir` and `run_id`.
    DryRun,
}

impl Engine<'_> {
    pub(super) fn known(&self) -> Known {
        if self.stage.options.dry_run { Known::DryRun } else { Known::Everything }
    }

    pub(super) async fn work_out_keys(&mut self, inputs: Option<Given<'_>>) -> Result<(), Diagnostic> {
        let options = self.stage.options;
        let awaits_inputs = inputs.is_none() && (options.params_come_later || !options.columns.is_empty());
        let known = if awaits_inputs && !options.dry_run { Known::AllButInputs } else { self.known() };
        self.keys = self.open_scope(self.rondo, self.given(inputs), known).await?;
        self.default_timeout = self.timeout_of(self.rondo, &self.keys, known).await?;
        Ok(())
    }

    /// `validate` starts the servers of a dry run, and they need what that leaves unknown.
    pub(super) async fn keys_for_servers(&self) -> Scope {
        if !self.stage.options.dry_run || self.stage.options.offline {
            return self.keys.clone();
        }
        self.open_scope(self.rondo, self.given(None), Known::AllButInputs)
            .await
            .unwrap_or_else(|_| self.keys.clone())
    }

    fn given(&self, inputs: Option<Given>) -> Vec<(String, Option<Value>)> {
        let extra_vars = &self.stage.options.extra_vars;
        let inputs = inputs.into_iter().flat_map(|Given { values, are_cells }| {
            let live = values.iter().filter(|(name, _)| extra_vars.iter().all(|(over, _)| over != *name));
            live.map(move |(name, value)| {
                (name, if are_cells { self.typed_like_key(name, &value.text()) } else { value.clone() })
            })
        });
        let extra_vars = extra_vars.iter().map(|(name, text)| (name, self.typed_like_key(name, text)));
        inputs.chain(extra_vars).map(|(name, value)| (name.clone(), Some(value))).collect()
    }

    pub(super) async fn timeout_of(
        &self,
        file: &Rondo,
        scope: &Scope,
        known: Known,
    ) -> Result<Option<Duration>, Diagnostic> {
        let evaluator = Evaluator { is_dry: known != Known::Everything, ..self.evaluator(scope, None) };
        let is_known =
            |timeout: &&Setting<Duration>| timeout.templated().is_none_or(|form| evaluator.knows(form));
        let Some(timeout) = file.timeout.as_ref().filter(is_known) else { return Ok(None) };
        evaluator.setting(timeout).await.map(Some)
    }

    /// The built-in names, the file's keys over them, and `given` over those. In a dry run a
    /// given name may have no value.
    pub(super) async fn open_scope(
        &self,
        file: &Rondo,
        given: Vec<(String, Option<Value>)>,
        known: Known,
    ) -> Result<Scope, Diagnostic> {
        let keys = file.keys_in_order(|key| given.iter().any(|(name, _)| name == key))?;
        let folder = Path::new(".").join(file.folder());
        let folder = std::path::absolute(&folder).unwrap_or(folder);
        let mut scope = Scope::from_iter([(
            "rondo_dir".to_owned(),
            Value::string(folder.components().as_path().display().to_string()),
        )]);
        if known != Known::DryRun {
            let temp_dir =
                self.band.temp_dir.as_ref().map(|folder| Value::string(folder.path().display().to_string()));
            if let Some(folder) = temp_dir {
                scope.insert("temp_dir".to_owned(), folder);
            }
            scope.insert("run_id".to_owned(), self.run_id.as_str().into());
        }
        for (name, value) in given {
            self.bind(file, name, value, &mut scope)?;
        }
        // The keys are all held at once, so they share one limit.
        let mut room = LARGEST_EXPANSION;
        for key in keys {
            let evaluator =
                Evaluator { is_dry: known != Known::Everything, room, ..self.evaluator(&scope, None) };
            let value = evaluator.expand_if_known(&key.value).await?;
            let built = value.as_ref().filter(|_| !matches!(key.value.value, TemplatedValue::Fixed(_)));
            room = built.and_then(|value| value.remaining_budget(room)).unwrap_or(room);
            self.bind(file, key.name.value.clone(), value, &mut scope)?;
        }
        Ok(scope)
    }

    /// Every variable gets its value here, so that a secret one is masked from then on.
    pub(super) fn set(&self, scope: &mut Scope, name: String, value: Value) {
        if self.rondo.is_secret(&name) {
            value.mark_secret();
        }
        scope.insert(name, value);
    }

    /// A param that states its type is held to it.
    fn bind(
        &self,
        file: &Rondo,
        name: String,
        value: Option<Value>,
        scope: &mut Scope,
    ) -> Result<(), Diagnostic> {
        let Some(value) = value else {
            scope.remove(&name);
            return Ok(());
        };
        let Some(Param { name: declared, type_name: Some(type_name), .. }) =
            file.params.iter().find(|param| *param.name == name)
        else {
            self.set(scope, name, value);
            return Ok(());
        };
        let value = fit(&value, &json!({ "type": type_name }));
        self.set(scope, name, value.clone());
        let misfit =
            || format!("the param `{}` has the type {type_name}, and is given {}", **declared, value.brief());
        if has_type(&value, type_name) {
            Ok(())
        } else {
            Err(Diagnostic::error(Code::InvalidValue, misfit()).at(&declared.span))
        }
    }

    /// Text from `-e` or a cell becomes a number, boolean, list or map only where the key that it overrides is one.
    fn typed_like_key(&self, name: &str, text: &str) -> Value {
        let key = self.rondo.keys.iter().find(|key| *key.name == name);
        let Some((key, kind)) = key.map(|key| (key, key.value.as_written().kind())) else {
            return Value::string(text);
        };
        let (type_name, spelling) = match kind {
            ValueKind::Number => ("number", text.to_owned()),
            ValueKind::Boolean => ("boolean", text.to_lowercase()),
            ValueKind::List => ("array", text.to_owned()),
            ValueKind::Map => ("object", text.to_owned()),
            ValueKind::Null | ValueKind::String => return Value::string(text),
        };
        let value = fit(&Value::string(spelling), &json!({ "type": type_name }));
        if value.kind() == kind {
            return value;
        }
        let given = if self.rondo.is_secret(name) {
            "other text".to_owned()
        } else {
            format!("the text {}", Value::string(text).brief())
        };
        let warning =
            Diagnostic::warning(Code::InvalidValue, format!("`{name}` is {kind}, and is given {given}"))
                .at(&key.name.span);
        self.emit(&Event::Diagnostic(&warning.help("the value has to be one in JSON to keep the type")));
        Value::string(text)
    }
}
