use kit::Result;

use crate::query::Query;

const MODIFIERS: [&str; 7] = ["this", "reverse", "ugly", "pretty", "valid", "flatten", "join"];

/// Stages are what `|` separates. A projection reaches to the end of its stage and no further.
pub struct Path {
    pub stages: Vec<Vec<Segment>>,
}

pub enum Segment {
    /// A key, an index, a modifier or a multipath, in the gjson crate's own words.
    Plain(String),
    /// `#`: the length at the end of a stage, and every element elsewhere.
    Each,
    /// `#(…)`
    First(Query),
    /// `#(…)#`
    All(Query),
}

impl Path {
    pub fn parse(source: &str) -> Result<Self> {
        let stage = |stage: &str| match stage.strip_prefix('.').unwrap_or(stage) {
            "" => Ok(Vec::new()),
            stage => split(stage, '.')?.into_iter().map(Segment::parse).collect(),
        };
        let stages = split(source, '|')?.into_iter().map(|part| stage(part.trim()));
        Ok(Self { stages: stages.collect::<Result<_>>()? })
    }
}

impl Segment {
    fn parse(source: &str) -> Result<Self> {
        let query = |closers: [&str; 2]| {
            let inside = |opener, closer| source.strip_prefix(opener)?.strip_suffix(closer);
            inside("#(", closers[0]).or_else(|| inside("#[", closers[1]))
        };
        if let Some(query) = query([")#", "]#"]) {
            return Query::parse(query).map(Self::All);
        }
        if let Some(query) = query([")", "]"]) {
            return Query::parse(query).map(Self::First);
        }
        let is_modifier = MODIFIERS.iter().any(|name| source.split(':').next() == Some(&format!("@{name}")));
        match source {
            "" => Err("this dot path has an empty segment; a JSONPath such as `$..name` searches at any depth".into()),
            "#" => Ok(Self::Each),
            _ if has_bracketed_index(source) => {
                Err("a dot path has no brackets: write `.items.0.id` or `.items.#.id`, or the JSONPath `$.items[0].id`".into())
            }
            // Keys such as `@type` and `#text` are common, and mean nothing else here.
            _ if source.starts_with(['@', '#']) && !is_modifier => Ok(Self::Plain(format!("\\{source}"))),
            _ => Ok(Self::Plain(source.to_owned())),
        }
    }
}

fn has_bracketed_index(source: &str) -> bool {
    let Some((key, index)) = source.strip_suffix(']').and_then(|source| source.rsplit_once('[')) else {
        return false;
    };
    !key.ends_with('\\') && index.chars().all(|c| c.is_ascii_digit() || "*-".contains(c))
}

fn split(source: &str, separator: char) -> Result<Vec<&str>> {
    let mut parts = Vec::new();
    let mut start = 0;
    for (at, _) in unnested(source)?.into_iter().filter(|(_, c)| *c == separator) {
        parts.push(&source[start..at]);
        start = at + 1;
    }
    parts.push(&source[start..]);
    Ok(parts)
}

/// The characters outside brackets, quotes and escapes, with their positions.
pub fn unnested(source: &str) -> Result<Vec<(usize, char)>> {
    let mut found = Vec::new();
    let (mut depth, mut quoted) = (0_usize, false);
    let mut characters = source.char_indices();
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' => drop(characters.next()),
            '"' => quoted = !quoted,
            _ if quoted => {}
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => {
                depth = depth.checked_sub(1).ok_or("this dot path closes a bracket that it never opened")?
            }
            _ if depth == 0 => found.push((at, character)),
            _ => {}
        }
    }
    if quoted || depth > 0 {
        return Err("this dot path has a bracket or a quote that is never closed".into());
    }
    Ok(found)
}
