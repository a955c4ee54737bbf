use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use serde_json::json;

use super::setup::sandbox;
use super::survey::{Survey, SurveyFlags, lock_path};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::files;
use crate::contract::{self, ServerChange, changes_text};
use crate::engine::RunStatus;
use crate::report::{Console, GREEN, RED, Verbosity, one_line, pluralize};

#[derive(Args)]
pub struct Lock {
    rondo: PathBuf,
    /// Compare the servers with the lock file, and fail on anything removed or changed
    #[arg(long)]
    check: bool,
    /// The lock file [default: RONDO.lock]
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    flags: SurveyFlags,
}

impl Lock {
    pub async fn run(self, console: &Arc<Console>) -> Result<RunStatus, Diagnostic> {
        let survey = Survey::new(&self.flags, false, console)?;
        let path = self.out.clone().unwrap_or_else(|| lock_path(&self.rondo));
        let changes = self.lock_or_check(&path, &survey).await;
        let has_drifted = changes.iter().flatten().any(|change| self.check && change.is_drift());
        let status = changes.as_ref().err().copied().unwrap_or(if has_drifted {
            RunStatus::Failed
        } else {
            RunStatus::Passed
        });
        Ok(survey.conclude(
            status,
            json!({ "file": path, "changes": changes.iter().flatten().collect::<Vec<_>>() }),
        ))
    }

    async fn lock_or_check(&self, path: &Path, survey: &Survey<'_>) -> Result<Vec<ServerChange>, RunStatus> {
        let score = survey
            .setup
            .read_one(&self.rondo)
            .await
            .or_else(|mistake| survey.stop(&mistake, RunStatus::Invalid))?;
        let sandbox = sandbox(&survey.setup.events);
        let (engine, found) = score.prepare_servers(survey.setup.stage(&score, &sandbox)).await;
        survey.say(&found);
        let engine = engine.ok_or(RunStatus::Invalid)?;
        let servers = &engine.rondo.servers;
        let pinned = self
            .pinned(path, servers.is_empty())
            .or_else(|mistake| survey.stop(&mistake, RunStatus::Invalid))?;
        let contracts = survey.contracts(&engine, true).await?;
        let used: Vec<&str> = (0..servers.len())
            .filter(|index| engine.uses_server(*index))
            .map(|index| servers[index].key.as_str())
            .collect();
        let live = contract::LockFile {
            servers: contracts
                .into_iter()
                .map(|(index, contract)| (servers[index].key.value.clone(), contract))
                .collect(),
        };
        engine.close().await;

        let changes = pinned.as_ref().map(|pinned| pinned.changes_to(&live, &used)).unwrap_or_default();
        if !self.check {
            files::save(path, live.to_text().as_bytes())
                .or_else(|error| survey.stop(&error, RunStatus::Failed))?;
        }
        if !survey.is_json {
            let is_shown = |change: &&ServerChange| {
                survey.verbosity != Verbosity::Quiet || (self.check && change.is_drift())
            };
            survey.console.out(
                &(changes_text(changes.iter().filter(is_shown)) + &self.last_line(path, &live, &changes)),
            );
        }
        Ok(changes)
    }

    fn pinned(&self, path: &Path, has_no_server: bool) -> Result<Option<contract::LockFile>, Diagnostic> {
        match (self.check, path.exists()) {
            _ if has_no_server => Err(Diagnostic::error(Code::Usage, "the rondo names no server to lock")),
            _ if path
                .canonicalize()
                .is_ok_and(|path| self.rondo.canonicalize().is_ok_and(|rondo| rondo == path)) =>
            {
                Err(Diagnostic::error(Code::Usage, "`--out` names the rondo itself"))
            }
            (true, false) => {
                Err(Diagnostic::error(Code::Usage, format!("there is no lock file {}", path.display()))
                    .help("`ocarina lock` without `--check` writes it"))
            }
            (true, true) => contract::LockFile::read(path).map(Some),
            (false, false) => Ok(None),
            // Writing it anew is the way out of a merge conflict, but it may be some other file altogether.
            (false, true) => contract::LockFile::read(path).map(Some).or_else(|unreadable| {
                let is_lock = std::fs::read_to_string(path)
                    .is_ok_and(|text| text.contains("\"servers\"") || text.trim().is_empty());
                if is_lock || self.out.is_none() {
                    Ok(None)
                } else {
                    Err(unreadable.help("remove it first, if it is to be replaced"))
                }
            }),
        }
    }

    fn last_line(&self, path: &Path, live: &contract::LockFile, changes: &[ServerChange]) -> String {
        let path = one_line(&path.display().to_string());
        let tools = pluralize(live.servers.values().map(|contract| contract.tools.len()).sum(), "tool");
        match changes.iter().filter(|change| change.is_drift()).count() {
            _ if !self.check => format!("Locked {tools} in {path}\n"),
            0 => format!("{GREEN}Nothing in {path} has changed.{GREEN:#}\n"),
            count => format!(
                "{RED}{} since {path}.{RED:#} `ocarina lock` accepts what is there now.\n",
                pluralize(count, "change")
            ),
        }
    }
}
