//! The rule `contradictory-hints`.

use super::{Rule, RuleCheck, ToolDefinition};
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "contradictory-hints",
    finds: "A tool that is marked both read-only and destructive.",
    why: "Hosts run read-only tools without asking the user.",
    example: r#"`{"readOnlyHint": true, "destructiveHint": true}`"#,
    sources: &[("MCP", "https://modelcontextprotocol.io/specification/2025-11-25/schema#toolannotations")],
    check: RuleCheck::Tool(check),
};

fn check(definition: &ToolDefinition) -> Option<Symptom> {
    let hints = &definition.tool["annotations"];
    (hints["readOnlyHint"] == true && hints["destructiveHint"] == true)
        .then(|| Symptom::warning("it has both `readOnlyHint` and `destructiveHint`"))
}
