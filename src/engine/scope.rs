use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use serde_json::json;

use super::{Engine, Event};
use crate::diagnostic::Diagnostic;
use crate::rondo::{Param, Rondo, Setting};
use crate::value::{Kind, Value, fit, has_type};

/// The variables of one file.
pub type Scope = HashMap<String, Value>;

impl Engine<'_> {
    pub(super) async fn work_out_keys(&mut self) -> Result<(), Diagnostic> {
        self.keys = self.open_scope(self.rondo, self.given(), self.stage.options.dry_run).await?;
        self.default_timeout = self.timeout_of(self.rondo, &self.keys).await?;
        Ok(())
    }

    /// The keys of a dry run, with those that rest on `temp_dir` and `run_id`.
    pub(super) async fn keys_for_real(&self) -> Scope {
        self.open_scope(self.rondo, self.given(), false).await.unwrap_or_else(|_| self.keys.clone())
    }

    fn given(&self) -> Vec<(String, Option<Value>)> {
        let given = self.stage.options.extra_vars.iter();
        given.map(|(name, text)| (name.clone(), Some(self.typed_like_key(name, text)))).collect()
    }

    pub(super) async fn timeout_of(
        &self,
        file: &Rondo,
        scope: &Scope,
    ) -> Result<Option<Duration>, Diagnostic> {
        let evaluator = self.evaluator(scope, None);
        let is_known = |timeout: &&Setting<Duration>| timeout.form().is_none_or(|form| evaluator.knows(form));
        let Some(timeout) = file.timeout.as_ref().filter(is_known) else { return Ok(None) };
        evaluator.setting(timeout).await.map(Some)
    }

    /// The built-in names, the file's keys over them, and `given` over those. In a dry run a
    /// given name may have no value.
    pub(super) async fn open_scope(
        &self,
        file: &Rondo,
        given: Vec<(String, Option<Value>)>,
        is_dry: bool,
    ) -> Result<Scope, Diagnostic> {
        let keys = file.keys_in_order(|key| given.iter().any(|(name, _)| name == key))?;
        let folder = Path::new(".").join(file.folder());
        let built_in = [
            (
                "rondo_dir",
                Some(
                    std::path::absolute(&folder)
                        .unwrap_or(folder)
                        .components()
                        .as_path()
                        .display()
                        .to_string(),
                ),
            ),
            (
                "temp_dir",
                self.temp_dir.as_ref().filter(|_| !is_dry).map(|folder| folder.path().display().to_string()),
            ),
            ("run_id", (!is_dry).then(|| self.run_id.clone())),
        ];
        let built_in =
            built_in.into_iter().filter_map(|(name, text)| Some((name.to_owned(), Value::string(text?))));
        let mut scope: Scope = built_in.collect();
        for (name, value) in given {
            bind(file, name, value, &mut scope)?;
        }
        for key in keys {
            let value = self.evaluator(&scope, None).expand_if_known(&key.value).await?;
            bind(file, key.name.value.clone(), value, &mut scope)?;
        }
        Ok(scope)
    }

    /// Text from `-e` becomes a number, boolean, list or map only where the key that it overrides is one.
    fn typed_like_key(&self, name: &str, text: &str) -> Value {
        let key = self.rondo.keys.iter().find(|key| *key.name == name);
        let Some((key, kind)) = key.map(|key| (key, key.value.as_written().kind())) else {
            return Value::string(text);
        };
        let (type_name, spelling) = match kind {
            Kind::Number => ("number", text.to_owned()),
            Kind::Boolean => ("boolean", text.to_lowercase()),
            Kind::List => ("array", text.to_owned()),
            Kind::Map => ("object", text.to_owned()),
            Kind::Null | Kind::String => return Value::string(text),
        };
        let value = fit(&Value::string(spelling), &json!({ "type": type_name }));
        if value.kind() == kind {
            return value;
        }
        let warning = Diagnostic::warning(format!("`{name}` is {kind}, and `-e` gives it the text {text:?}"))
            .at(&key.name.span);
        self.emit(&Event::Diagnostic(&warning.help("the value has to be one in JSON to keep the type")));
        Value::string(text)
    }
}

/// A param that states its type is held to it.
fn bind(file: &Rondo, name: String, value: Option<Value>, scope: &mut Scope) -> Result<(), Diagnostic> {
    let Some(mut value) = value else {
        scope.remove(&name);
        return Ok(());
    };
    if let Some(Param { name, type_name: Some(type_name), .. }) =
        file.params.iter().find(|param| *param.name == name)
    {
        value = fit(&value, &json!({ "type": type_name }));
        if !has_type(&value, type_name) {
            let message =
                format!("the param `{}` has the type {type_name}, and is given {}", **name, value.brief());
            return Err(Diagnostic::error(message).at(&name.span));
        }
    }
    scope.insert(name, value);
    Ok(())
}
