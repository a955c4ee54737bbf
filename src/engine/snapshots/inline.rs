//! The snapshots that are kept in the rondo, under each step's `result`.
//!
//! A step's `result` is its baseline. It has one output for each time that the step runs, whether in
//! a loop or in several uses of a motif.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::{BuiltInValues, HOW_TO_RECORD};
use crate::analysis::{ProgramStep, StepPath};
use crate::base::diagnostic::{Code, Diagnostic, Span};
use crate::base::value::{Value, without_secrets};
use crate::snapshot::SnapshotRules;

/// The new `result` for a step.
pub struct RecordedSnapshot {
    pub step: Span,
    pub result: Value,
    /// Whether the step's old `result` still matches.
    pub is_unchanged: bool,
    /// The outputs with `ignore` and `mask` applied.
    normalized: Vec<String>,
}

impl RecordedSnapshot {
    /// Whether one `result` would match both recordings.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.normalized == other.normalized
    }
}

pub struct InlineSnapshots<'a> {
    built_ins: BuiltInValues,
    /// The key is the step's place in its file, because all uses of a motif or an alias share one `result`.
    steps: IndexMap<&'a Span, StepOutputs<'a>>,
}

/// The outputs that belong to one `result`.
struct StepOutputs<'a> {
    step: &'a ProgramStep,
    rules: SnapshotRules<'a>,
    /// The texts that each run of the step adds to the `result`. An output that matches its baseline
    /// adds the baseline's text, so that `--update` leaves it alone.
    texts: BTreeMap<StepPath, Vec<String>>,
    text_count: usize,
    is_in_loop: bool,
    completeness: Completeness,
    has_mismatch: bool,
}

/// Whether a step gave all the outputs that a full run would give.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Completeness {
    Complete,
    /// The step failed, or was skipped after a failure.
    CutShort,
    /// The tag filter left out some uses of the step, so it is not known which baseline comes next.
    Filtered,
}

impl<'a> InlineSnapshots<'a> {
    pub(super) fn new(built_ins: BuiltInValues) -> Self {
        Self { built_ins, steps: IndexMap::new() }
    }

    /// Adds the output of the step at `path`. The error says how it differs from the baseline.
    pub fn add(
        &mut self,
        step: &'a ProgramStep,
        path: &StepPath,
        rules: SnapshotRules<'a>,
        output: &Value,
    ) -> Result<(), Diagnostic> {
        let received = self.built_ins.replace_with_names(&output.text());
        let baseline: &[String] = step.syntax.result.as_ref().map_or(&[], |result| result);
        let outputs = self.steps.entry(&step.syntax.span).or_insert_with(|| StepOutputs::new(step));
        let difference_at = |index: usize| self.built_ins.difference(rules, &baseline[index], &received);

        let next = outputs.text_count;
        let mut index = next;
        if outputs.completeness == Completeness::Filtered {
            index = (next..baseline.len()).find(|index| difference_at(*index).is_none()).unwrap_or(next);
        }
        let comparison = match &step.syntax.result {
            None => Err(missing_baseline(step)),
            Some(result) if index >= baseline.len() => {
                let message = format!("this is output {}, and the snapshot has {index}", index + 1);
                Err(Diagnostic::error(Code::SnapshotMismatch, message).at(&result.span).help(HOW_TO_RECORD))
            }
            Some(result) => match difference_at(index) {
                None => Ok(()),
                Some(diff) => {
                    Err(Diagnostic::error(Code::SnapshotMismatch, "the output differs from its snapshot")
                        .at(&result.span)
                        .note("diff", diff)
                        .help(HOW_TO_RECORD))
                }
            },
        };

        // The baselines that were passed over belong to the uses that the tag filter left out.
        let mut texts = baseline.get(next..index).unwrap_or_default().to_vec();
        texts.push(if comparison.is_ok() { baseline[index].clone() } else { received });
        outputs.text_count += texts.len();
        outputs.texts.insert(path.clone(), texts);
        outputs.rules = rules;
        outputs.is_in_loop |= path.is_in_loop();
        outputs.has_mismatch |= comparison.is_err();
        comparison
    }

    /// A loop with no items has a baseline too: an empty one.
    pub fn add_empty_loop(&mut self, step: &'a ProgramStep) {
        self.outputs_of(step).is_in_loop = true;
    }

