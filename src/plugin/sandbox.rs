use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use futures::future::BoxFuture;
use serde::Deserialize;
use wasmtime::{Store, Trap, format_err};

use super::bindings::types;
use super::component::{Linked, Plugin};
use super::host::{Context, Host, LogLevel, Runner};
use super::instance::{Exports, Instance, State};
use super::manifest::SubjectForm;
use super::registry::Provision;
use crate::diagnostic::Diagnostic;
use crate::lock;
use crate::value::{Value, shorten};

const SLOW_COMPILE: Duration = Duration::from_secs(1);

pub struct Verdict {
    pub passed: bool,
    pub expected: String,
    pub actual: Option<String>,
    pub notes: Vec<String>,
}

/// The variables that a config touches.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Uses {
    pub reads: Vec<String>,
    pub writes: Vec<String>,
}

/// The plugin instances of one run. Configs that are passed here have been through
/// [`Provision::prepare`].
pub struct Sandbox {
    /// An instance is taken out for a call and put back only if the call returns. So one that
    /// trapped or was given up is never used again, and a plugin can be called from within itself.
    idle: Mutex<HashMap<usize, Instance>>,
    on_slow_compile: Box<dyn Fn(&str) + Send + Sync>,
}

impl Sandbox {
    pub fn new(on_slow_compile: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { idle: Mutex::default(), on_slow_compile: Box::new(on_slow_compile) }
    }

    /// `None` means that nothing matched.
    pub async fn select(
        &self,
        selector: Provision<'_>,
        config: &Value,
        subject: &Value,
        context: &dyn Context,
    ) -> Result<Option<Value>, Diagnostic> {
        let (name, config, subject) =
            (selector.name.clone(), config.json().into_owned(), forms(selector, subject));
        let picked = self.call(selector, Host::Looking(context), |exports, store| {
            Box::pin(async move {
                exported(&exports.selector, "selector")?.call_select(store, &name, &config, &subject).await
            })
        });
        picked.await?.map(|json| returned(selector, json)).transpose()
    }

    pub async fn check(
        &self,
        assertion: Provision<'_>,
        config: &Value,
        subject: &Value,
        context: &dyn Context,
    ) -> Result<Verdict, Diagnostic> {
        let (name, config, subject) =
            (assertion.name.clone(), config.json().into_owned(), forms(assertion, subject));
        let verdict = self.call(assertion, Host::Looking(context), |exports, store| {
            Box::pin(async move {
                exported(&exports.assertion, "assertion")?.call_check(store, &name, &config, &subject).await
            })
        });
        let verdict = verdict.await?;
        let details = verdict.details.map(|json| returned(assertion, json)).transpose()?;
        let notes = details.and_then(|details| details.get("notes")?.elements()).unwrap_or_default();
        let notes = notes.iter().map(|note| note.text().into_owned()).collect();
        Ok(Verdict { passed: verdict.passed, expected: verdict.expected, actual: verdict.actual, notes })
    }

    pub async fn run(
        &self,
        step: Provision<'_>,
        config: &Value,
        runner: &mut dyn Runner,
    ) -> Result<Value, Diagnostic> {
        let (name, sent) = (step.name.clone(), config.json().into_owned());
        let output = self.call(step, Host::Running(runner), |exports, store| {
            Box::pin(async move { exported(&exports.step, "step")?.call_run(store, &name, &sent).await })
        });
        // Only JSON crosses the boundary, so a value that is handed back would lose its own text.
        match output.await? {
            output if output == config.json() => Ok(config.clone()),
            output => returned(step, output),
        }
    }

    pub async fn inspect(
        &self,
        provision: Provision<'_>,
        config: &Value,
        context: &dyn Context,
    ) -> Result<Uses, Diagnostic> {
        let (kind, name, config) =
            (provision.kind.as_str(), provision.name.clone(), config.json().into_owned());
        let uses = self.call(provision, Host::Looking(context), |exports, store| {
            Box::pin(async move {
                match &exports.inspector {
                    Some(inspector) => inspector.call_inspect(store, kind, &name, &config).await,
                    None => Ok(Ok("{}".to_owned())),
                }
            })
        });
        serde_json::from_str(&uses.await?).map_err(|error| {
            fault(provision.plugin, &format_err!("its inspector's answer cannot be read: {error}"))
        })
    }

    async fn call<T>(
        &self,
        provision: Provision<'_>,
        mut host: Host<'_>,
        function: impl for<'a> FnOnce(
            &'a Exports,
            &'a mut Store<State>,
        ) -> BoxFuture<'a, wasmtime::Result<Result<T, String>>>,
    ) -> Result<T, Diagnostic> {
        let plugin = provision.plugin;
        let idle = lock(&self.idle).remove(&provision.plugin_index);
        let mut instance = match idle {
            Some(instance) => instance,
            None => Box::pin(self.start(plugin, &mut host)).await.map_err(|error| fault(plugin, &error))?,
        };
        let outcome =
            instance.supervisor.watch(function(&instance.exports, &mut instance.store), &mut host).await;
        let printed = instance.printed.take();
        let outcome = outcome.map_err(|error| fault(plugin, &error)).and_then(|answer| {
            lock(&self.idle).insert(provision.plugin_index, instance);
            answer.map_err(Diagnostic::error)
        });
        match (outcome, printed) {
            (Err(failure), Some(printed)) => Err(failure.note("printed", printed)),
            (outcome, printed) => {
                printed.into_iter().for_each(|printed| host.context().log(LogLevel::Debug, printed));
                outcome
            }
        }
    }

    async fn start(&self, plugin: &Plugin, host: &mut Host<'_>) -> wasmtime::Result<Instance> {
        Instance::start(self.load(plugin).await?, plugin.limits, host).await
    }

    async fn load<'p>(&self, plugin: &'p Plugin) -> wasmtime::Result<&'p Linked> {
        let mut linked = std::pin::pin!(plugin.linked());
        if let Ok(linked) = tokio::time::timeout(SLOW_COMPILE, &mut linked).await {
            return linked;
        }
        (self.on_slow_compile)(&plugin.manifest.name);
        linked.await
    }
}

fn exported<'a, T>(export: &'a Option<T>, interface: &str) -> wasmtime::Result<&'a T> {
    export.as_ref().ok_or_else(|| format_err!("it does not export the `{interface}` interface"))
}

fn forms(provision: Provision, subject: &Value) -> types::Value {
    let unless_only = |other| provision.subject != Some(other);
    types::Value {
        text: if unless_only(SubjectForm::Json) { subject.text().into_owned() } else { String::new() },
        json: if unless_only(SubjectForm::Text) { subject.json().into_owned() } else { String::new() },
    }
}

fn returned(provision: Provision, json: String) -> Result<Value, Diagnostic> {
    let json = bytestring::ByteString::from(json);
    Value::parse(json.clone()).map_err(|_| {
        fault(provision.plugin, &format_err!("it returned {:?}, which is not JSON", shorten(&json, 100)))
    })
}

fn fault(plugin: &Plugin, error: &wasmtime::Error) -> Diagnostic {
    let cause = match error.downcast_ref::<Trap>() {
        Some(Trap::UnreachableCodeReached) => "it panicked or aborted".to_owned(),
        Some(Trap::StackOverflow) => "it overflowed its stack".to_owned(),
        _ => format!("{error:#}"),
    };
    Diagnostic::error(format!("the plugin `{}` failed: {cause}", plugin.manifest.name))
}
