//! What a plugin can ask of its caller. These traits mirror the imports in `wit/plugin.wit`.

use async_trait::async_trait;

use crate::base::value::{Value, Variables};

/// An error that goes to or comes from a plugin. The contract's `message` type is plain text.
pub type ErrorMessage = String;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogLevel {
    Debug,
    Info,
    Warn,
}

/// The contract's `context` interface, which every call into a plugin can use.
pub trait PluginContext: Send + Sync {
    fn variables(&self) -> Variables;
    /// One field of the current step's response.
    fn response(&self, field: &str) -> Option<Value>;
    fn log(&self, level: LogLevel, text: String);
}

/// The contract's `runner` interface, which a plugin can use only while it runs a step.
#[async_trait]
pub trait Runner: PluginContext {
    async fn call_tool(&mut self, tool: &str, args: Value) -> Result<Value, ErrorMessage>;
    async fn request(&mut self, method: &str, params: Value) -> Result<Value, ErrorMessage>;
    fn set_variable(&mut self, name: &str, value: Value) -> Result<(), ErrorMessage>;
}

/// The context for a call outside any step. It has no variables and no response, and drops the log.
pub struct EmptyContext;

impl PluginContext for EmptyContext {
    fn variables(&self) -> Variables {
        Variables::default()
    }

    fn response(&self, _field: &str) -> Option<Value> {
        None
    }

    fn log(&self, _level: LogLevel, _text: String) {}
}