    /// Notes that the step failed or was skipped after a failure, so its `result` must stay as it is.
    pub fn mark_cut_short(&mut self, step: &'a ProgramStep) {
        let outputs = self.outputs_of(step);
        outputs.completeness = outputs.completeness.max(Completeness::CutShort);
    }

    /// Notes that the tag filter left out this use of the step.
    pub fn mark_filtered(&mut self, step: &'a ProgramStep) {
        self.outputs_of(step).completeness = Completeness::Filtered;
    }

    fn outputs_of(&mut self, step: &'a ProgramStep) -> &mut StepOutputs<'a> {
        self.steps.entry(&step.syntax.span).or_insert_with(|| StepOutputs::new(step))
    }

    /// Forgets the outputs of the steps inside a group that is about to be retried.
    pub fn forget_outputs_in(&mut self, group: &StepPath) {
        for outputs in self.steps.values_mut() {
            while let Some((path, texts)) = outputs.texts.range(group..).next()
                && path.starts_with(group)
            {
                outputs.text_count -= texts.len();
                let path = path.clone();
                outputs.texts.remove(&path);
            }
        }
    }

    /// The errors for steps that ran less often than when they were recorded.
    pub fn missing_outputs(&self) -> Vec<(&'a ProgramStep, Diagnostic)> {
        let mut errors = Vec::new();
        for StepOutputs { step, text_count, completeness, .. } in self.steps.values() {
            if let Some(result) = &step.syntax.result
                && result.len() > *text_count
                && *completeness == Completeness::Complete
            {
                let message =
                    format!("the snapshot has {} outputs, and this run gave {text_count}", result.len());
                let error = Diagnostic::error(Code::SnapshotMismatch, message).at(&result.span);
                errors.push((*step, error.help(HOW_TO_RECORD)));
            }
        }
        errors
    }

    /// The errors for steps that gave an output and have no `result`.
    pub fn missing_baselines(&self) -> Vec<(&'a ProgramStep, Diagnostic)> {
        let without_baseline = self
            .steps
            .values()
            .filter(|outputs| outputs.step.syntax.result.is_none() && outputs.text_count > 0);
        without_baseline.map(|outputs| (outputs.step, missing_baseline(outputs.step))).collect()
    }

    /// The warnings for steps that `--update` would record if it were not for the tag filter.
    pub fn not_recorded_for_tags(&self) -> Vec<Diagnostic> {
        let message = "this step is not recorded, as the tag filter leaves out some of its uses";
        self.steps
            .values()
            .filter(|outputs| outputs.completeness == Completeness::Filtered && outputs.has_mismatch)
            .map(|outputs| {
                Diagnostic::warning(Code::SnapshotNotUpdated, message).at(&outputs.step.syntax.action_span)
            })
            .collect()
    }

    /// The new `result` of each step that gave all its outputs.
    pub fn recorded(&self) -> Vec<RecordedSnapshot> {
        let complete = self.steps.values().filter(|outputs| outputs.completeness == Completeness::Complete);
        complete.map(StepOutputs::recorded).collect()
    }
}

impl<'a> StepOutputs<'a> {
    fn new(step: &'a ProgramStep) -> Self {
        Self {
            step,
            rules: SnapshotRules::default(),
            texts: BTreeMap::new(),
            text_count: 0,
            is_in_loop: false,
            completeness: Completeness::Complete,
            has_mismatch: false,
        }
    }

    fn recorded(&self) -> RecordedSnapshot {
        let texts: Vec<String> = self.texts.values().flatten().map(|text| without_secrets(text)).collect();
        let result = match texts.as_slice() {
            [only] if !self.is_in_loop => result_of(only),
            all => all.iter().map(|text| result_of(text)).collect(),
        };
        let is_unchanged = match &self.step.syntax.result {
            Some(baseline) => baseline.value == texts,
            None => texts.is_empty(),
        };
        RecordedSnapshot {
            step: self.step.syntax.span.clone(),
            result,
            is_unchanged,
            normalized: texts.iter().map(|text| self.rules.normalize(text)).collect(),
        }
    }
}

fn missing_baseline(step: &ProgramStep) -> Diagnostic {
    Diagnostic::error(Code::SnapshotMismatch, "this step has no `result` to compare with")
        .at(&step.syntax.action_span)
        .help(HOW_TO_RECORD)
}

/// One output, in the form that `result` has.
pub fn result_of(text: &str) -> Value {
    Value::from_iter([Value::map([("type", "text".into()), ("text", text.into())])])
}
