//! Connects a [`ToolServer`] to the MCP server library, rmcp.

use std::sync::Arc;

use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler, ServiceExt};
use serde_json::json;

use super::http::HttpListener;
use super::stdio;
use super::streamable::StreamableServer;
use super::tool_server::ToolServer;
use crate::tools::{TOOL_LIST_TTL_MS, refuse_cursor};

const PIPE_BYTES: usize = 64 << 10;

#[derive(Clone)]
pub struct McpHandler(Arc<ToolServer>);

impl ToolServer {
    /// With no listener it serves on stdio, and returns when the client leaves.
    pub async fn serve(self: Arc<Self>, listener: Option<HttpListener>) {
        let handler = McpHandler(self);
        if let Some(listener) = listener {
            let server = Arc::new(StreamableServer::new(handler));
            match listener.serve(move |request| server.clone().handle(request)).await {}
        }
        // These are tasks, so that running calls can still reply after this future is dropped.
        let (server_end, client_end) = tokio::io::duplex(PIPE_BYTES);
        tokio::spawn(async { handler.serve(server_end).await.ok()?.waiting().await.ok() });
        tokio::spawn(stdio::relay(client_end)).await.ok();
    }
}

impl ServerHandler for McpHandler {
    /// There are only tools, but some clients ask for every list and treat a refusal as a failure.
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_tools()
            .enable_prompts()
            .enable_resources()
            .enable_completions();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("ocarina", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        request: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        refuse_cursor(request)?;
        let tools = self.0.tools.iter().map(|tool| tool.definition.clone()).collect();
        Ok(ListToolsResult::with_all_items(tools).with_ttl_ms(TOOL_LIST_TTL_MS))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = self.0.tools.iter().find(|tool| tool.definition.name == call.name);
        let tool =
            tool.ok_or_else(|| ErrorData::invalid_params(format!("there is no tool `{}`", call.name), None))?;
        Ok(self.0.call(tool, call.arguments.unwrap_or_default().into(), context.ct).await.into())
    }

    async fn read_resource(
        &self,
        read: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        Err(ErrorData::resource_not_found("there are no resources", Some(json!({ "uri": read.uri }))))
    }

    /// No log messages are sent, so any level is met.
    #[expect(deprecated, reason = "clients of the older revisions still ask")]
    async fn set_level(
        &self,
        _: SetLevelRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        Ok(())
    }
}
