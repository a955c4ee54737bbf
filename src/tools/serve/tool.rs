//! One rondo as a tool.

use std::sync::{Arc, Mutex};

use jsonschema::{ValidationError, Validator};
use rmcp::model::{CallToolResult, ContentBlock, Tool};
use serde_json::{Map, Value as Json, json};

use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::secrets::mask;
use crate::base::sync::lock;
use crate::base::value::{Fields, Value, ValueKind};
use crate::engine::{Cancellation, FilePlay, PreparedRondo, RunContext, RunResult, RunStatus};
use crate::report::{self, Console, OutputOptions, Transcriber, Transcript, plain_summary_line};
use crate::syntax::{Param, Rondo};

pub struct RondoTool {
    pub definition: Tool,
    validator: Validator,
    pub rondo: PreparedRondo,
}

/// Whether a rondo's own servers keep running between calls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ServerReuse {
    KeepRunning,
    FreshForEachCall,
}

/// One call to a [`RondoTool`].
pub struct IncomingCall {
    pub arguments: Fields,
    pub cancellation: Cancellation,
    pub server_reuse: ServerReuse,
    pub console: Arc<Console>,
    pub output: OutputOptions,
}

impl RondoTool {
    pub fn new(prepared: PreparedRondo) -> Self {
        let rondo = prepared.rondo();
        let schema = input_schema(rondo, &prepared.context.options.variables.command_line);
        let file_stem = rondo.path().file_stem().unwrap_or_default().to_string_lossy();
        let name = rondo.name.as_deref().unwrap_or(&file_stem);
        let description = rondo.description.clone().unwrap_or_else(|| format!("Plays the rondo {name}."));
        let name = name
            .replace(|character: char| !character.is_ascii_alphanumeric() && !"_-.".contains(character), "_");
        Self {
            validator: jsonschema::validator_for(&schema).expect("params give a valid schema"),
            definition: Tool::new(name, description, schema.as_object().cloned().unwrap_or_default()),
            rondo: prepared,
        }
    }

    pub fn name_conflict_with(&self, other: &Self) -> Option<Diagnostic> {
        let name = &self.definition.name;
        if *name != other.definition.name {
            return None;
        }
        let [first, second] = [self, other].map(|tool| tool.rondo.rondo().path().display());
        let message = format!("{first} and {second} would both be the tool `{name}`");
        Some(Diagnostic::error(Code::Usage, message).help("give one another `name`"))
    }

    /// The error is a message for the caller.
    pub fn check_arguments(&self, arguments: &Json) -> Result<(), String> {
        let describe = |error: ValidationError| match error.instance_path().as_str().trim_start_matches('/') {
            "" => error.to_string(),
            // The value is not quoted, since it may be a secret.
            name => format!("`{name}`: {}", error.masked_with("the value")),
        };
        let errors: Vec<String> = self.validator.iter_errors(arguments).map(describe).collect();
        if errors.is_empty() {
            Ok(())
        } else {
            Err(format!("The arguments are wrong. {}", errors.join("; ")))
        }
    }

    pub async fn call(&self, call: IncomingCall) -> CallToolResult {
        let mut servers = match self.rondo.servers.lease().await {
            Ok(servers) => servers,
            Err(error) => return error_result(&error.message),
        };
        let transcript: Arc<Mutex<Transcript>> = Arc::default();
        let events =
            report::event_sink(&call.console, call.output, vec![Box::new(Transcriber::new(&transcript))]);
        let context = RunContext { cancellation: call.cancellation, ..self.rondo.context.fork(events) };
        let mut play = FilePlay::repeated(&self.rondo, &servers, &context, &call.arguments);
        let mut run = play.setup(&mut servers).await.unwrap_or_else(RunResult::passed);
        if run.has_passed() {
            run.add(play.play_all(&mut servers).await);
        }
        run.add(play.teardown(&mut servers).await.unwrap_or_else(RunResult::passed));

        // After a cancellation a server may still be at work, and each run needs a new `temp_dir`.
        if call.server_reuse == ServerReuse::FreshForEachCall
            || context.is_interrupted()
            || servers.temp_dir().is_some()
        {
            tokio::spawn(servers.close());
        } else {
            servers.release();
        }
        self.result_for_caller(run, &lock(&transcript))
    }

    fn result_for_caller(&self, run: RunResult, transcript: &Transcript) -> CallToolResult {
        match (run.summary.status, &self.rondo.rondo().returns, run.returned) {
            (RunStatus::Passed, None, _) => {
                CallToolResult::success(vec![ContentBlock::text(plain_summary_line(&run.summary))])
            }
            (RunStatus::Passed, Some(_), Some(returned)) => success_result(&returned.masked()),
            (RunStatus::Passed, Some(name), None) => {
                error_result(&format!("The rondo ended without setting `{}`, which it returns.", **name))
            }
            (RunStatus::Interrupted, ..) => error_result("The call was stopped."),
            _ => {
                let failures = transcript.failures().map(|(run, record)| {
                    format!("{}: {}", run.name.of_step(&record.step.name), record.message())
                });
                error_result(&failures.collect::<Vec<_>>().join("\n\n"))
            }
        }
    }
}

/// The schema of the rondo's params. Those that the operator has set with `-e` are not the caller's to change.
fn input_schema(rondo: &Rondo, command_line: &[(String, String)]) -> Json {
    let mut properties = Map::new();
    let mut required = Vec::new();
    for param in &rondo.params {
        if command_line.iter().any(|(name, _)| *name == *param.name) {
            continue;
        }
        properties.insert(param.name.value.clone(), param_schema(rondo, param));
        if param.required {
            required.push(param.name.as_str());
        }
    }
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

fn param_schema(rondo: &Rondo, param: &Param) -> Json {
    let type_name = param.type_name.as_deref().unwrap_or("string");
    let mut schema = json!({ "type": type_name });
    if let Some(description) = &param.description {
        schema["description"] = description.as_str().into();
    }
    if !rondo.is_secret(&param.name)
        && let Some(key) = rondo.keys.iter().find(|key| *key.name == *param.name)
        && let Some(Ok(default)) = key.value.fixed().map(Value::to_tree)
    {
        schema["default"] =
            if type_name == "string" && !default.is_string() { default.to_string().into() } else { default };
    }
    schema
}

fn success_result(returned: &Value) -> CallToolResult {
    let mut result = CallToolResult::success(vec![ContentBlock::text(returned.text())]);
    if returned.kind() == ValueKind::Map {
        result.structured_content = returned.to_tree().ok();
    }
    result
}

pub fn error_result(text: &str) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(mask(text))])
}
