use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use serde_json::{Value as Json, json};

use super::setup::sandbox;
use super::survey::{Survey, SurveyFlags, lock_path};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::files;
use crate::contract::{self, Change, Class, compare, word_diff};
use crate::engine::RunStatus;
use crate::report::{BOLD, Console, DIM, GREEN, RED, Verbosity, YELLOW, one_line, pluralize};
use crate::syntax::DEFAULT_SERVER;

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

/// With the key of its server.
type Changes = Vec<(String, Change)>;

impl Lock {
    pub async fn run(self, console: &Arc<Console>) -> Result<RunStatus, Diagnostic> {
        let survey = Survey::new(&self.flags, false, console)?;
        let path = self.out.clone().unwrap_or_else(|| lock_path(&self.rondo));
        let changes = self.lock_or_check(&path, &survey).await;
        let has_drifted =
            changes.iter().flatten().any(|(_, change)| self.check && change.class != Class::New);
        let status = changes.as_ref().err().copied().unwrap_or(if has_drifted {
            RunStatus::Failed
        } else {
            RunStatus::Passed
        });
        let as_json = |(server, change): &(String, Change)| {
            let mut entry = json!(change);
            entry["server"] = server.as_str().into();
            entry
        };
        Ok(survey.conclude(
            status,
            json!({ "file": path, "changes": changes.iter().flatten().map(as_json).collect::<Json>() }),
        ))
    }

    async fn lock_or_check(&self, path: &Path, survey: &Survey<'_>) -> Result<Changes, RunStatus> {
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
        let live = contract::LockFile(
            contracts
                .into_iter()
                .map(|(index, contract)| (servers[index].key.value.clone(), contract))
                .collect(),
        );
        engine.close().await;

        let changes = pinned.as_ref().map(|pinned| changes(pinned, &live, &used)).unwrap_or_default();
        if !self.check {
            files::save(path, live.to_text().as_bytes())
                .or_else(|error| survey.stop(&error, RunStatus::Failed))?;
        }
        if !survey.is_json {
            let is_shown = |change: &&(String, Change)| {
                survey.verbosity != Verbosity::Quiet || (self.check && change.1.class != Class::New)
            };
            survey
                .console
                .out(&(listed(changes.iter().filter(is_shown)) + &self.last_line(path, &live, &changes)));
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

    fn last_line(&self, path: &Path, live: &contract::LockFile, changes: &Changes) -> String {
        let path = one_line(&path.display().to_string());
        let tools = pluralize(live.0.values().map(|contract| contract.tools.len()).sum(), "tool");
        match changes.iter().filter(|(_, change)| change.class != Class::New).count() {
            _ if !self.check => format!("Locked {tools} in {path}\n"),
            0 => format!("{GREEN}Nothing in {path} has changed.{GREEN:#}\n"),
            count => format!(
                "{RED}{} since {path}.{RED:#} `ocarina lock` accepts what is there now.\n",
                pluralize(count, "change")
            ),
        }
    }
}

fn changes(pinned: &contract::LockFile, live: &contract::LockFile, used: &[&str]) -> Changes {
    let mut changes = Changes::new();
    for (key, before) in &pinned.0 {
        let gone =
            || vec![Change::new(Class::Breaking, &[], "is in the lock file, and no longer in the rondo")];
        changes.extend(
            live.0
                .get(key)
                .map_or_else(gone, |after| compare(before, after))
                .into_iter()
                .map(|change| (key.clone(), change)),
        );
    }
    for key in live.0.keys().filter(|key| !pinned.0.contains_key(*key)) {
        // A check that looked at nothing of a server that the rondo relies on must not pass.
        let class = if used.contains(&key.as_str()) { Class::Breaking } else { Class::New };
        changes.push((key.clone(), Change::new(class, &[], "is not in the lock file")));
    }
    changes.sort_by(|(left_key, left), (right_key, right)| {
        (left.class, left_key, &left.path).cmp(&(right.class, right_key, &right.path))
    });
    changes
}

fn listed<'a>(changes: impl Iterator<Item = &'a (String, Change)>) -> String {
    let (mut text, mut last) = (String::new(), None);
    for (server, change) in changes {
        if last.replace(change.class) != Some(change.class) {
            let (style, heading) = match change.class {
                Class::Breaking => (RED, "breaking"),
                Class::Wording => (YELLOW, "wording"),
                Class::Compatible => (BOLD, "compatible"),
                Class::New => (DIM, "new"),
            };
            text += &format!("{style}{heading}{style:#}\n");
        }
        let place = match change.path.join(".") {
            path if path.is_empty() => format!("the server `{server}`"),
            path if server == DEFAULT_SERVER => path,
            path => format!("{server}: {path}"),
        };
        let [before, after] = [&change.before, &change.after].map(|side| side.as_str().unwrap_or_default());
        let words = if change.class == Class::Wording {
            format!(": {}", word_diff(before, after))
        } else {
            String::new()
        };
        text += &format!("  {}\n", one_line(&format!("{place} {}{words}", change.message)));
    }
    text
}
