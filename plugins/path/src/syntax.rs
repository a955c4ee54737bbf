//! Parses a dot path into stages and segments.

use kit::Result;

use crate::nesting::split_top_level;
use crate::query::Query;

/// GJSON's built-in functions, which are written as `@reverse` or `@flatten:{"deep":true}`.
const MODIFIERS: [&str; 7] = ["this", "reverse", "ugly", "pretty", "valid", "flatten", "join"];

/// A parsed dot path. `|` separates its stages, and `.` separates the segments of a stage.
///
/// The two differ only after a projection (`#` or `#(…)#`). The rest of the projection's stage is applied
/// to each element, while the next stage gets the whole resulting list.
pub struct DotPath {
    pub(crate) stages: Vec<Vec<Segment>>,
}

pub(crate) enum Segment {
    /// A key, an index, a modifier or a multipath such as `{id,name}`. The gjson crate evaluates it.
    Gjson(String),
    /// `#`: a list's length at the end of a stage, and elsewhere each of its elements.
    Each,
    /// `#(…)`: the first element that matches.
    FirstMatch(Query),
    /// `#(…)#`: all elements that match.
    AllMatches(Query),
}

impl DotPath {
    pub fn parse(source: &str) -> Result<Self> {
        let stages = split_top_level(source, '|')?.into_iter().map(parse_stage).collect::<Result<_>>()?;
        Ok(Self { stages })
    }
}

/// A stage's leading dot is optional. A stage without segments selects its whole input.
fn parse_stage(source: &str) -> Result<Vec<Segment>> {
    let source = source.trim();
    let source = source.strip_prefix('.').unwrap_or(source);
    if source.is_empty() {
        return Ok(Vec::new());
    }
    split_top_level(source, '.')?.into_iter().map(parse_segment).collect()
}

fn parse_segment(source: &str) -> Result<Segment> {
    if source.is_empty() {
        return Err(
            "this dot path has an empty segment; a JSONPath such as `$..name` searches at any depth".into()
        );
    }
    if source == "#" {
        return Ok(Segment::Each);
    }
    if let Some(query) = source.strip_suffix('#').and_then(query_source) {
        return Ok(Segment::AllMatches(Query::parse(query)?));
    }
    if let Some(query) = query_source(source) {
        return Ok(Segment::FirstMatch(Query::parse(query)?));
    }
    if has_bracketed_index(source) {
        return Err("a dot path has no brackets: write `.items.0.id` or `.items.#.id`, \
                    or the JSONPath `$.items[0].id`"
            .into());
    }
    // Keys such as `@type` and `#text` are common, so they are escaped for gjson to take them as keys.
    if source.starts_with(['@', '#']) && !is_modifier(source) {
        return Ok(Segment::Gjson(format!("\\{source}")));
    }
    Ok(Segment::Gjson(source.to_owned()))
}

/// The text inside `#(…)`, or inside `#[…]`, which is GJSON's older form of it.
fn query_source(segment: &str) -> Option<&str> {
    match segment.strip_prefix("#(") {
        Some(rest) => rest.strip_suffix(')'),
        None => segment.strip_prefix("#[")?.strip_suffix(']'),
    }
}

fn is_modifier(segment: &str) -> bool {
    let before_argument = segment.split(':').next().unwrap_or_default();
    before_argument.strip_prefix('@').is_some_and(|name| MODIFIERS.contains(&name))
}

/// Whether a segment ends as `items[0]` or `items[*]` do, which is JSONPath's syntax.
fn has_bracketed_index(segment: &str) -> bool {
    let Some((key, index)) = segment.strip_suffix(']').and_then(|rest| rest.rsplit_once('[')) else {
        return false;
    };
    !key.ends_with('\\') && index.chars().all(|c| c.is_ascii_digit() || c == '*' || c == '-')
}
