//! The actions that are requests to a server.

use std::time::Duration;

use super::checks::{Expectation, Unmet};
use super::event::Event;
use super::failure::{Cause, Failure};
use super::frame::Frame;
use super::response::Response;
use super::scope::Scope;
use super::{CoverageLevel, Engine};
use crate::base::diagnostic::{Code, Diagnostic, Span};
use crate::base::sync::lock;
use crate::base::value::{Fields, Value, fields};
use crate::mcp::{self, CallContext, Tool, ToolResult, resource_text};
use crate::schema::fit;
use crate::syntax::{Call, CallKind, OutputSource};

/// For each request of a step that has no `timeout`.
const PATIENCE: Duration = Duration::from_secs(5 * 60);

/// A step's way to its server.
pub struct Caller<'a> {
    pub engine: &'a Engine<'a>,
    pub frame: Frame<'a>,
    pub response: &'a mut Response,
}

impl<'a> Caller<'a> {
    pub async fn call(
        &mut self,
        call: &Call,
        scope: &Scope,
        expectation: Expectation,
    ) -> Result<Value, Failure> {
        let evaluator = self.engine.evaluator(scope, None);
        let target = evaluator.text(&call.target).await?;
        let args = evaluator.map("args", call.args.as_ref()).await?;
        let result = match call.kind {
            CallKind::Tool => return self.tool(&target, args.into(), expectation, call.from).await,
            CallKind::ListTools => {
                return self.ask(async |call| call.list_tools().await).await.map(Value::from_iter);
            }
            CallKind::ListPrompts => {
                return self.ask(async |call| call.list_prompts().await).await.map(Value::from_iter);
            }
            CallKind::ListResources => return self.resource_uris(&target, &call.target.span).await,
            CallKind::Resource => {
                self.request("resources/read", fields([("uri", Value::string(target))])).await?
            }
            CallKind::Prompt => {
                let texts: Fields = args
                    .into_iter()
                    .map(|(name, value)| (name, Value::string(value.text().into_owned())))
                    .collect();
                let arguments = self.response.arguments.insert(texts.into()).clone();
                self.request(
                    "prompts/get",
                    fields([("name", Value::string(target)), ("arguments", arguments)]),
                )
                .await?
            }
        };
        match (call.from, call.kind) {
            (Some(OutputSource::Raw), _) => Ok(result),
            (_, CallKind::Resource) => Ok(resource_text(&result)?),
            _ => result.get("messages").ok_or_else(|| {
                Diagnostic::error(
                    Code::InvalidValue,
                    format!("the server's reply has no `messages`: {}", result.brief()),
                )
                .into()
            }),
        }
    }

    pub async fn request(&mut self, method: &str, params: Fields) -> Result<Value, Failure> {
        let result = self.ask(async |call| call.request(method, params).await).await?;
        Ok(self.response.result.insert(result).clone())
    }

    pub async fn tool(
        &mut self,
        name: &str,
        args: Value,
        expectation: Expectation,
        from: Option<OutputSource>,
    ) -> Result<Value, Failure> {
        // An error in listing is not the tool's, so no negative test may pass on it.
        let tools =
            self.ask(async |call| call.tools_with(name).await).await.map_err(|failure| {
                match failure.cause {
                    Cause::Answered => Failure::new(
                        Cause::Transient,
                        Diagnostic::error(
                            Code::InvalidValue,
                            format!("cannot list the tools: {}", failure.message()),
                        ),
                    ),
                    _ => failure,
                }
            })?;
        let tool = tools.get(name).map(|tool| &**tool);
        if tool.is_none() && expectation != Expectation::Rejection {
            let unlisted = Diagnostic::error(Code::InvalidValue, format!("the server has no tool `{name}`"))
                .suggest(name, tools.keys().map(String::as_str));
            return Err(Failure::new(Cause::Transient, unlisted));
        }
        self.refuse_unsafe(name, tool)?;
        let args = match tool.filter(|_| expectation == Expectation::Success) {
            Some(tool) => fitted(name, &args, tool)?,
            None => args,
        };
        self.response.tool = tool.map(|tool| tool.definition.clone());
        self.response.arguments = Some(args.clone());

        if self.engine.stage.options.coverage && tool.is_some() {
            let covered = if self.frame.is_checked { CoverageLevel::Checked } else { CoverageLevel::Called };
            lock(&self.engine.band.servers[self.frame.server].called).raise(name, covered);
        }
        let raw = self.ask(async |call| call.call_tool(name, &args, tool).await).await?;
        let result = ToolResult::read(self.response.result.insert(raw.clone()))?;
        let usual = result.output();
        let error =
            if result.is_error { Some("reported an error") } else { self.marked_as_error(&usual).await? };
        let output = match from {
            None => Some(usual.clone()),
            Some(OutputSource::Text) => Some(result.text().into_output()),
            Some(OutputSource::Structured) => result.structured,
            Some(OutputSource::Raw) => Some(raw),
        };
        if let Some(error) = error {
            self.response.is_error = true;
            return Err(Failure::answered(
                format!("`{name}` {error}: {}", usual.brief_text()),
                output.unwrap_or(usual),
            ));
        }
        output.ok_or_else(|| {
            Diagnostic::error(Code::InvalidValue, "the result has no structured content")
                .note("received", usual.text())
                .into()
        })
    }

