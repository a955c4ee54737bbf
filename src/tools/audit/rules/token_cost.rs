//! The rule `token-cost`.

use serde_json::Value as Json;

use super::{McpHost, Rule, RuleCheck, includes_host};
use crate::tools::audit::definitions::Offer;
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "token-cost",
    finds: "A tool that costs more than 2,000 tokens, a list that costs more than 25,000, or more than 128 tools. A token is estimated as four bytes of the name, the description and the input schema.",
    why: "The list is sent with every request to the model. VS Code sends at most 128 tools.",
    example: "A description that holds a whole manual.",
    sources: &[(
        "VS Code",
        "https://github.com/microsoft/vscode-copilot-chat/blob/main/src/extension/prompt/node/chatMLFetcher.ts",
    )],
    check: RuleCheck::Offer(check),
};

const MAX_TOKENS_OF_TOOL: usize = 2_000;
const MAX_TOKENS_OF_LIST: usize = 25_000;
const MAX_TOOLS: usize = 128;
const BYTES_PER_TOKEN: usize = 4;

pub fn estimate_tokens(tool: &Json) -> usize {
    let sent = ["name", "description", "inputSchema"].into_iter().filter_map(|field| tool.get(field));
    sent.map(|value| value.to_string().len()).sum::<usize>().div_ceil(BYTES_PER_TOKEN)
}

fn check(offer: &Offer, hosts: &[McpHost]) -> Vec<Symptom> {
    let mut symptoms = Vec::new();
    let mut total = 0;
    for (name, tool) in offer.tools.named_by("name") {
        let tokens = estimate_tokens(tool);
        total += tokens;
        if tokens > MAX_TOKENS_OF_TOOL {
            symptoms
                .push(Symptom::warning(format!("its definition costs about {tokens} tokens")).about(name));
        }
    }
    let count = offer.tools.entries.len();
    if count > MAX_TOOLS && includes_host(hosts, McpHost::Vscode) {
        symptoms.push(Symptom::warning(format!(
            "it has {count} tools, of about {total} tokens, and VS Code sends at most {MAX_TOOLS}"
        )));
    } else if total > MAX_TOKENS_OF_LIST {
        symptoms.push(Symptom::warning(format!("its tools cost about {total} tokens")));
    }
    symptoms
}
