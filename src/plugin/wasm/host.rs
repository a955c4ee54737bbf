//! The requests that a running plugin makes, and the host that answers them.
//!
//! A wasmtime store must own its data, but the engine only lends its response and its servers to a call.
//! So an imported function sends a [`HostRequest`] on a channel to the code that made the call, and
//! that code answers it with a [`CallHost`].

use std::time::Duration;

use tokio::sync::oneshot;

use crate::base::value::Value;
use crate::plugin::{ErrorMessage, LogLevel, PluginContext, Runner};

/// A call of one of the functions in the contract's `context` and `runner` interfaces.
pub enum HostRequest {
    Variable { name: String },
    Response { field: String },
    Log { level: LogLevel, text: String },
    CallTool { tool: String, args: Value },
    ServerRequest { method: String, params: Value },
    SetVariable { name: String, value: Value },
    Sleep(Duration),
}

/// The value is `None` if what was looked up does not exist, or if the function returns nothing.
pub type HostReply = Result<Option<Value>, ErrorMessage>;

/// A request on the channel, with the way back to the plugin that waits for the reply.
pub struct PendingHostRequest {
    pub request: HostRequest,
    pub reply_sender: oneshot::Sender<HostReply>,
}

/// What answers a plugin's requests during one call.
pub enum CallHost<'a> {
    /// For every call but a step's. The plugin can only read and log.
    ReadOnly(&'a dyn PluginContext),
    Step(&'a mut dyn Runner),
}

impl CallHost<'_> {
    pub fn context(&self) -> &dyn PluginContext {
        match self {
            Self::ReadOnly(context) => *context,
            Self::Step(runner) => &**runner,
        }
    }

    fn runner(&mut self) -> Result<&mut dyn Runner, ErrorMessage> {
        match self {
            Self::ReadOnly(_) => Err("the `runner` functions work only while a step runs".into()),
            Self::Step(runner) => Ok(&mut **runner),
        }
    }

    /// Whether answering this request means waiting for a server or a timer.
    pub fn waits_for(&self, request: &HostRequest) -> bool {
        matches!(self, Self::Step(_))
            && matches!(
                request,
                HostRequest::Sleep(_) | HostRequest::CallTool { .. } | HostRequest::ServerRequest { .. }
            )
    }

    pub async fn answer(&mut self, request: HostRequest) -> HostReply {
        match request {
            HostRequest::Variable { name } => Ok(self.context().variables().get(&name).cloned()),
            HostRequest::Response { field } => Ok(self.context().response(&field)),
            HostRequest::Log { level, text } => {
                self.context().log(level, text);
                Ok(None)
            }
            HostRequest::CallTool { tool, args } => self.runner()?.call_tool(&tool, args).await.map(Some),
            HostRequest::ServerRequest { method, params } => {
                self.runner()?.request(&method, params).await.map(Some)
            }
            HostRequest::SetVariable { name, value } => {
                self.runner()?.set_variable(&name, value)?;
                Ok(None)
            }
            HostRequest::Sleep(duration) => {
                // Sleeping needs no runner, but only a step may do it.
                self.runner()?;
                tokio::time::sleep(duration).await;
                Ok(None)
            }
        }
    }
}
