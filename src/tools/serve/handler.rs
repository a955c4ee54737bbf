//! Connects a [`ToolServer`] to the MCP server library, rmcp.

use std::sync::Arc;

use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{RoleServer, ServerHandler, ServiceExt};
use serde_json::json;

use super::guard::MAX_BODY_BYTES;
use super::http::HttpListener;
use super::tool_server::ToolServer;

#[derive(Clone)]
struct McpHandler(Arc<ToolServer>);

impl ToolServer {
    /// With no listener it serves on stdio, and returns when the client leaves.
    pub async fn serve(self: Arc<Self>, listener: Option<HttpListener>) {
        let handler = McpHandler(self);
        let Some(listener) = listener else {
            // It is a task, so that running calls can still reply after this future is dropped.
            let session = tokio::spawn(async {
                handler.serve(rmcp::transport::stdio()).await.ok()?.waiting().await.ok()
            });
            session.await.ok();
            return;
        };
        // The listener's guard checks Host and Origin, also for addresses that rmcp could not know of.
        let mut config = StreamableHttpServerConfig::default().disable_allowed_hosts();
        config.json_response = true;
        config.max_request_body_bytes = MAX_BODY_BYTES;
        let sessions = Arc::new(LocalSessionManager::default());
        let service = Arc::new(StreamableHttpService::new(move || Ok(handler.clone()), sessions, config));
        let handle = move |request| {
            let service = service.clone();
            async move { service.handle(request).await }
        };
        listener.serve(handle).await;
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
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.0.tools.iter().map(|tool| tool.definition.clone()).collect()))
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
