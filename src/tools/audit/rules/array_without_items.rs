//! The rule `array-without-items`.

use super::{McpHost, Rule, RuleCheck, ToolDefinition, place_name};
use crate::schema::subschemas;
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "array-without-items",
    finds: "An array in an input schema that has no `items`.",
    why: "VS Code fails every chat request for as long as the tool is switched on.",
    example: r#"`"tags": {"type": "array"}`"#,
    sources: &[(
        "VS Code",
        "https://github.com/microsoft/vscode-copilot-chat/blob/main/src/extension/tools/common/toolSchemaNormalizer.ts",
    )],
    check: RuleCheck::Tool(check),
};

fn check(definition: &ToolDefinition) -> Option<Symptom> {
    if !definition.is_for(McpHost::Vscode) {
        return None;
    }
    let bare_arrays = subschemas(&definition.tool["inputSchema"])
        .into_iter()
        .filter(|(_, schema)| schema["type"] == "array" && schema["items"].is_null());
    let symptoms = bare_arrays.map(|(pointer, _)| {
        let message = format!("the array {} has no `items`", place_name(&pointer));
        // VS Code does not look in these.
        let is_unseen =
            pointer.split('/').any(|part| ["$defs", "definitions", "prefixItems"].contains(&part));
        if is_unseen {
            Symptom::warning(message)
        } else {
            Symptom::error(format!("{message}, so VS Code fails the request"))
        }
    });
    symptoms.min_by_key(|symptom| symptom.severity)
}
