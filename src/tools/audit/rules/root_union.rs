//! The rule `root-union`.

use super::{McpHost, Rule, RuleCheck, ToolDefinition};
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "root-union",
    finds: "`anyOf`, `oneOf` or `allOf` at the root of an input schema.",
    why: "Anthropic's API refuses the request, and VS Code drops the keyword.",
    example: r#"`{"type": "object", "oneOf": [{"required": ["id"]}, {"required": ["name"]}]}`"#,
    sources: &[
        ("Anthropic", "https://code.claude.com/docs/en/mcp"),
        (
            "VS Code",
            "https://github.com/microsoft/vscode-copilot-chat/blob/main/src/extension/tools/common/toolSchemaNormalizer.ts",
        ),
    ],
    check: RuleCheck::Tool(check),
};

fn check(definition: &ToolDefinition) -> Option<Symptom> {
    let keyword = ["anyOf", "oneOf", "allOf"]
        .into_iter()
        .find(|keyword| definition.tool["inputSchema"].get(keyword).is_some())?;
    let message = format!("its `inputSchema` has `{keyword}` at the root");
    if definition.is_for(McpHost::Anthropic) {
        return Some(Symptom::error(format!("{message}, which Anthropic refuses")));
    }
    definition.is_for(McpHost::Vscode).then(|| Symptom::warning(format!("{message}, which VS Code drops")))
}
