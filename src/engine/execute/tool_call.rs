//! Calling a tool: the checks before the call, and reading its result.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;

use super::call::ServerCaller;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::value::Value;
use crate::engine::evaluate::CheckError;
use crate::engine::failure::{FailureKind, StepFailure};
use crate::engine::{CoverageLevel, Expectation, ToolAccess};
use crate::mcp::{RpcError, Tool, ToolResult, without_frame};
use crate::schema::fit;
use crate::syntax::{InjectedFault, OutputSource};

/// How long a request that is to be cancelled gets to reach a server over HTTP.
const HTTP_SEND_TIME: Duration = Duration::from_millis(50);

impl ServerCaller<'_, '_> {
    pub async fn call_tool(
        &mut self,
        name: &str,
        args: Value,
        expectation: Expectation,
        from: Option<OutputSource>,
    ) -> Result<Value, StepFailure> {
        let mut result = self.send_tool_call(name, args.clone(), expectation).await;
        // The server has done nothing, since the headers do not fit the tool as it is now.
        let code = self.response.error.as_ref().and_then(|error| error.get("code"));
        if result.is_err() && code.is_some_and(|code| code.text().parse() == Ok(RpcError::HEADER_MISMATCH)) {
            self.session().await?.forget_tools();
            result = Box::pin(self.send_tool_call(name, args, expectation)).await;
        }
        let (raw, tool) = result?;
        let raw = without_frame(raw);
        self.response.result = Some(raw.clone());
        self.read_tool_result(name, tool.as_deref(), raw, from).await
    }

    /// The output of a cancelled call is null.
    pub(super) async fn call_tool_with_fault(
        &mut self,
        name: &str,
        args: Value,
        expectation: Expectation,
        fault: InjectedFault,
    ) -> Result<Value, StepFailure> {
        if fault == InjectedFault::LoseReply {
            let answers = self.response.unused_answers.clone();
            // A client never sees the lost reply, whether or not it is an error.
            if let Err(failure) = self.send_tool_call(name, args.clone(), expectation).await
                && failure.kind != FailureKind::ServerError
            {
                return Err(failure);
            }
            self.response.unused_answers = answers;
            self.response.answered.clear();
            return self.call_tool(name, args, expectation, self.item.step.from).await;
        }
        let (args, tool) = self.prepare_tool_call(name, args, expectation).await?;
        let session = self.session().await?;
        let context = session.begin_call(Vec::new(), None);
        // Dropping the request cancels it. On stdio its first poll has written it already.
        let request = context.call_tool(name, &args, tool.as_deref());
        if session.is_over_http() {
            tokio::time::timeout(HTTP_SEND_TIME, request).await.ok();
        } else {
            request.now_or_never();
        }
        Ok(Value::NULL)
    }

    /// Returns the raw result, and the tool if the server lists it.
    async fn send_tool_call(
        &mut self,
        name: &str,
        args: Value,
        expectation: Expectation,
    ) -> Result<(Value, Option<Arc<Tool>>), StepFailure> {
        let (args, tool) = self.prepare_tool_call(name, args, expectation).await?;
        Ok((self.exchange(async |call| call.call_tool(name, &args, tool.as_deref()).await).await?, tool))
    }

    /// Returns the arguments to send, and the tool if the server lists it.
    async fn prepare_tool_call(
        &mut self,
        name: &str,
        args: Value,
        expectation: Expectation,
    ) -> Result<(Value, Option<Arc<Tool>>), StepFailure> {
        let listed = self.find_tool(name, expectation).await?;
        let tool = listed.as_deref();
        self.ensure_safe(name, tool)?;
        // A negative test sends its arguments as they are written, since they may be wrong on purpose.
        let args = match tool {
            Some(tool) if expectation == Expectation::Success => fit_arguments(name, &args, tool)?,
            _ => args,
        };
        self.response.tool = tool.map(|tool| tool.definition.clone());
        self.response.arguments = Some(args.clone());
        if self.run.context.options.collect_coverage && tool.is_some() {
            let level =
                if self.item.step.is_checked() { CoverageLevel::Checked } else { CoverageLevel::Called };
            self.run.servers.all()[self.server_index()?].record_call(name, level);
        }
        Ok((args, listed))
    }

    /// Returns `None` for a tool that is not listed, if the step expects the server to reject the call.
    pub(super) async fn find_tool(
        &mut self,
        name: &str,
        expectation: Expectation,
    ) -> Result<Option<Arc<Tool>>, StepFailure> {
        let listed = match self.session().await?.current_tools_with(name) {
            Some(tools) => Ok(tools),
            None => Box::pin(self.exchange(async |call| call.tools_with(name).await)).await,
        };
        let tools = match listed {
            Ok(tools) => tools,
            // An error in listing the tools is not the tool's, so a negative test must not pass on it.
            Err(failure) if failure.kind == FailureKind::ServerError => {
                let message = format!("cannot list the tools: {}", failure.message());
                return Err(StepFailure::new(
                    FailureKind::Transient,
                    Diagnostic::error(Code::ServerError, message),
                ));
            }
            Err(failure) => return Err(failure),
        };
        let tool = tools.get(name).cloned();
        if tool.is_none() && expectation != Expectation::Rejection {
            let error = Diagnostic::error(Code::NotOffered, format!("the server has no tool `{name}`"))
                .suggest(name, tools.keys().map(String::as_str));
            return Err(StepFailure::new(FailureKind::Transient, error));
        }
        Ok(tool)
    }