    fn refuse_unsafe(&self, name: &str, tool: Option<&Tool>) -> Result<(), Diagnostic> {
        if !self.engine.stage.options.safe
            || self.frame.allow_destructive
            || tool.is_some_and(|tool| tool.is_read_only)
        {
            return Ok(());
        }
        Err(Diagnostic::error(
            Code::InvalidValue,
            format!("`--safe` refuses `{name}`, as the server does not mark it read-only"),
        )
        .help("add `allow_destructive: true` to the step to call it anyway"))
    }

    async fn marked_as_error(&self, output: &Value) -> Result<Option<&'static str>, Diagnostic> {
        let evaluator = self.engine.evaluator(&self.engine.band.keys, Some(self.response));
        for group in &self.engine.rondo.servers[self.frame.server].error_if {
            let unmet = evaluator.unmet(group, output).await;
            // One check that fails settles it, even beside one that could not be made.
            match (unmet.iter().any(|unmet| matches!(unmet, Unmet::Failed(_))), unmet.into_iter().next()) {
                (_, None) => return Ok(Some("gave what `error_if` marks as an error")),
                (false, Some(Unmet::Broken(fault))) => return Err(fault),
                _ => {}
            }
        }
        Ok(None)
    }

    async fn resource_uris(&mut self, prefix: &str, span: &Span) -> Result<Value, Failure> {
        let listed = self.ask(async |call| call.list_resources().await).await?;
        let uris: Vec<Value> = listed.iter().filter_map(|resource| resource.get("uri")).collect();
        let matching: Vec<Value> =
            uris.iter().filter(|uri| prefix == "*" || uri.text().starts_with(prefix)).cloned().collect();
        if matching.is_empty() && !uris.is_empty() {
            let warning =
                Diagnostic::warning(Code::InvalidValue, format!("no resource's URI starts with `{prefix}`"))
                    .at(span);
            let warning = warning
                .note("listed", Value::from_iter(uris).text())
                .help("`list_resources: true` lists them all");
            self.engine.emit(&Event::Diagnostic(&warning));
        }
        Ok(matching.into_iter().collect())
    }

    /// Starts the server if need be, and notes the facts of the exchange.
    async fn ask<T>(
        &mut self,
        exchange: impl AsyncFnOnce(&CallContext) -> Result<T, mcp::McpError>,
    ) -> Result<T, Failure> {
        let engine = self.engine;
        let server = engine.band.servers.get(self.frame.server).ok_or_else(|| {
            Diagnostic::error(Code::InvalidValue, "this step needs a server, and the rondo names none")
        })?;
        self.response.server = Some(self.frame.server);
        let session = server.session(engine).await?;
        self.response.identity = Some(session.identity().clone());

        let call = session.begin_call(std::mem::take(&mut self.response.answers), None);
        let started = engine.clock.now();
        let outcome = tokio::select! {
            biased;
            outcome = exchange(&call) => outcome,
            () = tokio::time::sleep(PATIENCE), if self.frame.deadline.is_none() => {
                let silence = Diagnostic::error(Code::InvalidValue, "no reply came within 5m").help("a `timeout` on the step sets another limit");
                return Err(Failure::new(Cause::Transient, silence));
            }
        };
        self.response.duration = Some(engine.clock.now() - started);
        let record = call.finish();
        self.response.notifications = record.notifications;
        self.response.answers = record.unused_answers;
        self.response.error =
            outcome.as_ref().err().and_then(mcp::McpError::as_rpc).map(|error| error.raw.clone());
        self.response.is_error = self.response.error.is_some();
        Ok(outcome?)
    }
}

fn fitted(name: &str, args: &Value, tool: &Tool) -> Result<Value, Diagnostic> {
    let missing: Vec<&str> = tool
        .required_arguments()
        .iter()
        .map(String::as_str)
        .filter(|required| args.get(required).is_none())
        .collect();
    if missing.is_empty() {
        return Ok(fit(args, &tool.input_schema));
    }
    let plural = if missing.len() > 1 { "s" } else { "" };
    let failure = Diagnostic::error(
        Code::InvalidValue,
        format!("`{name}` needs the argument{plural} `{}`", missing.join("`, `")),
    );
    let given = args.fields().unwrap_or_default();
    let unknown: Vec<&str> = given
        .keys()
        .map(String::as_str)
        .filter(|key| tool.input_schema["properties"].get(key).is_none())
        .collect();
    Err(if unknown.is_empty() {
        failure
    } else {
        failure.help(format!("it has no argument `{}`", unknown.join("` or `")))
    })
}
