//! The toolbox as an MCP server, on rmcp.

use std::sync::Arc;

use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{RoleServer, ServerHandler, ServiceExt};
use serde_json::json;

use super::guard::MAX_BODY_BYTES;
use super::http::HttpListener;
use super::toolbox::Toolbox;

type Context = RequestContext<RoleServer>;

#[derive(Clone, Copy)]
struct Handler(&'static Toolbox);

impl Toolbox {
    /// It ends when a client on stdio leaves.
    pub async fn serve(&'static self, door: Option<HttpListener>) {
        let Some(door) = door else {
            // In a task, so that the calls that are under way can still reply once this is dropped.
            let session = tokio::spawn(async {
                Handler(self).serve(rmcp::transport::stdio()).await.ok()?.waiting().await.ok()
            });
            return drop(session.await);
        };
        // The door has checked Host and Origin, also for addresses that rmcp could not know of.
        let mut config = StreamableHttpServerConfig::default().disable_allowed_hosts();
        (config.json_response, config.max_request_body_bytes) = (true, MAX_BODY_BYTES);
        let service = Arc::new(StreamableHttpService::new(
            move || Ok(Handler(self)),
            Arc::new(LocalSessionManager::default()),
            config,
        ));
        door.serve(move |request| {
            let service = service.clone();
            async move { service.handle(request).await }
        })
        .await;
    }
}

impl ServerHandler for Handler {
    /// Beside tools there is nothing, but some clients ask for every list and take a refusal for a fault.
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
        _: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.0.tools.iter().map(|tool| tool.definition.clone()).collect()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = self.0.tools.iter().find(|tool| tool.definition.name == call.name);
        let tool =
            tool.ok_or_else(|| ErrorData::invalid_params(format!("there is no tool `{}`", call.name), None))?;
        Ok(self.0.call(tool, call.arguments.unwrap_or_default().into(), context.ct).await.into())
    }

    async fn read_resource(
        &self,
        read: ReadResourceRequestParams,
        _: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        Err(ErrorData::resource_not_found("there are no resources", Some(json!({ "uri": read.uri }))))
    }

    /// No log goes to a client, which meets any level.
    #[expect(deprecated, reason = "clients of the older revisions still ask")]
    async fn set_level(&self, _: SetLevelRequestParams, _: Context) -> Result<(), ErrorData> {
        Ok(())
    }
}
