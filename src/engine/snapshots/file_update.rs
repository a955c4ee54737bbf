//! What `--update` makes of a snapshot file.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;

use super::stored::{RecordedRun, step_key_of};
use crate::analysis::{Case, Program, ProgramStep};
use crate::base::diagnostic::Source;
use crate::snapshot::{JsonTree, RunEntries, SnapshotFile};

pub struct SnapshotFileUpdate {
    pub path: PathBuf,
    /// The file as it was before the run, if there was one.
    pub old: Option<Arc<Source>>,
    pub new_text: String,
    /// How many entries are new or different.
    pub changed: usize,
    pub removed: usize,
}

impl SnapshotFileUpdate {
    /// Entries that no step has are removed. Those of a step that did not run stay. Returns `None` if
    /// nothing changes.
    pub(in crate::engine) fn new(
        program: &Program,
        run_keys: &IndexMap<Case, String>,
        recorded: Vec<RecordedRun>,
    ) -> Option<Self> {
        let file = program.data.snapshot_file.as_ref()?;
        let mut recorded: HashMap<String, _> = recorded.into_iter().map(|run| (run.key, run.steps)).collect();
        // Under `--data`, the entries of other rows are still those of the rondo's own or of another file.
        let mut runs = if program.data.has_rows_from_flag { file.runs.clone() } else { IndexMap::new() };
        for (case, run_key) in run_keys {
            let mut new_entries = recorded.remove(run_key).unwrap_or_default();
            let step_keys = ProgramStep::with_members(program.steps_of(case.test))
                .into_iter()
                .filter_map(|step| step.snapshot_key.as_deref());
            let mut by_step: IndexMap<&str, RunEntries> =
                step_keys.map(|key| (key, RunEntries::new())).collect();
            for (key, entry) in file.runs.get(run_key).into_iter().flatten() {
                // A step's own name may end as the key of a loop's item does.
                let step_key = if by_step.contains_key(key.as_str()) { key } else { step_key_of(key) };
                if let Some(entries) = by_step.get_mut(step_key) {
                    entries.insert(key.clone(), entry.clone());
                }
            }
            let entries: RunEntries = by_step
                .into_iter()
                .flat_map(|(step_key, old)| new_entries.remove(step_key).unwrap_or(old))
                .collect();
            if !entries.is_empty() {
                runs.insert(run_key.clone(), entries);
            }
        }
        let changed = count_entries(&runs, |run, key, entry| {
            find(&file.runs, run, key).is_none_or(|old| old.json() != entry.json())
        });
        let removed = count_entries(&file.runs, |run, key, _| find(&runs, run, key).is_none());
        (changed + removed > 0).then(|| Self {
            path: file.path.clone(),
            old: file.source.clone(),
            new_text: SnapshotFile::text_of(&runs),
            changed,
            removed,
        })
    }
}

fn find<'r>(runs: &'r IndexMap<String, RunEntries>, run: &str, key: &str) -> Option<&'r JsonTree> {
    runs.get(run)?.get(key)
}

fn count_entries(
    runs: &IndexMap<String, RunEntries>,
    counts: impl Fn(&str, &str, &JsonTree) -> bool,
) -> usize {
    runs.iter()
        .map(|(run, entries)| entries.iter().filter(|(key, entry)| counts(run, key, entry)).count())
        .sum()
}
