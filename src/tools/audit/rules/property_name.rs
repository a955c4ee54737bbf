//! The rule `property-name`.

use super::{McpHost, Rule, RuleCheck, ToolDefinition, has_only};
use crate::schema::object_entries;
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "property-name",
    finds: "An argument whose name is not 1 to 64 of `A-Za-z0-9_.-`.",
    why: "Anthropic's API refuses the whole request, and Claude Code leaves the tool out.",
    example: "`filter[name]`",
    sources: &[("Anthropic", "https://code.claude.com/docs/en/mcp")],
    check: RuleCheck::Tool(check),
};

fn check(definition: &ToolDefinition) -> Option<Symptom> {
    let (name, _) = object_entries(&definition.tool["inputSchema"]["properties"])
        .find(|(name, _)| !has_only(name, "_.-", 64))?;
    definition
        .is_for(McpHost::Anthropic)
        .then(|| Symptom::error(format!("Anthropic refuses the name of its argument `{name}`")))
}
