//! One rondo as a tool.

use std::sync::{Arc, Mutex};

use jsonschema::Validator;
use rmcp::model::{CallToolResult, ContentBlock, Tool};
use serde_json::{Map, Value as Json, json};
use tokio_util::sync::CancellationToken;

use super::pool::Pool;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::secrets::mask;
use crate::base::sync::lock;
use crate::base::value::{Value, ValueKind};
use crate::engine::{Engine, Given, RunStatus, Stage};
use crate::plugin::Sandbox;
use crate::report::{self, Console, OutputOptions, Transcriber, Transcript, plain_summary_line};
use crate::syntax::Param;

pub struct RondoTool {
    pub definition: Tool,
    validator: Validator,
    pub(super) pool: Pool,
}

/// What one call is given.
pub(super) struct Call {
    pub arguments: Value,
    pub interrupt: CancellationToken,
    pub stop: CancellationToken,
    pub is_fresh: bool,
    pub console: Arc<Console>,
    pub detail: OutputOptions,
}

impl RondoTool {
    pub fn new(engine: Engine<'static>) -> Self {
        let rondo = engine.rondo;
        // What the operator has set is not the caller's to change.
        let is_open =
            |param: &&Param| engine.stage.options.extra_vars.iter().all(|(name, _)| *name != *param.name);
        let property = |param: &Param| {
            let default =
                rondo.keys.iter().find(|key| *key.name == *param.name).and_then(|key| key.value.fixed());
            let default =
                default.filter(|_| !rondo.is_secret(&param.name)).and_then(|default| default.to_tree().ok());
            let mut property = json!({ "type": param.type_name.as_deref().unwrap_or("string") });
            let default = default.map(|default| {
                if property["type"] == "string" && !default.is_string() {
                    default.to_string().into()
                } else {
                    default
                }
            });
            for (key, value) in
                [("description", param.description.clone().map(Json::from)), ("default", default)]
            {
                value.into_iter().for_each(|value| property[key] = value);
            }
            (param.name.value.clone(), property)
        };
        let params = || rondo.params.iter().filter(is_open);
        let schema = json!({
            "type": "object",
            "properties": params().map(property).collect::<Map<_, _>>(),
            "required": params().filter(|param| param.required).map(|param| param.name.as_str()).collect::<Json>(),
            "additionalProperties": false,
        });
        let name = rondo
            .name
            .clone()
            .unwrap_or_else(|| rondo.path().file_stem().unwrap_or_default().to_string_lossy().into_owned());
        let description = rondo.description.clone().unwrap_or_else(|| format!("Plays the rondo {name}."));
        let name = name
            .replace(|character: char| !character.is_ascii_alphanumeric() && !"_-.".contains(character), "_");
        Self {
            validator: jsonschema::validator_for(&schema).expect("params give a valid schema"),
            definition: Tool::new(name, description, schema.as_object().cloned().unwrap_or_default()),
            pool: Pool::new(engine),
        }
    }

    pub(super) fn refuse(&self, arguments: &Json) -> Option<String> {
        let fault =
            |error: jsonschema::ValidationError| match error.instance_path().as_str().trim_start_matches('/')
            {
                "" => error.to_string(),
                name => format!("`{name}`: {}", error.masked_with("the value")),
            };
        let faults: Vec<String> = self.validator.iter_errors(arguments).map(fault).collect();
        (!faults.is_empty()).then(|| format!("The arguments are wrong. {}", faults.join("; ")))
    }

    pub(super) async fn call(&self, call: Call) -> CallToolResult {
        let servers = match self.pool.take().await {
            Ok(servers) => servers,
            Err(mistake) => return failure(&mistake.message),
        };
        let transcript: Arc<Mutex<Transcript>> = Arc::default();
        let events =
            &report::event_sink(&call.console, call.detail, vec![Box::new(Transcriber::new(&transcript))]);
        let stage = Stage {
            sandbox: &Sandbox::new(|_| {}),
            events,
            interrupt: &call.interrupt,
            stop: &call.stop,
            ..servers.stage
        };
        let given = Given { values: &call.arguments.fields().unwrap_or_default(), are_cells: false };
        let finish = servers.play_again(stage, given, || None).await;
        // After a cancellation a server may still be at work, and `temp_dir` is new for each run.
        if call.is_fresh || call.interrupt.is_cancelled() || servers.has_temp_dir() {
            tokio::spawn(servers.close());
        } else {
            self.pool.give_back(servers);
        }

        let transcript = lock(&transcript);
        let failures =
            transcript.failures().map(|(_, record)| format!("{}: {}", record.step.name, record.message()));
        match (finish.summary.status, &self.pool.pattern.rondo.returns, finish.returned) {
            (RunStatus::Passed, None, _) => {
                CallToolResult::success(vec![ContentBlock::text(plain_summary_line(&finish.summary))])
            }
            (RunStatus::Passed, _, Some(returned)) => success(&returned.masked()),
            (RunStatus::Passed, Some(name), None) => {
                failure(&format!("The rondo ended without setting `{}`, which it returns.", **name))
            }
            (RunStatus::Interrupted, ..) => failure("The call was stopped."),
            _ => failure(&failures.collect::<Vec<_>>().join("\n\n")),
        }
    }

    pub fn clash_with(&self, other: &Self) -> Option<Diagnostic> {
        let [ours, theirs] = [self, other].map(|tool| tool.pool.pattern.rondo.path().display());
        let name = &self.definition.name;
        (*name == other.definition.name).then(|| {
            Diagnostic::error(Code::Usage, format!("{ours} and {theirs} would both be the tool `{name}`"))
                .help("give one another `name`")
        })
    }
}

fn success(returned: &Value) -> CallToolResult {
    let mut result = CallToolResult::success(vec![ContentBlock::text(returned.text())]);
    result.structured_content = returned.to_tree().ok().filter(|_| returned.kind() == ValueKind::Map);
    result
}

pub(super) fn failure(text: &str) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(mask(text))])
}
