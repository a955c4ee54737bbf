//! Converts a value to the types that a schema wants, such as the text `"5"` to the number `5`.
//!
//! This does not validate. A part that cannot be converted stays as it is, for the receiver to reject.
//! [`Fitter`] walks the value and the schema together, and `convert.rs` converts one value.

mod convert;
#[cfg(test)]
mod tests;

use serde_json::Value as Json;

use self::convert::fit_type;
pub use self::convert::has_type;
use super::keywords::{array_or_empty, keyword, required_names};
use super::reference::resolve_reference;
use crate::base::value::{Fields, Value, ValueKind};

/// Unions that refer to each other multiply at every level, so the work needs a limit.
const MAX_BRANCHES: u32 = 2_000_000;
const MAX_DEPTH: u32 = 256;

/// `value`, with each part converted to the type that `schema` wants for it, where that is possible.
pub fn fit(value: &Value, schema: &Json) -> Value {
    let mut fitter = Fitter { root: schema, branches_left: MAX_BRANCHES, depth: 0 };
    fitter.fit(value.clone(), schema, &[]).value
}

/// A value after fitting, with the two scores by which a union chooses a branch.
struct Fitted {
    value: Value,
    /// How badly the value still misses the schema. Zero means that nothing is known to be wrong.
    penalty: u64,
    /// How many parts of the value were converted.
    conversions: u64,
}

impl Fitted {
    fn unchanged(value: Value) -> Self {
        Self { value, penalty: 0, conversions: 0 }
    }

    /// Adds the scores of a field or an element to those of this value, and returns the part's value.
    fn add_part(&mut self, part: Self) -> Value {
        self.penalty += part.penalty;
        self.conversions += part.conversions;
        part.value
    }

    /// Takes over the result of fitting this same value to a further schema.
    fn update(&mut self, refitted: Self) {
        self.value = self.add_part(refitted);
    }
}

/// The state of one call of [`fit`].
struct Fitter<'a> {
    root: &'a Json,
    branches_left: u32,
    depth: u32,
}

impl<'a> Fitter<'a> {
    /// `followed` holds the `$ref`s that led here for this same value, so that a cycle of them ends.
    fn fit(&mut self, value: Value, schema: &'a Json, followed: &[&'a str]) -> Fitted {
        if schema == false {
            return Fitted { value, penalty: 1, conversions: 0 };
        }
        if !schema.is_object() || self.depth == MAX_DEPTH || self.branches_left == 0 {
            return Fitted::unchanged(value);
        }
        self.depth += 1;
        let mut fitted = fit_type(value, schema);
        self.fit_subschemas(&mut fitted, schema, followed);
        match fitted.value.kind() {
            ValueKind::Map => self.fit_fields(&mut fitted, schema),
            ValueKind::List => self.fit_elements(&mut fitted, schema),
            _ => {}
        }
        self.depth -= 1;
        fitted
    }

    /// Fits the value to the schemas under `$ref`, `allOf`, `anyOf` and `oneOf`.
    fn fit_subschemas(&mut self, fitted: &mut Fitted, schema: &'a Json, followed: &[&'a str]) {
        if let Some(reference) = keyword(schema, "$ref").as_str()
            && !followed.contains(&reference)
            && let Some(target) = resolve_reference(self.root, reference)
        {
            let followed = [followed, &[reference]].concat();
            fitted.update(self.fit(fitted.value.clone(), target, &followed));
        }
        for branch in array_or_empty(keyword(schema, "allOf")) {
            fitted.update(self.fit_branch(&fitted.value, branch, followed));
        }
        for union in ["anyOf", "oneOf"] {
            let branches = array_or_empty(keyword(schema, union));
            let attempts = branches.iter().map(|branch| self.fit_branch(&fitted.value, branch, followed));
            if let Some(best) = attempts.min_by_key(|attempt| (attempt.penalty, attempt.conversions)) {
                fitted.update(best);
            }
        }
    }

    fn fit_branch(&mut self, value: &Value, branch: &'a Json, followed: &[&'a str]) -> Fitted {
        self.branches_left = self.branches_left.saturating_sub(1);
        self.fit(value.clone(), branch, followed)
    }

    fn fit_fields(&mut self, fitted: &mut Fitted, schema: &'a Json) {
        let map = fitted.value.clone();
        let Some(fields) = map.borrow_fields() else { return };
        let missing = required_names(schema).filter(|name| !fields.contains_key(*name));
        fitted.penalty += missing.count() as u64;

        let mut values = Vec::with_capacity(fields.len());
        for (name, field) in fields.iter() {
            let field_schema =
                keyword(schema, "properties").get(name).unwrap_or_else(|| &schema["additionalProperties"]);
            values.push(fitted.add_part(self.fit(field.clone(), field_schema, &[])));
        }
        // A map that needed no conversion keeps its original text.
        if fitted.conversions > 0 {
            fitted.value = fields.keys().cloned().zip(values).collect::<Fields>().into();
        }
    }

    fn fit_elements(&mut self, fitted: &mut Fitted, schema: &'a Json) {
        let Some(mut elements) = fitted.value.elements() else { return };
        // Drafts before 2020-12 describe a tuple with an array under `items`.
        let (tuple_schemas, rest_schema) = match &schema["items"] {
            Json::Array(tuple) => (tuple.as_slice(), &schema["additionalItems"]),
            items => (array_or_empty(&schema["prefixItems"]), items),
        };
        for (index, element) in elements.iter_mut().enumerate() {
            let element_schema = tuple_schemas.get(index).unwrap_or(rest_schema);
            let fitted_element = self.fit(std::mem::replace(element, Value::NULL), element_schema, &[]);
            *element = fitted.add_part(fitted_element);
        }
        if fitted.conversions > 0 {
            fitted.value = elements.into_iter().collect();
        }
    }
}
