//! `ocarina audit`: finding a server's faults with no rondo written.
//!
//! Start with [`audit`]. For each server of the `target` it goes through these stages:
//!
//! 1. `definitions` judges what the server lists.
//! 2. `explore` sends calls, and notes each reply that a rule objects to as a suspect.
//! 3. `confirm` plays each suspect again on a fresh server, and shrinks it.
//! 4. `reproducer` writes it as a rondo, and `report` shows all findings.
//!
//! Each rule is one file in `rules`.

mod call;
mod confirm;
mod definitions;
mod explore;
mod finding;
mod judge;
mod live_server;
mod options;
mod report;
mod reproducer;
mod rules;
mod seed_rondo;
mod server_audit;
mod target;
mod team_checks;

use std::sync::Arc;
use std::time::Instant;

pub use self::options::{AuditOptions, CallScope, IgnoredFinding};
use self::report::AuditResults;
pub use self::report::{AuditFormat, AuditReports};
use self::reproducer::write_reproducers;
pub use self::rules::{McpHost, rules_page};
use self::server_audit::ServerAudit;
use self::target::find_targets;
pub use self::target::rondo_among;
use self::team_checks::TeamChecks;
use crate::analysis::StepPath;
use crate::base::diagnostic::Diagnostic;
use crate::engine::{Cancellation, Event, RunStatus, RunSummary};
use crate::report::{Console, event_sink};

/// The error is for bad usage.
pub async fn audit(
    options: &AuditOptions,
    console: &Arc<Console>,
    cancellation: &Cancellation,
) -> Result<RunStatus, Diagnostic> {
    let started = Instant::now();
    let events = event_sink(console, options.output, Vec::new());
    let mut results = AuditResults::new(options);
    let targets = find_targets(options, &events, console, cancellation).await?;
    options.reports.validate(targets.iter().flat_map(|target| target.input_files.clone()).collect())?;
    let team_checks = TeamChecks::of_project(options, &events).await?;
    for warning in options.hosts.iter().filter_map(|host| host.warning()) {
        events(&Event::Diagnostic(&warning));
    }

    let audit_of = |target, tools_of_all_servers| ServerAudit {
        options,
        target,
        team_checks: team_checks.as_ref(),
        events: &events,
        cancellation,
        tools_of_all_servers,
    };
    let mut tool_names = Vec::new();
    if targets.len() > 1 && !(options.tools.is_empty() && options.skipped_tools.is_empty()) {
        for target in &targets {
            match audit_of(target, &[]).tool_names().await {
                Ok(names) => tool_names.extend(names),
                Err(failure) => {
                    results.add_failure(failure);
                    break;
                }
            }
        }
    }
    for target in &targets {
        // What stops the audit of one server, such as a rondo that fails, would stop the next too.
        if results.status != RunStatus::Passed || cancellation.interrupt.is_cancelled() {
            break;
        }
        events(&Event::StepStarted { path: StepPath::root(), name: "audit", sets_secret: false });
        let outcome = audit_of(target, &tool_names).run().await;
        if let Some(seed) = target.seed() {
            seed.finish_plays().await;
        }
        events(&Event::RunFinished(&RunSummary::default()));
        match outcome {
            Ok(mut server) => {
                if let Some(folder) = &options.out {
                    results
                        .errors
                        .extend(write_reproducers(&mut server.findings, target, options, folder).err());
                }
                results.add(server);
            }
            Err(failure) => results.add_failure(failure),
        }
    }
    if cancellation.interrupt.is_cancelled() {
        results.status = RunStatus::Interrupted;
    }
    results.duration = started.elapsed();
    Ok(options.reports.write(&results, options, console))
}
