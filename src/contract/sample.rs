//! A step for a tool, prompt or template, with arguments that its schema accepts.

use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::{Map, Value as Json, json};

use super::arguments::validator;
use super::prompt_schema;
use crate::base::value::{Fields, Value, fields};
use crate::schema::Shape;
use crate::syntax::write;

const DEEPEST: usize = 8;
/// A schema may ask for any number of characters or elements, and multiply that at each level.
const MOST_REPEATS: u64 = 100;
const MOST_VALUES: usize = 1000;
const WORD: &str = "example";

pub struct Sample {
    step: Fields,
    /// The arguments that have no default, example or choice to take a value from.
    pub made_up: Vec<String>,
    pub is_valid: bool,
}

impl Sample {
    pub fn of_tool(name: &str, tool: &Json) -> Self {
        Self::of_call("tool", name, &tool["inputSchema"])
    }

    pub fn of_prompt(name: &str, prompt: &Json) -> Self {
        Self::of_call("prompt", name, &prompt_schema(prompt))
    }

    pub fn of_resource(uri: &str) -> Self {
        Self { step: fields([("resource", uri.into())]), made_up: Vec::new(), is_valid: true }
    }

    pub fn of_template(template: &str) -> Self {
        let mut made_up = Vec::new();
        let mut uri = String::new();
        for (index, part) in template.split(['{', '}']).enumerate() {
            match part.chars().next() {
                _ if index % 2 == 0 => uri.push_str(part),
                Some('?' | '&' | '#' | ';') | None => {}
                Some(first) => {
                    uri.extend(Some(first).filter(|first| matches!(first, '/' | '.')));
                    made_up.push(part.trim_matches(['+', '/', '.', '*']).to_owned());
                    uri.push('1');
                }
            }
        }
        Self { made_up, ..Self::of_resource(&uri) }
    }

    fn of_call(action: &str, name: &str, schema: &Json) -> Self {
        let validator = validator(schema).ok();
        let attempt = |with_optional| {
            let mut maker = Maker { made_up: Vec::new(), values_left: MOST_VALUES };
            let args = Json::from(maker.object(&Shape::of(schema).first_choice(), "", 0, with_optional));
            let is_valid = validator.as_ref().is_none_or(|validator| validator.is_valid(&args));
            let mut step = fields([(action, name.into())]);
            step.extend((args != json!({})).then(|| ("args".to_owned(), args.into())));
            Self { step, made_up: maker.made_up, is_valid }
        };
        // A server's own default may break its schema, or two optional arguments rule each other out.
        Some(attempt(true)).filter(|sample| sample.is_valid).unwrap_or_else(|| attempt(false))
    }

    /// As an item of a list of steps.
    pub fn to_yaml(&self) -> String {
        write::block(&Value::from_iter([write::without_templates(&self.step.clone().into())]))
    }
}

struct Maker {
    made_up: Vec<String>,
    values_left: usize,
}

impl Maker {
    fn object(&mut self, shape: &Shape, at: &str, depth: usize, with_optional: bool) -> Map<String, Json> {
        let (properties, required) = (shape.properties(), shape.required());
        let mut object = Map::new();
        for (name, property) in &properties {
            let place = if at.is_empty() { (*name).to_owned() } else { format!("{at}.{name}") };
            let value = if required.contains(name) {
                Some(self.value(property, &place, depth + 1))
            } else {
                given(property).filter(|_| with_optional)
            };
            object.extend(value.map(|value| ((*name).to_owned(), value)));
        }
        object.extend(
            required
                .iter()
                .filter(|name| !properties.contains_key(*name))
                .map(|name| ((*name).to_owned(), WORD.into())),
        );
        object
    }

