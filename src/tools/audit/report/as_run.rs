//! An audit as a transcript: a run for each server, with a failed step for each error and a passed one for each sound tool.

use std::sync::Arc;

use super::AuditResults;
use crate::analysis::StepPath;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::secrets::mask;
use crate::base::sync::lock;
use crate::base::value::Fields;
use crate::engine::{
    Event, EventSink, ResultTracker, RunName, RunSummary, SkipReason, StepExecution, StepInfo, StepOutcome,
};
use crate::report::{Transcriber, Transcript};
use crate::tools::audit::AuditOptions;
use crate::tools::audit::finding::AuditFinding;

pub fn transcript(results: &AuditResults, options: &AuditOptions) -> Transcript {
    let transcript = Arc::default();
    let events: EventSink = Transcriber::new(&transcript).into_sink();
    let mut total = RunSummary::of(results.overall_status());
    for error in &results.errors {
        events(&Event::Diagnostic(&error.masked()));
    }
    for server in &results.servers {
        let name = RunName { title: format!("audit of {}", mask(&server.title)), ..RunName::default() };
        let description = format!("--seed {}", options.seed);
        let file = server.file.clone().unwrap_or_default();
        events(&Event::RunStarted {
            name: &name,
            description: Some(&description),
            file: &file,
            attempt: 1,
            built_in: &Fields::new(),
        });
        let mut steps = ResultTracker::new(&events);
        let mut record = |name: String, outcome| {
            steps.record(
                StepPath::root(),
                StepInfo { name: mask(&name).into_owned(), ..StepInfo::default() },
                outcome,
                StepExecution::default(),
            );
        };
        for finding in &server.findings {
            if results.fails_on(finding) {
                record(
                    format!("{}: {}", finding.shown_target(), finding.rule.name),
                    StepOutcome::failed(diagnostic(finding, Diagnostic::error)),
                );
            } else {
                events(&Event::Diagnostic(&diagnostic(finding, Diagnostic::warning)));
            }
        }
        for tool in &server.tools {
            if !server.findings.iter().any(|finding| finding.target == tool.name && results.fails_on(finding))
            {
                let not_called = StepOutcome::Skipped(SkipReason::NotCalled);
                record(
                    tool.name.clone(),
                    if tool.calls == 0 { not_called } else { StepOutcome::Passed { output: None } },
                );
            }
        }
        let summary = RunSummary { duration: results.duration, ..steps.summary() };
        events(&Event::RunFinished(&summary));
        total.add(&summary);
    }
    total.duration = results.duration;
    Transcript { summary: total, ..std::mem::take(&mut *lock(&transcript)) }
}

fn diagnostic(finding: &AuditFinding, new: fn(Code, String) -> Diagnostic) -> Diagnostic {
    let mut diagnostic = new(
        Code::AuditFinding,
        format!("{}: {} [{}]", finding.shown_target(), finding.symptom.message, finding.rule.name),
    );
    for step in &finding.steps {
        diagnostic = diagnostic.note("call", step.call.brief());
    }
    if let Some(evidence) = &finding.symptom.evidence {
        diagnostic = diagnostic.note("evidence", evidence);
    }
    if let Some(rondo) = &finding.rondo {
        diagnostic = diagnostic.note("rondo", rondo.display().to_string());
    }
    diagnostic.note("why", finding.rule.why).masked()
}
