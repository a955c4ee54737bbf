//! What a server lists: its tools, resources and prompts.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use serde_json::Value as Json;

use super::http::header_parameters;
use super::{McpError, RpcError, Session};
use crate::base::sync::lock;
use crate::base::value::{Fields, Value, fields};

pub type Tools = IndexMap<String, Arc<Tool>>;

pub struct Tool {
    /// As it was sent.
    pub definition: Value,
    pub input_schema: Json,
    pub is_read_only: bool,
    pub(super) needs_task: bool,
}

impl Tool {
    fn new(definition: Value) -> Self {
        let nested = |outer: &str, inner: &str| definition.get(outer)?.get(inner);
        Self {
            input_schema: definition
                .get("inputSchema")
                .and_then(|schema| schema.to_tree().ok())
                .unwrap_or_default(),
            is_read_only: nested("annotations", "readOnlyHint").is_some_and(|hint| hint.is_true()),
            needs_task: nested("execution", "taskSupport")
                .is_some_and(|support| support.as_str() == Some("required")),
            definition,
        }
    }

    pub fn required_arguments(&self) -> IndexSet<&str> {
        crate::schema::required_properties(&self.input_schema)
    }
}

impl Session {
    /// The tools, listed again if the server has said that they changed or `wanted` is not among them.
    pub async fn tools_with(&self, wanted: &str) -> Result<Arc<Tools>, McpError> {
        if self.connection.inbox.take_tools_changed() {
            lock(&self.tools).take();
        }
        if let Some(known) = lock(&self.tools).clone().filter(|known| known.contains_key(wanted)) {
            return Ok(known);
        }
        let named =
            |definition: Value| Some((definition.get_string("name")?, Arc::new(Tool::new(definition))));
        let tools: Arc<Tools> = Arc::new(self.list_tools().await?.into_iter().filter_map(named).collect());
        Ok(lock(&self.tools).insert(tools).clone())
    }

    /// Over HTTP, 2026-07-28 has a client leave alone a tool that marks its arguments for headers wrongly.
    pub(super) fn refuse_uncallable(&self, name: &str, tool: &Tool) -> Result<(), McpError> {
        if !self.is_over_http || self.agreement.revision.has_handshake() {
            return Ok(());
        }
        let forbidden = |fault| McpError::mismatch(format!("the protocol forbids calling `{name}`: {fault}"));
        header_parameters(&tool.input_schema).map(drop).map_err(forbidden)
    }

    /// As far as they can be found out, from a server that may have died.
    pub async fn tool_names(&self) -> Vec<String> {
        const PATIENCE: std::time::Duration = std::time::Duration::from_secs(30);
        let known = lock(&self.tools).clone();
        let tools = match known {
            Some(known) => Some(known),
            None => tokio::time::timeout(PATIENCE, self.tools_with("")).await.ok().and_then(Result::ok),
        };
        tools.iter().flat_map(|tools| tools.keys().cloned()).collect()
    }

    pub async fn list_tools(&self) -> Result<Vec<Value>, McpError> {
        self.pages("tools/list", "tools").await
    }

    pub async fn list_resources(&self) -> Result<Vec<Value>, McpError> {
        self.optional_pages("resources/list", "resources").await
    }

    pub async fn list_prompts(&self) -> Result<Vec<Value>, McpError> {
        self.optional_pages("prompts/list", "prompts").await
    }

    pub async fn list_templates(&self) -> Result<Vec<Value>, McpError> {
        self.optional_pages("resources/templates/list", "resourceTemplates").await
    }

    async fn optional_pages(&self, method: &str, what: &str) -> Result<Vec<Value>, McpError> {
        match self.pages(method, what).await {
            Err(error) if error.is_rpc(RpcError::METHOD_NOT_FOUND) => Ok(Vec::new()),
            listed => listed,
        }
    }

    async fn pages(&self, method: &str, what: &str) -> Result<Vec<Value>, McpError> {
        let mut listed = Vec::new();
        let mut cursors = HashSet::new();
        let mut params = Fields::new();
        loop {
            let page = self.exchange(method, params).await?;
            let malformed = || {
                McpError::exchange(format!("the reply to `{method}` has no list of {what}: {}", page.brief()))
            };
            // Go writes an empty list as null.
            let entries = page
                .get(what)
                .filter(|entries| entries.json().starts_with(['[', 'n']))
                .ok_or_else(malformed)?;
            listed.extend(entries.elements().unwrap_or_default());
            let Some(cursor) = page.get_string("nextCursor") else {
                return Ok(listed);
            };
            if !cursors.insert(cursor.clone()) {
                return Err(McpError::exchange(format!(
                    "`{method}` would never end: the server repeats the cursor {cursor:?}"
                )));
            }
            params = fields([("cursor", Value::string(cursor))]);
        }
    }
}
