use serde_json::Value as Json;

use crate::base::diagnostic::{Code, Diagnostic};

/// A path under `ignore`. It names places, where a selector gives values, so it is read here.
pub struct IgnoredPath(Vec<Segment>);

enum Segment {
    /// A key, or an index.
    Name(String),
    Each,
    AnyDepth,
}

impl IgnoredPath {
    pub fn parse(path: &str) -> Result<Self, Diagnostic> {
        let unreadable = || {
            Diagnostic::error(
                Code::InvalidValue,
                format!(
                    "`{path}` is no plain path; write it as in `.items.#.id`, `$.items[*].id` or `$..id`"
                ),
            )
        };
        let mut segments = Vec::new();
        let mut rest = path.strip_prefix('$').unwrap_or(path);
        while !rest.is_empty() {
            if rest.starts_with("..") {
                segments.push(Segment::AnyDepth);
            }
            rest = rest.trim_start_matches('.');
            let (name, after) = match rest.strip_prefix('[') {
                Some(inside) => inside.split_once(']').ok_or_else(unreadable)?,
                None => rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())),
            };
            let quoted =
                ['\'', '"'].into_iter().find_map(|quote| name.strip_prefix(quote)?.strip_suffix(quote));
            segments.push(match (quoted, name) {
                (Some(key), _) => Segment::Name(key.to_owned()),
                (_, "#" | "*") => Segment::Each,
                _ if name.is_empty() || name.contains(['(', '?', '*', '|', ',', '#', '\\']) => {
                    return Err(unreadable());
                }
                _ => Segment::Name(name.to_owned()),
            });
            rest = after;
        }
        if segments.is_empty() { Err(unreadable()) } else { Ok(Self(segments)) }
    }

    pub fn remove_from(&self, json: &mut Json) {
        remove(&self.0, json);
    }
}

fn remove(path: &[Segment], json: &mut Json) {
    let Some((first, rest)) = path.split_first() else { return };
    let is_named = |name: &str| !matches!(first, Segment::Name(wanted) if wanted != name);
    if matches!(first, Segment::AnyDepth) {
        remove(rest, json);
    }
    let inner = if matches!(first, Segment::AnyDepth) { path } else { rest };
    match json {
        Json::Object(fields) if inner.is_empty() => fields.retain(|key, _| !is_named(key)),
        Json::Object(fields) => {
            fields.iter_mut().filter(|(key, _)| is_named(key)).for_each(|(_, field)| remove(inner, field))
        }
        Json::Array(elements) => {
            for (_, element) in
                elements.iter_mut().enumerate().filter(|(index, _)| is_named(&index.to_string()))
            {
                // The others keep their places.
                if inner.is_empty() { *element = "<ignored>".into() } else { remove(inner, element) }
            }
        }
        _ => {}
    }
}
