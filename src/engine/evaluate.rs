//! Giving templates and grabs their values.

use std::fmt::Write;

use super::event::Event;
use super::response::Response;
use super::scope::Scope;
use super::{Engine, Snapshots};
use crate::base::diagnostic::{Code, Diagnostic, Spanned};
use crate::base::value::{Fields, Placeholder, Reference, Template, TemplatePart, Value};
use crate::plugin::{LogLevel, PluginContext, PluginWord, SubjectForm, WordKind};
use crate::syntax::{FromValue, Grab, PluginUse, Selection, Setting, TemplatedValue};

/// Templates that each use the one before twice would otherwise fill any memory.
pub const LARGEST_EXPANSION: usize = 256 << 20;

/// The variables and the response as they stand at one moment.
#[derive(Clone, Copy)]
pub struct Evaluator<'a> {
    pub engine: &'a Engine<'a>,
    pub scope: &'a Scope,
    pub response: Option<&'a Response>,
    /// A variable that is not set shows as its template.
    pub is_dry: bool,
    /// The bytes that a value may expand to.
    pub room: usize,
}

pub enum Grabbed {
    Value(Value),
    NoMatch(Diagnostic),
}

impl Engine<'_> {
    pub(super) fn evaluator<'a>(&'a self, scope: &'a Scope, response: Option<&'a Response>) -> Evaluator<'a> {
        Evaluator {
            engine: self,
            scope,
            response,
            is_dry: self.stage.options.dry_run,
            room: LARGEST_EXPANSION,
        }
    }
}

impl<'a> Evaluator<'a> {
    pub async fn expand(&self, form: &Spanned<TemplatedValue>) -> Result<Value, Diagnostic> {
        let value: Value = match &form.value {
            TemplatedValue::Fixed(value) => return Ok(value.clone()),
            TemplatedValue::Template(template) => {
                return self.fill(template).await.map_err(|mistake| mistake.at(&form.span));
            }
            TemplatedValue::List(elements) => {
                let mut values = Vec::with_capacity(elements.len());
                for element in elements {
                    values.push(Box::pin(self.expand(element)).await?);
                }
                values.into_iter().collect()
            }
            TemplatedValue::Map(entries) => {
                let mut fields = Fields::with_capacity(entries.len());
                for (key, value) in entries {
                    let name = Box::pin(self.text(key)).await?;
                    if fields.insert(name.clone(), Box::pin(self.expand(value)).await?).is_some() {
                        return Err(Diagnostic::error(
                            Code::InvalidValue,
                            format!("the key `{name}` is given twice"),
                        )
                        .at(&key.span));
                    }
                }
                fields.into()
            }
        };
        value.remaining_budget(self.room).map(|_| value).ok_or_else(|| too_large().at(&form.span))
    }

    /// Whether a dry run has all that `form` needs. A real run always tries.
    pub fn knows(&self, form: &Spanned<TemplatedValue>) -> bool {
        let is_known =
            |placeholder: &Placeholder| match placeholder.reference(|name| self.scope.contains(name)) {
                Reference::Variable { name, .. } => self.scope.contains(name),
                Reference::Environment { .. } => !self.engine.stage.options.offline,
                Reference::Foreign => true,
            };
        !self.is_dry || form.templates().iter().all(|(template, _)| template.placeholders().all(is_known))
    }

    pub async fn expand_if_known(&self, form: &Spanned<TemplatedValue>) -> Result<Option<Value>, Diagnostic> {
        if self.knows(form) { self.expand(form).await.map(Some) } else { Ok(None) }
    }

    pub async fn text(&self, form: &Spanned<TemplatedValue>) -> Result<String, Diagnostic> {
        Ok(self.expand(form).await?.text().into_owned())
    }

    /// The fields under `key`, which may be one template that gives them all.
    pub async fn map(&self, key: &str, form: Option<&Spanned<TemplatedValue>>) -> Result<Fields, Diagnostic> {
        let Some(form) = form else { return Ok(Fields::new()) };
        let value = self.expand(form).await?;
        let not_a_map = || {
            Diagnostic::error(Code::InvalidValue, format!("`{key}` takes a map, and got {}", value.brief()))
                .at(&form.span)
        };
        value.clone().into_output().fields().ok_or_else(not_a_map)
    }

    /// For a label, which is no reason to fail.
    pub async fn text_or_written(&self, form: &Spanned<TemplatedValue>) -> String {
        self.text(form).await.unwrap_or_else(|_| form.written_text())
    }

    pub async fn setting<T: FromValue>(&self, setting: &Setting<T>) -> Result<T, Diagnostic> {
        match setting {
            Setting::Fixed(fixed) => Ok(*fixed),
            Setting::Templated(form) => {
                T::from_value(&self.expand(form).await?).map_err(|error| error.at(&form.span))
            }
        }
    }

    /// One pass: what goes into a hole is never looked at for holes of its own.
    async fn fill(&self, template: &Template) -> Result<Value, Diagnostic> {
        if let [TemplatePart::Placeholder(placeholder)] = template.parts.as_slice() {
            return self.placeholder(placeholder).await;
        }
        let mut text = String::new();
        for part in &template.parts {
            match part {
                TemplatePart::Text(literal) => text.push_str(literal),
                TemplatePart::Unclosed => text.push_str("{{"),
                TemplatePart::Placeholder(placeholder) => match self.placeholder(placeholder).await?.text() {
                    filling if text.len() + filling.len() > self.room => return Err(too_large()),
                    filling => text.push_str(&filling),
                },
            }
        }
        Ok(Value::string(text))
    }

