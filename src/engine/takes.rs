//! The outputs that a run's calls gave, for `--snapshot` and `--update`. A step's baseline has
//! one for each time that it runs, be that in a loop or in several uses of a motif.

use indexmap::IndexMap;

use crate::base::diagnostic::{Code, Diagnostic, Span};
use crate::base::secrets;
use crate::base::value::{Fields, Value, without_secrets};
use crate::snapshot::SnapshotRules;
use crate::syntax::Step;

const HOW_TO_RECORD: &str = "`ocarina play --update` records what is received now";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Snapshots {
    #[default]
    Off,
    Compare,
    Update,
}

/// The `result` that a step is to have.
pub struct Recording {
    pub step: Span,
    pub result: Value,
    /// What it has will do.
    pub is_unchanged: bool,
    /// Its outputs with what varies hidden.
    essence: Vec<String>,
}

impl Recording {
    /// Whether one `result` serves both.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.essence == other.essence
    }
}

pub struct Takes<'a> {
    /// `temp_dir` and the like, which a baseline has by their names.
    built_in: Fields,
    /// By place, so that steps which share their text through an alias share one baseline.
    steps: IndexMap<&'a Span, StepTakes<'a>>,
    /// Whose each take is, in the order of the run.
    order: Vec<usize>,
}

struct StepTakes<'a> {
    step: &'a Step,
    /// Where the recorded one matches, that is kept.
    texts: Vec<String>,
    rules: SnapshotRules<'a>,
    is_looped: bool,
    /// It failed, or did not run as often as it would have.
    is_spoilt: bool,
    /// Tags left out some of its uses, so which of its results is next is not known.
    is_thinned: bool,
    has_drifted: bool,
}

impl<'a> Takes<'a> {
    pub fn new(mut built_in: Fields) -> Self {
        // `temp_dir` may be inside `rondo_dir`.
        built_in.sort_by_cached_key(|_, value| std::cmp::Reverse(value.text().len()));
        Self { built_in, steps: IndexMap::new(), order: Vec::new() }
    }

    fn portable(&self, text: &str) -> String {
        let name_it =
            |text: String, (name, value): (_, &Value)| text.replace(&*value.text(), &format!("<{name}>"));
        self.built_in.iter().fold(text.to_owned(), name_it)
    }

    fn difference(&self, rules: SnapshotRules, recorded: &str, received: &str) -> Option<String> {
        // Another rondo of the suite may have been the one to use the secret that was masked.
        if recorded.contains(secrets::MASK) {
            secrets::add_inherited_in(received);
        }
        rules.difference(&self.portable(recorded), received)
    }

    fn of(&mut self, step: &'a Step) -> (usize, &mut StepTakes<'a>) {
        let entry = self.steps.entry(&step.span);
        (
            entry.index(),
            entry.or_insert(StepTakes {
                step,
                texts: Vec::new(),
                rules: SnapshotRules::default(),
                is_looped: false,
                is_spoilt: false,
                is_thinned: false,
                has_drifted: false,
            }),
        )
    }

    /// It returns how the output differs from the baseline, if it does.
    pub fn add(
        &mut self,
        step: &'a Step,
        output: &Value,
        rules: SnapshotRules<'a>,
        is_looped: bool,
    ) -> Option<Diagnostic> {
        let (received, baseline) =
            (self.portable(&output.text()), step.result.as_ref().map_or(&[][..], |result| result));
        let (index, &mut StepTakes { ref texts, is_thinned, .. }) = self.of(step);
        let next = texts.len();
        let fits = |number: &usize| self.difference(rules, &baseline[*number], &received).is_none();
        let number = (next..baseline.len()).filter(|_| is_thinned).find(fits).unwrap_or(next);
        let difference = baseline.get(number).map(|recorded| self.difference(rules, recorded, &received));

        let (takes, matches) = (&mut self.steps[index], difference == Some(None));
        takes.texts.extend(baseline.iter().take(number).skip(next).cloned());
        takes.texts.push(if matches { baseline[number].clone() } else { received });
        (takes.rules, takes.is_looped) = (rules, takes.is_looped || is_looped);
        takes.has_drifted |= !matches;
        self.order.push(index);
        let failure = match (&step.result, difference) {
            (_, Some(None)) => return None,
            (Some(result), Some(Some(diff))) => {
                Diagnostic::error(Code::InvalidValue, "the output differs from its snapshot")
                    .at(&result.span)
                    .note("diff", diff)
            }
            (Some(result), None) => Diagnostic::error(
                Code::InvalidValue,
                format!("this is output {}, and the snapshot has {number}", number + 1),
            )
            .at(&result.span),
            (None, _) => return Some(no_baseline(step)),
        };
        Some(failure.help(HOW_TO_RECORD))
    }

