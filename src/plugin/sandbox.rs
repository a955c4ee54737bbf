use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use futures::future::BoxFuture;
use serde::Deserialize;
use wasmtime::{Store, format_err};

use super::Plugin;
use super::PluginWord;
use super::bindings::types;
use super::code::{Linked, PluginCode};
use super::fault::{CallError, cause};
use super::grants::Grants;
use super::host::{Host, LogLevel, Nothing, PluginContext, Runner};
use super::instance::{Exports, Instance, State};
use super::limits::Limits;
use super::manifest::SubjectForm;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::output_tail::OutputTail;
use crate::base::sync::lock;
use crate::base::value::{Value, shorten};
use crate::syntax::Access;

pub const LONGEST_MESSAGE: usize = 4000;
const MOST_NOTES: usize = 100;
const SLOW_COMPILE: Duration = Duration::from_secs(1);

/// What one call may hand back. A selector may return as much again as it was given.
pub const LARGEST_RESULT: usize = 128 << 20;

/// An inspector runs before the rondo does, also in a dry run, so it is granted nothing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Reach {
    Nothing,
    Granted,
}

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
/// [`PluginWord::prepare`].
pub struct Sandbox {
    /// An instance is taken out for a call and put back only if the call returns. So one that
    /// trapped or was given up is never used again, and a plugin can be called from within itself.
    idle: Mutex<HashMap<(usize, Reach), Instance>>,
    on_slow_compile: Box<dyn Fn(&str) + Send + Sync>,
}

impl Sandbox {
    pub fn new(on_slow_compile: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { idle: Mutex::default(), on_slow_compile: Box::new(on_slow_compile) }
    }

    /// Drops the instances, and with them all that the plugins remember.
    pub fn clear(&self) {
        lock(&self.idle).clear();
    }

    /// `None` means that nothing matched.
    pub async fn select(
        &self,
        selector: &PluginWord,
        config: &Value,
        subject: &Value,
        context: &dyn PluginContext,
    ) -> Result<Option<Value>, CallError> {
        let (name, config, subject) =
            (selector.name.clone(), config.json().into_owned(), forms(selector, subject));
        let picked = self.call(selector, Reach::Granted, Host::Looking(context), |exports, store| {
            store.set_hostcall_fuel(LARGEST_RESULT + subject.text.len() + subject.json.len());
            Box::pin(async move {
                exported(&exports.selector, "selector")?.call_select(store, &name, &config, &subject).await
            })
        });
        picked.await?.map(|json| returned(selector, json)).transpose()
    }

    pub async fn check(
        &self,
        assertion: &PluginWord,
        config: &Value,
        subject: &Value,
        context: &dyn PluginContext,
    ) -> Result<Verdict, CallError> {
        let (name, config, subject) =
            (assertion.name.clone(), config.json().into_owned(), forms(assertion, subject));
        let verdict = self.call(assertion, Reach::Granted, Host::Looking(context), |exports, store| {
            Box::pin(async move {
                exported(&exports.assertion, "assertion")?.call_check(store, &name, &config, &subject).await
            })
        });
        let verdict = verdict.await?;
        let details = verdict.details.map(|json| returned(assertion, json)).transpose()?;
        let notes = details.and_then(|details| details.get("notes")?.elements()).unwrap_or_default();
        let brief = |text: &str| shorten(text, LONGEST_MESSAGE).into_owned();
        let notes = notes.iter().take(MOST_NOTES).map(|note| brief(&note.text())).collect();
        Ok(Verdict {
            passed: verdict.passed,
            expected: brief(&verdict.expected),
            actual: verdict.actual.as_deref().map(brief),
            notes,
        })
    }

