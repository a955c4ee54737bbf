//! The programs and APIs whose limits the rules know.

use crate::base::diagnostic::{Code, Diagnostic};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum McpHost {
    Mcp,
    Typescript,
    #[value(alias = "claude")]
    Anthropic,
    Openai,
    #[value(alias = "vs-code")]
    Vscode,
    Gemini,
    Bedrock,
    Cursor,
    Codex,
}

impl McpHost {
    pub(super) fn title(self) -> &'static str {
        match self {
            Self::Mcp => "MCP",
            Self::Typescript => "the TypeScript client",
            Self::Anthropic => "Anthropic",
            Self::Openai => "OpenAI",
            Self::Vscode => "VS Code",
            Self::Gemini => "Gemini",
            Self::Bedrock => "Bedrock",
            Self::Cursor => "Cursor",
            Self::Codex => "Codex",
        }
    }

    /// For a host that is asked for by name, and has no rule.
    pub fn warning(self) -> Option<Diagnostic> {
        let message = "Cursor publishes no limits for tools, so only the rules for all hosts apply to it";
        (self == Self::Cursor).then(|| Diagnostic::warning(Code::NotChecked, message))
    }
}

/// No `hosts` means all.
pub fn includes_host(hosts: &[McpHost], host: McpHost) -> bool {
    hosts.is_empty() || hosts.contains(&host)
}
