use std::collections::HashMap;
use std::path::Path;

use serde_json::json;

use super::Engine;
use crate::diagnostic::Diagnostic;
use crate::rondo::Rondo;
use crate::value::{Kind, Value, fit};

/// The variables of one file.
pub type Scope = HashMap<String, Value>;

impl Engine<'_> {
    /// The built-in names, the file's keys over them, and `given` over those.
    pub(super) async fn open_scope(
        &self,
        file: &Rondo,
        given: Vec<(String, Value)>,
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
            ("temp_dir", self.temp_dir.as_ref().map(|folder| folder.path().display().to_string())),
            ("run_id", (!self.stage.options.dry_run).then(|| self.run_id.clone())),
        ];
        let built_in =
            built_in.into_iter().filter_map(|(name, text)| Some((name.to_owned(), Value::string(text?))));
        let mut scope: Scope = built_in.chain(given).collect();
        for key in keys {
            let value = self.evaluator(&scope, None).expand(&key.value).await?;
            scope.insert(key.name.value.clone(), value);
        }
        Ok(scope)
    }
}

/// Text from `-e` becomes a number, boolean, list or map only where what it overrides is one.
pub fn typed_like_key(rondo: &Rondo, name: &str, text: &str) -> Result<Value, Diagnostic> {
    let as_type = |type_name: &str| fit(&Value::string(text), &json!({ "type": type_name }));
    if let Some(param) = rondo.params.iter().find(|param| *param.name == name) {
        let value = as_type(&param.type_name);
        if value.kind() == Kind::String && param.type_name != "string" {
            let message = format!(
                "the param `{name}` has the type {}, and `-e` gives it {}",
                param.type_name,
                value.brief()
            );
            return Err(Diagnostic::error(message).at(&param.name.span));
        }
        return Ok(value);
    }
    let overridden = rondo.keys.iter().find(|key| *key.name == name).map(|key| key.value.as_written().kind());
    Ok(as_type(match overridden {
        Some(Kind::Number) => "number",
        Some(Kind::Boolean) => "boolean",
        Some(Kind::List) => "array",
        Some(Kind::Map) => "object",
        _ => "string",
    }))
}
