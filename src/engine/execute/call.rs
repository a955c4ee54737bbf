//! The actions that are requests to a server. Tools have a file of their own, `tool_call`.

use std::sync::Arc;
use std::time::Duration;

use futures::future::join;

use super::clock::Clock;
use super::limits::Deadline;
use super::{ActiveStep, Run};
use crate::base::diagnostic::{Code, Diagnostic, Span};
use crate::base::sync::lock;
use crate::base::value::{Fields, Value, Variables, fields};
use crate::engine::failure::{FailureKind, StepFailure};
use crate::engine::response::StepResponse;
use crate::engine::{Event, Expectation};
use crate::mcp::{CallContext, McpError, ProgressObserver, Session, resource_text};
use crate::syntax::{Call, CallKind, OutputSource};

/// The limit for each request of a step that has no `timeout`.
pub(super) const DEFAULT_REQUEST_TIMEOUT: Duration = Duration::from_secs(5 * 60);

/// Sends the requests of one attempt to the step's server, and notes in `response` what happened.
pub struct ServerCaller<'c, 'a> {
    pub run: &'c Run<'a>,
    pub clock: &'c Clock,
    pub item: &'c ActiveStep<'a>,
    pub deadline: Option<Deadline>,
    pub response: &'c mut StepResponse,
    /// The arguments of one case of `generate`.
    pub generated: Option<Value>,
}

