//! The rule `missing-description`.

use super::{McpHost, Rule, RuleCheck, ToolDefinition};
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "missing-description",
    finds: "A tool with no description. An empty one is an error for Bedrock.",
    why: "A model has only the name to choose by, and Bedrock refuses an empty description.",
    example: r#"`"description": ""`"#,
    sources: &[
        ("MCP", "https://modelcontextprotocol.io/specification/2025-11-25/server/tools"),
        (
            "Bedrock",
            "https://docs.aws.amazon.com/bedrock/latest/APIReference/API_runtime_ToolSpecification.html",
        ),
    ],
    check: RuleCheck::Tool(check),
};

fn check(definition: &ToolDefinition) -> Option<Symptom> {
    match definition.tool.get("description").map(|description| description.as_str()) {
        Some(Some("")) if definition.is_for(McpHost::Bedrock) => {
            Some(Symptom::error("its description is empty, which Bedrock refuses"))
        }
        Some(Some(text)) if !text.trim().is_empty() => None,
        Some(None) => None,
        _ => Some(Symptom::warning("it has no description")),
    }
}
