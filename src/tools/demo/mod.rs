//! A small MCP server inside the binary, so that a first run needs nothing else installed.

mod tasks;

use std::sync::Mutex;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ErrorData, GetPromptRequestParams,
    GetPromptResponse, GetPromptResult, Implementation, ListPromptsResult, ListResourcesResult,
    ListToolsResult, PaginatedRequestParams, PromptMessage, ReadResourceRequestParams, ReadResourceResponse,
    ReadResourceResult, ResourceContents, Role, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{RoleServer, ServerHandler, ServiceExt};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use self::tasks::TaskList;
use crate::base::sync::lock;

const CATALOG: &str = include_str!("catalog.json");
const RESOURCE: &str = "tasks://all";
const PROMPT: &str = "plan_day";

type Context = RequestContext<RoleServer>;
type Page = Option<PaginatedRequestParams>;

pub async fn serve() -> anyhow::Result<()> {
    match Demo::default().serve(rmcp::transport::stdio()).await {
        Ok(service) => Ok(service.waiting().await.map(drop)?),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

#[derive(Default)]
struct Demo {
    tasks: Mutex<TaskList>,
}

fn listed<T: DeserializeOwned>(what: &str) -> Result<Vec<T>, ErrorData> {
    let entries = serde_json::from_str::<Json>(CATALOG)
        .and_then(|mut catalog| serde_json::from_value(catalog[what].take()));
    entries.map_err(|error| ErrorData::internal_error(error.to_string(), None))
}

impl ServerHandler for Demo {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            ServerCapabilities::builder().enable_prompts().enable_resources().enable_tools().build(),
        )
        .with_server_info(Implementation::new("ocarina-demo", env!("CARGO_PKG_VERSION")))
        .with_instructions("A task list that lives in memory. It starts empty.")
    }

    async fn list_tools(&self, _: Page, _: Context) -> Result<ListToolsResult, ErrorData> {
        listed("tools").map(ListToolsResult::with_all_items)
    }

    async fn list_resources(&self, _: Page, _: Context) -> Result<ListResourcesResult, ErrorData> {
        listed("resources").map(ListResourcesResult::with_all_items)
    }

    async fn list_prompts(&self, _: Page, _: Context) -> Result<ListPromptsResult, ErrorData> {
        listed("prompts").map(ListPromptsResult::with_all_items)
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let outcome = lock(&self.tasks).call(&call.name, call.arguments.unwrap_or_default().into());
        match outcome {
            Some(Ok(output)) => Ok(CallToolResult::structured(output).into()),
            Some(Err(refusal)) => Ok(CallToolResult::error(vec![ContentBlock::text(refusal)]).into()),
            None => Err(ErrorData::invalid_params(format!("there is no tool `{}`", call.name), None)),
        }
    }

    async fn read_resource(
        &self,
        read: ReadResourceRequestParams,
        _: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        if read.uri != RESOURCE {
            return Err(ErrorData::resource_not_found(format!("there is no resource `{}`", read.uri), None));
        }
        let contents =
            ResourceContents::text(lock(&self.tasks).checklist(), RESOURCE).with_mime_type("text/markdown");
        Ok(ReadResourceResult::new(vec![contents]).into())
    }

    async fn get_prompt(
        &self,
        prompt: GetPromptRequestParams,
        _: Context,
    ) -> Result<GetPromptResponse, ErrorData> {
        if prompt.name != PROMPT {
            return Err(ErrorData::invalid_params(format!("there is no prompt `{}`", prompt.name), None));
        }
        let hours = prompt.arguments.as_ref().and_then(|arguments| arguments.get("hours")?.as_str());
        let hours = hours.ok_or_else(|| ErrorData::invalid_params("`hours` is required", None))?;
        let text =
            format!("I have {hours} hours. Plan my day from this list:\n{}", lock(&self.tasks).checklist());
        Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]).into())
    }
}
