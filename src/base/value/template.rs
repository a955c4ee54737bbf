//! The syntax of `{{name.field | filter}}`. Giving a hole its value is the engine's work.

use crate::base::diagnostic::{Code, Diagnostic};

#[derive(Clone, Debug)]
pub struct Template {
    pub source: String,
    pub parts: Vec<TemplatePart>,
}

#[derive(Clone, Debug)]
pub enum TemplatePart {
    Text(String),
    Placeholder(Placeholder),
    /// A `{{` that is never closed. It stays as it is.
    Unclosed,
}

#[derive(Clone, Debug)]
pub struct Placeholder {
    /// With its braces.
    pub source: String,
    target: String,
    pub filters: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub enum Reference<'a> {
    Variable {
        name: &'a str,
        path: Vec<&'a str>,
    },
    Environment {
        name: &'a str,
        fallback: Option<&'a str>,
    },
    /// Some other language's use of double braces.
    Foreign,
}

impl Template {
    pub fn parse(source: &str) -> Self {
        let mut parts = Vec::new();
        let push_text = |parts: &mut Vec<TemplatePart>, text: &str| {
            parts.extend((!text.is_empty()).then(|| TemplatePart::Text(text.into())))
        };
        let mut rest = source;
        while let Some(start) = rest.find("{{") {
            // In `{{{a}}}` the hole is the innermost pair.
            let start = start + rest[start..].bytes().take_while(|byte| *byte == b'{').count() - 2;
            let inside = &rest[start + 2..];
            push_text(&mut parts, &rest[..start]);
            let next_opening = inside.find("{{").unwrap_or(inside.len());
            rest = if let Some(after) = inside.strip_prefix('!') {
                push_text(&mut parts, "{{");
                after
            } else if let Some(end) = inside[..next_opening].find("}}") {
                parts.push(TemplatePart::Placeholder(Placeholder::parse(&inside[..end])));
                &inside[end + 2..]
            } else {
                parts.push(TemplatePart::Unclosed);
                inside
            };
        }
        push_text(&mut parts, rest);
        parts.shrink_to_fit();
        Self { source: source.to_owned(), parts }
    }

    pub fn placeholders(&self) -> impl Iterator<Item = &Placeholder> {
        self.parts.iter().filter_map(|part| match part {
            TemplatePart::Placeholder(placeholder) => Some(placeholder),
            _ => None,
        })
    }
}

impl Placeholder {
    fn parse(inside: &str) -> Self {
        let mut target = inside;
        let mut filters = Vec::new();
        while let Some((before, filter)) = target.rsplit_once('|')
            && filter.trim().split('.').all(is_name)
        {
            filters.insert(0, filter.trim().to_owned());
            target = before;
        }
        Self { source: format!("{{{{{inside}}}}}"), target: target.trim().to_owned(), filters }
    }

    /// A defined name may hold any character, so what a hole means depends on what is defined.
    pub fn reference(&self, is_defined: impl Fn(&str) -> bool) -> Reference<'_> {
        let target = self.target.as_str();
        if let Some(rest) = target.strip_prefix("env.") {
            let (name, fallback) =
                rest.split_once(":-").map_or((rest, None), |(name, text)| (name, Some(text)));
            if is_name(name.trim_end()) {
                return Reference::Environment { name: name.trim_end(), fallback };
            }
        }
        let mut ends = std::iter::once(target.len()).chain(target.rmatch_indices('.').map(|(at, _)| at));
        let undefined_end = || {
            let first = target.split('.').next().filter(|first| is_name(first))?;
            Some(first.len())
        };
        match ends.find(|end| is_defined(&target[..*end])).or_else(undefined_end) {
            Some(end) => {
                Reference::Variable { name: &target[..end], path: target[end..].split('.').skip(1).collect() }
            }
            None => Reference::Foreign,
        }
    }
}

pub fn validate_variable_name(name: &str) -> Result<(), Diagnostic> {
    if is_name(name) {
        return Ok(());
    }
    Err(Diagnostic::error(
        Code::InvalidValue,
        format!("`{name}` cannot name a variable; use letters, digits, `_` and `-`"),
    ))
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
}
