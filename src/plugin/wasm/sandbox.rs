//! Calling plugins. The [`Sandbox`] has one method for each function that a plugin can export.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use bytestring::ByteString;
use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};
use wasmtime::{Store, format_err};

use super::bindings::types;
use super::call_error::{CallError, describe_crash};
use super::call_notes::CallNotes;
use super::code::PluginCode;
use super::host::CallHost;
use super::instance::{PluginExports, PluginInstance, StoreData};
use super::limits::{MAX_MESSAGE_CHARS, MAX_RESULT_BYTES, PluginLimits};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::output_tail::OutputTail;
use crate::base::sync::lock;
use crate::base::value::{Value, shorten};
use crate::plugin::context::EmptyContext;
use crate::plugin::grants::Grants;
use crate::plugin::{ErrorMessage, Plugin, PluginContext, PluginWord, Runner, WordKind};

const MAX_VERDICT_NOTES: usize = 100;
/// How much of a result that is not JSON an error shows.
const MAX_SHOWN_RESULT_CHARS: usize = 100;
/// The user is told about a compilation that takes longer than this.
const SLOW_COMPILE_THRESHOLD: Duration = Duration::from_secs(1);

/// The result of an assertion.
pub struct Verdict {
    pub passed: bool,
    pub expected: String,
    pub actual: Option<String>,
    pub notes: Vec<String>,
}

/// The variables that a word reads and writes with a given config, as its plugin's inspector reports them.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct VariableUses {
    pub reads: Vec<String>,
    pub writes: Vec<String>,
}

/// What a component says about itself, before any of it is validated.
pub struct ComponentDescription {
    pub manifest_json: String,
    /// The kinds of word whose interfaces the component exports.
    pub exported_kinds: Vec<WordKind>,
}

/// Whether an instance has the access that the rondo grants its plugin.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum GrantMode {
    WithGrants,
    WithoutGrants,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct InstanceKey {
    plugin_index: usize,
    mode: GrantMode,
}

/// The plugin instances of one run.
///
/// Every config that is passed to it must have been through [`PluginWord::prepare`].
pub struct Sandbox {
    /// A call takes its instance out, and puts it back only if the plugin returns. So an instance that
    /// trapped or was cancelled is never used again, and a call from within a call gets another instance.
    idle_instances: Mutex<BTreeMap<InstanceKey, Box<PluginInstance>>>,
    /// This is called with the plugin's name.
    on_slow_compile: Box<dyn Fn(&str) + Send + Sync>,
    /// Whether the rondo's grants count, and its plugins may be downloaded.
    pub trusts_rondo: bool,
}

impl Sandbox {
    pub fn new(on_slow_compile: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self {
            idle_instances: Mutex::default(),
            on_slow_compile: Box::new(on_slow_compile),
            trusts_rondo: true,
        }
    }

    /// Drops the instances, and with them all the state that the plugins keep.
    pub fn clear(&self) {
        lock(&self.idle_instances).clear();
    }

    /// Runs a selector. `None` means that nothing matched.
    pub async fn select(
        &self,
        selector: &PluginWord,
        config: &Value,
        subject: &Value,
        context: &dyn PluginContext,
    ) -> Result<Option<Value>, CallError> {
        let (word, config, subject) = (selector.clone(), config.clone(), subject.clone());
        let call =
            self.call(selector, GrantMode::WithGrants, CallHost::ReadOnly(context), |exports, store| {
                Box::pin(async move {
                    let (text, json) = word.subject_forms(&subject);
                    limit_result(store, MAX_RESULT_BYTES + text.len() + json.len());
                    require_export(&exports.selector, "selector")?
                        .call_select(
                            store,
                            &word.name,
                            &config.json(),
                            types::ValueParam { text: &text, json: &json },
                        )
                        .await
                })
            });
        match call.await? {
            Some(json) => parse_result(selector, json).map(Some),
            None => Ok(None),
        }
    }

    /// Runs an assertion.
    pub async fn check(
        &self,
        assertion: &PluginWord,
        config: &Value,
        subject: &Value,
        context: &dyn PluginContext,
    ) -> Result<Verdict, CallError> {
        let (word, config, subject) = (assertion.clone(), config.clone(), subject.clone());
        let call =
            self.call(assertion, GrantMode::WithGrants, CallHost::ReadOnly(context), |exports, store| {
                Box::pin(async move {
                    let (text, json) = word.subject_forms(&subject);
                    require_export(&exports.assertion, "assertion")?
                        .call_check(
                            store,
                            &word.name,
                            &config.json(),
                            types::ValueParam { text: &text, json: &json },
                        )
                        .await
                })
            });
        let verdict = call.await?;
        let notes = match verdict.details {
            Some(json) => verdict_notes(&parse_result(assertion, json)?),
            None => Vec::new(),
        };
        Ok(Verdict {
            passed: verdict.passed,
            expected: shorten_message(&verdict.expected),
            actual: verdict.actual.as_deref().map(shorten_message),
            notes,
        })
    }

