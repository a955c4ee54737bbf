//! Reading every page of a server's lists of tools, resources and prompts.

use std::collections::HashSet;
use std::sync::Arc;

use super::{CallContext, Tool, ToolsByName};
use crate::base::sync::lock;
use crate::base::value::{Fields, Value, ValueKind, fields};
use crate::mcp::{McpError, RpcError};

impl CallContext<'_> {
    /// The server's tools. They are cached, and listed again if the server has said that they changed or
    /// if `wanted` is not among them.
    pub async fn tools_with(&self, wanted: &str) -> Result<Arc<ToolsByName>, McpError> {
        if self.inbox().take_tools_changed() {
            *lock(&self.session.cached_tools) = None;
        }
        if let Some(cached) = self.session.cached_tools()
            && cached.contains_key(wanted)
        {
            return Ok(cached);
        }
        let mut tools = ToolsByName::new();
        for definition in self.list_tools().await? {
            if let Some(name) = definition.get_string("name") {
                tools.insert(name, Arc::new(Tool::new(definition)));
            }
        }
        let tools = Arc::new(tools);
        *lock(&self.session.cached_tools) = Some(tools.clone());
        Ok(tools)
    }

    pub async fn list_tools(&self) -> Result<Vec<Value>, McpError> {
        self.list("tools/list", "tools").await
    }

    pub async fn list_resources(&self) -> Result<Vec<Value>, McpError> {
        self.list_if_supported("resources/list", "resources").await
    }

    pub async fn list_prompts(&self) -> Result<Vec<Value>, McpError> {
        self.list_if_supported("prompts/list", "prompts").await
    }

    pub async fn list_templates(&self) -> Result<Vec<Value>, McpError> {
        self.list_if_supported("resources/templates/list", "resourceTemplates").await
    }

    /// A server that does not know the method has an empty list.
    async fn list_if_supported(&self, method: &str, key: &str) -> Result<Vec<Value>, McpError> {
        match self.list(method, key).await {
            Err(error) if error.as_rpc().is_some_and(|rpc| rpc.code == RpcError::METHOD_NOT_FOUND) => {
                Ok(Vec::new())
            }
            outcome => outcome,
        }
    }

    /// Joins the entries that each page has under `key`.
    async fn list(&self, method: &str, key: &str) -> Result<Vec<Value>, McpError> {
        let mut entries = Vec::new();
        let mut seen_cursors = HashSet::new();
        let mut params = Fields::new();
        loop {
            let page = self.send(method, params).await?;
            let Some(page_entries) = entries_of(&page, key) else {
                let message = format!("the reply to `{method}` has no list of {key}: {}", page.brief());
                return Err(McpError::protocol(message));
            };
            entries.extend(page_entries);
            let Some(cursor) = page.get_string("nextCursor") else {
                return Ok(entries);
            };
            if !seen_cursors.insert(cursor.clone()) {
                let message = format!("`{method}` would never end: the server repeats the cursor {cursor:?}");
                return Err(McpError::protocol(message));
            }
            params = fields([("cursor", Value::string(cursor))]);
        }
    }
}

fn entries_of(page: &Value, key: &str) -> Option<Vec<Value>> {
    let entries = page.get(key)?;
    match entries.kind() {
        ValueKind::List => entries.elements(),
        // Go writes an empty list as null.
        ValueKind::Null => Some(Vec::new()),
        _ => None,
    }
}
