use kit::brief;
use serde_json::Value as Json;

use crate::number::same_number;

#[derive(Clone, Copy, PartialEq)]
pub enum Rule {
    Exact,
    /// Extra fields and elements are allowed, and lists may be in any order.
    AtLeast,
}

impl Rule {
    pub fn differences(self, wanted: &Json, actual: &Json) -> Vec<String> {
        let mut found = Vec::new();
        self.compare("", wanted, actual, &mut found);
        found
    }

    pub fn holds(self, wanted: &Json, actual: &Json) -> bool {
        self.differences(wanted, actual).is_empty()
    }

    fn compare(self, path: &str, wanted: &Json, actual: &Json, found: &mut Vec<String>) {
        let place = if path.is_empty() { "." } else { path };
        match (wanted, actual) {
            (Json::Object(wanted), Json::Object(actual)) => {
                for (key, wanted) in wanted {
                    match actual.get(key) {
                        Some(actual) => self.compare(&format!("{path}.{key}"), wanted, actual, found),
                        None => found.push(format!("{path}.{key} is missing")),
                    }
                }
                if self == Self::Exact {
                    let extra = actual.keys().filter(|key| !wanted.contains_key(*key));
                    found.extend(extra.map(|key| format!("{path}.{key} is not expected")));
                }
            }
            (Json::Array(wanted), Json::Array(actual)) if self == Self::Exact => {
                if wanted.len() != actual.len() {
                    found.push(format!("{place}: expected length {}, got {}", wanted.len(), actual.len()));
                }
                for (index, (wanted, actual)) in wanted.iter().zip(actual).enumerate() {
                    self.compare(&format!("{path}.{index}"), wanted, actual, found);
                }
            }
            (Json::Array(wanted), Json::Array(actual)) => {
                let missing = unmatched(wanted, actual);
                found.extend(missing.map(|element| format!("{place} lacks {}", shown(element))));
            }
            (Json::Number(left), Json::Number(right))
                if same_number(&left.to_string(), &right.to_string()) => {}
            _ if wanted == actual => {}
            _ => found.push(format!("{place}: expected {}, got {}", shown(wanted), shown(actual))),
        }
    }
}

fn shown(json: &Json) -> String {
    brief(&json.to_string())
}

/// Each wanted element needs one of its own, so `[a, a]` is no subset of `[a]`.
fn unmatched<'a>(wanted: &'a [Json], actual: &[Json]) -> impl Iterator<Item = &'a Json> {
    let mut owners = vec![None; actual.len()];
    wanted.iter().filter(move |element| !claim(element, actual, &mut owners, &mut vec![false; actual.len()]))
}

/// Taking the first fit is not enough: a looser element may hold the only fit of a stricter one.
fn claim<'a>(wanted: &'a Json, actual: &[Json], owners: &mut [Option<&'a Json>], tried: &mut [bool]) -> bool {
    for (index, element) in actual.iter().enumerate() {
        if tried[index] || !Rule::AtLeast.holds(wanted, element) {
            continue;
        }
        tried[index] = true;
        if owners[index].is_none_or(|owner| claim(owner, actual, owners, tried)) {
            owners[index] = Some(wanted);
            return true;
        }
    }
    false
}
