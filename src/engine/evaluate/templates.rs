//! Expanding `{{templates}}`.

use futures::future::BoxFuture;
use indexmap::map::Entry;

use super::{Evaluator, MAX_EXPANSION_BYTES, UnsetVariables};
use crate::base::diagnostic::{Code, Diagnostic, Spanned};
use crate::base::value::{Fields, Origin, Placeholder, Reference, Template, TemplatePart, Value, ValueKind};
use crate::syntax::{FromValue, Setting, TemplatedValue};

impl Evaluator<'_> {
    pub async fn expand(&self, written: &Spanned<TemplatedValue>) -> Result<Value, Diagnostic> {
        match &written.value {
            TemplatedValue::Fixed(value) => Ok(value.clone()),
            TemplatedValue::Template(template) => {
                self.expand_template(template).await.map_err(|error| error.at(&written.span))
            }
            TemplatedValue::List(elements) => self.expand_list(elements).await,
            TemplatedValue::Map(entries) => self.expand_map(entries).await,
        }
    }

    /// The futures for a list and a map are boxed, because they recurse.
    fn expand_list<'s>(
        &'s self,
        elements: &'s [Spanned<TemplatedValue>],
    ) -> BoxFuture<'s, Result<Value, Diagnostic>> {
        Box::pin(async move {
            let mut evaluator = *self;
            let mut values = Vec::with_capacity(elements.len());
            for element in elements.iter().filter(|element| !self.is_left_out(element)) {
                values.push(evaluator.expand_part(element).await?);
            }
            Ok(values.into_iter().collect())
        })
    }

    fn expand_map<'s>(
        &'s self,
        entries: &'s [(Spanned<TemplatedValue>, Spanned<TemplatedValue>)],
    ) -> BoxFuture<'s, Result<Value, Diagnostic>> {
        Box::pin(async move {
            let mut evaluator = *self;
            let mut fields = Fields::with_capacity(entries.len());
            for (key, value) in entries.iter().filter(|(_, value)| !self.is_left_out(value)) {
                let name = evaluator.expand_part(key).await?.text().into_owned();
                let value = evaluator.expand_part(value).await?;
                match fields.entry(name) {
                    Entry::Vacant(entry) => entry.insert(value),
                    Entry::Occupied(entry) => {
                        let message = format!("the key `{}` is given twice", entry.key());
                        return Err(Diagnostic::error(Code::DuplicateKey, message).at(&key.span));
                    }
                };
            }
            Ok(fields.into())
        })
    }

    /// Expands one part of a list or a map, and takes its size off the limit for the parts after it.
    async fn expand_part(&mut self, written: &Spanned<TemplatedValue>) -> Result<Value, Diagnostic> {
        let value = self.expand(written).await?;
        self.byte_limit =
            value.remaining_budget(self.byte_limit).ok_or_else(|| too_large().at(&written.span))?;
        Ok(value)
    }

    /// Whether the value is a lone `{{name | optional}}` that has nothing to give.
    pub fn is_left_out(&self, written: &TemplatedValue) -> bool {
        let TemplatedValue::Template(template) = written else { return false };
        matches!(template.parts.as_slice(), [TemplatePart::Placeholder(only)] if self.is_optional_and_unset(only))
    }

    pub fn is_optional(&self, placeholder: &Placeholder) -> bool {
        placeholder.filters.iter().any(|filter| self.program.registry.is_optional_filter(filter))
    }

    fn is_optional_and_unset(&self, placeholder: &Placeholder) -> bool {
        if !self.is_optional(placeholder) {
            return false;
        }
        match self.reference(placeholder) {
            Reference::Foreign => false,
            Reference::Environment { name, fallback } => {
                !self.context.options.mode.is_offline()
                    && self.context.environment.get_or(name, fallback).is_none()
            }
            Reference::Variable { name, path } => match self.variables.get(name) {
                Some(variable) => follow_path(name, variable, &path).is_err(),
                // A dry run cannot tell whether a step or a row would set it.
                None => self.unset_variables == UnsetVariables::Fail,
            },
        }
    }

    /// It is the author's only if all that the templates read is.
    pub fn origin_of(&self, written: &Spanned<TemplatedValue>) -> Origin {
        let names = written.variable_names(|name| self.variables.contains(name));
        let is_from_outside = |name: &str| self.variables.origin_of(name) == Some(Origin::Outside);
        if names.into_iter().any(is_from_outside) { Origin::Outside } else { Origin::Author }
    }

    /// Whether a dry run has every value that `written` needs. A real run always tries.
    pub fn can_expand(&self, written: &Spanned<TemplatedValue>) -> bool {
        if self.unset_variables == UnsetVariables::Fail {
            return true;
        }
        let has_value = |placeholder: &Placeholder| match self.reference(placeholder) {
            Reference::Variable { name, .. } => self.variables.contains(name),
            Reference::Environment { .. } => !self.context.options.mode.is_offline(),
            Reference::Foreign => true,
        };
        written.templates().iter().all(|(template, _)| template.placeholders().all(has_value))
    }

    pub async fn expand_if_possible(
        &self,
        written: &Spanned<TemplatedValue>,
    ) -> Result<Option<Value>, Diagnostic> {
        if self.can_expand(written) && !self.is_left_out(written) {
            self.expand(written).await.map(Some)
        } else {
            Ok(None)
        }
    }

    pub async fn text(&self, written: &Spanned<TemplatedValue>) -> Result<String, Diagnostic> {
        Ok(self.expand(written).await?.text().into_owned())
    }

    /// Text for a label. A label is no reason to fail, so on an error it is shown as it is written.
    pub async fn text_or_written(&self, written: &Spanned<TemplatedValue>) -> String {
        self.text(written).await.unwrap_or_else(|_| written.written_text())
    }

    /// The map under `key`, which is empty if the key is missing. One template may supply the whole map.
    pub async fn fields(
        &self,
        key: &str,
        written: Option<&Spanned<TemplatedValue>>,
    ) -> Result<Fields, Diagnostic> {
        let Some(written) = written.filter(|written| !self.is_left_out(written)) else {
            return Ok(Fields::new());
        };
        let value = self.expand(written).await?;
        if value.kind() == ValueKind::Map {
            return Ok(value.into_fields().unwrap_or_default());
        }
        value.clone().into_output().fields().ok_or_else(|| {
            let message = format!("`{key}` takes a map, and got {}", value.brief());
            Diagnostic::error(Code::InvalidValue, message).at(&written.span)
        })
    }

    pub async fn setting<T: FromValue>(&self, setting: &Setting<T>) -> Result<T, Diagnostic> {
        match setting {
            Setting::Fixed(fixed) => Ok(*fixed),
            Setting::Templated(written) => {
                T::from_value(&self.expand(written).await?).map_err(|error| error.at(&written.span))
            }
        }
    }

    pub fn reference<'p>(&self, placeholder: &'p Placeholder) -> Reference<'p> {
        placeholder.reference(|name| self.variables.contains(name))
    }

    /// There is one pass, so a `{{` in a variable's value stays text.
    async fn expand_template(&self, template: &Template) -> Result<Value, Diagnostic> {
        // A placeholder with nothing beside it keeps the type of its value.
        if let [TemplatePart::Placeholder(placeholder)] = template.parts.as_slice() {
            return self.placeholder(placeholder).await;
        }
        let mut text = String::with_capacity(template.source.len());
        for part in &template.parts {
            match part {
                TemplatePart::Text(literal) => text.push_str(literal),
                TemplatePart::Unclosed => text.push_str("{{"),
                TemplatePart::Placeholder(placeholder) => {
                    let value = self.placeholder(placeholder).await?;
                    let addition = value.text();
                    if text.len() + addition.len() > self.byte_limit {
                        return Err(too_large());
                    }
                    text.push_str(&addition);
                }
            }
        }
        Ok(Value::string(text))
    }

    pub(super) async fn placeholder(&self, placeholder: &Placeholder) -> Result<Value, Diagnostic> {
        if self.is_optional_and_unset(placeholder) {
            return Ok("".into());
        }
        let as_written = || Ok(Value::string(placeholder.source.as_str()));
        let mut value = match self.reference(placeholder) {
            Reference::Foreign => return as_written(),
            Reference::Environment { .. } if self.context.options.mode.is_offline() => return as_written(),
            Reference::Environment { name, fallback } => {
                Value::string(self.context.environment.require(name, fallback)?)
            }
            Reference::Variable { name, path } => match self.variables.get(name) {
                Some(variable) => follow_path(name, variable, &path)?,
                None if self.unset_variables == UnsetVariables::KeepAsTemplate => return as_written(),
                None => return Err(self.unset_variable_error(name)),
            },
        };
        for filter in &placeholder.filters {
            if !self.program.registry.is_optional_filter(filter) {
                value = Box::pin(self.apply_filter(filter, &value)).await?;
            }
        }
        Ok(value)
    }

    async fn apply_filter(&self, filter: &str, value: &Value) -> Result<Value, Diagnostic> {
        let (selector, config) = self.program.registry.filter(filter)?;
        let Some(filtered) = self.context.sandbox.select(&selector, &config, value, self).await? else {
            return Err(Diagnostic::error(
                Code::NoMatch,
                format!("`{filter}` finds nothing in {}", value.brief()),
            ));
        };
        filtered.inherit_secrecy_from(value);
        Ok(filtered)
    }

    /// The checks have found that something defines the variable, so only these reasons are left.
    fn unset_variable_error(&self, name: &str) -> Diagnostic {
        let reason = if self.program.is_column(name) {
            "this row lacks it"
        } else if self.program.rondo.params.iter().any(|param| *param.name == name) {
            "it is a param with no default, and was not given"
        } else {
            "the step that sets it gave no output"
        };
        Diagnostic::error(Code::UndefinedVariable, format!("`{name}` is not set, as {reason}"))
    }
}

fn too_large() -> Diagnostic {
    let message = format!("the templates here expand to more than {} MiB", MAX_EXPANSION_BYTES >> 20);
    Diagnostic::error(Code::LimitExceeded, message)
}

/// The part of a variable that `{{name.a.b}}` refers to.
fn follow_path(name: &str, variable: &Value, path: &[&str]) -> Result<Value, Diagnostic> {
    let mut value = variable.clone();
    for (depth, field) in path.iter().enumerate() {
        let Some(inner) = value.get(field) else {
            let parent = [&[name], &path[..depth]].concat().join(".");
            let message = format!("`{parent}` has no `{field}`; it is {}, {}", value.kind(), value.brief());
            let fields = value.fields().unwrap_or_default();
            return Err(
                Diagnostic::error(Code::NoMatch, message).suggest(field, fields.keys().map(String::as_str))
            );
        };
        value = inner;
    }
    Ok(value)
}
