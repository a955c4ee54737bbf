//! Makes up arguments that a schema accepts, for the example steps of `ocarina docs` and `ocarina init`.
//!
//! [`Sampler`] builds objects and arrays, and `scalar.rs` makes up numbers and strings.

mod scalar;
#[cfg(test)]
mod tests;

use serde_json::{Map, Value as Json};

use self::scalar::{PLACEHOLDER_TEXT, sample_number, sample_string};
use super::shape::Shape;
use super::validate::SchemaValidator;

/// Values that are nested deeper than this are null, which ends a recursive schema.
const MAX_DEPTH: usize = 8;
/// Arrays that are nested deeper than this are empty if they may be. That ends most recursion with a
/// value that is still valid.
const MAX_FILLED_ARRAY_DEPTH: usize = MAX_DEPTH / 2;
/// The cap on `minItems` and `minLength`, which may ask for any number.
const MAX_LENGTH: u64 = 100;
/// The cap on the values in one sample, since nested arrays multiply their lengths.
const MAX_VALUES: usize = 1000;

pub struct SampleArguments {
    /// A JSON object.
    pub arguments: Json,
    /// The dotted paths of the values for which the schema has no default, example or choice.
    pub invented_paths: Vec<String>,
    /// False if the schema rejects the arguments. A schema that cannot be compiled rejects nothing.
    pub is_valid: bool,
}

/// The required arguments, and the optional ones that have a default or an example.
pub fn sample_arguments(schema: &Json) -> SampleArguments {
    let validator = SchemaValidator::compile(schema).ok();
    let shape = Shape::of(schema).first_alternative();
    let sample_with = |optional: OptionalProperties| {
        let mut sampler = Sampler { invented_paths: Vec::new(), values_left: MAX_VALUES };
        let arguments = sampler.object(&shape, "", 0, optional);
        let is_valid = validator.as_ref().is_none_or(|validator| validator.is_valid(&arguments));
        SampleArguments { arguments, invented_paths: sampler.invented_paths, is_valid }
    };
    let sample = sample_with(OptionalProperties::IncludeSuggested);
    // A server's own default may break its schema, and two optional arguments may rule each other out.
    if sample.is_valid { sample } else { sample_with(OptionalProperties::Omit) }
}

#[derive(Clone, Copy, PartialEq)]
enum OptionalProperties {
    /// Include those that have a default or an example.
    IncludeSuggested,
    Omit,
}

/// Builds one sample. In its methods, `path` is the dotted path of the value to make.
struct Sampler {
    invented_paths: Vec<String>,
    values_left: usize,
}

impl Sampler {
    fn value(&mut self, shape: &Shape, path: &str, depth: usize) -> Json {
        if let Some(suggested) = suggested_value(shape) {
            return suggested.clone();
        }
        let shape = shape.first_alternative();
        if let Some(&choice) = shape.choices().first() {
            return choice.clone();
        }
        self.values_left = self.values_left.saturating_sub(1);
        if depth > MAX_DEPTH || self.values_left == 0 {
            return Json::Null;
        }
        let scalar = match shape.types().into_iter().find(|name| *name != "null") {
            Some("object") => return self.object(&shape, path, depth, OptionalProperties::Omit),
            Some("array") => return self.array(&shape, path, depth),
            Some("boolean") => false.into(),
            Some(type_name @ ("integer" | "number")) => sample_number(&shape, type_name),
            _ => sample_string(&shape).into(),
        };
        // The elements of an array share its path, which is listed once.
        if self.invented_paths.last().is_none_or(|last| last != path) {
            self.invented_paths.push(path.to_owned());
        }
        scalar
    }

    fn object(&mut self, shape: &Shape, path: &str, depth: usize, optional: OptionalProperties) -> Json {
        let properties = shape.properties();
        let required = shape.required();
        let mut object = Map::new();
        for (&name, property) in &properties {
            if required.contains(name) {
                let path = if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
                object.insert(name.to_owned(), self.value(property, &path, depth + 1));
            } else if optional == OptionalProperties::IncludeSuggested
                && let Some(suggested) = suggested_value(property)
            {
                object.insert(name.to_owned(), suggested.clone());
            }
        }
        for name in required {
            if !properties.contains_key(name) {
                object.insert(name.to_owned(), PLACEHOLDER_TEXT.into());
            }
        }
        object.into()
    }

    fn array(&mut self, shape: &Shape, path: &str, depth: usize) -> Json {
        let needs_unique_items = shape.keyword("uniqueItems") == Some(&Json::Bool(true));
        let mut elements = Vec::new();
        for index in 0..array_length(shape, depth) {
            let element = match shape.item_at(index) {
                Some(item) => self.value(&item, path, depth + 1),
                None => PLACEHOLDER_TEXT.into(),
            };
            elements.push(if needs_unique_items { make_unique(element, index) } else { element });
        }
        elements.into()
    }
}

/// The schema's default or first example, unless that is null.
fn suggested_value<'a>(shape: &Shape<'a>) -> Option<&'a Json> {
    let first_example = shape.keyword("examples").and_then(|examples| examples.get(0));
    let suggestions = [shape.keyword("default"), first_example, shape.keyword("example")];
    suggestions.into_iter().flatten().find(|value| !value.is_null())
}

/// One element, or one for each position of a tuple, as far as `minItems` and `maxItems` allow.
fn array_length(shape: &Shape, depth: usize) -> usize {
    let min_items = length_keyword(shape, "minItems").unwrap_or(0);
    if depth > MAX_FILLED_ARRAY_DEPTH {
        return min_items;
    }
    let max_items = length_keyword(shape, "maxItems").unwrap_or(usize::MAX);
    let preferred = shape.keyword("prefixItems").and_then(Json::as_array).map_or(1, Vec::len);
    preferred.min(max_items).max(min_items)
}

/// The value of a keyword such as `minLength`, capped at [`MAX_LENGTH`].
fn length_keyword(shape: &Shape, keyword: &str) -> Option<usize> {
    let length = shape.keyword(keyword)?.as_u64()?;
    Some(length.min(MAX_LENGTH) as usize)
}

/// Makes a string or an integer differ from the same sample at other indexes.
fn make_unique(element: Json, index: usize) -> Json {
    if let Some(integer) = element.as_i64() {
        return integer.saturating_add(index as i64).into();
    }
    match element {
        Json::String(text) if index > 0 => format!("{text}{index}").into(),
        other => other,
    }
}
