//! The reports for programs: Ocarina's own JSON, and SARIF 2.1.0 for code scanning.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value as Json, json};

use super::AuditResults;
use crate::base::digest::sha256_hex;
use crate::base::value::Value;
use crate::engine::RunStatus;
use crate::tools::audit::AuditOptions;
use crate::tools::audit::finding::AuditFinding;
use crate::tools::audit::rules::RULES;
use crate::tools::audit::server_audit::ServerResults;

const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn json_report(results: &AuditResults, options: &AuditOptions) -> Json {
    let finding_json = |(server, finding): (&ServerResults, &AuditFinding)| {
        json!({
            "rule": finding.rule.name,
            "severity": finding.symptom.severity,
            "target": finding.target,
            "message": finding.symptom.message,
            "rondo": finding.rondo,
            "server": server.name,
            "calls": finding.steps.iter().map(|step| step.call.brief()).collect::<Vec<_>>(),
            "evidence": finding.symptom.evidence,
        })
    };
    masked(json!({
        "ok": results.overall_status() == RunStatus::Passed,
        "seed": options.seed,
        "findings": results.findings().map(finding_json).collect::<Vec<_>>(),
        "tools": results.servers.iter().flat_map(|server| &server.tools).collect::<Vec<_>>(),
        "failures": results.errors.iter().map(|error| &error.message).collect::<Vec<_>>(),
        "interrupted": results.status == RunStatus::Interrupted,
        "duration_ms": results.duration.as_millis() as u64,
    }))
}

pub fn sarif_report(results: &AuditResults) -> Json {
    let rules = RULES.iter().map(|rule| {
        json!({
            "id": rule.name,
            "shortDescription": { "text": rule.finds },
            "fullDescription": { "text": rule.why },
            "help": { "text": format!("{} Example: {}", rule.why, rule.example) },
        })
    });
    let driver = json!({ "name": "ocarina", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Vec<_>>() });
    let notifications: Vec<Json> = results
        .errors
        .iter()
        .map(|error| json!({ "level": "error", "message": { "text": error.message } }))
        .collect();
    masked(json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": driver },
            "invocations": [{
                "executionSuccessful": results.status == RunStatus::Passed && notifications.is_empty(),
                "toolExecutionNotifications": notifications,
            }],
            "results": results.findings().map(sarif_result).collect::<Vec<_>>(),
        }],
    }))
}

fn sarif_result((server, finding): (&ServerResults, &AuditFinding)) -> Json {
    // GitHub shows only results that have a file, and a server's own source is not known.
    let file = finding.rondo.as_deref().or(server.file.as_deref()).unwrap_or(Path::new(&server.name));
    let uri =
        utf8_percent_encode(&file.display().to_string().replace('\\', "/"), ESCAPED_IN_PATH).to_string();
    let identity = [finding.rule.name, &server.name, &finding.target, &finding.symptom.cause].join("\n");
    // Square brackets would make a link of a server's text.
    let message = format!("{}: {}", finding.shown_target(), finding.symptom.message)
        .replace('[', "\\[")
        .replace(']', "\\]");
    json!({
        "ruleId": finding.rule.name,
        "level": finding.symptom.severity,
        "message": { "text": message },
        "locations": [{
            "physicalLocation": { "artifactLocation": { "uri": uri }, "region": { "startLine": 1 } },
            "logicalLocations": [{ "name": finding.shown_target() }],
        }],
        "partialFingerprints": { "cause/v1": sha256_hex(identity.as_bytes()) },
    })
}

fn masked(document: Json) -> Json {
    Value::from(document).masked().to_tree().unwrap_or_default()
}
