//! The rule `stdout-noise`.

use super::{JudgedCall, Rule, RuleCheck, wording_of};
use crate::base::value::shorten;
use crate::tools::audit::finding::{AuditFinding, RondoCheck, Symptom};

pub static RULE: Rule = Rule {
    name: "stdout-noise",
    finds: "Anything on stdout that is not a JSON-RPC message.",
    why: "Many clients drop the connection at the first such line.",
    example: "A `print` for debugging, or a banner at the start.",
    sources: &[("MCP", "https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#stdio")],
    check: RuleCheck::Call(check),
};

fn check(judged: &JudgedCall) -> Option<Symptom> {
    let line = noise_in(&judged.observation.bad_frames)?;
    let first_word =
        wording_of(line, &judged.call.arguments).split(' ').next().unwrap_or_default().to_owned();
    Some(Symptom { cause: first_word, check: Some(RondoCheck::Strict), ..symptom("during a call", line) })
}

/// `when` is such as "at its start".
pub fn noise_outside_calls(when: &str, bad_frames: &[String]) -> Option<AuditFinding> {
    Some(AuditFinding::new(&RULE, "", symptom(when, noise_in(bad_frames)?)))
}

/// A message that is not valid JSON has a rule of its own.
fn noise_in(bad_frames: &[String]) -> Option<&String> {
    bad_frames.iter().find(|frame| !(frame.starts_with('{') && frame.contains("\"jsonrpc\"")))
}

fn symptom(when: &str, line: &str) -> Symptom {
    Symptom {
        is_certain: true,
        ..Symptom::error(format!("it sends a line that is not JSON-RPC {when}: {}", shorten(line, 200)))
    }
}
