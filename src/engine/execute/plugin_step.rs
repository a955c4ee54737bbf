use async_trait::async_trait;

use super::call::Caller;
use super::checks::Expectation;
use super::failure::{Cause, Failure};
use super::scope::Scope;
use crate::base::value::{self, Value};
use crate::plugin::{LogLevel, PluginContext, Runner, WordKind};
use crate::syntax::PluginUse;

/// A step of a plugin's own kind, while it runs.
pub struct PluginStep<'a> {
    caller: Caller<'a>,
    scope: &'a mut Scope,
    /// The plugin gets only a message, but the run needs to know what sort of failure it was.
    last_failure: Option<Failure>,
}

impl<'a> PluginStep<'a> {
    pub async fn run(used: &PluginUse, caller: Caller<'a>, scope: &'a mut Scope) -> Result<Value, Failure> {
        let engine = caller.engine;
        let config = engine.evaluator(scope, None).configure(WordKind::Step, used).await?.1;
        let provision = engine.stage.registry.find(WordKind::Step, &used.name)?;
        let mut step = Self { caller, scope, last_failure: None };
        let outcome =
            engine.stage.sandbox.run(&provision, &config, &mut step).await.map_err(|error| error.diagnostic);
        // The step's time is the plugin's whole run, not its last request.
        step.caller.response.duration = None;
        match (outcome, step.last_failure) {
            (Ok(output), _) => {
                step.caller.response.is_error = false;
                Ok(output.into_output())
            }
            // A plugin that passes the failure on, maybe with words of its own, keeps its sort.
            (Err(error), Some(failure)) if error.message.contains(failure.message()) => {
                Err(failure.reworded(error.message))
            }
            (Err(error), Some(Failure { cause: Cause::Unreachable, .. })) => {
                Err(Failure::new(Cause::Unreachable, error))
            }
            (Err(error), _) => Err(Failure::new(Cause::Transient, error)),
        }
    }

    fn remember(&mut self, outcome: Result<Value, Failure>) -> Result<Value, String> {
        self.last_failure = outcome.as_ref().err().cloned();
        outcome.map_err(|failure| failure.message().to_owned())
    }
}

impl PluginContext for PluginStep<'_> {
    fn variables(&self) -> Scope {
        self.scope.clone()
    }

    fn response(&self, field: &str) -> Option<Value> {
        self.caller.engine.evaluator(self.scope, Some(self.caller.response)).response(field)
    }

    fn log(&self, level: LogLevel, text: String) {
        self.caller.engine.evaluator(self.scope, None).log(level, text);
    }
}

#[async_trait]
impl Runner for PluginStep<'_> {
    async fn call_tool(&mut self, tool: &str, args: Value) -> Result<Value, String> {
        if args.kind() != value::ValueKind::Map {
            return Err(format!("a tool's arguments are a map, not {}", args.kind()));
        }
        let outcome = self.caller.tool(tool, args, Expectation::Success, None).await;
        self.remember(outcome)
    }

    async fn request(&mut self, method: &str, params: Value) -> Result<Value, String> {
        // A tool call this way would get round `--safe`.
        if matches!(method, "tools/call" | "initialize" | "server/discover")
            || method.starts_with("notifications/")
        {
            return Err(format!("`{method}` cannot be sent as a plain request"));
        }
        let fields =
            params.fields().ok_or_else(|| format!("a request's params are a map, not {}", params.kind()))?;
        self.caller.response.arguments = Some(params);
        let outcome = self.caller.request(method, fields).await;
        self.remember(outcome)
    }

    fn set_variable(&mut self, name: &str, value: Value) -> Result<(), String> {
        value::validate_variable_name(name).map_err(|error| error.message)?;
        self.caller.engine.set(self.scope, name.to_owned(), value);
        Ok(())
    }
}