    async fn placeholder(&self, placeholder: &Placeholder) -> Result<Value, Diagnostic> {
        let stage = self.engine.stage;
        let mut value = match placeholder.reference(|name| self.scope.contains(name)) {
            Reference::Environment { name, fallback } if !stage.options.offline => {
                Value::string(stage.environment.require(name, fallback)?)
            }
            Reference::Variable { name, path } if self.scope.contains(name) => {
                descend(name, self.scope.get(name).unwrap_or(&Value::NULL), &path)?
            }
            Reference::Variable { name, .. } if !self.is_dry => {
                return Err(Diagnostic::error(
                    Code::InvalidValue,
                    format!(
                        "`{name}` is not set, as {}",
                        if stage.options.columns.iter().any(|column| column == name) {
                            "this row lacks it"
                        } else if self.engine.rondo.params.iter().any(|param| *param.name == name) {
                            "it is a param with no default, and was not given"
                        } else {
                            "the step that sets it gave no output"
                        }
                    ),
                ));
            }
            _ => {
                return Ok(Value::string(placeholder.source.as_str()));
            }
        };
        for filter in &placeholder.filters {
            let (selector, config) = stage.registry.filter(filter)?;
            let filtered = Box::pin(stage.sandbox.select(&selector, &config, &value, self)).await?;
            let filtered = filtered.ok_or_else(|| {
                Diagnostic::error(
                    Code::InvalidValue,
                    format!("`{filter}` finds nothing in {}", value.brief()),
                )
            })?;
            filtered.inherit_secrecy_from(&value);
            value = filtered;
        }
        Ok(value)
    }

    /// What serves a word, and its config as that is to get it.
    pub async fn configure(
        &self,
        kind: WordKind,
        used: &PluginUse,
    ) -> Result<(PluginWord, Value), Diagnostic> {
        let provision = self.engine.stage.registry.find(kind, &used.name)?;
        if let Some(prepared) = used.prepared.get() {
            return Ok((provision, prepared.clone()));
        }
        let config =
            if provision.literal { used.config.as_written() } else { self.expand(&used.config).await? };
        let prepared = if self.knows(&used.config) {
            provision.prepare(&config)
        } else {
            provision.prepare_unexpanded(&config)
        };
        Ok((provision, prepared.map_err(|mistake| mistake.at(&used.span()))?))
    }

    pub async fn grab(&self, grab: &Grab, subject: &Value) -> Result<Grabbed, Diagnostic> {
        let stage = self.engine.stage;
        let mut value = subject.clone();
        for Selection { selector: used, is_shorthand, default } in grab {
            let (mut selector, config) = self.configure(WordKind::Selector, used).await?;
            if *is_shorthand {
                // A template may have supplied the first character.
                selector =
                    stage.registry.find(WordKind::Selector, Selection::shorthand_selector(&config.text()))?;
            }
            let picked = stage.sandbox.select(&selector, &config, &value, self).await;
            value = match (picked.map_err(|fault| fault.at(&used.span()))?, default) {
                (Some(picked), _) => picked.into_output(),
                (None, Some(default)) => self.expand(default).await?,
                (None, None) => {
                    return Ok(Grabbed::NoMatch(no_match(selector, &config, &value).at(&used.span())));
                }
            };
        }
        Ok(Grabbed::Value(value))
    }

    /// For where no match is a failure like any other.
    pub async fn must_grab(&self, grab: &Grab, subject: &Value) -> Result<Value, Diagnostic> {
        match self.grab(grab, subject).await? {
            Grabbed::Value(value) => Ok(value),
            Grabbed::NoMatch(miss) => Err(miss),
        }
    }
}

fn too_large() -> Diagnostic {
    Diagnostic::error(
        Code::InvalidValue,
        format!("the templates here expand to more than {} MiB", LARGEST_EXPANSION >> 20),
    )
}

fn no_match(selector: PluginWord, config: &Value, subject: &Value) -> Diagnostic {
    let miss = |subject: String| {
        Diagnostic::error(Code::InvalidValue, format!("`{}` matches nothing in {subject}", config.text()))
    };
    let as_text = Value::output(subject.text().into_owned());
    if selector.subject == Some(SubjectForm::Json)
        && subject.fields().is_some()
        && as_text.compact_json() != subject.compact_json()
    {
        return miss(subject.brief())
            .help("that is the structured content; `from: text` gives the text inside it");
    }
    miss(subject.brief_text())
}

fn descend(name: &str, variable: &Value, path: &[&str]) -> Result<Value, Diagnostic> {
    let mut reached = name.to_owned();
    path.iter().try_fold(variable.clone(), |value, field| {
        let Some(inner) = value.get(field) else {
            let missing = Diagnostic::error(
                Code::InvalidValue,
                format!("`{reached}` has no `{field}`; it is {}, {}", value.kind(), value.brief()),
            );
            return Err(missing.suggest(field, value.fields().unwrap_or_default().keys().map(String::as_str)));
        };
        write!(reached, ".{field}").ok();
        Ok(inner)
    })
}

impl PluginContext for Evaluator<'_> {
    fn variables(&self) -> Scope {
        self.scope.clone()
    }

    fn response(&self, field: &str) -> Option<Value> {
        if field == "update" {
            return Some(
                serde_json::Value::Bool(self.engine.stage.options.snapshots == Snapshots::Update).into(),
            );
        }
        self.response?.fact(field)
    }

    fn log(&self, level: LogLevel, text: String) {
        self.engine.emit(&Event::Log(level, &text));
    }
}
