//! The cases that set a tool's options, which are its arguments with few values: enums and booleans.

use serde_json::Value as Json;

use super::Explorer;
use super::tool_state::ToolState;
use crate::schema::subschemas;

const MAX_VALUES_OF_OPTION: usize = 8;
const MAX_COMBINATIONS: usize = 100;

impl Explorer<'_> {
    /// The tool's good case, and then that case with one option changed. It is empty if the tool never succeeded.
    pub(super) fn cases_of_each_choice(&self, index: usize) -> Vec<Json> {
        let Some(good) = self.good_case(index) else { return Vec::new() };
        let tool = &self.tools[index];
        let mut cases = vec![good.clone()];
        for (name, values) in &tool.options {
            cases.extend(
                values.iter().map(|value| with_field(&good, name, value)).filter(|case| *case != good),
            );
        }
        cases.retain(|case| tool.generator.accepts(case));
        cases
    }

    /// Every combination of three options or more, if there are few enough. The systematic cases have the pairs.
    pub(super) fn cases_of_all_choices(&self, index: usize) -> Vec<Json> {
        let tool = &self.tools[index];
        let count = tool.options.iter().fold(1usize, |count, (_, values)| count.saturating_mul(values.len()));
        if tool.options.len() < 3 || count > MAX_COMBINATIONS {
            return Vec::new();
        }
        let mut cases = Vec::from_iter(self.good_case(index));
        for (name, values) in &tool.options {
            cases = cases
                .iter()
                .flat_map(|case| values.iter().map(|value| with_field(case, name, value)))
                .collect();
        }
        cases.retain(|case| tool.generator.accepts(case));
        cases
    }
}

impl ToolState {
    /// The values are taken from the tool's cases, since the generator has followed references and unions.
    pub(super) fn options_in(schema: &Json, cases: &[Json]) -> Vec<(String, Vec<Json>)> {
        let parts = subschemas(schema);
        let is_choice = |value: &Json| {
            value.is_boolean()
                || parts
                    .iter()
                    .any(|(_, part)| part["enum"].as_array().is_some_and(|all| all.contains(value)))
        };
        let mut seen: indexmap::IndexMap<&String, Vec<&Json>> = indexmap::IndexMap::new();
        for (name, value) in cases.iter().filter_map(Json::as_object).flatten() {
            let values = seen.entry(name).or_default();
            if !value.is_null() && !values.contains(&value) {
                values.push(value);
            }
        }
        seen.into_iter()
            .filter(|(_, values)| values.len() > 1 && values.iter().all(|value| is_choice(value)))
            .map(|(name, values)| {
                (name.clone(), values.into_iter().take(MAX_VALUES_OF_OPTION).cloned().collect())
            })
            .collect()
    }
}

pub fn with_field(case: &Json, name: &str, value: &Json) -> Json {
    let mut changed = case.clone();
    changed[name] = value.clone();
    changed
}
