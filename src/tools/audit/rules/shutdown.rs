//! The rule `shutdown`.

use super::{Rule, RuleCheck};
use crate::mcp::{EndOfInput, Revision, TransportFacts};
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "shutdown",
    finds: "A server that fails when its stdin is closed. One that goes on running gets a warning.",
    why: "Each session of a host then ends in an error, or leaves a process behind.",
    example: "A thread that is never stopped.",
    sources: &[("MCP", "https://modelcontextprotocol.io/specification/2025-11-25/basic/lifecycle#shutdown")],
    check: RuleCheck::Transport(check),
};

fn check(facts: &TransportFacts, _: Revision) -> Option<Symptom> {
    match facts.end_of_input? {
        EndOfInput::Exited(status) if status.success() => None,
        EndOfInput::Exited(status) => {
            Some(Symptom::error(format!("it exits ({status}) when its stdin is closed")))
        }
        EndOfInput::StillRunning => Some(Symptom::warning(format!(
            "it is still running {:?} after its stdin was closed",
            TransportFacts::EXIT_TIMEOUT
        ))),
    }
}
