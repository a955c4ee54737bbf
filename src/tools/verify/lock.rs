//! `ocarina lock`: writing what a rondo's servers offer to a file, or comparing them with that file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;

use super::verifier::{ServerSelection, Verifier};
use super::{VerifyOptions, default_lock_path};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::files;
use crate::contract::{LockFile, ServerChange, changes_text};
use crate::engine::{RunMode, RunStatus};
use crate::report::{Console, GREEN, RED, one_line, pluralize};

pub struct LockOptions {
    pub rondo: PathBuf,
    /// The lock file, if it is not the one beside the rondo.
    pub file: Option<PathBuf>,
    pub action: LockAction,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LockAction {
    Write,
    Check,
}

pub async fn lock(
    options: &LockOptions,
    shared: &VerifyOptions,
    console: &Arc<Console>,
) -> Result<RunStatus, Diagnostic> {
    let mut verifier = Verifier::new(shared, RunMode::DryRun, console)?;
    let path = options.file.clone().unwrap_or_else(|| default_lock_path(&options.rondo));
    let (status, changes) = match options.write_or_check(&path, &mut verifier).await {
        Ok(changes) if changes.iter().any(|change| options.fails_on(change)) => (RunStatus::Failed, changes),
        Ok(changes) => (RunStatus::Passed, changes),
        Err(status) => (status, Vec::new()),
    };
    verifier.print_json(status, [("file", json!(path)), ("changes", json!(changes))]);
    Ok(status)
}

impl LockOptions {
    fn fails_on(&self, change: &ServerChange) -> bool {
        self.action == LockAction::Check && change.is_drift()
    }

    /// Returns how the servers differ from the lock file that was at `path` before.
    async fn write_or_check(
        &self,
        path: &Path,
        verifier: &mut Verifier<'_>,
    ) -> Result<Vec<ServerChange>, RunStatus> {
        let prepared = verifier.prepare_servers_of(&self.rondo).await?;
        let specs = &prepared.rondo().servers;
        if specs.is_empty() {
            let error = Diagnostic::error(Code::UnknownServer, "the rondo names no server to lock");
            return Err(verifier.fail(&error, RunStatus::Invalid));
        }
        let previous = self.read_previous(path).map_err(|error| verifier.fail(&error, RunStatus::Invalid))?;

        let servers = verifier.lease_servers(&prepared).await?;
        let contracts = verifier.live_contracts(&servers, ServerSelection::All).await?;
        let live = LockFile {
            servers: contracts
                .into_iter()
                .map(|(index, contract)| (specs[index].key.value.clone(), contract))
                .collect(),
        };
        let used: Vec<&str> =
            servers.all().iter().filter(|server| server.is_used).map(|server| server.key.as_str()).collect();
        let changes = previous.map(|previous| previous.changes_to(&live, &used)).unwrap_or_default();
        servers.close().await;

        if self.action == LockAction::Write {
            files::save(path, live.to_text().as_bytes())
                .map_err(|error| verifier.fail(&error, RunStatus::Failed))?;
        }
        let shown = changes.iter().filter(|change| !verifier.is_quiet() || self.fails_on(change));
        verifier.print_text(&(changes_text(shown) + &self.last_line(path, &live, &changes)));
        Ok(changes)
    }

    fn read_previous(&self, path: &Path) -> Result<Option<LockFile>, Diagnostic> {
        if let (Ok(lock_file), Ok(rondo)) = (path.canonicalize(), self.rondo.canonicalize())
            && lock_file == rondo
        {
            return Err(Diagnostic::error(Code::Usage, "`--out` names the rondo itself"));
        }
        // A device or a pipe holds no earlier lock, and reading it would wait for input.
        let exists =
            path.exists() && (self.action == LockAction::Check || files::regular_file_at(path).is_some());
        match (self.action, exists) {
            (LockAction::Check, false) => {
                let error = Diagnostic::error(
                    Code::UnreadableFile,
                    format!("there is no lock file {}", path.display()),
                );
                Err(error.help("`ocarina lock` without `--check` writes it"))
            }
            (LockAction::Check, true) => LockFile::read(path).map(Some),
            (LockAction::Write, false) => Ok(None),
            (LockAction::Write, true) => match LockFile::read(path) {
                Ok(previous) => Ok(Some(previous)),
                // Writing a new one is how a merge conflict is resolved, but `--out` may name some other file.
                Err(_) if self.file.is_none() || looks_like_lock_file(path) => Ok(None),
                Err(error) => Err(error.help("remove it first, if it is to be replaced")),
            },
        }
    }

    fn last_line(&self, path: &Path, live: &LockFile, changes: &[ServerChange]) -> String {
        let path = one_line(&path.display().to_string());
        if self.action == LockAction::Write {
            let tool_count = live.servers.values().map(|contract| contract.tools.len()).sum();
            return format!("Locked {} in {path}\n", pluralize(tool_count, "tool"));
        }
        match changes.iter().filter(|change| change.is_drift()).count() {
            0 => format!("{GREEN}Nothing in {path} has changed.{GREEN:#}\n"),
            count => format!(
                "{RED}{} since {path}.{RED:#} `ocarina lock` accepts what is there now.\n",
                pluralize(count, "change")
            ),
        }
    }
}

fn looks_like_lock_file(path: &Path) -> bool {
    std::fs::read_to_string(path).is_ok_and(|text| text.contains("\"servers\"") || text.trim().is_empty())
}
