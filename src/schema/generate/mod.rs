//! Generates a tool's arguments from its schema, for `ocarina audit` and the step key `generate`.
//!
//! Start at [`Generator`]. It proposes values, and lets the schema's validator have the last word.
//!
//! - `constraints` splits a schema into alternatives that each have one type.
//! - `typical` makes an ordinary value, `systematic` varies one thing at a time, and `random` varies all.
//! - `numbers`, `text` and `pattern` make the scalars.
//! - `invalid` breaks one rule of the schema at a time, and `shrink` makes a value simpler.
//! - `real_names` keeps real hosts and paths out, and `work` puts an end to a recursive or huge schema.

mod constraints;
mod invalid;
mod numbers;
mod pattern;
mod random;
mod real_names;
mod shrink;
mod systematic;
#[cfg(test)]
mod tests;
mod text;
mod typical;
mod work;

use std::collections::HashSet;

use fastrand::Rng;
use serde_json::{Value as Json, json};

use self::constraints::SchemaPlace;
pub use self::invalid::InvalidCase;
use self::pattern::PatternCache;
use self::real_names::{is_harmless_suggestion, with_real_defaults_overridden};
pub use self::shrink::simpler_values;
pub use self::text::{UNREAL_HOST, name_words};
use self::typical::Fullness;
use self::work::WorkLimit;
use super::{SchemaValidator, UnusableSchema};

/// The work for one value, which ends a recursive or huge schema.
const MAX_VALUES_IN_CASE: usize = 5_000;
/// The work of looking for cases that the validator accepts.
const MAX_VALUES_IN_TRIES: usize = 10_000;
/// Each level of a schema copies the values from below it, so more are made than are kept.
const MAX_VALUES_MADE: usize = 200_000;
const MAX_VALUES_KEPT: usize = 30_000;
const MAX_EXTRAS_IN_CASE: usize = 200;
const MAX_SYSTEMATIC_CASES: usize = 400;
const TYPICAL_VARIANTS: usize = 5;
/// A schema may have rules that only the validator knows, such as `not`.
const MAX_RANDOM_TRIES: usize = 50;

pub struct Generator {
    schema: Json,
    validator: SchemaValidator,
    /// The folder that every generated path is in.
    folder: String,
    patterns: PatternCache,
    typical: Vec<Json>,
    /// The typical arguments with every optional field. They may not be valid all together.
    full: Json,
}

#[derive(Debug, thiserror::Error)]
pub enum NoArguments {
    #[error("its schema cannot be used: {0}")]
    Unusable(#[from] UnusableSchema),
    #[error("no arguments were found that its schema accepts; it may be impossible, endless or very large")]
    NotFound,
}

/// Builds values for one schema, within a limit on the work.
struct ValueMaker<'a> {
    root: &'a Json,
    folder: &'a str,
    patterns: &'a PatternCache,
    work: WorkLimit,
    /// The optional fields and the random values that one case may yet get. Without these it is still valid.
    extras: WorkLimit,
}

impl Generator {
    pub fn new(schema: &Json, folder: &str) -> Result<Self, NoArguments> {
        let schema = with_real_defaults_overridden(schema);
        let mut generator = Self {
            validator: SchemaValidator::compile(&schema)?,
            schema,
            folder: folder.to_owned(),
            patterns: PatternCache::default(),
            typical: Vec::new(),
            full: json!({}),
        };
        let mut candidates = Vec::new();
        let tries = WorkLimit::new(MAX_VALUES_IN_TRIES);
        let root = generator.root_place();
        for fullness in [Fullness::Required, Fullness::Suggested, Fullness::All] {
            for variant in 0..TYPICAL_VARIANTS {
                candidates
                    .extend(generator.try_case(&tries, |maker| maker.typical(&root, fullness, variant)));
            }
        }
        generator.full =
            generator.maker(MAX_VALUES_IN_CASE).typical(&root, Fullness::All, 0).unwrap_or_default();
        generator.typical = generator.valid_among(candidates);
        if generator.typical.is_empty() {
            let first = generator.systematic().into_iter().next();
            generator.typical = vec![
                first
                    .or_else(|| generator.random_case(&mut Rng::with_seed(0)))
                    .ok_or(NoArguments::NotFound)?,
            ];
        }
        Ok(generator)
    }

