use gjson::Kind;

use crate::syntax::{Path, Segment};

impl Path {
    /// The JSON text that this path picks from `json`.
    pub fn find(&self, json: &str) -> Option<String> {
        let (first, later) = self.stages.split_first()?;
        later.iter().try_fold(follow(first, json)?, |found, stage| follow(stage, &found))
    }
}

fn follow(segments: &[Segment], json: &str) -> Option<String> {
    let Some((segment, rest)) = segments.split_first() else {
        return Some(json.to_owned());
    };
    let value = gjson::parse(json);
    let elements = || (value.kind() == Kind::Array).then(|| value.array());
    match segment {
        Segment::Plain(name) => {
            let found = gjson::get(json, name);
            let is_empty_selection = name.starts_with(['{', '[']) && matches!(found.json(), "{}" | "[]");
            (found.exists() && !is_empty_selection).then(|| follow(rest, found.json()))?
        }
        Segment::Each if rest.is_empty() => Some(elements()?.len().to_string()),
        Segment::Each => project(rest, &elements()?),
        Segment::First(query) => {
            let first =
                elements()?.into_iter().find(|element| query.accepts(element.json()) == Some(true))?;
            follow(rest, first.json())
        }
        Segment::All(query) => {
            let mut elements = elements()?;
            let mut field_seen = elements.is_empty();
            elements.retain(|element| {
                let accepted = query.accepts(element.json());
                field_seen |= accepted.is_some();
                accepted == Some(true)
            });
            field_seen.then(|| project(rest, &elements))?
        }
    }
}

/// Finding nothing in any element most likely means a misspelt name, so it is no match.
fn project(rest: &[Segment], elements: &[gjson::Value]) -> Option<String> {
    let found: Vec<String> = elements.iter().filter_map(|element| follow(rest, element.json())).collect();
    (elements.is_empty() || !found.is_empty()).then(|| format!("[{}]", found.join(",")))
}
