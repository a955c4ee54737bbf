//! The rule `unhandled-exception`.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value as Json, json};

use super::exception_signs::{ExceptionSign, find_exception, language_fault_after_first_line};
use super::stack_frames::throw_site;
use super::{JudgedCall, Rule, RuleCheck, last_lines, pattern_for, wording_of};
use crate::base::value::shorten;
use crate::mcp::RpcError;
use crate::tools::audit::call::{Intent, Operation};
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "unhandled-exception",
    finds: "An exception that a tool did not mean: the error -32603, a stack trace on stderr or in the reply, or the wording that a language or an SDK has for one. A refusal on purpose is no fault. One that is sent as an exception gets a warning.",
    why: "The model gets a message that it cannot act on, and the work may be half done.",
    example: "`'NoneType' object is not iterable`, for `tags: null`.",
    sources: &[(
        "MCP",
        "https://modelcontextprotocol.io/specification/2025-11-25/server/tools#error-handling",
    )],
    check: RuleCheck::Call(check),
};

/// A tool with such an argument runs what it is given, and rightly replies with that code's exceptions.
const CODE_ARGUMENTS: [&str; 6] = ["code", "script", "expression", "function", "command", "source_code"];

fn check(judged: &JudgedCall) -> Option<Symptom> {
    let JudgedCall { call, observation, .. } = judged;
    if matches!(call.intent, Intent::Unknown | Intent::MustSucceed) {
        return None;
    }
    let runs_code = CODE_ARGUMENTS.iter().any(|name| {
        judged.tool.is_some_and(|tool| tool.input_schema["properties"][name]["type"] == "string")
    });
    let text = observation.error_text().or_else(|| judged.unmarked_error())?;
    // For a resource or a prompt, SDKs send this code for a refusal too.
    let is_internal_error =
        observation.rpc_code() == Some(RpcError::INTERNAL) && matches!(call.operation, Operation::Tool(_));
    let sign = find_exception(&text, &observation.stderr, is_internal_error, !runs_code)?;
    // A server may wrap its refusals and its exceptions alike, and then the first line does not tell them apart.
    let (line, pattern) = match language_fault_after_first_line(&text) {
        Some((line, wording)) => (line, regex::escape(wording)),
        None => {
            let first_line = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
            (first_line, pattern_for(&text, &call.arguments, judged.folder))
        }
    };
    let quoted = shorten(line.trim(), 200);
    let mut checks = json!({ "replies": true, "not": { "matches": pattern } });
    if is_internal_error {
        checks["not"] = json!({ "error_code": RpcError::INTERNAL });
    }
    let symptom = match sign {
        ExceptionSign::Refusal(how) => Symptom {
            cause: "refusal".to_owned(),
            is_certain: true,
            ..Symptom::warning(format!("it refuses a call {how}: {quoted}"))
        },
        ExceptionSign::Fault { exception } => {
            let cause = if matches!(call.intent, Intent::Invalid { .. }) {
                judged.kind_of_input()
            } else {
                let trace = format!("{}\n{text}", observation.stderr);
                cause_of(exception.as_deref().unwrap_or(&quoted), &trace, &call.arguments)
            };
            let with_input = if let Intent::Invalid { breach, .. } = &call.intent {
                format!(" when {breach}")
            } else {
                String::new()
            };
            let evidence = exception.or_else(|| last_lines(&observation.stderr));
            Symptom { cause, evidence, ..Symptom::error(format!("it throws{with_input}: {quoted}")) }
        }
    };
    Some(symptom.expecting(checks))
}

/// Two `KeyError`s on two lines are two faults, and all that a library throws at one line is one.
fn cause_of(message: &str, trace: &str, arguments: &Json) -> String {
    static PROPERTY: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\(reading '([A-Za-z_]+)'\)").unwrap());
    let wording = wording_of(message, arguments);
    match throw_site(trace) {
        Some(site) if site.is_in_callee => site.place,
        Some(site) => format!("{} {wording}", site.place),
        // With no trace, the property that JavaScript names is all that tells two places apart.
        None => match PROPERTY.captures(message).filter(|found| !arguments.to_string().contains(&found[1])) {
            Some(found) => format!("{wording} {}", &found[1]),
            None => wording,
        },
    }
}