    /// A generator whose arguments all have these fields.
    pub fn with_fixed(schema: &Json, fixed: &Json, folder: &str) -> Result<Self, NoArguments> {
        let mut schema = if schema.is_object() { schema.clone() } else { json!({}) };
        let mut parts = super::array_or_empty(&schema["allOf"]).to_vec();
        for (name, value) in super::object_entries(fixed) {
            parts.push(json!({ "required": [name], "properties": { name: { "const": value } } }));
        }
        if !parts.is_empty() {
            schema["allOf"] = parts.into();
        }
        Self::new(&schema, folder)
    }

    pub fn accepts(&self, arguments: &Json) -> bool {
        arguments.is_object() && self.validator.is_valid(arguments)
    }

    /// Ordinary arguments, the likeliest to succeed first. There is at least one.
    pub fn typical(&self) -> &[Json] {
        &self.typical
    }

    /// Whether the value at `pointer` only fills its place, and is not what a case is about.
    pub fn is_filler(&self, pointer: &str, value: &Json) -> bool {
        [&self.typical[0], &self.full].iter().any(|typical| typical.pointer(pointer) == Some(value))
            || *value == text::PLACEHOLDER
    }

    /// The schema's own examples, then one change to the typical arguments at a time, and then pairs of changes.
    pub fn systematic(&self) -> Vec<Json> {
        let mut candidates = super::array_or_empty(&self.schema["examples"]).to_vec();
        candidates.retain(|example| is_harmless_suggestion(example, false));
        candidates.extend_from_slice(&self.typical);
        candidates.extend(self.maker(MAX_VALUES_MADE).variations(&self.root_place()));
        let kept = WorkLimit::new(MAX_VALUES_KEPT);
        candidates.retain(|case| kept.spend_on(case));
        let mut cases = self.valid_among(candidates);
        cases.truncate(MAX_SYSTEMATIC_CASES);
        cases
    }

    pub fn random(&self, rng: &mut Rng) -> Json {
        self.random_case(rng).unwrap_or_else(|| self.typical[0].clone())
    }

    /// Each case is `valid` with one thing changed, so that the schema rejects it.
    pub fn invalid(&self, valid: &Json) -> Vec<InvalidCase> {
        let mut cases = self.maker(MAX_VALUES_KEPT).invalid_cases(&self.root_place(), valid);
        cases.retain(|case| !self.validator.is_valid(&case.arguments));
        cases
    }

    fn random_case(&self, rng: &mut Rng) -> Option<Json> {
        let tries = WorkLimit::new(MAX_VALUES_IN_TRIES);
        let cases = (0..MAX_RANDOM_TRIES)
            .filter_map(|_| self.try_case(&tries, |maker| maker.random(&self.root_place(), rng)));
        cases.into_iter().find(|case| self.accepts(case))
    }

    fn try_case<'a>(
        &'a self,
        tries: &WorkLimit,
        make: impl FnOnce(&ValueMaker<'a>) -> Option<Json>,
    ) -> Option<Json> {
        let max_values = tries.left().min(MAX_VALUES_IN_CASE);
        let maker = self.maker(max_values);
        let case = make(&maker);
        tries.spend(max_values - maker.work.left());
        case
    }

    fn valid_among(&self, mut candidates: Vec<Json>) -> Vec<Json> {
        let mut seen = HashSet::new();
        candidates.retain(|candidate| seen.insert(candidate.to_string()) && self.accepts(candidate));
        candidates
    }

    fn root_place(&self) -> SchemaPlace<'_> {
        SchemaPlace::root(&self.schema)
    }

    fn maker(&self, max_values: usize) -> ValueMaker<'_> {
        ValueMaker {
            root: &self.schema,
            folder: &self.folder,
            patterns: &self.patterns,
            work: WorkLimit::new(max_values),
            extras: WorkLimit::new(MAX_EXTRAS_IN_CASE),
        }
    }
}

impl ValueMaker<'_> {
    /// Makes one value with a limit of its own, so that one endless field leaves work for the others.
    fn separately(&self, make: impl FnOnce(&Self) -> Option<Json>) -> Option<Json> {
        let max_values = self.work.left().min(MAX_VALUES_IN_CASE);
        let maker =
            Self { work: WorkLimit::new(max_values), extras: WorkLimit::new(MAX_EXTRAS_IN_CASE), ..*self };
        let value = make(&maker);
        self.work.spend(max_values - maker.work.left());
        value
    }
}
