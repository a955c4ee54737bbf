//! `ocarina diff`: what the live servers mean for a rondo.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::{Value as Json, json};

use super::verifier::{ServerSelection, Verifier};
use super::{Contracts, VerifyOptions, review_calls, server_prefix};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::contract::{Finding, FindingKind};
use crate::engine::{Plan, RunMode, RunStatus};
use crate::report::{Console, DIM, GREEN, RED, YELLOW, one_line, pluralize};
use crate::syntax::{CallKind, Rondo};

#[derive(Default)]
struct Differences {
    findings: IndexSet<Finding>,
    /// The tools that the servers offer and no step calls.
    unused_tools: Vec<String>,
}

pub async fn diff(
    path: &Path,
    options: &VerifyOptions,
    console: &Arc<Console>,
) -> Result<RunStatus, Diagnostic> {
    let mut verifier = Verifier::new(options, RunMode::DryRun, console)?;
    let (status, differences) = match find_differences(path, &mut verifier).await {
        Ok(differences) => {
            differences.print(&verifier);
            let status = if differences.break_count() > 0 { RunStatus::Failed } else { RunStatus::Passed };
            (status, differences)
        }
        Err(status) => (status, Differences::default()),
    };
    let changes = differences.findings.iter().map(finding_json).collect();
    verifier.print_json(status, [("changes", changes), ("unused", differences.unused_tools.into())]);
    Ok(status)
}

async fn find_differences(path: &Path, verifier: &mut Verifier<'_>) -> Result<Differences, RunStatus> {
    let prepared = verifier.prepare_servers_of(path).await?;
    let rondo = prepared.rondo();
    let servers = verifier.lease_servers(&prepared).await?;
    let mut plan = prepared.plan(&servers).await;
    let lock = verifier.lock_beside(path)?;
    if let Some(error) = plan.diagnostics.first() {
        return Err(verifier.fail(error, RunStatus::Invalid));
    }
    if rondo.servers.is_empty() {
        let error = Diagnostic::error(Code::UnknownServer, "the rondo names no server to compare it with");
        return Err(verifier.fail(&error, RunStatus::Invalid));
    }
    // The question is about the rondo as it is now, so a template whose value is known counts as fixed.
    for call in &mut plan.calls {
        call.arguments.templated.clone_from(&call.arguments.unknown);
    }
    let contracts = verifier.live_contracts(&servers, ServerSelection::All).await?;
    servers.close().await;
    Ok(Differences {
        findings: review_calls(rondo, &plan, &contracts, lock.as_ref()),
        unused_tools: unused_tools(rondo, &plan, &contracts),
    })
}

fn unused_tools(rondo: &Rondo, plan: &Plan, contracts: &Contracts) -> Vec<String> {
    let tool_calls = plan.calls.iter().filter(|planned| planned.call.kind == CallKind::Tool);
    let used: HashSet<(usize, &String)> =
        tool_calls.filter_map(|planned| Some((planned.server, planned.target.as_ref()?))).collect();
    let mut unused = Vec::new();
    for (server, contract) in contracts {
        for name in contract.tools.keys() {
            if !used.contains(&(*server, name)) {
                unused.push(server_prefix(rondo, *server) + name);
            }
        }
    }
    unused
}

impl Differences {
    fn break_count(&self) -> usize {
        self.findings.iter().filter(|finding| finding.diagnostic.is_error()).count()
    }

    fn print(&self, verifier: &Verifier) {
        let mut text: String = self.findings.iter().map(finding_line).collect();
        if !self.unused_tools.is_empty() && !verifier.is_quiet() {
            text += &format!("{DIM}- not used: {}{DIM:#}\n", one_line(&self.unused_tools.join(", ")));
        }
        text += &match self.break_count() {
            0 if self.findings.is_empty() => format!("{GREEN}The rondo fits.{GREEN:#}\n"),
            0 => format!("{YELLOW}Nothing is sure to break.{YELLOW:#}\n"),
            count => format!("{RED}The rondo would break in {}.{RED:#}\n", pluralize(count, "place")),
        };
        verifier.print_text(&text);
    }
}

fn finding_line(finding: &Finding) -> String {
    let Finding { kind, subject, successor, diagnostic, .. } = finding;
    let mark =
        if diagnostic.is_error() { format!("{RED}✗{RED:#}") } else { format!("{YELLOW}!{YELLOW:#}") };
    let description = match (kind, successor) {
        (FindingKind::NotOffered, Some(successor)) => {
            format!("`{subject}` is gone; it may be `{successor}` now")
        }
        (FindingKind::NotOffered, None) => format!("`{subject}` is gone"),
        _ => {
            let mut parts = vec![diagnostic.message.as_str()];
            parts.extend(
                diagnostic.notes.iter().filter(|note| note.label == "help").map(|note| note.text.as_str()),
            );
            parts.join("; ")
        }
    };
    format!("{mark} {} {DIM}{}{DIM:#}\n", one_line(&description), one_line(&diagnostic.span.location()))
}

fn finding_json(finding: &Finding) -> Json {
    let Finding { kind, subject, argument, successor, diagnostic } = finding;
    json!({
        "kind": kind,
        "breaks": diagnostic.is_error(),
        "name": subject,
        "argument": argument,
        "likely": successor,
        "message": diagnostic.message,
        "file": diagnostic.span.path(),
        "line": diagnostic.span.start.line,
    })
}
