//! Reading every page of a server's lists of tools, resources and prompts.

use std::collections::HashSet;
use std::time::Duration;

use super::CallContext;
use crate::base::diagnostic::Code;
use crate::base::value::{Fields, Value, ValueKind, fields};
use crate::mcp::{MAX_FRAME_BYTES, McpError, RpcError};

const MAX_PAGES: usize = 10_000;

#[derive(Default)]
pub struct WholeList {
    pub entries: Vec<Value>,
    /// The shortest `ttlMs` of its pages.
    pub time_to_live: Option<Duration>,
}

impl CallContext<'_> {
    pub async fn list_tools(&self) -> Result<Vec<Value>, McpError> {
        Ok(self.list("tools/list", "tools").await?.entries)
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

    /// The entries under `key` in all pages of any list.
    pub async fn list_entries(&self, method: &str, key: &str) -> Result<Vec<Value>, McpError> {
        Ok(self.list(method, key).await?.entries)
    }

    /// A server that does not know the method has an empty list.
    async fn list_if_supported(&self, method: &str, key: &str) -> Result<Vec<Value>, McpError> {
        match self.list(method, key).await {
            Err(error) if error.as_rpc().is_some_and(|rpc| rpc.code == RpcError::METHOD_NOT_FOUND) => {
                Ok(Vec::new())
            }
            outcome => Ok(outcome?.entries),
        }
    }

    /// Joins the entries that each page has under `key`.
    pub(super) async fn list(&self, method: &str, key: &str) -> Result<WholeList, McpError> {
        let mut list = WholeList::default();
        let mut seen_cursors = HashSet::new();
        let mut bytes = 0;
        let mut page = self.send(method, Fields::new()).await?;
        let first_page = entries_and_cursor(&page, key);
        loop {
            list.add_page(&page, method, key)?;
            let Some(cursor) = page.get_string("nextCursor") else { return Ok(list) };
            bytes += page.json().len();
            if seen_cursors.len() + 1 == MAX_PAGES || bytes > MAX_FRAME_BYTES {
                let limit = MAX_FRAME_BYTES >> 20;
                let message = format!("`{method}` has not ended after {MAX_PAGES} pages or {limit} MiB");
                return Err(McpError::permanent(Code::LimitExceeded, message));
            }
            let is_repeated = !seen_cursors.insert(cursor.clone());
            if is_repeated && cursor.is_empty() {
                break;
            }
            if is_repeated {
                let message = format!("`{method}` would never end: the server repeats the cursor {cursor:?}");
                return Err(McpError::protocol(message));
            }
            // An empty cursor is a valid one. But some servers mean "none" by it, and refuse it or start again.
            page = match self.send(method, fields([("cursor", cursor.as_str().into())])).await {
                Ok(page) if cursor.is_empty() && entries_and_cursor(&page, key) == first_page => break,
                Err(error) if cursor.is_empty() && error.is_rpc() => break,
                outcome => outcome?,
            };
        }
        self.inbox().warn(format!("ends `{method}` with `nextCursor: \"\"`, where it should leave that out"));
        Ok(list)
    }
}

impl WholeList {
    fn add_page(&mut self, page: &Value, method: &str, key: &str) -> Result<(), McpError> {
        let Some(entries) = entries_of(page, key) else {
            let message = format!("the reply to `{method}` has no list of {key}: {}", page.brief());
            return Err(McpError::protocol(message));
        };
        self.entries.extend(entries);
        if let Some(milliseconds) = page.get("ttlMs").and_then(|ttl| ttl.json().parse::<f64>().ok()) {
            let own = Duration::from_millis(milliseconds as u64);
            self.time_to_live = Some(self.time_to_live.map_or(own, |shortest| shortest.min(own)));
        }
        Ok(())
    }
}

fn entries_and_cursor(page: &Value, key: &str) -> [Option<String>; 2] {
    [key, "nextCursor"].map(|field| page.get(field).map(|value| value.json().into_owned()))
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
