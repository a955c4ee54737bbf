//! The rule `tool-name`.

use super::{McpHost, Rule, RuleCheck, ToolDefinition, has_only};
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "tool-name",
    finds: "A name that a host refuses or changes.",
    why: "Anthropic takes 1 to 128 of `A-Za-z0-9_-`, and OpenAI and Bedrock take 64 of them. Gemini also takes `.` and `:`, and wants a letter or `_` first. MCP advises 128 of `A-Za-z0-9_.-`. VS Code cuts a name at 64 with a prefix of up to 18.",
    example: "`notes.search`",
    sources: &[
        ("MCP", "https://modelcontextprotocol.io/specification/2025-11-25/server/tools#tool-names"),
        ("Anthropic", "https://platform.claude.com/docs/en/agents-and-tools/tool-use/define-tools"),
        (
            "OpenAI",
            "https://github.com/openai/openai-python/blob/main/src/openai/types/shared_params/function_definition.py",
        ),
        (
            "Bedrock",
            "https://docs.aws.amazon.com/bedrock/latest/APIReference/API_runtime_ToolSpecification.html",
        ),
        ("Gemini", "https://github.com/googleapis/python-genai/blob/main/google/genai/types.py"),
        (
            "VS Code",
            "https://github.com/microsoft/vscode/blob/main/src/vs/workbench/contrib/mcp/common/mcpServer.ts",
        ),
    ],
    check: RuleCheck::Tool(check),
};

/// Each host with the marks that it allows besides letters and digits, and its longest name.
const REFUSING_HOSTS: [(McpHost, &str, usize); 4] = [
    (McpHost::Anthropic, "_-", 128),
    (McpHost::Openai, "_-", 64),
    (McpHost::Bedrock, "_-", 64),
    (McpHost::Gemini, "_-.:", 128),
];
const OTHER_HOSTS: [(McpHost, &str, usize); 2] = [(McpHost::Mcp, "_-.", 128), (McpHost::Vscode, "_-", 46)];

fn check(definition: &ToolDefinition) -> Option<Symptom> {
    let name = definition.name;
    let has_good_start = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    let objecting = |hosts: &[(McpHost, &str, usize)]| {
        let objects = |(host, marks, max_length): &&(McpHost, &str, usize)| {
            definition.is_for(*host)
                && (!has_only(name, marks, *max_length) || (*host == McpHost::Gemini && !has_good_start))
        };
        let titles: Vec<&str> = hosts.iter().filter(objects).map(|(host, ..)| host.title()).collect();
        Some(titles.join(", ")).filter(|titles| !titles.is_empty())
    };
    let problem =
        match name.chars().find(|character| !character.is_ascii_alphanumeric() && !"_-".contains(*character))
        {
            Some(character) => format!("has the character {character:?}"),
            None if has_good_start || name.is_empty() => format!("has {} characters", name.len()),
            None => "does not start with a letter".to_owned(),
        };
    match objecting(&REFUSING_HOSTS) {
        Some(hosts) => Some(Symptom::error(format!("its name {problem}, and is refused by {hosts}"))),
        None => objecting(&OTHER_HOSTS)
            .map(|hosts| Symptom::warning(format!("its name {problem}, which does not suit {hosts}"))),
    }
}
