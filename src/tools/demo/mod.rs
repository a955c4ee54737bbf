//! A small MCP server inside the binary, so that a first run needs nothing else installed.
//!
//! [`DemoServer`] speaks the protocol, `catalog.json` describes what it offers, and `tasks.rs` has the tools.

mod tasks;

use std::sync::Mutex;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ErrorData, GetPromptRequestParams,
    GetPromptResponse, GetPromptResult, Implementation, ListPromptsResult, ListResourceTemplatesResult,
    ListResourcesResult, ListToolsResult, PaginatedRequestParams, PromptMessage, ReadResourceRequestParams,
    ReadResourceResponse, ReadResourceResult, ResourceContents, Role, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{RoleServer, ServerHandler, ServiceExt};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use self::tasks::{DemoToolError, TaskList};
use crate::base::sync::lock;
use crate::tools::{TOOL_LIST_TTL_MS, refuse_cursor};

/// The definitions of the server's tools, resources and prompts.
const CATALOG: &str = include_str!("catalog.json");
const CHECKLIST_URI: &str = "tasks://all";
const PROMPT_NAME: &str = "plan_day";

/// Serves on stdin and stdout until the client disconnects.
pub async fn serve() -> anyhow::Result<()> {
    let service = match DemoServer::default().serve(rmcp::transport::stdio()).await {
        Ok(service) => service,
        // A client that leaves before the handshake is no error.
        Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
        Err(error) => return Err(error.into()),
    };
    service.waiting().await?;
    Ok(())
}

#[derive(Default)]
struct DemoServer {
    tasks: Mutex<TaskList>,
}

/// The definitions under one key of the catalog.
fn catalog_list<T: DeserializeOwned>(key: &str) -> Result<Vec<T>, ErrorData> {
    let internal_error = |error: serde_json::Error| ErrorData::internal_error(error.to_string(), None);
    let mut catalog: Json = serde_json::from_str(CATALOG).map_err(internal_error)?;
    serde_json::from_value(catalog[key].take()).map_err(internal_error)
}

impl ServerHandler for DemoServer {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            ServerCapabilities::builder().enable_prompts().enable_resources().enable_tools().build(),
        )
        .with_server_info(Implementation::new("ocarina-demo", env!("CARGO_PKG_VERSION")))
        .with_instructions("A task list that lives in memory. It starts empty.")
    }

    async fn list_tools(
        &self,
        request: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        refuse_cursor(request)?;
        Ok(ListToolsResult::with_all_items(catalog_list("tools")?).with_ttl_ms(TOOL_LIST_TTL_MS))
    }

    async fn list_resources(
        &self,
        request: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        refuse_cursor(request)?;
        catalog_list("resources").map(ListResourcesResult::with_all_items)
    }

    async fn list_resource_templates(
        &self,
        request: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        refuse_cursor(request)?;
        Ok(ListResourceTemplatesResult::default())
    }

    async fn list_prompts(
        &self,
        request: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        refuse_cursor(request)?;
        catalog_list("prompts").map(ListPromptsResult::with_all_items)
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let result = lock(&self.tasks).call(&request.name, request.arguments.unwrap_or_default().into());
        match result {
            Ok(output) => Ok(CallToolResult::structured(output).into()),
            // MCP reports an unknown tool as a JSON-RPC error, and any other failure as a tool's result.
            Err(error @ DemoToolError::UnknownTool(_)) => {
                Err(ErrorData::invalid_params(error.to_string(), None))
            }
            Err(error) => Ok(CallToolResult::error(vec![ContentBlock::text(error.to_string())]).into()),
        }
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        if request.uri != CHECKLIST_URI {
            let message = format!("there is no resource `{}`", request.uri);
            return Err(ErrorData::resource_not_found(message, None));
        }
        let checklist = lock(&self.tasks).checklist();
        let contents = ResourceContents::text(checklist, CHECKLIST_URI).with_mime_type("text/markdown");
        Ok(ReadResourceResult::new(vec![contents]).into())
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        if request.name != PROMPT_NAME {
            return Err(ErrorData::invalid_params(format!("there is no prompt `{}`", request.name), None));
        }
        let hours = request.arguments.as_ref().and_then(|arguments| arguments.get("hours")?.as_str());
        let hours = hours.ok_or_else(|| ErrorData::invalid_params("`hours` is required", None))?;
        let text =
            format!("I have {hours} hours. Plan my day from this list:\n{}", lock(&self.tasks).checklist());
        Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]).into())
    }
}
