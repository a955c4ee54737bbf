//! Parsing text with `{{name.field | filter}}` placeholders. The engine gives them their values.

#[cfg(test)]
mod tests;

use crate::base::diagnostic::{Code, Diagnostic};

/// Text that is split into literal parts and placeholders.
#[derive(Clone, Debug)]
pub struct Template {
    /// The text as it was written.
    pub source: String,
    pub parts: Vec<TemplatePart>,
}

#[derive(Clone, Debug)]
pub enum TemplatePart {
    Text(String),
    Placeholder(Placeholder),
    /// A `{{` that is never closed. It expands to itself.
    Unclosed,
}

/// One `{{target | filter | filter}}`.
#[derive(Clone, Debug)]
pub struct Placeholder {
    /// The placeholder as it was written, including its braces.
    pub source: String,
    target: String,
    pub filters: Vec<String>,
}

/// What a placeholder refers to.
#[derive(Debug, PartialEq)]
pub enum Reference<'a> {
    /// `{{name}}`, or `{{name.path.to.field}}`.
    Variable { name: &'a str, path: Vec<&'a str> },
    /// `{{env.NAME}}`, or `{{env.NAME:-fallback}}`.
    Environment { name: &'a str, fallback: Option<&'a str> },
    /// Some other language's use of double braces, such as `{{#each items}}`.
    Foreign,
}

impl Template {
    /// Any text is a valid template. `{{!` is the escape for a literal `{{`.
    pub fn parse(source: &str) -> Self {
        let mut template = Self { source: source.to_owned(), parts: Vec::new() };
        let mut rest = source;
        while let Some((before, after)) = split_at_opening_braces(rest) {
            template.push_text(before);
            if let Some(after_escape) = after.strip_prefix('!') {
                template.push_text("{{");
                rest = after_escape;
            } else if let Some((inside, after_placeholder)) = split_at_closing_braces(after) {
                template.parts.push(TemplatePart::Placeholder(Placeholder::parse(inside)));
                rest = after_placeholder;
            } else {
                template.parts.push(TemplatePart::Unclosed);
                rest = after;
            }
        }
        template.push_text(rest);
        template.parts.shrink_to_fit();
        template
    }

    fn push_text(&mut self, text: &str) {
        if !text.is_empty() {
            self.parts.push(TemplatePart::Text(text.to_owned()));
        }
    }

    pub fn placeholders(&self) -> impl Iterator<Item = &Placeholder> {
        self.parts.iter().filter_map(|part| match part {
            TemplatePart::Placeholder(placeholder) => Some(placeholder),
            _ => None,
        })
    }
}

/// The text before and after the first `{{`. In a longer run of braces, as in `{{{a}}}`, the last two count.
fn split_at_opening_braces(text: &str) -> Option<(&str, &str)> {
    let after = text[text.find("{{")?..].trim_start_matches('{');
    Some((&text[..text.len() - after.len() - 2], after))
}

/// The text before and after the first `}}`, unless another `{{` comes first.
fn split_at_closing_braces(text: &str) -> Option<(&str, &str)> {
    let next_opening = text.find("{{").unwrap_or(text.len());
    let end = text[..next_opening].find("}}")?;
    Some((&text[..end], &text[end + 2..]))
}

impl Placeholder {
    /// `inside` is the text between the braces.
    fn parse(inside: &str) -> Self {
        let mut target = inside;
        let mut filters = Vec::new();
        // Filters are taken from the right, because a fallback may contain a `|` of its own.
        while let Some((before, filter)) = target.rsplit_once('|')
            && filter.trim().split('.').all(is_name)
        {
            filters.insert(0, filter.trim().to_owned());
            target = before;
        }
        Self { source: format!("{{{{{inside}}}}}"), target: target.trim().to_owned(), filters }
    }

    /// A defined name may contain any character, even a dot, so the result depends on which names are defined.
    pub fn reference(&self, is_defined: impl Fn(&str) -> bool) -> Reference<'_> {
        if let Some(reference) = self.environment_reference() {
            return reference;
        }
        match self.variable_name(is_defined) {
            Some(name) => {
                let path = self.target[name.len()..].split('.').skip(1).collect();
                Reference::Variable { name, path }
            }
            None => Reference::Foreign,
        }
    }

    fn environment_reference(&self) -> Option<Reference<'_>> {
        let rest = self.target.strip_prefix("env.")?;
        let (name, fallback) = match rest.split_once(":-") {
            Some((name, fallback)) => (name.trim_end(), Some(fallback)),
            None => (rest, None),
        };
        if is_name(name) { Some(Reference::Environment { name, fallback }) } else { None }
    }

    /// The longest defined name that the target starts with, or else its first segment if that is a valid name.
    fn variable_name(&self, is_defined: impl Fn(&str) -> bool) -> Option<&str> {
        let mut name = self.target.as_str();
        while !is_defined(name) {
            match name.rsplit_once('.') {
                Some((shorter, _)) => name = shorter,
                None if is_name(name) => break,
                None => return None,
            }
        }
        Some(name)
    }
}

pub fn validate_variable_name(name: &str) -> Result<(), Diagnostic> {
    if is_name(name) {
        return Ok(());
    }
    let message = format!("`{name}` cannot name a variable; use letters, digits, `_` and `-`");
    Err(Diagnostic::error(Code::InvalidValue, message))
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
}