impl<'c> ServerCaller<'c, '_> {
    /// Makes the step's call, and returns its output.
    pub async fn call(
        &mut self,
        call: &Call,
        target: &Result<String, Diagnostic>,
        variables: &Variables,
        expectation: Expectation,
    ) -> Result<Value, StepFailure> {
        let target = target.as_deref().map_err(Diagnostic::clone)?;
        if let Some(arguments) = self.generated.take() {
            return Box::pin(self.call_tool(target, arguments, expectation, self.item.step.from)).await;
        }
        let key = if call.kind == CallKind::WaitFor { "params" } else { "args" };
        // The `args` of a resource are in its URI already.
        let written = call.args.as_ref().filter(|_| !call.kind.names_resource());
        let args = self.run.evaluator(&self.item.path, variables).fields(key, written).await?;
        if let Some(pages) = &call.pages {
            return Box::pin(self.call_for_each_page(target, args, pages, variables, expectation)).await;
        }
        if let Some(fault) = call.fault {
            return Box::pin(self.call_tool_with_fault(target, args.into(), expectation, fault)).await;
        }
        match call.kind {
            CallKind::Tool => self.call_tool(target, args.into(), expectation, self.item.step.from).await,
            CallKind::Resource => Box::pin(self.read_resource(target, call.from)).await,
            CallKind::Prompt => Box::pin(self.get_prompt(target, args, call.from)).await,
            CallKind::ListTools => {
                Box::pin(self.exchange(async |call| call.list_tools().await)).await.map(Value::from_iter)
            }
            CallKind::ListPrompts => {
                Box::pin(self.exchange(async |call| call.list_prompts().await)).await.map(Value::from_iter)
            }
            CallKind::ListResources => Box::pin(self.list_resource_uris(target, &call.target.span)).await,
            CallKind::Subscribe => {
                Box::pin(self.exchange(async |call| call.subscribe(target).await)).await?;
                Ok(Value::string(target))
            }
            CallKind::Unsubscribe => {
                Box::pin(self.exchange(async |call| call.unsubscribe(target).await)).await?;
                Ok(Value::string(target))
            }
            CallKind::WaitFor => Box::pin(self.wait_for(target, args)).await,
        }
    }

    /// Sends any request, and returns its whole result.
    pub async fn request(&mut self, method: &str, params: Fields) -> Result<Value, StepFailure> {
        let result = self.exchange(async |call| call.request(method, params).await).await?;
        self.response.result = Some(result.clone());
        Ok(result)
    }

    async fn read_resource(&mut self, uri: &str, from: Option<OutputSource>) -> Result<Value, StepFailure> {
        let result = self.request("resources/read", fields([("uri", Value::string(uri))])).await?;
        if from == Some(OutputSource::Raw) { Ok(result) } else { Ok(resource_text(&result)?) }
    }

    async fn get_prompt(
        &mut self,
        name: &str,
        args: Fields,
        from: Option<OutputSource>,
    ) -> Result<Value, StepFailure> {
        // The protocol allows only strings as a prompt's arguments.
        let texts: Fields =
            args.into_iter().map(|(name, value)| (name, Value::string(value.text().into_owned()))).collect();
        let arguments = Value::from(texts);
        self.response.arguments = Some(arguments.clone());
        let result = self
            .request("prompts/get", fields([("name", Value::string(name)), ("arguments", arguments)]))
            .await?;
        if from == Some(OutputSource::Raw) {
            return Ok(result);
        }
        result.get("messages").ok_or_else(|| {
            let message = format!("the server's reply has no `messages`: {}", result.brief());
            Diagnostic::error(Code::ProtocolError, message).into()
        })
    }

    async fn list_resource_uris(&mut self, prefix: &str, span: &Span) -> Result<Value, StepFailure> {
        let resources = self.exchange(async |call| call.list_resources().await).await?;
        let uris: Vec<Value> = resources.iter().filter_map(|resource| resource.get("uri")).collect();
        let matching: Vec<Value> =
            uris.iter().filter(|uri| prefix == "*" || uri.text().starts_with(prefix)).cloned().collect();
        if matching.is_empty() && !uris.is_empty() {
            let warning =
                Diagnostic::warning(Code::NoMatch, format!("no resource's URI starts with `{prefix}`"))
                    .at(span)
                    .note("listed", Value::from_iter(uris).text())
                    .help("`list_resources: true` lists them all");
            self.run.context.report(&warning);
        }
        Ok(matching.into_iter().collect())
    }

    /// Runs `send` in a new call context, which gives the server the step's answers.
    pub(super) async fn exchange<T>(
        &mut self,
        send: impl AsyncFnOnce(&CallContext) -> Result<T, McpError>,
    ) -> Result<T, StepFailure> {
        let session = self.session().await?;

        let answers = std::mem::take(&mut self.response.unused_answers);
        let mut _turn = None;
        if !answers.is_empty() {
            let _pause = self.clock.pause();
            _turn = session.wait_for_turn_to_answer().await;
        }
        let call = session.begin_call(answers, Some(self.progress_observer()));
        if let Some(ask_user) = &self.run.context.options.ask_user {
            call.set_ask_user(ask_user);
        }
        let started = self.clock.now();
        let result = tokio::select! {
            biased;
            result = send(&call) => result,
            () = tokio::time::sleep(DEFAULT_REQUEST_TIMEOUT), if self.deadline.is_none() => {
                let error = Diagnostic::error(Code::Timeout, "no reply came within 5m")
                    .help("a `timeout` on the step sets another limit");
                return Err(StepFailure::new(FailureKind::Transient, error));
            }
        };
        self.response.duration = Some(self.clock.now() - started);
        let record = call.finish();
        self.response.notifications = record.notifications.kept;
        self.response.unused_answers = record.unused_answers;
        self.response.answered.extend(record.answered);
        self.response.http_status = record.http_status;
        self.response.error = result.as_ref().err().and_then(McpError::as_rpc).map(|error| error.raw.clone());
        self.response.is_error = self.response.error.is_some();
        let result = result.map_err(StepFailure::from);
        if let Err(failure) = &result
            && let [miss @ Diagnostic { code: Code::ReplayMiss, .. }] = failure.diagnostics.as_slice()
        {
            lock(&self.run.replay_misses)
                .entry(&self.item.step.syntax.span)
                .or_insert((self.item.step, miss.clone()));
        }
        result
    }

    pub(super) fn server_index(&self) -> Result<usize, Diagnostic> {
        let no_server =
            || Diagnostic::error(Code::UnknownServer, "this step needs a server, and the rondo names none");
        self.item.step.server.ok_or_else(no_server)
    }

    /// Starts the server if it is not running yet.
    pub(super) async fn session(&mut self) -> Result<&'c Session, StepFailure> {
        let index = self.server_index()?;
        self.response.server = Some(index);
        let server = &self.run.servers.all()[index];
        server.report_to(self.run.context);
        let session = match server.running_session() {
            Some(session) if self.run.plugins_loaded.initialized() => session,
            _ => {
                // A server has its own `startup_timeout`, so its start does not count towards the step's time.
                let _pause = self.clock.pause();
                let start = server.start(self.run.context, &self.item.path);
                Box::pin(join(start, self.run.load_plugins())).await.0?
            }
        };
        self.response.identity.get_or_insert_with(|| session.identity().clone());
        self.response.stderr_start.get_or_insert_with(|| server.stderr_position());
        Ok(session)
    }

    fn progress_observer(&self) -> ProgressObserver {
        let events = self.run.context.events.clone();
        let path = self.item.path.clone();
        Arc::new(move |text| events(&Event::Progress { path: &path, text }))
    }
}
