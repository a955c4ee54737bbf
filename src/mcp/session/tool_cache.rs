//! Keeping a server's list of tools for as long as it is current.

use std::sync::Arc;
use std::time::Instant;

use super::{CallContext, Session, Tool, ToolsByName};
use crate::base::sync::lock;
use crate::mcp::{McpError, ToolListRefresh};

#[derive(Clone)]
pub struct CachedTools {
    pub tools: Arc<ToolsByName>,
    expires: Option<Instant>,
}

impl Session {
    pub(super) fn cached_tools(&self) -> Option<CachedTools> {
        lock(&self.cached_tools).clone()
    }

    /// The tools as they were last listed. This sends no request.
    pub fn listed_tools(&self) -> Option<Arc<ToolsByName>> {
        Some(self.cached_tools()?.tools)
    }

    /// The listed tools, unless they have changed or expired, or `wanted` is not among them.
    pub fn current_tools_with(&self, wanted: &str) -> Option<Arc<ToolsByName>> {
        if self.connection.inbox.take_tools_changed() {
            self.forget_tools();
        }
        let cached = self.cached_tools()?;
        if cached.tools.contains_key(wanted) && !self.has_expired(&cached) {
            Some(cached.tools)
        } else {
            None
        }
    }

    /// Whether the server has said that its tools have changed since they were listed.
    pub fn has_announced_new_tools(&self) -> bool {
        self.connection.inbox.have_tools_changed()
    }

    /// Makes the next call list the tools again.
    pub fn forget_tools(&self) {
        *lock(&self.cached_tools) = None;
    }

    fn has_expired(&self, cached: &CachedTools) -> bool {
        // A replay runs at another speed, so it lists the tools wherever the recording did.
        if let Some(cassette) = &self.cassette {
            return cassette.lists_tools_next();
        }
        self.tool_list_refresh == ToolListRefresh::WhenExpired
            && cached.expires.is_some_and(|expires| expires <= Instant::now())
    }
}

impl CallContext<'_> {
    /// The server's tools. They are listed again if they have changed or expired, or if `wanted` is not
    /// among them.
    pub async fn tools_with(&self, wanted: &str) -> Result<Arc<ToolsByName>, McpError> {
        if let Some(tools) = self.session.current_tools_with(wanted) {
            return Ok(tools);
        }
        // Listing is rare and its future is large, so it is boxed.
        Box::pin(self.refresh_tools(self.session.listed_tools().unwrap_or_default())).await
    }

    async fn refresh_tools(&self, previous: Arc<ToolsByName>) -> Result<Arc<ToolsByName>, McpError> {
        // Calls that begin together need only one list.
        let _listing = self.session.listing_tools.lock().await;
        if let Some(cached) = self.session.cached_tools()
            && !Arc::ptr_eq(&cached.tools, &previous)
        {
            return Ok(cached.tools);
        }
        self.session.subscribe_to_list_changes().await;
        let list = self.list("tools/list", "tools").await?;
        let mut tools = ToolsByName::new();
        for definition in list.entries {
            let Some(name) = definition.get_string("name") else { continue };
            let unchanged = previous.get(&name).filter(|tool| tool.definition.json() == definition.json());
            tools.insert(name, unchanged.cloned().unwrap_or_else(|| Arc::new(Tool::new(definition))));
        }
        let tools = Arc::new(tools);
        let expires = list.time_to_live.and_then(|time_to_live| Instant::now().checked_add(time_to_live));
        *lock(&self.session.cached_tools) = Some(CachedTools { tools: tools.clone(), expires });
        Ok(tools)
    }
}
