//! The rule `failing-prompt`.

use super::{JudgedCall, Rule, RuleCheck};
use crate::tools::audit::call::{Intent, Operation};
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "failing-prompt",
    finds: "A prompt that fails without its optional arguments.",
    why: "Hosts leave out the fields that the user leaves empty.",
    example: r#"`arguments["style"]` for an argument that is not required."#,
    sources: &[(
        "MCP",
        "https://modelcontextprotocol.io/specification/2025-11-25/server/prompts#getting-a-prompt",
    )],
    check: RuleCheck::Call(check),
};

fn check(judged: &JudgedCall) -> Option<Symptom> {
    let has_all_required =
        matches!(judged.call.operation, Operation::Prompt(_)) && judged.call.intent == Intent::MustSucceed;
    has_all_required.then(|| judged.failure_to_succeed("it fails with only its required arguments"))?
}
