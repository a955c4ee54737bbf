//! The rule `malformed-definition`.

use serde_json::Value as Json;

use super::{McpHost, Rule, RuleCheck, ToolDefinition};
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "malformed-definition",
    finds: "A field of a tool that is null or has the wrong type.",
    why: "The official TypeScript client rejects the whole list of tools.",
    example: r#"`"description": null`, or `"readOnlyHint": "true"`."#,
    sources: &[
        ("TypeScript client", "https://github.com/modelcontextprotocol/typescript-sdk"),
        ("MCP", "https://modelcontextprotocol.io/specification/2025-11-25/schema#tool"),
    ],
    check: RuleCheck::Tool(check),
};

fn check(definition: &ToolDefinition) -> Option<Symptom> {
    let is_wrong = |pointer: &&str, is_right: fn(&Json) -> bool| {
        definition.tool.pointer(pointer).is_some_and(|value| !is_right(value))
    };
    let hints = [
        "/annotations/readOnlyHint",
        "/annotations/destructiveHint",
        "/annotations/idempotentHint",
        "/annotations/openWorldHint",
    ];
    let pointer = ["/description", "/title"]
        .into_iter()
        .find(|pointer| is_wrong(pointer, Json::is_string))
        .or_else(|| {
            ["/annotations", "/outputSchema"].into_iter().find(|pointer| is_wrong(pointer, Json::is_object))
        })
        .or_else(|| hints.into_iter().find(|pointer| is_wrong(pointer, Json::is_boolean)))?;
    let field = pointer.rsplit('/').next()?;
    let message = format!(
        "its `{field}` is {}, so the TypeScript client rejects all tools",
        definition.tool.pointer(pointer)?
    );
    (definition.is_for(McpHost::Typescript) || definition.is_for(McpHost::Mcp))
        .then(|| Symptom::error(message))
}