    /// A loop with no items has a baseline too.
    pub fn add_none(&mut self, step: &'a Step) {
        self.of(step).1.is_looped = true;
    }

    pub fn spoil(&mut self, step: &'a Step) {
        self.of(step).1.is_spoilt = true;
    }

    pub fn thin(&mut self, step: &'a Step) {
        let takes = self.of(step).1;
        (takes.is_spoilt, takes.is_thinned) = (true, true);
    }

    pub fn mark(&self) -> usize {
        self.order.len()
    }

    /// For a block that is tried again.
    pub fn rewind(&mut self, mark: usize) {
        for index in self.order.drain(mark..) {
            self.steps[index].texts.pop();
        }
    }

    /// The steps that ran less often than they did when they were recorded.
    pub fn shortfalls(&self) -> impl Iterator<Item = (&'a Step, Diagnostic)> {
        self.steps.values().filter(|takes| !takes.is_spoilt).filter_map(
            |StepTakes { step, texts, .. }| {
                let result = step.result.as_ref().filter(|result| result.len() > texts.len())?;
                let message =
                    format!("the snapshot has {} outputs, and this run gave {}", result.len(), texts.len());
                Some((
                    *step,
                    Diagnostic::error(Code::InvalidValue, message).at(&result.span).help(HOW_TO_RECORD),
                ))
            },
        )
    }

    /// For a run that would pass. Handling a step's failure is no reason to compare nothing.
    pub fn without_baseline(&self) -> impl Iterator<Item = (&'a Step, Diagnostic)> {
        let lacking =
            self.steps.values().filter(|takes| takes.step.result.is_none() && !takes.texts.is_empty());
        lacking.map(|takes| (takes.step, no_baseline(takes.step)))
    }

    pub fn kept_back_by_tags(&self) -> impl Iterator<Item = Diagnostic> {
        self.steps.values().filter(|takes| takes.is_thinned && takes.has_drifted).map(|takes| {
            Diagnostic::warning(
                Code::InvalidValue,
                "this step is not recorded, as the tag filter leaves out some of its uses",
            )
            .at(&takes.step.action_span)
        })
    }

    pub fn recordings(self) -> Vec<Recording> {
        let recording = |StepTakes { step, texts, rules, is_looped, .. }: StepTakes| {
            let texts: Vec<String> = texts.iter().map(|text| without_secrets(text)).collect();
            let result = match texts.as_slice() {
                [only] if !is_looped => result_of(only),
                all => all.iter().map(|text| result_of(text)).collect(),
            };
            let is_unchanged =
                step.result.as_ref().map_or(texts.is_empty(), |recorded| recorded.value == texts);
            Recording {
                step: step.span.clone(),
                result,
                is_unchanged,
                essence: texts.iter().map(|text| rules.normalize(text)).collect(),
            }
        };
        self.steps.into_values().filter(|takes| !takes.is_spoilt).map(recording).collect()
    }
}

fn no_baseline(step: &Step) -> Diagnostic {
    Diagnostic::error(Code::InvalidValue, "this step has no `result` to compare with")
        .at(&step.action_span)
        .help(HOW_TO_RECORD)
}

/// One output, as `result` has it.
pub fn result_of(text: &str) -> Value {
    Value::from_iter([Value::map([("type", "text".into()), ("text", text.into())])])
}
