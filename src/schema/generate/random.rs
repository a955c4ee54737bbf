//! Random values for a place in a schema.

use fastrand::Rng;
use serde_json::{Map, Value as Json};

use super::ValueMaker;
use super::constraints::{Constraints, JsonType, SchemaPlace};
use super::numbers::NumberRange;
use super::typical::{Fullness, MAX_ITEMS, MAX_OPTIONAL_DEPTH};

const MAX_EXTRA_ITEMS: usize = 4;

impl<'a> ValueMaker<'a> {
    pub(super) fn random(&self, place: &SchemaPlace<'a>, rng: &mut Rng) -> Option<Json> {
        // If every value were odd, few calls would get past a tool's first check.
        if !self.extras.spend(1) || place.depth > MAX_OPTIONAL_DEPTH || (place.depth > 0 && rng.u8(..4) == 0)
        {
            return self.typical(place, Fullness::Required, 0);
        }
        let constraints = rng.choice(self.alternatives(place))?;
        match (constraints.choices(), constraints.json_type) {
            (None, JsonType::Object) => self.random_object(&constraints, rng),
            (None, JsonType::Array) => self.random_array(&constraints, rng),
            (None, JsonType::String) => {
                self.random_text(&constraints, rng).map(Json::from).filter(|text| self.work.spend_on(text))
            }
            (None, JsonType::Integer | JsonType::Number) if rng.u8(..4) > 0 => {
                Some(NumberRange::of(&constraints).random(rng))
            }
            _ => rng.choice(self.scalar_variations(&constraints)),
        }
    }

    fn random_array(&self, constraints: &Constraints<'a>, rng: &mut Rng) -> Option<Json> {
        let (min_items, max_items) = constraints.count_range("minItems", "maxItems");
        if min_items > MAX_ITEMS {
            return None;
        }
        let length = (min_items + rng.usize(..=MAX_EXTRA_ITEMS)).min(max_items.unwrap_or(usize::MAX));
        let is_unique = constraints.values_of("uniqueItems").any(|flag| *flag == true);
        let mut items = Vec::new();
        for index in 0..length {
            let Some(item) = self.random(&constraints.item(index), rng) else { break };
            if !is_unique || !items.contains(&item) {
                items.push(item);
            }
        }
        Some(items.into())
    }

    fn random_object(&self, constraints: &Constraints<'a>, rng: &mut Rng) -> Option<Json> {
        let required = constraints.required();
        let fields = constraints.fields();
        let mut object = Map::new();
        for (name, place) in &fields {
            if required.contains(name) {
                object.insert((*name).to_owned(), self.random(place, rng)?);
            } else if self.extras.left() > 0 && rng.bool() {
                object.extend(self.random(place, rng).map(|value| ((*name).to_owned(), value)));
            }
        }
        if fields.is_empty() && constraints.depth > 0 {
            for index in 0..rng.usize(..=MAX_EXTRA_ITEMS) {
                object.extend(
                    self.random(&constraints.field(""), rng)
                        .map(|value| (self.free_key(constraints, index), value)),
                );
            }
        }
        Some(self.with_dependent_fields(constraints, object))
    }
}
