//! The commonest checks, escapes and steps, in the smallest component.

#[path = "../../../src/base/value/duration.rs"]
mod duration;
mod equality;
mod escapes;
mod number;
mod response;
mod shape;
mod steps;
mod text;

use kit::{Plugin, Result, Uses, Value, Verdict, decode};

pub struct Basics;

kit::export!(Basics);

impl Plugin for Basics {
    const MANIFEST: &str = include_str!("../manifest.json");

    fn select(name: &str, _config: &str, subject: Value) -> Result<Option<String>> {
        let escaped = match name {
            "json" => subject.json,
            "sql" => escapes::sql(&subject),
            "url" => escapes::url(&subject.text),
            "regex_escape" => escapes::regex(&subject.text),
            "base64" => escapes::base64(&subject.text),
            "base64_decode" => escapes::base64_decode(&subject.text)?,
            _ => return Err(format!("there is no selector `{name}`")),
        };
        Ok(Some(serde_json::Value::from(escaped).to_string()))
    }

    fn check(name: &str, config: &str, subject: Value) -> Result<Verdict> {
        match name {
            "contains" => text::contains(config, &subject.text),
            "starts_with" => text::starts_with(config, &subject.text),
            "ends_with" => text::ends_with(config, &subject.text),
            "equals" => equality::equals(&decode(config)?, &subject),
            "one_of" => equality::one_of(&decode::<Vec<_>>(config)?, &subject),
            "has" => equality::has(&decode(config)?, &decode(&subject.json)?),
            "subset" => Ok(equality::subset(&decode(config)?, &decode(&subject.json)?)),
            "length" => shape::length(decode(config)?, &decode(&subject.json)?),
            "type" => shape::is_type(config, &decode(&subject.json)?),
            "gt" => number::compare(config, &subject.text, "greater than", |order| order.is_gt()),
            "gte" => number::compare(config, &subject.text, "of at least", |order| order.is_ge()),
            "lt" => number::compare(config, &subject.text, "less than", |order| order.is_lt()),
            "lte" => number::compare(config, &subject.text, "of at most", |order| order.is_le()),
            "close_to" => number::close_to(&decode(config)?, &subject.text),
            "is_error" => response::is_error(decode(config)?),
            "error_code" => response::error_code(decode(config)?),
            "max_duration" => response::max_duration(&decode::<String>(config)?),
            _ => Err(format!("there is no assertion `{name}`")),
        }
    }

    fn run(name: &str, config: &str) -> Result<String> {
        match name {
            "sleep" => steps::sleep(config),
            "print" => steps::print(config),
            "value" => Ok(config.to_owned()),
            "request" => steps::request(config),
            _ => Err(format!("there is no step `{name}`")),
        }
    }

    fn inspect(name: &str, config: &str) -> Result<Uses> {
        match name {
            "sleep" | "max_duration" => drop(parse_duration(&decode::<String>(config)?)?),
            "request" => steps::refuse_tool_call(config)?,
            _ => {}
        }
        Ok(Uses::default())
    }
}

fn parse_duration(text: &str) -> Result<std::time::Duration> {
    duration::parse_duration(text).map_err(|error| error.to_string())
}

/// A config that is one word or a list of them.
fn words(config: &str) -> Result<Vec<String>> {
    let word = |word: Option<String>| word.unwrap_or_else(|| "null".to_owned());
    let words: Vec<_> = if config.starts_with('[') { decode(config)? } else { vec![decode(config)?] };
    Ok(words.into_iter().map(word).collect())
}
