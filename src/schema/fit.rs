//! Brings a value to the types that a JSON Schema wants. This is no validator: what cannot be
//! made to fit goes as it is, for its receiver to judge.

use serde_json::Value as Schema;

use crate::base::value::{Fields, Value, ValueKind};

/// A schema comes from a server, and may branch without end.
const MOST_BRANCHES: u32 = 2_000_000;
const DEEPEST: u32 = 256;

pub fn fit(value: &Value, schema: &Schema) -> Value {
    Fitter { root: schema, branches_left: MOST_BRANCHES, depth: 0 }.fit(value.clone(), schema, &[]).value
}

struct Fitted {
    value: Value,
    misfits: u64,
    conversions: u64,
}

impl Fitted {
    fn unchanged(value: Value) -> Self {
        Self { value, misfits: 0, conversions: 0 }
    }

    /// Counts a part's cost as this value's own.
    fn absorb(&mut self, part: Self) -> Value {
        self.misfits += part.misfits;
        self.conversions += part.conversions;
        part.value
    }
}

struct Fitter<'a> {
    root: &'a Schema,
    branches_left: u32,
    depth: u32,
}

impl<'a> Fitter<'a> {
    /// `followed` holds the `$ref`s that led here for this same value, to break their cycles.
    fn fit(&mut self, value: Value, schema: &'a Schema, followed: &[&'a str]) -> Fitted {
        if !schema.is_object() || self.depth == DEEPEST || self.branches_left == 0 {
            return Fitted { misfits: u64::from(schema == false), ..Fitted::unchanged(value) };
        }
        self.depth += 1;
        let mut fitted = fit_type(value, schema);
        if let Some(reference) = schema["$ref"].as_str().filter(|reference| !followed.contains(reference))
            && let Some(target) = reference.strip_prefix('#').and_then(|pointer| self.root.pointer(pointer))
        {
            let part = self.fit(fitted.value.clone(), target, &[followed, &[reference]].concat());
            fitted.value = fitted.absorb(part);
        }
        for member in list(&schema["allOf"]) {
            let part = self.fit_branch(&fitted.value, member, followed);
            fitted.value = fitted.absorb(part);
        }
        for union in ["anyOf", "oneOf"] {
            if let Some(part) = self.best_branch(&fitted.value, list(&schema[union]), followed) {
                fitted.value = fitted.absorb(part);
            }
        }
        match fitted.value.kind() {
            ValueKind::Map => self.fit_fields(&mut fitted, schema),
            ValueKind::List => self.fit_elements(&mut fitted, schema),
            _ => {}
        }
        self.depth -= 1;
        fitted
    }

    fn fit_branch(&mut self, value: &Value, branch: &'a Schema, followed: &[&'a str]) -> Fitted {
        self.branches_left = self.branches_left.saturating_sub(1);
        self.fit(value.clone(), branch, followed)
    }

    fn best_branch(&mut self, value: &Value, branches: &'a [Schema], followed: &[&'a str]) -> Option<Fitted> {
        let fitted = branches.iter().map(|branch| self.fit_branch(value, branch, followed));
        fitted.min_by_key(|fitted| (fitted.misfits, fitted.conversions))
    }

    fn fit_fields(&mut self, fitted: &mut Fitted, schema: &'a Schema) {
        let Some(fields) = fitted.value.fields() else { return };
        let required = list(&schema["required"]).iter().filter_map(Schema::as_str);
        fitted.misfits += required.filter(|name| !fields.contains_key(*name)).count() as u64;
        let fit_field = |(name, field): (String, Value)| {
            let field_schema = schema["properties"].get(&name).unwrap_or(&schema["additionalProperties"]);
            (name, fitted.absorb(self.fit(field, field_schema, &[])))
        };
        let fields: Fields = fields.into_iter().map(fit_field).collect();
        if fitted.conversions > 0 {
            fitted.value = fields.into();
        }
    }

    fn fit_elements(&mut self, fitted: &mut Fitted, schema: &'a Schema) {
        let Some(elements) = fitted.value.elements() else { return };
        let (leading, others) = match &schema["items"] {
            Schema::Array(tuple) => (tuple.as_slice(), &schema["additionalItems"]),
            items => (list(&schema["prefixItems"]), items),
        };
        let fit_element =
            |(index, element)| fitted.absorb(self.fit(element, leading.get(index).unwrap_or(others), &[]));
        let elements: Value = elements.into_iter().enumerate().map(fit_element).collect();
        if fitted.conversions > 0 {
            fitted.value = elements;
        }
    }
}

fn list(schema: &Schema) -> &[Schema] {
    schema.as_array().map_or(&[], Vec::as_slice)
}

/// Outweighs any number of faults inside a value, so that a union prefers the branch of the
/// right type and tag even where its fields are wrong.
const WRONG_TYPE: u64 = 1 << 10;

fn fit_type(value: Value, schema: &Schema) -> Fitted {
    let choices = schema.get("const").map_or(list(&schema["enum"]), std::slice::from_ref);
    let mut types: Vec<&str> = match &schema["type"] {
        Schema::String(name) => vec![name],
        names => list(names).iter().filter_map(Schema::as_str).collect(),
    };
    if types.is_empty() {
        types = choices.iter().map(|choice| -> &str { type_name(choice) }).collect();
    }
    let is_choice =
        |value: &Value| choices.is_empty() || value.to_tree().is_ok_and(|tree| choices.contains(&tree));
    let has_wanted_type = |value: &Value| types.is_empty() || types.iter().any(|name| has_type(value, name));
    if has_wanted_type(&value) && is_choice(&value) {
        return Fitted::unchanged(value);
    }
    // The word "null" in place of a missing value would be stored as if it were meant.
    if value.kind() == ValueKind::Null && value.text() == "null" {
        return Fitted { misfits: WRONG_TYPE, ..Fitted::unchanged(value) };
    }
    let text = value.text().into_owned();
    let as_data = Value::parse(text.as_str())
        .ok()
        .filter(|data| !matches!(data.kind(), ValueKind::String | ValueKind::Null));
    let as_data = as_data
        .or_else(|| Some(Value::output(text.as_str())).filter(|data| data.kind() != ValueKind::String));
    let converted = as_data.into_iter().chain([Value::string(text)]).filter(has_wanted_type);
    let fallback = has_wanted_type(&value).then(|| value.clone());
    match fallback.into_iter().chain(converted).min_by_key(|candidate| !is_choice(candidate)) {
        Some(candidate) => Fitted {
            misfits: if is_choice(&candidate) { 0 } else { WRONG_TYPE },
            conversions: 1,
            value: candidate,
        },
        None => Fitted { misfits: WRONG_TYPE, ..Fitted::unchanged(value) },
    }
}

pub fn has_type(value: &Value, name: &str) -> bool {
    match (value.kind(), name) {
        (ValueKind::Number, "integer") => {
            value.json().parse::<f64>().is_ok_and(|number| number.fract() == 0.0)
        }
        (ValueKind::Null, "null") | (ValueKind::Boolean, "boolean") | (ValueKind::Number, "number") => true,
        (ValueKind::String, "string") | (ValueKind::List, "array") | (ValueKind::Map, "object") => true,
        _ => false,
    }
}

fn type_name(choice: &Schema) -> &'static str {
    match choice {
        Schema::Null => "null",
        Schema::Bool(_) => "boolean",
        Schema::Number(_) => "number",
        Schema::String(_) => "string",
        Schema::Array(_) => "array",
        Schema::Object(_) => "object",
    }
}
