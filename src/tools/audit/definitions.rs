//! Reading what a server lists, and judging that without calling anything.

use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use serde_json::Value as Json;

use super::finding::AuditFinding;
use super::rules::{self, RULES, RuleCheck, ToolDefinition};
use super::server_audit::ServerAudit;
use crate::base::value::Value;
use crate::mcp::{McpError, Revision, RpcError, Session, Tool};

/// A list has more time than a call, as it may have many pages.
const MIN_LIST_TIMEOUT: Duration = Duration::from_secs(30);

/// All that a server says about itself, as it was sent.
pub struct Offer {
    pub revision: Revision,
    /// The server's name and version.
    pub identity: Json,
    pub instructions: String,
    pub tools: OfferedList,
    pub resources: OfferedList,
    pub templates: OfferedList,
    pub prompts: OfferedList,
}

pub struct OfferedList {
    pub method: &'static str,
    pub capability: &'static str,
    pub is_declared: bool,
    pub entries: Vec<Json>,
    /// Why the list could not be read.
    pub error: Option<McpError>,
}

impl Offer {
    pub async fn read(session: &Session, timeout: Duration) -> Self {
        let read = async |method, key, capability| {
            let context = session.begin_call(Vec::new(), None);
            let listed =
                tokio::time::timeout(timeout.max(MIN_LIST_TIMEOUT), context.list_entries(method, key)).await;
            let (entries, error) =
                match listed.unwrap_or_else(|_| Err(McpError::protocol("the list did not end in time"))) {
                    Ok(entries) => (entries.iter().filter_map(|entry| entry.to_tree().ok()).collect(), None),
                    Err(error) => (Vec::new(), Some(error)),
                };
            OfferedList { method, capability, is_declared: session.offers(capability), entries, error }
        };
        Self {
            revision: session.revision(),
            identity: session.identity().to_tree().unwrap_or_default(),
            instructions: session.instructions().to_owned(),
            tools: read("tools/list", "tools", "tools").await,
            resources: read("resources/list", "resources", "resources").await,
            templates: read("resources/templates/list", "resourceTemplates", "resources").await,
            prompts: read("prompts/list", "prompts", "prompts").await,
        }
    }

    pub fn lists(&self) -> [&OfferedList; 4] {
        [&self.tools, &self.resources, &self.templates, &self.prompts]
    }

    /// Of tools with one name, the first counts.
    pub fn tools_by_name(&self) -> IndexMap<String, Arc<Tool>> {
        let mut tools = IndexMap::new();
        for (name, definition) in self.tools.named_by("name") {
            tools
                .entry(name.to_owned())
                .or_insert_with(|| Arc::new(Tool::new(Value::from(definition.clone()))));
        }
        tools
    }
}

impl OfferedList {
    pub fn named_by(&self, field: &'static str) -> impl Iterator<Item = (&str, &Json)> {
        self.entries.iter().filter_map(move |entry| Some((entry[field].as_str()?, entry)))
    }

    pub fn is_unknown_method(&self) -> bool {
        self.error
            .as_ref()
            .and_then(McpError::as_rpc)
            .is_some_and(|error| error.code == RpcError::METHOD_NOT_FOUND)
    }
}

impl ServerAudit<'_> {
    pub(super) async fn judge_definitions(&self, offer: &Offer) -> Vec<AuditFinding> {
        let hosts = &self.options.hosts;
        let mut findings = Vec::new();
        for (name, tool) in offer.tools.named_by("name").filter(|(name, _)| self.options.selects_tool(name)) {
            let definition = ToolDefinition { name, tool, revision: offer.revision, hosts };
            for rule in RULES {
                if let RuleCheck::Tool(check) = rule.check {
                    findings.extend(check(&definition).map(|symptom| AuditFinding::new(rule, name, symptom)));
                }
            }
            if let Some(checks) = self.team_checks {
                let symptoms = checks.check_definition(tool).await;
                findings.extend(
                    symptoms
                        .into_iter()
                        .map(|symptom| AuditFinding::new(&rules::TEAM_DEFINITION, name, symptom)),
                );
            }
        }
        let is_left_out = |target: &str| {
            offer.tools.named_by("name").any(|(name, _)| name == target) && !self.options.selects_tool(target)
        };
        for rule in RULES {
            if let RuleCheck::Offer(check) = rule.check {
                for symptom in check(offer, hosts) {
                    let target = symptom.target.clone().unwrap_or_default();
                    findings
                        .extend((!is_left_out(&target)).then(|| AuditFinding::new(rule, &target, symptom)));
                }
            }
        }
        findings
    }
}