    fn ensure_safe(&self, name: &str, tool: Option<&Tool>) -> Result<(), Diagnostic> {
        if self.run.context.options.tool_access == ToolAccess::Any
            || self.item.step.allow_destructive
            || tool.is_some_and(|tool| tool.is_read_only)
        {
            return Ok(());
        }
        let message = format!("`--safe` refuses `{name}`, as the server does not mark it read-only");
        Err(Diagnostic::error(Code::UnsafeCall, message)
            .help("add `allow_destructive: true` to the step to call it anyway"))
    }

    async fn read_tool_result(
        &mut self,
        name: &str,
        tool: Option<&Tool>,
        raw: Value,
        from: Option<OutputSource>,
    ) -> Result<Value, StepFailure> {
        let result = ToolResult::read(&raw)?;
        let default_output = result.output();
        if !result.is_error
            && let Some(tool) = tool
        {
            self.check_output_schema(name, tool, &result).await?;
        }
        let output = match from {
            None => Some(default_output.clone()),
            Some(OutputSource::Text) => Some(result.text().into_output()),
            Some(OutputSource::Structured) => result.structured,
            // An error is explained in its text.
            Some(OutputSource::Blocks) if result.is_error => None,
            Some(OutputSource::Blocks) => Some(result.block_list()),
            Some(OutputSource::Raw) => Some(raw),
        };
        let marked = "gave what `error_if` marks as an error";
        let error = if result.is_error {
            Some(("reported an error", &default_output))
        } else if self.matches_error_if(&default_output).await? {
            Some((marked, &default_output))
        } else if let (Some(OutputSource::Text), Some(text)) = (from, &output)
            && self.matches_error_if(text).await?
        {
            Some((marked, text))
        } else {
            None
        };
        if let Some((what_it_did, shown)) = error {
            self.response.is_error = true;
            let message = format!("`{name}` {what_it_did}: {}", shown.brief_text());
            return Err(StepFailure::server_error(message, output.unwrap_or(default_output)));
        }
        output.ok_or_else(|| {
            let error = Diagnostic::error(Code::NoMatch, "the result has no structured content");
            error.note("received", default_output.text()).into()
        })
    }

    /// A result that breaks its tool's schema gets a warning, and fails a strict run.
    async fn check_output_schema(
        &mut self,
        name: &str,
        tool: &Tool,
        result: &ToolResult,
    ) -> Result<(), StepFailure> {
        let Some(violation) = tool.output_violation(result.structured.as_ref()) else { return Ok(()) };
        if result.structured.is_none() && !self.session().await?.revision().has_structured_content() {
            return Ok(());
        }
        let message = format!("`{name}` {violation}");
        if self.run.program.is_strict {
            return Err(Diagnostic::error(Code::ProtocolError, message)
                .note("received", result.output().text())
                .into());
        }
        self.run.context.report(
            &Diagnostic::warning(Code::ProtocolError, message).at(&self.item.step.syntax.action_span),
        );
        Ok(())
    }

    async fn matches_error_if(&self, output: &Value) -> Result<bool, Diagnostic> {
        let evaluator =
            self.run.evaluator(&self.item.path, &self.run.initial_variables).with_response(self.response);
        for group in self.run.program.rondo.servers[self.server_index()?].error_if.iter() {
            let errors = Box::pin(evaluator.run_group(group, output)).await;
            // One failed check means that the group does not match, even if another could not be made.
            if errors.iter().any(|error| matches!(error, CheckError::Failed(_))) {
                continue;
            }
            return match errors.into_iter().next() {
                Some(error) => Err(error.into_diagnostic()),
                None => Ok(true),
            };
        }
        Ok(false)
    }
}

/// Checks that the required arguments are there, and converts all arguments to the types in the tool's schema.
fn fit_arguments(name: &str, args: &Value, tool: &Tool) -> Result<Value, Diagnostic> {
    let required = tool.required_arguments().iter().map(String::as_str);
    let missing: Vec<&str> = required.filter(|argument| args.get(argument).is_none()).collect();
    if missing.is_empty() {
        return Ok(fit(args, &tool.input_schema));
    }
    let plural = if missing.len() > 1 { "s" } else { "" };
    let message = format!("`{name}` needs the argument{plural} `{}`", missing.join("`, `"));
    let mut error = Diagnostic::error(Code::InvalidArguments, message);

    // An argument that the tool does not know is probably the missing one, misspelt.
    let given = args.fields().unwrap_or_default();
    let unknown: Vec<&str> = given
        .keys()
        .map(String::as_str)
        .filter(|key| tool.input_schema["properties"].get(key).is_none())
        .collect();
    if !unknown.is_empty() {
        error = error.help(format!("it has no argument `{}`", unknown.join("` or `")));
    }
    Err(error)
}
