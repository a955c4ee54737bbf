//! Writing parts of a rondo so that they read back as they were.

use std::fmt::Write;

use super::yaml::resolve;
use crate::base::secrets::{SecretSubstitutions, mask};
use crate::base::value::{Fields, Value, ValueKind};

const LONGEST_FLOW: usize = 72;
/// YAML looks no further than 1024 characters for the colon after a key.
const LONGEST_SIMPLE_KEY: usize = 900;

/// The same value with each `{{` spelt so that it is no template.
pub fn without_templates(value: &Value) -> Value {
    map_scalars(value, &mut |scalar| {
        scalar.as_str().map_or_else(|| scalar.clone(), |text| Value::string(escape_templates(text)))
    })
}

/// The same, but with a template in the place of each secret.
pub fn without_secrets(value: &Value, stand_ins: &SecretSubstitutions) -> Value {
    map_scalars(value, &mut |scalar| {
        scalar.as_str().map_or_else(
            || scalar.clone(),
            |text| Value::string(stand_ins.substitute(text, &mut escape_templates)),
        )
    })
}

/// MapReader are spelt so that they are no templates, and all that is no list or map goes through `scalar`.
pub fn map_scalars(value: &Value, scalar: &mut dyn FnMut(&Value) -> Value) -> Value {
    match (value.fields(), value.elements()) {
        (Some(fields), _) => fields
            .iter()
            .map(|(key, field)| (escape_templates(&mask(key)), map_scalars(field, scalar)))
            .collect::<Fields>()
            .into(),
        (_, Some(elements)) => elements.iter().map(|element| map_scalars(element, scalar)).collect(),
        _ => scalar(value),
    }
}

/// In a run of braces only the last two could open a template.
pub fn escape_templates(text: &str) -> String {
    let mut spelt = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find("{{") {
        let end = start + rest[start..].bytes().take_while(|byte| *byte == b'{').count();
        spelt.extend([&rest[..end], "!"]);
        rest = &rest[end..];
    }
    spelt + rest
}

/// A list or a map, a line or more for each of its parts.
pub fn block(value: &Value) -> String {
    let entry = |(key, value): (&String, &Value)| match flow_scalar(key) {
        key if key.len() > LONGEST_SIMPLE_KEY => format!("? {key}\n:{}", after_colon(value)),
        key => format!("{key}:{}", after_colon(value)),
    };
    let item = |value: &Value| match block(value) {
        inner if inner.is_empty() => format!("-{}", after_colon(value)),
        inner => format!("- {}", &indented(&inner, "  ")[2..]),
    };
    match value.fields() {
        Some(fields) => fields.iter().map(entry).collect(),
        None => value.elements().unwrap_or_default().iter().map(item).collect(),
    }
}

fn after_colon(value: &Value) -> String {
    if let Some(text) = value.as_str() {
        return format!(" {}", block_scalar(text));
    }
    match flow(value) {
        short if short.len() <= LONGEST_FLOW || !matches!(value.kind(), ValueKind::List | ValueKind::Map) => {
            format!(" {short}\n")
        }
        _ => format!("\n{}", indented(&block(value), "  ")),
    }
}

/// Any value on one line.
pub fn flow(value: &Value) -> String {
    if let Some(fields) = value.fields() {
        let entries: Vec<String> =
            fields.iter().map(|(key, value)| format!("{}: {}", flow_scalar(key), flow(value))).collect();
        return format!("{{{}}}", entries.join(", "));
    }
    match (value.elements(), value.as_str()) {
        (Some(elements), _) => format!("[{}]", elements.iter().map(flow).collect::<Vec<_>>().join(", ")),
        (_, Some(text)) => flow_scalar(text),
        // Numbers keep their spelling, which a library's tree would not.
        _ => value.json().into_owned(),
    }
}

/// Empty lines stay empty.
pub fn indented(text: &str, prefix: &str) -> String {
    let indent = |line: &str| {
        if line == "\n" { format!("{}\n", prefix.trim_end()) } else { format!("{prefix}{line}") }
    };
    text.split_inclusive('\n').map(indent).collect()
}

/// Where a block scalar can hold the text without depending on the lines round it, serde_yaml
/// chooses the style.
fn block_scalar(text: &str) -> String {
    let is_tame = !text.contains(|character| character != '\n' && needs_escape(character))
        && text.starts_with(|character: char| !character.is_whitespace())
        && !text.ends_with("\n\n")
        && is_text_unquoted(text);
    if is_tame { serde_yaml::to_string(text).expect("any text can be written") } else { quoted(text) + "\n" }
}

fn flow_scalar(text: &str) -> String {
    let is_plain = text
        .starts_with(|character: char| character.is_alphanumeric() || "_/".contains(character))
        && !text.ends_with(' ')
        && text.chars().all(|character| character.is_alphanumeric() || " _-./@=".contains(character))
        && is_text_unquoted(text);
    if is_plain { text.to_owned() } else { quoted(text) }
}

/// Also for other programs, which may read YAML 1.1 and its octals, dates and booleans.
fn is_text_unquoted(text: &str) -> bool {
    let is_old_scalar = (text.starts_with(|first: char| first.is_ascii_digit())
        && !text.contains(char::is_whitespace))
        || ["yes", "no", "on", "off"].iter().any(|word| text.eq_ignore_ascii_case(word));
    !is_old_scalar && resolve(text).kind() == ValueKind::String
}

fn needs_escape(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn quoted(text: &str) -> String {
    json(&text.into())
}

/// JSON that is YAML too.
pub fn json(value: &Value) -> String {
    let mut escaped = String::new();
    for character in value.compact_json().chars() {
        if needs_escape(character) {
            write!(escaped, "\\u{:04x}", u32::from(character)).ok();
        } else {
            escaped.push(character);
        }
    }
    escaped
}
