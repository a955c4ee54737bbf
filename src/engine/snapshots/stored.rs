//! The snapshots of one run that are kept in a file.

use std::collections::{BTreeMap, HashMap, HashSet};

use indexmap::IndexMap;

use super::{BuiltInValues, HOW_TO_RECORD};
use crate::analysis::{ProgramStep, StepPath};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::secrets;
use crate::base::value::Value;
use crate::engine::response::StepResponse;
use crate::snapshot::{JsonTree, Recordable, RunEntries, SnapshotFile, SnapshotRules};
use crate::syntax::Action;

pub struct StoredSnapshots<'a> {
    file: &'a SnapshotFile,
    run_key: String,
    built_ins: BuiltInValues,
    steps: IndexMap<&'a str, StepEntries<'a>>,
}

struct StepEntries<'a> {
    step: &'a ProgramStep,
    /// The key and the entry for each time that the step ran.
    entries: BTreeMap<StepPath, (String, JsonTree)>,
    is_cut_short: bool,
}

/// What `--update` got from one run.
pub struct RecordedRun {
    pub(super) key: String,
    /// The entries of each step that gave all its outputs, by the step's key.
    pub(super) steps: HashMap<String, RunEntries>,
}

impl<'a> StoredSnapshots<'a> {
    pub(super) fn new(file: &'a SnapshotFile, run_key: String, built_ins: BuiltInValues) -> Self {
        Self { file, run_key, built_ins, steps: IndexMap::new() }
    }

    fn stored_entry(&self, key: &str) -> Option<&'a JsonTree> {
        self.file.runs.get(&self.run_key)?.get(key)
    }

    pub fn add(
        &mut self,
        step: &'a ProgramStep,
        path: &StepPath,
        rules: SnapshotRules,
        output: &Value,
        response: &StepResponse,
    ) -> Result<(), Diagnostic> {
        let key = entry_key(step.snapshot_key.as_deref().unwrap_or_default(), &path.loop_indexes());
        let stored = self.stored_entry(&key);
        let has_pages = matches!(&step.syntax.action, Action::Call(call) if call.pages.is_some());
        let received = match (&response.error, &response.result) {
            (Some(error), _) => Recordable::Error(error),
            (None, Some(result)) if !has_pages => Recordable::Result(result),
            _ => Recordable::Output(output),
        };
        // The secret that was masked in the file may be one that only another rondo of the suite uses.
        if stored.is_some_and(|stored| stored.json().contains(secrets::MASK)) {
            secrets::add_inherited_in(&output.text());
        }
        let hide = |text: &str| self.built_ins.replace_with_names(text);
        let entry = rules.entry_for(received, &hide);
        let (entry, comparison) = match stored {
            None => (entry, Err(self.missing_entry(step, &key))),
            Some(stored) => match rules.compare_entries(stored, entry, &hide) {
                (entry, None) => (entry, Ok(())),
                (entry, Some(diff)) => {
                    let message =
                        format!("the result differs from its snapshot in {}", self.file.path.display());
                    let error = Diagnostic::error(Code::SnapshotMismatch, message).note("diff", diff);
                    (entry, Err(error.help(HOW_TO_RECORD)))
                }
            },
        };
        self.entries_of(step).entries.insert(path.clone(), (key, entry));
        comparison
    }

    fn missing_entry(&self, step: &ProgramStep, key: &str) -> Diagnostic {
        let message = format!("{} has no snapshot `{key}` for `{}`", self.file.path.display(), self.run_key);
        Diagnostic::error(Code::SnapshotMismatch, message).at(&step.syntax.action_span).help(HOW_TO_RECORD)
    }

    pub fn add_empty_loop(&mut self, step: &'a ProgramStep) {
        self.entries_of(step);
    }

    pub fn mark_cut_short(&mut self, step: &'a ProgramStep) {
        self.entries_of(step).is_cut_short = true;
    }

    fn entries_of(&mut self, step: &'a ProgramStep) -> &mut StepEntries<'a> {
        let new = || StepEntries { step, entries: BTreeMap::new(), is_cut_short: false };
        self.steps.entry(step.snapshot_key.as_deref().unwrap_or_default()).or_insert_with(new)
    }

    pub fn forget_outputs_in(&mut self, group: &StepPath) {
        for own in self.steps.values_mut() {
            while let Some((path, _)) = own.entries.range(group..).next()
                && path.starts_with(group)
            {
                own.entries.remove(&path.clone());
            }
            // The next attempt may get further.
            own.is_cut_short &= !own.step.path.starts_with(group);
        }
    }

    pub fn missing_outputs(&self) -> Vec<(&'a ProgramStep, Diagnostic)> {
        let seen: HashSet<&String> =
            self.steps.values().flat_map(|own| own.entries.values()).map(|(key, _)| key).collect();
        let mut errors = IndexMap::new();
        for key in self.file.runs.get(&self.run_key).into_iter().flat_map(RunEntries::keys) {
            if let Some(own) = self.steps.get(step_key_of(key)).filter(|own| !own.is_cut_short)
                && !seen.contains(key)
            {
                let message = format!(
                    "{} has a snapshot `{key}`, and this run has no such item",
                    self.file.path.display()
                );
                let error =
                    Diagnostic::error(Code::SnapshotMismatch, message).at(&own.step.syntax.action_span);
                errors.entry(step_key_of(key)).or_insert((own.step, error.help(HOW_TO_RECORD)));
            }
        }
        errors.into_values().collect()
    }

    pub fn missing_baselines(&self) -> Vec<(&'a ProgramStep, Diagnostic)> {
        let mut errors = Vec::new();
        for own in self.steps.values() {
            if let Some((key, _)) = own.entries.values().find(|(key, _)| self.stored_entry(key).is_none()) {
                errors.push((own.step, self.missing_entry(own.step, key)));
            }
        }
        errors
    }

    pub fn into_recorded(self) -> RecordedRun {
        let complete = self.steps.into_iter().filter(|(_, own)| !own.is_cut_short);
        let steps = complete.map(|(key, own)| (key.to_owned(), own.entries.into_values().collect()));
        RecordedRun { key: self.run_key, steps: steps.collect() }
    }
}

/// A step in a loop has an entry for each item, such as `get @2`.
fn entry_key(step_key: &str, loop_indexes: &[usize]) -> String {
    let indexes: Vec<String> = loop_indexes.iter().map(usize::to_string).collect();
    if indexes.is_empty() { step_key.to_owned() } else { format!("{step_key} @{}", indexes.join(".")) }
}

pub(super) fn step_key_of(entry_key: &str) -> &str {
    match entry_key.rsplit_once(" @") {
        Some((step_key, indexes)) if indexes.split('.').all(|index| index.parse::<usize>().is_ok()) => {
            step_key
        }
        _ => entry_key,
    }
}