    fn value(&mut self, shape: &Shape, at: &str, depth: usize) -> Json {
        let chosen = shape.first_choice();
        if let Some(value) = given(shape).or_else(|| chosen.choices().first().copied().cloned()) {
            return value;
        }
        self.values_left = self.values_left.saturating_sub(1);
        let count = |key: &str| {
            chosen.keyword(key).and_then(Json::as_u64).map(|count| count.min(MOST_REPEATS) as usize)
        };
        let scalar = match chosen.types().into_iter().find(|name| *name != "null").unwrap_or("string") {
            _ if depth > DEEPEST || self.values_left == 0 => return Json::Null,
            "object" => return self.object(&chosen, at, depth, false).into(),
            "array" => {
                let tuple = chosen.keyword("prefixItems").and_then(Json::as_array).map_or(1, Vec::len);
                let usual =
                    if depth > DEEPEST / 2 { 0 } else { tuple.min(count("maxItems").unwrap_or(usize::MAX)) };
                let is_set = chosen.keyword("uniqueItems") == Some(&true.into());
                let element = |index: usize| match chosen
                    .item_at(index)
                    .map_or_else(|| WORD.into(), |item| self.value(&item, at, depth + 1))
                {
                    Json::String(text) if is_set && index > 0 => format!("{text}{index}").into(),
                    Json::Number(number) if is_set && number.is_i64() => {
                        number.as_i64().map(|whole| whole.saturating_add(index as i64)).into()
                    }
                    value => value,
                };
                return (0..count("minItems").unwrap_or(0).max(usual)).map(element).collect();
            }
            "boolean" => false.into(),
            name @ ("integer" | "number") => number(&chosen, name == "integer"),
            _ => text(&chosen, count("minLength").unwrap_or(0), count("maxLength")).into(),
        };
        if self.made_up.last().is_none_or(|last| last != at) {
            self.made_up.push(at.to_owned());
        }
        scalar
    }
}

fn given(shape: &Shape) -> Option<Json> {
    let example = shape.keyword("examples").and_then(|examples| examples.get(0));
    [shape.keyword("default"), example, shape.keyword("example")]
        .into_iter()
        .flatten()
        .find(|value| !value.is_null())
        .cloned()
}

fn number(shape: &Shape, is_whole: bool) -> Json {
    let bound = |key: &str| shape.keyword(key).and_then(Json::as_f64);
    let unit = bound("multipleOf").unwrap_or(1.0);
    let lowest = bound("minimum")
        .map(|bound| (bound / unit).ceil())
        .or(bound("exclusiveMinimum").map(|bound| (bound / unit).floor() + 1.0));
    let highest = bound("maximum")
        .map(|bound| (bound / unit).floor())
        .or(bound("exclusiveMaximum").map(|bound| (bound / unit).ceil() - 1.0));
    let number = match (lowest, highest) {
        (Some(lowest), Some(highest)) if lowest > highest && !is_whole => {
            ["minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum"]
                .into_iter()
                .filter_map(bound)
                .sum::<f64>()
                / 2.0
        }
        _ => 1_f64.max(lowest.unwrap_or(f64::MIN)).min(highest.unwrap_or(f64::MAX)) * unit,
    };
    if number.fract() == 0.0 { json!(number as i64) } else { json!(number) }
}

fn text(shape: &Shape, shortest: usize, longest: Option<usize>) -> String {
    let formatted = match shape.keyword("format").and_then(Json::as_str) {
        Some("uri" | "url" | "uri-reference") => Some("https://example.com/"),
        Some("email") => Some("someone@example.com"),
        Some("date") => Some("2026-01-31"),
        Some("date-time") => Some("2026-01-31T12:00:00Z"),
        Some("time") => Some("12:00:00"),
        Some("duration") => Some("PT1M"),
        Some("uuid") => Some("00000000-0000-4000-8000-000000000000"),
        _ => None,
    };
    let pattern = || {
        regex_syntax::parse(shape.keyword("pattern")?.as_str()?)
            .ok()
            .map(|pattern| matching(&pattern, shortest))
    };
    let length = WORD.len().max(shortest).min(longest.unwrap_or(usize::MAX));
    formatted
        .map(str::to_owned)
        .or_else(pattern)
        .unwrap_or_else(|| WORD.chars().cycle().take(length).collect())
}

/// A text that the pattern matches, with each open-ended repetition made `stretch` times.
fn matching(pattern: &Hir, stretch: usize) -> String {
    match pattern.kind() {
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).into_owned(),
        HirKind::Class(Class::Unicode(class)) => {
            let has = |character: &char| {
                class.ranges().iter().any(|range| (range.start()..=range.end()).contains(character))
            };
            ['a', 'A', '1']
                .into_iter()
                .find(has)
                .or(class.ranges().first().map(|range| range.start()))
                .into_iter()
                .collect()
        }
        HirKind::Repetition(repetition) => {
            let times = if repetition.max.is_none() {
                stretch.max(repetition.min as usize)
            } else {
                repetition.min as usize
            };
            let once = matching(&repetition.sub, 0);
            once.chars().cycle().take(once.chars().count().saturating_mul(times).min(MOST_VALUES)).collect()
        }
        HirKind::Capture(capture) => matching(&capture.sub, stretch),
        HirKind::Concat(parts) => parts.iter().map(|part| matching(part, stretch)).collect(),
        HirKind::Alternation(branches) => matching(&branches[0], stretch),
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => String::new(),
    }
}
