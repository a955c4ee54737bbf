//! The rule `hang`.

use serde_json::json;

use super::{JudgedCall, Rule, RuleCheck};
use crate::report::format_duration;
use crate::tools::audit::call::CallOutcome;
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "hang",
    finds: "A call that gets no reply within `--timeout`. It is a warning if the server reported progress. A tool that is told how long to wait is told to wait less.",
    why: "The user waits until the host gives up, and other calls may wait behind it.",
    example: "A loop that never ends for `limit: 0`.",
    sources: &[("MCP", "https://modelcontextprotocol.io/specification/2025-11-25/basic/lifecycle#timeouts")],
    check: RuleCheck::Call(check),
};

fn check(judged: &JudgedCall) -> Option<Symptom> {
    let observation = judged.observation;
    // A reply that cannot be read is waited for in vain too, and has its own rule.
    if !matches!(observation.outcome, CallOutcome::TimedOut)
        || observation.bad_frames.iter().any(|frame| frame.contains("\"jsonrpc\""))
    {
        return None;
    }
    let message = format!("no reply came within {}", format_duration(observation.duration));
    let symptom = if observation.has_reported_progress {
        Symptom { is_certain: true, ..Symptom::warning(format!("{message}, though it reported progress")) }
    } else {
        Symptom { cause: judged.kind_of_input(), ..Symptom::error(message) }
    };
    Some(symptom.expecting(json!({ "replies": true })))
}