    /// Runs a step, and returns its output.
    pub async fn run(
        &self,
        step: &PluginWord,
        config: &Value,
        runner: &mut dyn Runner,
    ) -> Result<Value, CallError> {
        let name = step.name.clone();
        let config_json = config.json().into_owned();
        let call = self.call(step, GrantMode::WithGrants, CallHost::Step(runner), |exports, store| {
            limit_result(store, MAX_RESULT_BYTES + config_json.len());
            Box::pin(async move {
                require_export(&exports.step, "step")?.call_run(store, &name, &config_json).await
            })
        });
        let output = call.await?;
        // A step's result is only JSON. If the step returns its config, the original keeps its text form too.
        if output == config.json() { Ok(config.clone()) } else { parse_result(step, output) }
    }

    /// Asks the plugin which variables a word uses with this config.
    ///
    /// This happens before the rondo runs, and in a dry run too, so the plugin gets none of its grants.
    pub async fn inspect(
        &self,
        word: &PluginWord,
        config: &Value,
        context: &dyn PluginContext,
    ) -> Result<VariableUses, CallError> {
        let kind = word.kind.as_str();
        let name = word.name.clone();
        let config = config.json().into_owned();
        let call =
            self.call(word, GrantMode::WithoutGrants, CallHost::ReadOnly(context), |exports, store| {
                Box::pin(async move {
                    match &exports.inspector {
                        Some(inspector) => inspector.call_inspect(store, kind, &name, &config).await,
                        None => Ok(Ok("{}".to_owned())),
                    }
                })
            });
        serde_json::from_str(&call.await?).map_err(|error| {
            CallError::crashed(word.plugin(), &format_err!("its inspector's answer cannot be read: {error}"))
        })
    }

    /// Loads and starts the word's plugin, unless its code is loaded. If that fails, the first real call reports it.
    pub async fn warm_up(&self, word: &PluginWord, config: &Value) {
        if word.plugin().code.is_loaded() {
            return;
        }
        let key = InstanceKey { plugin_index: word.plugin_index(), mode: GrantMode::WithoutGrants };
        if word.needs_inspection(config) {
            // This also has the plugin set up its parser.
            Box::pin(self.inspect(word, config, &EmptyContext)).await.ok();
        } else if let Ok(instance) =
            Box::pin(self.start(word.plugin(), key.mode, &mut CallHost::ReadOnly(&EmptyContext))).await
        {
            lock(&self.idle_instances).insert(key, instance);
        }
    }

