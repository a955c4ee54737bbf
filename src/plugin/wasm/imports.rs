//! The functions that a plugin imports: the contract's `context` and `runner` interfaces.
//!
//! They convert between the contract's strings and Ocarina's values, and `host.rs` does the work.
//! An outer `Err` traps the plugin. An inner one is returned to it.

use std::time::Duration;

use tokio::sync::oneshot;
use wasmtime::format_err;

use super::bindings::{context, runner, types};
use super::host::{HostReply, HostRequest, PendingHostRequest};
use super::instance::StoreData;
use crate::base::value::{Value, shorten};
use crate::plugin::{ErrorMessage, LogLevel};

const MAX_LOG_CHARS: usize = 1 << 20;

impl StoreData {
    async fn ask_host(&mut self, request: HostRequest) -> wasmtime::Result<HostReply> {
        let (reply_sender, reply) = oneshot::channel();
        self.request_sender
            .send(PendingHostRequest { request, reply_sender })
            .map_err(|_| format_err!("the call was given up"))?;
        Ok(reply.await?)
    }

    /// Parses JSON from the plugin, and sends the request that is made from it.
    async fn ask_host_with_json(
        &mut self,
        json: String,
        make_request: impl FnOnce(Value) -> HostRequest,
    ) -> wasmtime::Result<HostReply> {
        match Value::parse(json) {
            Ok(value) => self.ask_host(make_request(value)).await,
            Err(error) => Ok(Err(format!("the plugin passed something that is not JSON: {error}"))),
        }
    }
}

fn to_wit_value(value: &Value) -> types::ValueResult {
    types::ValueResult { text: value.text().into_owned(), json: value.json().into_owned() }
}

impl types::Host for StoreData {}

impl context::Host for StoreData {
    async fn variable(&mut self, name: String) -> wasmtime::Result<Option<types::ValueResult>> {
        let value = match &self.variables {
            Some(variables) => variables.get(&name).cloned(),
            None => self.ask_host(HostRequest::Variable { name: name.clone() }).await?.unwrap_or(None),
        };
        let Some(value) = value else { return Ok(None) };
        Ok(self.secret_access.filter_variable(name, value).as_ref().map(to_wit_value))
    }

    async fn response(&mut self, field: String) -> wasmtime::Result<Option<String>> {
        let Ok(Some(value)) = self.ask_host(HostRequest::Response { field }).await? else { return Ok(None) };
        Ok(Some(self.secret_access.mask_response(value).json().into_owned()))
    }

    async fn log(&mut self, level: String, text: String) -> wasmtime::Result<()> {
        let level = match level.as_str() {
            "debug" => LogLevel::Debug,
            "warn" => LogLevel::Warn,
            _ => LogLevel::Info,
        };
        let text = shorten(&text, MAX_LOG_CHARS).into_owned();
        self.ask_host(HostRequest::Log { level, text }).await.map(drop)
    }
}

impl runner::Host for StoreData {
    async fn call_tool(
        &mut self,
        tool: String,
        args: String,
    ) -> wasmtime::Result<Result<types::ValueResult, ErrorMessage>> {
        let reply = self.ask_host_with_json(args, |args| HostRequest::CallTool { tool, args }).await?;
        Ok(reply.map(|output| to_wit_value(&output.unwrap_or(Value::NULL))))
    }

    async fn request(
        &mut self,
        method: String,
        params: String,
    ) -> wasmtime::Result<Result<String, ErrorMessage>> {
        let reply =
            self.ask_host_with_json(params, |params| HostRequest::ServerRequest { method, params }).await?;
        Ok(reply.map(|result| result.unwrap_or(Value::NULL).json().into_owned()))
    }

    async fn set_variable(
        &mut self,
        name: String,
        data: String,
    ) -> wasmtime::Result<Result<(), ErrorMessage>> {
        let reply = self.ask_host_with_json(data, |value| HostRequest::SetVariable { name, value }).await?;
        Ok(reply.map(drop))
    }

    /// The contract gives `sleep` no way to return an error, so an error traps.
    async fn sleep(&mut self, milliseconds: u64) -> wasmtime::Result<()> {
        let reply = self.ask_host(HostRequest::Sleep(Duration::from_millis(milliseconds))).await?;
        reply.map(drop).map_err(wasmtime::Error::msg)
    }
}
