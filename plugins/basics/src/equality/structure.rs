use kit::brief;
use serde_json::Value as Json;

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
        match (wanted, actual) {
            (Json::Object(wanted), Json::Object(actual)) => {
                (self == Self::AtLeast || wanted.len() == actual.len())
                    && wanted
                        .iter()
                        .all(|(key, wanted)| actual.get(key).is_some_and(|actual| self.holds(wanted, actual)))
            }
            (Json::Array(wanted), Json::Array(actual)) if self == Self::Exact => {
                wanted.len() == actual.len()
                    && wanted.iter().zip(actual).all(|(wanted, actual)| self.holds(wanted, actual))
            }
            (Json::Array(wanted), Json::Array(actual)) => unmatched(wanted, actual).next().is_none(),
            (Json::Number(left), Json::Number(right)) if left.is_f64() || right.is_f64() => {
                left.as_f64() == right.as_f64()
            }
            _ => wanted == actual,
        }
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
            _ if self.holds(wanted, actual) => {}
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
    let is_free_fit =
        |index: &usize| owners[*index].is_none() && Rule::AtLeast.holds(wanted, &actual[*index]);
    if let Some(free) = (0..actual.len()).find(is_free_fit) {
        owners[free] = Some(wanted);
        return true;
    }
    for (index, element) in actual.iter().enumerate() {
        if tried[index] || !Rule::AtLeast.holds(wanted, element) {
            continue;
        }
        tried[index] = true;
        if owners[index].is_some_and(|owner| claim(owner, actual, owners, tried)) {
            owners[index] = Some(wanted);
            return true;
        }
    }
    false
}
