//! Numbers within the bounds of a schema.

use fastrand::Rng;
use serde_json::{Value as Json, json};

use super::constraints::{Constraints, JsonType};

/// Past these a 32-bit integer overflows, and a double no longer holds every integer.
const LARGE_NUMBERS: [f64; 3] = [2_147_483_648.0, -2_147_483_649.0, MAX_EXACT_INTEGER];
const MAX_EXACT_INTEGER: f64 = 9_007_199_254_740_991.0;
/// Random numbers come from a range no wider than this.
const RANDOM_WIDTH: f64 = 1000.0;
/// How far inside an exclusive bound a fraction is.
const SMALL_STEP: f64 = 0.001;

/// The least and the greatest value are both allowed.
pub struct NumberRange {
    pub least: Option<f64>,
    pub greatest: Option<f64>,
    /// Every value is a multiple of it.
    step: Option<f64>,
}

impl NumberRange {
    pub fn of(constraints: &Constraints) -> Self {
        let numbers = |keyword| constraints.values_of(keyword).filter_map(Json::as_f64);
        let mut step = numbers("multipleOf").find(|step| *step > 0.0);
        if constraints.json_type == JsonType::Integer {
            step = step.filter(|step| step.fract() == 0.0).or(Some(1.0));
        }
        let round_up = |bound: f64| step.map_or(bound, |step| (bound / step).ceil() * step);
        let above =
            |bound: f64| step.map_or(bound + SMALL_STEP, |step| ((bound / step).floor() + 1.0) * step);
        let lower_bounds = numbers("minimum").map(round_up).chain(numbers("exclusiveMinimum").map(above));
        let upper_bounds = numbers("maximum")
            .map(|bound| -round_up(-bound))
            .chain(numbers("exclusiveMaximum").map(|bound| -above(-bound)));
        Self { least: lower_bounds.reduce(f64::max), greatest: upper_bounds.reduce(f64::min), step }
    }

    pub fn contains(&self, number: f64) -> bool {
        self.nearest_to(number) == number
    }

    pub fn nearest_to(&self, wanted: f64) -> f64 {
        let stepped = self.step.map_or(wanted, |step| (wanted / step).round() * step);
        stepped.max(self.least.unwrap_or(f64::MIN)).min(self.greatest.unwrap_or(f64::MAX))
    }

    /// Counts up from the number nearest to 1, and then down from it, so that the values differ while they can.
    pub fn nth(&self, index: usize) -> f64 {
        let step = self.step.unwrap_or(1.0);
        let upwards = self.nearest_to(1.0) + index as f64 * step;
        match self.greatest {
            Some(greatest) if upwards > greatest => self.nearest_to(greatest - index as f64 * step),
            _ => self.nearest_to(upwards),
        }
    }

    /// The bounds and their neighbours, and the numbers that programs most often get wrong.
    pub fn boundaries(&self) -> Vec<Json> {
        let mut wanted = vec![0.0, 1.0, -1.0, 2.0, 0.5, 100.0];
        let step = self.step.unwrap_or(1.0);
        wanted.extend(self.least.iter().flat_map(|least| [*least, least + step]));
        wanted.extend(self.greatest.iter().flat_map(|greatest| [*greatest, greatest - step]));
        wanted.extend(LARGE_NUMBERS);
        wanted.into_iter().map(|number| number_json(self.nearest_to(number))).collect()
    }

    pub fn random(&self, rng: &mut Rng) -> Json {
        let low = self.nearest_to(-RANDOM_WIDTH / 10.0).min(self.greatest.unwrap_or(f64::MAX) - RANDOM_WIDTH);
        let low = self.nearest_to(low);
        let high = self.nearest_to(low + RANDOM_WIDTH);
        let number = low + rng.f64() * (high - low);
        number_json(self.nearest_to((number * 100.0).round() / 100.0))
    }
}

/// A whole number has no `.0`, which typed languages refuse for an integer.
pub fn number_json(number: f64) -> Json {
    if number.fract() == 0.0 && number.abs() <= MAX_EXACT_INTEGER {
        json!(number as i64)
    } else {
        json!(number)
    }
}
