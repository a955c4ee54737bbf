//! Compares JSON lists and maps, and describes where they differ.

use kit::json_excerpt;
use serde_json::{Map, Value as Json};

use super::pairing::ElementPairing;

/// How closely the actual value has to follow the expected one, at every depth.
#[derive(Clone, Copy, PartialEq)]
pub enum Comparison {
    /// Only the order of keys and the notation of numbers may differ.
    Exact,
    /// The same, and a difference in type is put into words.
    Strict,
    /// Extra fields and elements are allowed too, and lists may be in any order.
    Subset,
}

impl Comparison {
    /// Whether there is no difference. This stops at the first one and builds no messages.
    pub fn matches(self, expected: &Json, actual: &Json) -> bool {
        match (expected, actual) {
            (Json::Object(expected), Json::Object(actual)) => self.maps_match(expected, actual),
            (Json::Array(expected), Json::Array(actual)) => self.lists_match(expected, actual),
            (Json::Number(expected), Json::Number(actual)) if expected.is_f64() || actual.is_f64() => {
                expected.as_f64() == actual.as_f64()
            }
            _ => expected == actual,
        }
    }

    fn maps_match(self, expected: &Map<String, Json>, actual: &Map<String, Json>) -> bool {
        if self != Self::Subset && expected.len() != actual.len() {
            return false;
        }
        expected.iter().all(|(key, value)| actual.get(key).is_some_and(|actual| self.matches(value, actual)))
    }

    fn lists_match(self, expected: &[Json], actual: &[Json]) -> bool {
        match self {
            Self::Exact | Self::Strict => {
                expected.len() == actual.len()
                    && expected.iter().zip(actual).all(|(expected, actual)| self.matches(expected, actual))
            }
            Self::Subset => {
                let mut pairing = ElementPairing::new(actual);
                expected.iter().all(|element| pairing.try_add(element))
            }
        }
    }

    /// One line for each difference, which starts with its dot path.
    pub fn differences(self, expected: &Json, actual: &Json) -> Vec<String> {
        let mut collector = DifferenceCollector { comparison: self, lines: Vec::new() };
        collector.compare("", expected, actual);
        collector.lines
    }
}

/// Walks two values side by side. In its methods, `path` is the dot path so far, and empty at the root.
struct DifferenceCollector {
    comparison: Comparison,
    lines: Vec<String>,
}

impl DifferenceCollector {
    fn compare(&mut self, path: &str, expected: &Json, actual: &Json) {
        match (expected, actual) {
            (Json::Object(expected), Json::Object(actual)) => self.compare_maps(path, expected, actual),
            (Json::Array(expected), Json::Array(actual)) => match self.comparison {
                Comparison::Exact | Comparison::Strict => self.compare_lists_in_order(path, expected, actual),
                Comparison::Subset => self.compare_lists_in_any_order(path, expected, actual),
            },
            _ => self.compare_whole(path, expected, actual),
        }
    }

    fn compare_whole(&mut self, path: &str, expected: &Json, actual: &Json) {
        if self.comparison.matches(expected, actual) {
            return;
        }
        let line = format!(
            "{}: expected {}, got {}",
            display_path(path),
            json_excerpt(expected),
            json_excerpt(actual)
        );
        match type_difference(expected, actual) {
            Some(types) if self.comparison == Comparison::Strict => {
                self.lines.push(format!("{line}; {types}"))
            }
            _ => self.lines.push(line),
        }
    }

    fn compare_maps(&mut self, path: &str, expected: &Map<String, Json>, actual: &Map<String, Json>) {
        for (key, expected_value) in expected {
            match actual.get(key) {
                Some(actual_value) => self.compare(&format!("{path}.{key}"), expected_value, actual_value),
                None => self.lines.push(format!("{path}.{key} is missing")),
            }
        }
        if self.comparison != Comparison::Subset {
            for key in actual.keys().filter(|key| !expected.contains_key(*key)) {
                self.lines.push(format!("{path}.{key} is not expected"));
            }
        }
    }

    fn compare_lists_in_order(&mut self, path: &str, expected: &[Json], actual: &[Json]) {
        if expected.len() != actual.len() {
            let path = display_path(path);
            self.lines.push(format!("{path}: expected length {}, got {}", expected.len(), actual.len()));
        }
        for (index, (expected, actual)) in expected.iter().zip(actual).enumerate() {
            self.compare(&format!("{path}.{index}"), expected, actual);
        }
    }

    fn compare_lists_in_any_order(&mut self, path: &str, expected: &[Json], actual: &[Json]) {
        let mut pairing = ElementPairing::new(actual);
        for element in expected {
            if !pairing.try_add(element) {
                self.lines.push(format!("{} lacks {}", display_path(path), json_excerpt(element)));
            }
        }
    }
}

/// A sentence that names both types, if they differ.
pub fn type_difference(expected: &Json, actual: &Json) -> Option<String> {
    let expected = describe_type(expected);
    let actual = describe_type(actual);
    if expected == actual { None } else { Some(format!("{actual} is not {expected}")) }
}

fn describe_type(value: &Json) -> &'static str {
    match value {
        Json::Null => "null",
        Json::Bool(_) => "a boolean",
        Json::Number(_) => "a number",
        Json::String(_) => "a string",
        Json::Array(_) => "a list",
        Json::Object(_) => "a map",
    }
}

fn display_path(path: &str) -> &str {
    if path.is_empty() { "." } else { path }
}