    /// Calls one of a plugin's exports, through `invoke`, on an idle instance or a new one.
    async fn call<T>(
        &self,
        word: &PluginWord,
        mode: GrantMode,
        mut host: CallHost<'_>,
        invoke: impl for<'a> FnOnce(
            &'a PluginExports,
            &'a mut Store<StoreData>,
        ) -> BoxFuture<'a, wasmtime::Result<Result<T, ErrorMessage>>>,
    ) -> Result<T, CallError> {
        let plugin = word.plugin();
        // A plugin with no grants needs only one instance for both modes.
        let mode =
            if plugin.grants.is_empty() || !self.trusts_rondo { GrantMode::WithoutGrants } else { mode };
        let key = InstanceKey { plugin_index: word.plugin_index(), mode };
        let idle_instance = lock(&self.idle_instances).remove(&key);
        let mut instance = match idle_instance {
            Some(instance) => instance,
            // Starting is rare and its future is large, so it is boxed.
            None => Box::pin(self.start(plugin, mode, &mut host)).await?,
        };

        limit_result(&mut instance.store, MAX_RESULT_BYTES);
        if let CallHost::ReadOnly(context) = &host {
            instance.store.data_mut().variables = Some(context.variables());
        }
        let outcome =
            instance.supervisor.run(invoke(&instance.exports, &mut instance.store), &mut host).await;
        // While the instance shares the variables, the engine would have to copy them to change one.
        instance.store.data_mut().variables = None;
        let notes = CallNotes::take(&mut instance, &plugin.manifest);

        let returned = match outcome {
            Ok(returned) => returned,
            Err(error) => return Err(notes.attach_to(CallError::crashed(plugin, &error))),
        };
        lock(&self.idle_instances).insert(key, instance);
        match returned {
            Ok(result) => {
                notes.log(host.context());
                Ok(result)
            }
            Err(message) => Err(notes.attach_to(CallError::rejected(plugin, &message))),
        }
    }

    async fn start(
        &self,
        plugin: &Plugin,
        mode: GrantMode,
        host: &mut CallHost<'_>,
    ) -> Result<Box<PluginInstance>, CallError> {
        let grants = match mode {
            GrantMode::WithGrants => &plugin.grants,
            GrantMode::WithoutGrants => &Grants::default(),
        };
        let output = OutputTail::default();
        let crashed = |error| CallError::crashed(plugin, &error).with_optional_note("printed", output.take());
        let linked =
            self.report_if_slow(&plugin.manifest.name, plugin.code.linked()).await.map_err(crashed)?;
        let mut instance = PluginInstance::start(linked, plugin.limits, grants, output.clone(), host)
            .await
            .map_err(crashed)?;
        instance.store.data_mut().secret_access.granted.clone_from(&plugin.grants.secrets);
        Ok(Box::new(instance))
    }

    /// Asks a component for its manifest. It is not yet known to be a plugin, so it is granted nothing.
    pub(in crate::plugin) async fn describe(
        &self,
        code: &PluginCode,
        display_name: &str,
        output: &OutputTail,
    ) -> anyhow::Result<ComponentDescription> {
        let crashed = |error| anyhow::Error::msg(describe_crash(&error));
        let linked = self.report_if_slow(display_name, code.linked()).await.map_err(crashed)?;
        let mut host = CallHost::ReadOnly(&EmptyContext);
        let mut instance = PluginInstance::start(
            linked,
            PluginLimits::default(),
            &Grants::default(),
            output.clone(),
            &mut host,
        )
        .await
        .map_err(crashed)?;
        let call = instance.exports.manifest.call_describe(&mut instance.store);
        let manifest_json = instance.supervisor.run(call, &mut host).await.map_err(crashed)?;
        let exported_kinds = WordKind::ALL.into_iter().filter(|kind| linked.exports(*kind)).collect();
        Ok(ComponentDescription { manifest_json, exported_kinds })
    }

    /// Compiles a plugin with the optimising compiler, and caches the code for later runs.
    pub async fn optimise(&self, plugin: &Plugin) -> Result<(), Diagnostic> {
        let name = &plugin.manifest.name;
        self.report_if_slow(name, plugin.code.optimise()).await.map_err(|error| {
            Diagnostic::error(
                Code::InvalidPlugin,
                format!("cannot compile the plugin `{name}` ahead: {error:#}"),
            )
        })
    }

    /// Waits for a compilation, and calls `on_slow_compile` if it takes long.
    async fn report_if_slow<T>(&self, plugin_name: &str, compilation: impl Future<Output = T>) -> T {
        let mut compilation = std::pin::pin!(compilation);
        if let Ok(outcome) = tokio::time::timeout(SLOW_COMPILE_THRESHOLD, &mut compilation).await {
            return outcome;
        }
        (self.on_slow_compile)(plugin_name);
        compilation.await
    }
}

/// Limits how much data the plugin can pass to the host at once, which wasmtime calls "hostcall fuel".
fn limit_result(store: &mut Store<StoreData>, max_bytes: usize) {
    store.set_hostcall_fuel(max_bytes);
}

fn require_export<'a, T>(export: &'a Option<T>, interface: &str) -> wasmtime::Result<&'a T> {
    export.as_ref().ok_or_else(|| format_err!("it does not export the `{interface}` interface"))
}

fn parse_result(word: &PluginWord, json: String) -> Result<Value, CallError> {
    let json = ByteString::from(json);
    Value::parse(json.clone()).map_err(|_| {
        let shown = shorten(&json, MAX_SHOWN_RESULT_CHARS);
        CallError::crashed(word.plugin(), &format_err!("it returned {shown:?}, which is not JSON"))
    })
}

/// The list under `notes` in a verdict's details.
fn verdict_notes(details: &Value) -> Vec<String> {
    let notes = details.get("notes").and_then(|notes| notes.elements()).unwrap_or_default();
    notes.iter().take(MAX_VERDICT_NOTES).map(|note| shorten_message(&note.text())).collect()
}

fn shorten_message(text: &str) -> String {
    shorten(text, MAX_MESSAGE_CHARS).into_owned()
}
