//! The report for people: the findings, a table of the tools, and a summary.

use std::fmt::Write;

use super::AuditResults;
use crate::base::secrets::mask;
use crate::engine::RunStatus;
use crate::report::{BOLD, DIM, GREEN, RED, Verbosity, YELLOW, format_duration, one_line, pluralize, table};
use crate::tools::audit::explore::ToolStatistics;
use crate::tools::audit::finding::AuditFinding;
use crate::tools::audit::{AuditOptions, CallScope};

const MAX_SHOWN_CALLS: usize = 8;

pub fn text_report(results: &AuditResults, options: &AuditOptions) -> String {
    let is_quiet = options.output.verbosity == Verbosity::Quiet;
    let mut text = String::new();
    for server in &results.servers {
        if !is_quiet {
            writeln!(text, "{BOLD}♪ audit of {}{BOLD:#}\n", line(&server.title)).ok();
        }
        text.extend(server.findings.iter().map(finding_text));
        if !is_quiet && !server.tools.is_empty() {
            writeln!(
                text,
                "{}",
                table(["TOOL", "CALLS", "SUCCEEDED", "TOKENS"], server.tools.iter().map(tool_row))
            )
            .ok();
        }
    }
    if results.servers.is_empty() {
        return text;
    }
    let tools = || results.servers.iter().flat_map(|server| &server.tools);
    let left_out = tools().filter(|tool| !tool.is_read_only).count();
    if options.calls == CallScope::ReadOnly && left_out > 0 {
        writeln!(
            text,
            "Not called: {} without `readOnlyHint`. `--call all` calls every tool.",
            pluralize(left_out, "tool")
        )
        .ok();
    }
    let can_write_rondo = |finding: &AuditFinding| {
        finding.is_error() && finding.symptom.check.is_some() && !finding.steps.is_empty()
    };
    if options.out.is_none() && results.findings().any(|(_, finding)| can_write_rondo(finding)) {
        text += "`--out DIR` writes a rondo for each fault that a call showed.\n";
    }
    let errors = results.findings().filter(|(_, finding)| finding.is_error()).count();
    let warnings = results.findings().count() - errors;
    let style = if results.overall_status() == RunStatus::Passed { GREEN } else { RED };
    let caveat = match results.status {
        RunStatus::Interrupted => "interrupted: ",
        _ if results.errors.is_empty() => "",
        _ => "incomplete: ",
    };
    let calls = pluralize(tools().map(|tool| tool.calls).sum(), "call");
    let (time, seed) = (format_duration(results.duration), options.seed);
    let counts = format!("{}, {}", pluralize(errors, "error"), pluralize(warnings, "warning"));
    text + &format!(
        "{style}{caveat}{counts}{style:#} {DIM}from {calls} in {time}, with --seed {seed}{DIM:#}\n"
    )
}

fn finding_text(finding: &AuditFinding) -> String {
    let (style, label) = if finding.is_error() { (RED, "error") } else { (YELLOW, "warning") };
    let mut text = format!(
        "{style}{label}[{}]{style:#} {BOLD}{}{BOLD:#}: {}\n",
        finding.rule.name,
        line(finding.shown_target()),
        line(&finding.symptom.message)
    );
    let hidden = finding.steps.len().saturating_sub(MAX_SHOWN_CALLS);
    if hidden > 0 {
        writeln!(text, "  {DIM}→ {}{DIM:#}", pluralize(hidden, "earlier call")).ok();
    }
    for step in &finding.steps[hidden..] {
        writeln!(text, "  {DIM}→{DIM:#} {}", line(&step.call.brief())).ok();
    }
    for evidence in finding.symptom.evidence.iter().flat_map(|evidence| evidence.lines()) {
        writeln!(text, "  {DIM}│ {}{DIM:#}", line(evidence)).ok();
    }
    if let Some(rondo) = &finding.rondo {
        writeln!(text, "  {DIM}rondo:{DIM:#} {}", line(&rondo.display().to_string())).ok();
    }
    text + "\n"
}

fn tool_row(tool: &ToolStatistics) -> [String; 4] {
    let calls = format!("{}{}", tool.calls, if tool.cut_short { " (cut short)" } else { "" });
    [mask(&tool.name).into_owned(), calls, tool.succeeded.to_string(), tool.tokens.to_string()]
}

fn line(text: &str) -> String {
    one_line(&mask(text))
}
