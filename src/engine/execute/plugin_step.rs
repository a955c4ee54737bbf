//! Running a step whose kind a plugin provides, and serving what the plugin asks for meanwhile.

use async_trait::async_trait;

use super::call::ServerCaller;
use crate::base::value::{Value, ValueKind, Variables, validate_variable_name};
use crate::engine::Expectation;
use crate::engine::evaluate::{Evaluator, set_variable};
use crate::engine::failure::{FailureKind, StepFailure};
use crate::plugin::{ErrorMessage, LogLevel, PluginContext, Runner};
use crate::syntax::PluginUse;

struct PluginStepRunner<'c, 'a> {
    caller: ServerCaller<'c, 'a>,
    variables: &'c mut Variables,
    /// The failure of the plugin's latest request. The plugin gets only its message, but `retry` and
    /// negative tests need its kind.
    last_failure: Option<StepFailure>,
}

pub async fn run_plugin_step<'c>(
    plugin_use: &PluginUse,
    caller: ServerCaller<'c, '_>,
    variables: &'c mut Variables,
) -> Result<Value, StepFailure> {
    let run = caller.run;
    let (step_kind, config) = run.evaluator(&caller.item.path, variables).configure(plugin_use).await?;
    let step_kind = step_kind.clone();
    let mut runner = PluginStepRunner { caller, variables, last_failure: None };
    let result = run.context.sandbox.run(&step_kind, &config, &mut runner).await;
    // The step's duration is that of the whole plugin call, not of its last request.
    runner.caller.response.duration = None;

    let error = match result {
        Ok(output) => {
            runner.caller.response.is_error = false;
            return Ok(output.into_output());
        }
        Err(error) => error.diagnostic,
    };
    Err(match runner.last_failure {
        // The plugin has passed the failure on, maybe with words of its own, so it keeps its kind.
        Some(failure) if error.message.contains(failure.message()) => failure.with_message(error.message),
        Some(failure) if failure.kind == FailureKind::Unreachable => StepFailure::new(failure.kind, error),
        _ => StepFailure::new(FailureKind::Transient, error),
    })
}

impl PluginStepRunner<'_, '_> {
    fn evaluator(&self) -> Evaluator<'_> {
        self.caller.run.evaluator(&self.caller.item.path, self.variables).with_response(self.caller.response)
    }

    fn reply_to_plugin(&mut self, result: Result<Value, StepFailure>) -> Result<Value, ErrorMessage> {
        self.last_failure = result.as_ref().err().cloned();
        result.map_err(|failure| failure.message().to_owned())
    }
}

impl PluginContext for PluginStepRunner<'_, '_> {
    fn variables(&self) -> Variables {
        self.variables.clone()
    }

    fn response(&self, field: &str) -> Option<Value> {
        self.evaluator().response(field)
    }

    fn log(&self, level: LogLevel, text: String) {
        self.evaluator().log(level, text);
    }
}

#[async_trait]
impl Runner for PluginStepRunner<'_, '_> {
    async fn call_tool(&mut self, tool: &str, args: Value) -> Result<Value, ErrorMessage> {
        if args.kind() != ValueKind::Map {
            return Err(format!("a tool's arguments are a map, not {}", args.kind()));
        }
        let result = self.caller.call_tool(tool, args, Expectation::Success, None).await;
        self.reply_to_plugin(result)
    }

    async fn request(&mut self, method: &str, params: Value) -> Result<Value, ErrorMessage> {
        // A tool call sent this way would bypass `--safe`, and the others belong to the session.
        if matches!(method, "tools/call" | "initialize" | "server/discover")
            || method.starts_with("notifications/")
        {
            return Err(format!("`{method}` cannot be sent as a plain request"));
        }
        let fields =
            params.fields().ok_or_else(|| format!("a request's params are a map, not {}", params.kind()))?;
        self.caller.response.arguments = Some(params);
        let result = self.caller.request(method, fields).await;
        self.reply_to_plugin(result)
    }

    fn set_variable(&mut self, name: &str, value: Value) -> Result<(), ErrorMessage> {
        validate_variable_name(name).map_err(|error| error.message)?;
        set_variable(&self.caller.run.program.rondo, self.variables, name, value);
        Ok(())
    }
}
