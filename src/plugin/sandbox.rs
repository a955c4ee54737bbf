use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use futures::future::BoxFuture;
use serde::Deserialize;
use wasmtime::{Store, Trap, format_err};

use super::bindings::types;
use super::code::{Code, Linked};
use super::grants::Grants;
use super::host::{Context, Host, LogLevel, Nothing, Runner};
use super::instance::{Exports, Instance, State};
use super::limits::Limits;
use super::manifest::SubjectForm;
use super::registry::Provision;
use super::{Place, Plugin};
use crate::diagnostic::Diagnostic;
use crate::lock;
use crate::value::{Value, shorten};

const LONGEST_MESSAGE: usize = 4000;
const MOST_NOTES: usize = 100;
const SLOW_COMPILE: Duration = Duration::from_secs(1);

/// What one call may hand back. A selector may return as much again as it was given.
const LARGEST_RESULT: usize = 128 << 20;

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
/// [`Provision::prepare`].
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
        assertion: Provision<'_>,
        config: &Value,
        subject: &Value,
        context: &dyn Context,
    ) -> Result<Verdict, Diagnostic> {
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
        step: Provision<'_>,
        config: &Value,
        runner: &mut dyn Runner,
    ) -> Result<Value, Diagnostic> {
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
        provision: Provision<'_>,
        config: &Value,
        context: &dyn Context,
    ) -> Result<Uses, Diagnostic> {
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
            fault(provision.plugin, &format_err!("its inspector's answer cannot be read: {error}"))
        })
    }

    async fn call<T>(
        &self,
        provision: Provision<'_>,
        reach: Reach,
        mut host: Host<'_>,
        function: impl for<'a> FnOnce(
            &'a Exports,
            &'a mut Store<State>,
        ) -> BoxFuture<'a, wasmtime::Result<Result<T, String>>>,
    ) -> Result<T, Diagnostic> {
        let plugin = provision.plugin;
        let key = (provision.plugin_index, if plugin.grants.is_empty() { Reach::Nothing } else { reach });
        let idle = lock(&self.idle).remove(&key);
        let mut instance = match idle {
            Some(instance) => instance,
            None => {
                Box::pin(self.start(plugin, key.1, &mut host)).await.map_err(|error| fault(plugin, &error))?
            }
        };
        instance.store.set_hostcall_fuel(LARGEST_RESULT);
        let outcome =
            instance.supervisor.watch(function(&instance.exports, &mut instance.store), &mut host).await;
        let (printed, denied) = (instance.printed.take(), instance.store.data_mut().outbound.denied.take());
        let outcome = outcome.map_err(|error| fault(plugin, &error)).and_then(|answer| {
            lock(&self.idle).insert(key, instance);
            answer.map_err(|message| refusal(plugin, &message))
        });
        let denial = denied.map(|host| plugin.grants.denial(&plugin.manifest, &host));
        match outcome {
            Ok(answer) => {
                for (level, text) in [(LogLevel::Debug, printed), (LogLevel::Warn, denial)] {
                    if let Some(text) = text {
                        host.context().log(level, text);
                    }
                }
                Ok(answer)
            }
            Err(failure) => {
                let notes = [("denied", denial), ("printed", printed)];
                Err(notes
                    .into_iter()
                    .filter_map(|(label, text)| Some((label, text?)))
                    .fold(failure, |failure, (label, text)| failure.note(label, text)))
            }
        }
    }

    async fn start(&self, plugin: &Plugin, reach: Reach, host: &mut Host<'_>) -> wasmtime::Result<Instance> {
        let linked = self.patiently(&plugin.manifest.name, plugin.code.linked()).await?;
        let nothing = Grants::default();
        Instance::start(
            linked,
            plugin.limits,
            if reach == Reach::Granted { &plugin.grants } else { &nothing },
            host,
        )
        .await
    }

    /// The manifest of code that is not yet known as a plugin, which is granted nothing.
    pub(super) async fn describe<'c>(
        &self,
        code: &'c Code,
        name: &str,
    ) -> Result<(String, &'c Linked), String> {
        let describe = async {
            let linked = self.patiently(name, code.linked()).await?;
            let host = &mut Host::Looking(&Nothing);
            let Instance { mut store, exports, mut supervisor, .. } =
                Instance::start(linked, Limits::default(), &Grants::default(), host).await?;
            Ok((supervisor.watch(exports.manifest.call_describe(&mut store), host).await?, linked))
        };
        describe.await.map_err(|error| cause(&error))
    }

    /// Compiles with the optimising compiler, for later runs.
    pub async fn optimise(&self, plugin: &Plugin) -> Result<(), Diagnostic> {
        let name = &plugin.manifest.name;
        let compiled = self.patiently(name, plugin.code.optimise()).await;
        compiled.map_err(|error| {
            Diagnostic::error(format!("cannot compile the plugin `{name}` ahead: {error:#}"))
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

/// The plugin's own error. Those of bundled plugins are about the rondo, and need no more.
fn refusal(plugin: &Plugin, message: &str) -> Diagnostic {
    let refusal = Diagnostic::error(shorten(message, LONGEST_MESSAGE));
    if plugin.origin.place == Place::Bundled {
        refusal
    } else {
        refusal.note("from", plugin.grants.reminder(&plugin.manifest.name))
    }
}

fn fault(plugin: &Plugin, error: &wasmtime::Error) -> Diagnostic {
    let fault = Diagnostic::error(format!("the plugin `{}` failed: {}", plugin.manifest.name, cause(error)));
    // That is how a file or a variable that is not there ends in a plugin that does not expect it.
    let may_be_denial =
        plugin.origin.place != Place::Bundled && error.downcast_ref() == Some(&Trap::UnreachableCodeReached);
    if may_be_denial { fault.note("from", plugin.grants.reminder(&plugin.manifest.name)) } else { fault }
}

fn cause(error: &wasmtime::Error) -> String {
    match (error.downcast_ref::<Trap>(), format!("{error:#}")) {
        (Some(Trap::UnreachableCodeReached), _) => "it panicked or aborted".to_owned(),
        (Some(Trap::StackOverflow), _) => "it overflowed its stack".to_owned(),
        (Some(Trap::MemoryOutOfBounds), _) => {
            "it reached outside its memory, through a bad pointer or by overflowing its stack".to_owned()
        }
        // wasmtime keeps this error's type to itself.
        (_, cause) if cause.contains("too much data") => {
            format!("its result is too large; the limit is {} MiB", LARGEST_RESULT >> 20)
        }
        (_, cause) => cause,
    }
}
