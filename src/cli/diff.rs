use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use indexmap::IndexSet;
use serde_json::{Value as Json, json};

use super::setup::sandbox;
use super::survey::{Survey, SurveyFlags, prefix, review};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::contract::{Finding, FindingKind};
use crate::engine::RunStatus;
use crate::report::{Console, DIM, GREEN, RED, Verbosity, YELLOW, one_line, pluralize};
use crate::syntax::CallKind;

#[derive(Args)]
pub struct Diff {
    rondo: PathBuf,
    #[command(flatten)]
    flags: SurveyFlags,
}

#[derive(Default)]
struct Differences {
    findings: IndexSet<Finding>,
    unused: Vec<String>,
}

impl Diff {
    pub async fn run(self, console: &Arc<Console>) -> Result<RunStatus, Diagnostic> {
        let survey = Survey::new(&self.flags, false, console)?;
        let found = self.differences(&survey).await;
        let breaks = found
            .iter()
            .flat_map(|found| &found.findings)
            .filter(|finding| finding.diagnostic.is_error())
            .count();
        if let Some(found) = found.as_ref().ok().filter(|_| !survey.is_json) {
            console.out(&text(found, breaks, survey.verbosity));
        }
        let status = found.as_ref().err().copied().unwrap_or(if breaks > 0 {
            RunStatus::Failed
        } else {
            RunStatus::Passed
        });
        let Differences { findings, unused } = found.unwrap_or_default();
        Ok(survey.conclude(
            status,
            json!({ "changes": findings.iter().map(as_json).collect::<Json>(), "unused": unused }),
        ))
    }

    async fn differences(&self, survey: &Survey<'_>) -> Result<Differences, RunStatus> {
        let score = survey
            .setup
            .read_one(&self.rondo)
            .await
            .or_else(|mistake| survey.stop(&mistake, RunStatus::Invalid))?;
        let sandbox = sandbox(&survey.setup.events);
        let (engine, found) = score.prepare_servers(survey.setup.stage(&score, &sandbox)).await;
        survey.say(&found);
        let engine = engine.ok_or(RunStatus::Invalid)?;
        let (rondo, mut plan, earlier) = (engine.rondo, engine.plan().await, survey.lock_of(&self.rondo)?);
        if let Some(mistake) = plan.diagnostics.first() {
            return survey.stop(mistake, RunStatus::Invalid);
        }
        // The question is about the rondo as it stands, with the values that its keys have now.
        plan.calls.iter_mut().for_each(|call| call.arguments.templated.clone_from(&call.arguments.unknown));
        if rondo.servers.is_empty() {
            return survey.stop(
                &Diagnostic::error(Code::Usage, "the rondo names no server to compare it with"),
                RunStatus::Invalid,
            );
        }
        let contracts = survey.contracts(&engine, true).await?;
        let tools = plan.calls.iter().filter(|planned| planned.call.kind == CallKind::Tool);
        let used: IndexSet<(usize, &String)> =
            tools.filter_map(|planned| Some((planned.server, planned.target.as_ref()?))).collect();
        let offered =
            contracts.iter().flat_map(|(server, contract)| contract.tools.keys().map(|name| (*server, name)));
        let unused = offered
            .filter(|tool| !used.contains(tool))
            .map(|(server, name)| prefix(rondo, server) + name)
            .collect();
        let findings = review(rondo, &plan, &contracts, earlier.as_ref());
        engine.close().await;
        Ok(Differences { findings, unused })
    }
}

fn as_json(finding: &Finding) -> Json {
    let Finding { kind, subject, argument, successor, diagnostic } = finding;
    json!({
        "kind": kind, "breaks": diagnostic.is_error(), "name": subject, "argument": argument, "likely": successor,
        "message": diagnostic.message, "file": diagnostic.span.path(), "line": diagnostic.span.start.line,
    })
}

fn text(found: &Differences, breaks: usize, verbosity: Verbosity) -> String {
    let line = |finding: &Finding| {
        let Finding { kind, subject, successor, diagnostic, .. } = finding;
        let mark =
            if diagnostic.is_error() { format!("{RED}✗{RED:#}") } else { format!("{YELLOW}!{YELLOW:#}") };
        let said = match (kind, successor) {
            (FindingKind::NotOffered, Some(successor)) => {
                format!("`{subject}` is gone; it may be `{successor}` now")
            }
            (FindingKind::NotOffered, None) => format!("`{subject}` is gone"),
            _ => diagnostic
                .notes
                .iter()
                .filter(|note| note.label == "help")
                .fold(diagnostic.message.clone(), |said, note| format!("{said}; {}", note.text)),
        };
        format!("{mark} {} {DIM}{}{DIM:#}\n", one_line(&said), one_line(&diagnostic.span.location()))
    };
    let mut text: String = found.findings.iter().map(line).collect();
    if !found.unused.is_empty() && verbosity != Verbosity::Quiet {
        text += &format!("{DIM}- not used: {}{DIM:#}\n", one_line(&found.unused.join(", ")));
    }
    match breaks {
        0 if !found.findings.is_empty() => format!("{text}{YELLOW}Nothing is sure to break.{YELLOW:#}\n"),
        0 => format!("{text}{GREEN}The rondo fits.{GREEN:#}\n"),
        _ => format!("{text}{RED}The rondo would break in {}.{RED:#}\n", pluralize(breaks, "place")),
    }
}
