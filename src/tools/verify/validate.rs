//! `ocarina validate`: finding the errors in rondos, and checking their calls against the servers.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use serde_json::json;

use super::verifier::{DiagnosticCounts, ServerSelection, Verifier};
use super::{Contracts, VerifyOptions, default_lock_path, review_calls};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::engine::{RunMode, RunStatus, ServerSet};
use crate::project::{DataRow, Preparation, SuiteJob, load_suite, prepare_suite, read_data};
use crate::report::{Console, DIM, GREEN, RED, one_line, pluralize};
use crate::syntax::ServerSpec;

pub struct ValidateOptions {
    pub paths: Vec<PathBuf>,
    pub data: Option<PathBuf>,
    /// Whether a warning fails the validation too.
    pub is_strict: bool,
    /// Whether lock files take the place of the servers.
    pub is_offline: bool,
}

/// The result for one rondo, as the JSON output has it.
#[derive(Serialize)]
struct FileResult {
    file: PathBuf,
    ok: bool,
    against: ContractSource,
    errors: usize,
    warnings: usize,
}

/// What a rondo's calls were checked against.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum ContractSource {
    Server,
    Lock,
    Nothing,
}

pub async fn validate(
    options: &ValidateOptions,
    shared: &VerifyOptions,
    console: &Arc<Console>,
) -> Result<RunStatus, Diagnostic> {
    let mode = if options.is_offline { RunMode::Offline } else { RunMode::DryRun };
    let mut verifier = Verifier::new(shared, mode, console)?;
    let mut diagnostics = Vec::new();
    let mut rondos = load_suite(&options.paths, &verifier.context, &mut diagnostics).await;
    let mut first_row = None;
    if let Some(path) = &options.data {
        match read_data(path, &rondos, &mut verifier.context).await {
            Ok(data) => first_row = Some(data.row(0)),
            Err(error) => diagnostics.push(error),
        }
    }
    verifier.report_all(&diagnostics);
    let mut status = options.status_for(verifier.counts());
    if diagnostics.iter().any(Diagnostic::is_error) {
        status = RunStatus::Invalid;
        rondos.clear();
    }

    let paths: Vec<PathBuf> = rondos.iter().map(|rondo| rondo.path.clone()).collect();
    let jobs =
        rondos.into_iter().map(|rondo| SuiteJob { rondo, events: verifier.context.events.clone() }).collect();
    let mut files = Vec::new();
    for (file, preparation) in paths.into_iter().zip(prepare_suite(jobs, &verifier.context).await) {
        let before = verifier.counts();
        let checked = check_rondo(&file, preparation, first_row.as_ref(), &mut verifier).await;
        let after = verifier.counts();
        let counts = DiagnosticCounts {
            errors: after.errors - before.errors,
            warnings: after.warnings - before.warnings,
        };
        let (file_status, against) = match checked {
            Ok(source) => (options.status_for(counts), source),
            Err(status) => (status, ContractSource::Nothing),
        };
        status = status.max(file_status);

        let ok = file_status == RunStatus::Passed;
        let result = FileResult { file, ok, against, errors: counts.errors, warnings: counts.warnings };
        if !ok || !verifier.is_quiet() {
            verifier.print_text(&result.line());
        }
        files.push(result);
    }
    let DiagnosticCounts { errors, warnings } = verifier.counts();
    verifier.print_json(
        status,
        [("errors", errors.into()), ("warnings", warnings.into()), ("files", json!(files))],
    );
    Ok(status)
}

impl ValidateOptions {
    fn status_for(&self, counts: DiagnosticCounts) -> RunStatus {
        if counts.errors > 0 || (self.is_strict && counts.warnings > 0) {
            RunStatus::Failed
        } else {
            RunStatus::Passed
        }
    }
}

/// If each data row has servers of its own, the calls are checked against those of the first.
async fn check_rondo(
    path: &Path,
    preparation: Preparation,
    first_row: Option<&DataRow>,
    verifier: &mut Verifier<'_>,
) -> Result<ContractSource, RunStatus> {
    verifier.report_all(&preparation.diagnostics);
    let rondo = preparation.rondo.ok_or(RunStatus::Invalid)?;
    let mut servers = verifier.lease_servers(&rondo).await?;
    if let Some(row) = first_row {
        let resolved = rondo.resolve_servers_for(&mut servers, row.inputs()).await;
        resolved.map_err(|error| verifier.fail(&error, RunStatus::Invalid))?;
    }
    let plan = rondo.plan(&servers).await;
    if !plan.diagnostics.is_empty() {
        verifier.report_all(&plan.diagnostics);
        return Err(RunStatus::Invalid);
    }
    let (contracts, source) = if verifier.context.options.mode.is_offline() {
        (locked_contracts(path, &servers, verifier)?, ContractSource::Lock)
    } else {
        (verifier.live_contracts(&servers, ServerSelection::Used).await?, ContractSource::Server)
    };
    let findings = review_calls(rondo.rondo(), &plan, &contracts, None);
    verifier.report_all(findings.iter().map(|finding| &finding.diagnostic));
    servers.close().await;
    Ok(if contracts.is_empty() { ContractSource::Nothing } else { source })
}

fn locked_contracts(
    rondo_path: &Path,
    servers: &ServerSet,
    verifier: &Verifier,
) -> Result<Contracts, RunStatus> {
    let mut contracts = Contracts::new();
    let Some(mut lock) = verifier.lock_beside(rondo_path)? else { return Ok(contracts) };
    for (index, server) in servers.all().iter().enumerate().filter(|(_, server)| server.is_used) {
        if let Some(contract) = lock.servers.swap_remove(server.key.as_str()) {
            contracts.insert(index, contract);
        } else {
            let message = format!(
                "{} lacks {}, so its calls are not checked",
                default_lock_path(rondo_path).display(),
                ServerSpec::describe(&server.key)
            );
            verifier.context.report(&Diagnostic::warning(Code::NotChecked, message).at(&server.key.span));
        }
    }
    Ok(contracts)
}

impl FileResult {
    fn line(&self) -> String {
        let mark = if self.ok { format!("{GREEN}✓{GREEN:#}") } else { format!("{RED}✗{RED:#}") };
        let against = match self.against {
            ContractSource::Server => "checked against the live server",
            ContractSource::Lock => "checked against its lock file",
            ContractSource::Nothing => "checked against no server",
        };
        let mut line = format!("{mark} {} {DIM}{against}{DIM:#}", one_line(&self.file.display().to_string()));
        for (count, noun) in [(self.errors, "error"), (self.warnings, "warning")] {
            if count > 0 {
                line += &format!(", {}", pluralize(count, noun));
            }
        }
        line + "\n"
    }
}
