//! The rule `dropped-keyword`.

use super::{McpHost, Rule, RuleCheck, ToolDefinition, place_name};
use crate::schema::subschemas;
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "dropped-keyword",
    finds: "`const`, `oneOf`, `allOf` or `prefixItems` inside an input schema.",
    why: "Gemini's `parameters` are a subset of OpenAPI without these, so the model may never see the field's type.",
    example: r#"`"kind": {"const": "note"}`"#,
    sources: &[("Gemini", "https://github.com/googleapis/python-genai/blob/main/google/genai/types.py")],
    check: RuleCheck::Tool(check),
};

fn check(definition: &ToolDefinition) -> Option<Symptom> {
    if !definition.is_for(McpHost::Gemini) {
        return None;
    }
    subschemas(&definition.tool["inputSchema"]).into_iter().skip(1).find_map(|(pointer, schema)| {
        let keyword = ["const", "oneOf", "allOf", "prefixItems"]
            .into_iter()
            .find(|keyword| schema.get(keyword).is_some())?;
        Some(Symptom::warning(format!(
            "Gemini's schemas have no `{keyword}`, which it has {}",
            place_name(&pointer)
        )))
    })
}
