//! Choosing the runs of a suite with `--filter` and `--failed`, and naming them for `--list`.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::LoadedSuite;
use super::last_failures::LastFailures;
use crate::analysis::{Case, SnapshotMode};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::engine::{FilePlay, PreparedRondo, RunName};

#[derive(Default)]
pub struct RunSelection {
    /// In lower case. A run has to have one of them in its name or its file's.
    filters: Vec<String>,
    /// It is there under `--failed`.
    failures_by_rondo: Option<HashMap<PathBuf, LastFailures>>,
}

/// A rondo with the runs of it that are to be played.
pub struct SelectedRondo {
    pub rondo: PreparedRondo,
    /// Its position in the suite.
    pub index: usize,
    /// It is `None` if they are all that the tags select.
    only: Option<HashSet<Case>>,
}

impl RunSelection {
    pub fn new(filters: &[String], only_failed: bool, suite: &LoadedSuite) -> Self {
        let read_failures = || {
            suite
                .rondos
                .iter()
                .map(|loaded| (loaded.path.clone(), LastFailures::read(&loaded.path)))
                .collect()
        };
        Self {
            filters: filters.iter().map(|filter| filter.to_lowercase()).collect(),
            failures_by_rondo: only_failed.then(read_failures),
        }
    }

    /// Leaves out the rondos that have no chosen run.
    pub async fn apply(&self, rondos: Vec<PreparedRondo>) -> Result<Vec<SelectedRondo>, Diagnostic> {
        let mut selected = Vec::new();
        for (index, rondo) in rondos.into_iter().enumerate() {
            let only = self.chosen_cases(&rondo).await?;
            if only.as_ref().is_none_or(|cases| !cases.is_empty()) {
                selected.push(SelectedRondo { rondo, index, only });
            }
        }
        Ok(selected)
    }

    /// The error for a suite in which nothing was chosen.
    pub fn nothing_chosen(&self) -> Diagnostic {
        let message = match (self.failures_by_rondo.is_some(), self.filters.is_empty()) {
            (true, true) => "no run of these rondos failed last time, so `--failed` has nothing to play",
            (true, false) => "no run that failed last time has the text of `--filter` in its name or file",
            (false, _) => "no run has the text of `--filter` in its name or file",
        };
        Diagnostic::error(Code::NothingToRun, message).help("`--list` shows the runs")
    }

    async fn chosen_cases(&self, rondo: &PreparedRondo) -> Result<Option<HashSet<Case>>, Diagnostic> {
        let program = &rondo.program;
        let path = rondo.rondo().path();
        let failures = self.failures_by_rondo.as_ref().and_then(|by_rondo| by_rondo.get(path));
        let is_whole_file_wanted = self.filters.is_empty() || self.matches(&path.to_string_lossy(), rondo);
        if failures.is_none() && is_whole_file_wanted {
            return Ok(None);
        }
        let mut cases: Vec<Case> = program.selected_cases().collect();
        cases.retain(|case| failures.is_none_or(|failures| failures.contains(program, *case)));
        if !is_whole_file_wanted {
            let mut names = run_names(rondo, cases.iter().copied()).await?.into_iter();
            cases.retain(|_| names.next().is_some_and(|name| self.matches(&name.to_string(), rondo)));
        }
        Ok(Some(cases.into_iter().collect()))
    }

    /// The project's folder is left out. From a subfolder it begins every path, so its words would match all runs.
    fn matches(&self, text: &str, rondo: &PreparedRondo) -> bool {
        let folder = rondo.rondo().project_file().and_then(|project| project.path().parent());
        let folder = folder.filter(|folder| folder.is_absolute()).unwrap_or(Path::new(""));
        let folder = folder.to_string_lossy().to_lowercase();
        let text = text.to_lowercase();
        let text = text.strip_prefix(&folder).unwrap_or(&text);
        self.filters.iter().any(|filter| text.contains(filter.strip_prefix(&folder).unwrap_or(filter)))
    }
}

impl SelectedRondo {
    pub fn cases(&self) -> impl Iterator<Item = Case> + Send {
        self.rondo
            .program
            .selected_cases()
            .filter(|case| self.only.as_ref().is_none_or(|only| only.contains(case)))
    }

    /// Warns of a run that would look complete, and is not.
    pub fn warn_of_what_is_missed(&self) {
        let PreparedRondo { program, context, .. } = &self.rondo;
        let path = program.rondo.path().display();
        let options = &context.options;
        if options.is_recording && self.cases().count() < program.all_cases().count() {
            let message = format!("the cassette will have only the chosen runs of {path}");
            context.report(&Diagnostic::warning(Code::NotChecked, message));
        }
        let has_no_file = program.data.snapshot_file.as_ref().is_some_and(|file| file.source.is_none());
        let is_only_played = options.program.snapshots == SnapshotMode::Off && !options.mode.is_dry();
        if has_no_file && is_only_played && program.has_steps_for_snapshot_file() {
            let warning = Diagnostic::warning(
                Code::NotChecked,
                format!("{path} has no snapshots yet, so none is compared"),
            );
            context.report(&warning.help("`ocarina play --update` records them"));
        }
    }

    pub async fn run_names(&self) -> Result<Vec<RunName>, Diagnostic> {
        run_names(&self.rondo, self.cases()).await
    }
}

async fn run_names(
    rondo: &PreparedRondo,
    cases: impl Iterator<Item = Case>,
) -> Result<Vec<RunName>, Diagnostic> {
    let servers = rondo.servers.lease().await?;
    let play = FilePlay::new(rondo, &servers);
    let mut names = Vec::new();
    for case in cases {
        names.push(play.name_of(&servers, case).await);
    }
    rondo.context.sandbox.clear();
    Ok(names)
}