    pub async fn run(
        &self,
        step: &PluginWord,
        config: &Value,
        runner: &mut dyn Runner,
    ) -> Result<Value, CallError> {
        let (name, sent) = (step.name.clone(), config.json().into_owned());
        let output = self.call(step, Reach::Granted, Host::Running(runner), |exports, store| {
            store.set_hostcall_fuel(LARGEST_RESULT + sent.len());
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
        provision: &PluginWord,
        config: &Value,
        context: &dyn PluginContext,
    ) -> Result<Uses, CallError> {
        let (kind, name, config) =
            (provision.kind.as_str(), provision.name.clone(), config.json().into_owned());
        let uses = self.call(provision, Reach::Nothing, Host::Looking(context), |exports, store| {
            Box::pin(async move {
                match &exports.inspector {
                    Some(inspector) => inspector.call_inspect(store, kind, &name, &config).await,
                    None => Ok(Ok("{}".to_owned())),
                }
            })
        });
        serde_json::from_str(&uses.await?).map_err(|error| {
            CallError::fault(
                provision.plugin(),
                &format_err!("its inspector's answer cannot be read: {error}"),
            )
        })
    }

    async fn call<T>(
        &self,
        provision: &PluginWord,
        reach: Reach,
        mut host: Host<'_>,
        function: impl for<'a> FnOnce(
            &'a Exports,
            &'a mut Store<State>,
        ) -> BoxFuture<'a, wasmtime::Result<Result<T, String>>>,
    ) -> Result<T, CallError> {
        let plugin = provision.plugin();
        let key = (provision.plugin_index(), if plugin.grants.is_empty() { Reach::Nothing } else { reach });
        let idle = lock(&self.idle).remove(&key);
        let mut instance = match idle {
            Some(instance) => instance,
            None => Box::pin(self.start(plugin, key.1, &mut host)).await?,
        };
        instance.store.set_hostcall_fuel(LARGEST_RESULT);
        if let Host::Looking(context) = &host {
            instance.store.data_mut().variables = Some(context.variables());
        }
        let outcome =
            instance.supervisor.watch(function(&instance.exports, &mut instance.store), &mut host).await;
        instance.store.data_mut().variables = None;

        let (printed, state) = (instance.printed.take(), instance.store.data_mut());
        let denied_host =
            state.outbound.denied.take().map(|host| Grants::denial(&plugin.manifest, Access::Http, &host));
        let denied_path =
            state.root.denied.take().map(|(access, path)| Grants::denial(&plugin.manifest, access, &path));
        let denied_secret = state
            .discretion
            .denied
            .take()
            .map(|name| Grants::denial(&plugin.manifest, Access::Secrets, &name));
        let outcome = outcome.map_err(|error| CallError::fault(plugin, &error)).and_then(|answer| {
            lock(&self.idle).insert(key, instance);
            answer.map_err(|message| CallError::refusal(plugin, &message))
        });
        if outcome.is_err() {
            return outcome.map_err(|error| {
                error
                    .noting("denied", denied_host)
                    .noting("denied", denied_path)
                    .noting("denied", denied_secret)
                    .noting("printed", printed)
            });
        }
        // Language runtimes look for files of their own, so that alone is no cause for a warning.
        for (level, text) in [
            (LogLevel::Debug, printed),
            (LogLevel::Debug, denied_path),
            (LogLevel::Warn, denied_host),
            (LogLevel::Warn, denied_secret),
        ] {
            if let Some(text) = text {
                host.context().log(level, text);
            }
        }
        outcome
    }

    async fn start(&self, plugin: &Plugin, reach: Reach, host: &mut Host<'_>) -> Result<Instance, CallError> {
        let (nothing, printed) = (Grants::default(), OutputTail::default());
        let grants = if reach == Reach::Granted { &plugin.grants } else { &nothing };
        let start = async {
            let linked = self.patiently(&plugin.manifest.name, plugin.code.linked()).await?;
            let mut instance = Instance::start(linked, plugin.limits, grants, printed.clone(), host).await?;
            instance.store.data_mut().discretion.granted.clone_from(&plugin.grants.secrets);
            Ok(instance)
        };
        start.await.map_err(|error| CallError::fault(plugin, &error).noting("printed", printed.take()))
    }

    /// The manifest of code that is not yet known as a plugin, which is granted nothing.
    pub(super) async fn describe<'c>(
        &self,
        code: &'c PluginCode,
        name: &str,
        printed: &OutputTail,
    ) -> Result<(String, &'c Linked), String> {
        let describe = async {
            let linked = self.patiently(name, code.linked()).await?;
            let host = &mut Host::Looking(&Nothing);
            let Instance { mut store, exports, mut supervisor, .. } =
                Instance::start(linked, Limits::default(), &Grants::default(), printed.clone(), host).await?;
            Ok((supervisor.watch(exports.manifest.call_describe(&mut store), host).await?, linked))
        };
        describe.await.map_err(|error| cause(&error))
    }

    /// Compiles with the optimising compiler, for later runs.
    pub async fn optimise(&self, plugin: &Plugin) -> Result<(), Diagnostic> {
        let name = &plugin.manifest.name;
        let compiled = self.patiently(name, plugin.code.optimise()).await;
        compiled.map_err(|error| {
            Diagnostic::error(
                Code::InvalidPlugin,
                format!("cannot compile the plugin `{name}` ahead: {error:#}"),
            )
        })
    }

    async fn patiently<T>(&self, name: &str, compile: impl Future<Output = T>) -> T {
        let mut compile = std::pin::pin!(compile);
        if let Ok(compiled) = tokio::time::timeout(SLOW_COMPILE, &mut compile).await {
            return compiled;
        }
        (self.on_slow_compile)(name);
        compile.await
    }
}

fn exported<'a, T>(export: &'a Option<T>, interface: &str) -> wasmtime::Result<&'a T> {
    export.as_ref().ok_or_else(|| format_err!("it does not export the `{interface}` interface"))
}

fn forms(provision: &PluginWord, subject: &Value) -> types::Value {
    let unless_only = |other| provision.subject != Some(other);
    types::Value {
        text: if unless_only(SubjectForm::Json) { subject.text().into_owned() } else { String::new() },
        json: if unless_only(SubjectForm::Text) { subject.json().into_owned() } else { String::new() },
    }
}

fn returned(provision: &PluginWord, json: String) -> Result<Value, CallError> {
    let json = bytestring::ByteString::from(json);
    Value::parse(json.clone()).map_err(|_| {
        CallError::fault(
            provision.plugin(),
            &format_err!("it returned {:?}, which is not JSON", shorten(&json, 100)),
        )
    })
}
