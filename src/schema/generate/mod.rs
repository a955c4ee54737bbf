//! Generates a tool's arguments from its schema, for `ocarina audit` and the step key `generate`.
//!
//! Start at [`Generator`]. It proposes values, and lets the schema's validator have the last word.
//!
//! - `constraints` splits a schema into alternatives that each have one type.
//! - `typical` makes an ordinary value, `systematic` varies one thing at a time, and `random` varies all.
//! - `numbers`, `text` and `pattern` make the scalars.
//! - `invalid` breaks one rule of the schema at a time, and `shrink` makes a value simpler.

mod constraints;
mod invalid;
mod numbers;
mod pattern;
mod random;
mod shrink;
mod systematic;
#[cfg(test)]
mod tests;
mod text;
mod typical;

use std::cell::Cell;
use std::collections::HashSet;

use fastrand::Rng;
use serde_json::{Value as Json, json};

use self::constraints::SchemaPlace;
pub use self::invalid::InvalidCase;
use self::pattern::PatternCache;
pub use self::shrink::simpler_values;
pub use self::text::{UNREAL_HOST, name_words};
use self::typical::Fullness;
use super::{SchemaValidator, UnusableSchema};

/// The work for one value, which ends a recursive or huge schema.
const MAX_VALUES_IN_CASE: usize = 5_000;
const MAX_VALUES_IN_ALL_CASES: usize = 100_000;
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
    values_left: Cell<usize>,
}

impl Generator {
    pub fn new(schema: &Json, folder: &str) -> Result<Self, NoArguments> {
        let mut generator = Self {
            validator: SchemaValidator::compile(schema)?,
            schema: schema.clone(),
            folder: folder.to_owned(),
            patterns: PatternCache::default(),
            typical: Vec::new(),
            full: json!({}),
        };
        let mut candidates = Vec::new();
        for fullness in [Fullness::Required, Fullness::Suggested, Fullness::All] {
            candidates.extend(
                (0..TYPICAL_VARIANTS).filter_map(|variant| generator.typical_with(fullness, variant)),
            );
        }
        generator.full = generator.typical_with(Fullness::All, 0).unwrap_or_default();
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
        candidates.extend_from_slice(&self.typical);
        let maker = self.maker(MAX_VALUES_IN_ALL_CASES);
        candidates.extend(maker.variations(&self.root_place()));
        let mut cases = self.valid_among(candidates);
        cases.truncate(MAX_SYSTEMATIC_CASES);
        cases
    }

    pub fn random(&self, rng: &mut Rng) -> Json {
        self.random_case(rng).unwrap_or_else(|| self.typical[0].clone())
    }

    /// Each case is `valid` with one thing changed, so that the schema rejects it.
    pub fn invalid(&self, valid: &Json) -> Vec<InvalidCase> {
        let mut cases = self.maker(MAX_VALUES_IN_CASE).invalid_cases(&self.root_place(), valid);
        cases.retain(|case| !self.validator.is_valid(&case.arguments));
        cases
    }

    fn random_case(&self, rng: &mut Rng) -> Option<Json> {
        let cases = (0..MAX_RANDOM_TRIES)
            .filter_map(|_| self.maker(MAX_VALUES_IN_CASE).random(&self.root_place(), rng));
        cases.into_iter().find(|case| self.accepts(case))
    }

    fn typical_with(&self, fullness: Fullness, variant: usize) -> Option<Json> {
        self.maker(MAX_VALUES_IN_CASE).typical(&self.root_place(), fullness, variant)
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
            values_left: Cell::new(max_values),
        }
    }
}
