//! The reports of an audit.
//!
//! `text` and `documents` (JSON and SARIF) are the audit's own. JUnit, HTML and GitHub's are those of `play`, and get
//! the findings as the failed steps of a run (`as_run`).

mod as_run;
mod documents;
mod text;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::AuditOptions;
use super::finding::AuditFinding;
use super::server_audit::{AuditFailure, ServerResults};
use crate::base::diagnostic::Diagnostic;
use crate::base::files;
use crate::engine::RunStatus;
use crate::report::{Console, ReportFormat, ReportPlan, WriteOutcome, printable};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum AuditFormat {
    Text,
    Json,
    Junit,
    Html,
    Github,
    Sarif,
}

/// Each format with its file. One without a file goes to stdout.
pub struct AuditReports(pub Vec<(AuditFormat, Option<PathBuf>)>);

pub struct AuditResults {
    servers: Vec<ServerResults>,
    /// What kept the audit from being complete.
    pub errors: Vec<Diagnostic>,
    /// That of the audit itself, whatever it has found.
    pub status: RunStatus,
    pub duration: Duration,
    is_strict: bool,
}

impl AuditResults {
    pub fn new(options: &AuditOptions) -> Self {
        Self {
            servers: Vec::new(),
            errors: Vec::new(),
            status: RunStatus::Passed,
            duration: Duration::ZERO,
            is_strict: options.is_strict,
        }
    }

    pub fn add(&mut self, mut server: ServerResults) {
        self.errors.extend(server.cut_short_by.take());
        self.servers.push(server);
    }

    pub fn add_failure(&mut self, failure: AuditFailure) {
        self.status = self.status.max(failure.status);
        self.errors.push(failure.error);
    }

    fn findings(&self) -> impl Iterator<Item = (&ServerResults, &AuditFinding)> {
        self.servers.iter().flat_map(|server| server.findings.iter().map(move |finding| (server, finding)))
    }

    fn fails_on(&self, finding: &AuditFinding) -> bool {
        finding.is_error() || self.is_strict
    }

    fn overall_status(&self) -> RunStatus {
        let has_failed =
            !self.errors.is_empty() || self.findings().any(|(_, finding)| self.fails_on(finding));
        self.status.max(if has_failed { RunStatus::Failed } else { RunStatus::Passed })
    }
}

impl AuditFormat {
    fn of_play(self) -> Option<ReportFormat> {
        match self {
            Self::Junit => Some(ReportFormat::Junit),
            Self::Html => Some(ReportFormat::Html),
            Self::Github => Some(ReportFormat::Github),
            Self::Text | Self::Json | Self::Sarif => None,
        }
    }
}

impl AuditReports {
    pub(super) fn validate(&self, in_use: Vec<PathBuf>) -> Result<(), Diagnostic> {
        let outputs = self
            .0
            .iter()
            .map(|(format, file)| (format.of_play().unwrap_or(ReportFormat::Json), file.clone()));
        ReportPlan { outputs: outputs.collect() }.validate(in_use)
    }

    /// Returns the status that the command ends with.
    pub(super) fn write(
        &self,
        results: &AuditResults,
        options: &AuditOptions,
        console: &Arc<Console>,
    ) -> RunStatus {
        let mut errors = results.errors.clone();
        for (format, file) in &self.0 {
            let document = match format {
                AuditFormat::Text => text::text_report(results, options),
                AuditFormat::Json => {
                    printable(&format!("{:#}\n", documents::json_report(results, options))).into_owned()
                }
                AuditFormat::Sarif => {
                    printable(&format!("{:#}\n", documents::sarif_report(results))).into_owned()
                }
                AuditFormat::Junit | AuditFormat::Html | AuditFormat::Github => continue,
            };
            match file {
                Some(file) => errors.extend(
                    files::save(file, anstream::adapter::strip_str(&document).to_string().as_bytes()).err(),
                ),
                None => console.out(&document),
            }
        }
        for error in &errors {
            console.print_diagnostic(error);
        }
        let outputs = self.0.iter().filter_map(|(format, file)| Some((format.of_play()?, file.clone())));
        let plan = ReportPlan { outputs: outputs.collect() };
        // Annotations must not follow a JSON document on stdout.
        let has_document_on_stdout = self
            .0
            .iter()
            .any(|(format, file)| matches!(format, AuditFormat::Json | AuditFormat::Sarif) && file.is_none());
        let console = if has_document_on_stdout { &console.all_on_stderr() } else { console };
        let is_written = !plan.needs_transcript()
            || plan.write_all(&as_run::transcript(results, options), console) == WriteOutcome::Written;
        results.overall_status().max(if is_written && errors.is_empty() {
            RunStatus::Passed
        } else {
            RunStatus::Failed
        })
    }
}
