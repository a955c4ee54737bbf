//! The most common assertions, escaping selectors and steps. They need no large dependency, which keeps
//! this component small and quick to compile.
//!
//! This file only maps each name in `manifest.json` to the function that implements it.

mod config;
// The host compiles these two files too, so that both read numbers and durations in the same way.
#[path = "../../../src/base/value/decimal.rs"]
mod decimal;
#[path = "../../../src/base/value/duration.rs"]
mod duration;
mod equality;
mod escapes;
mod lists;
mod long_number;
mod number;
mod response;
mod shape;
mod steps;
mod text;

use std::cmp::Ordering;

use kit::{Plugin, Result, Value, VariableUses, Verdict, decode};

use crate::long_number::decode_exactly;

pub struct BasicsPlugin;

kit::export!(BasicsPlugin);

impl Plugin for BasicsPlugin {
    const MANIFEST: &str = include_str!("../manifest.json");

    fn select(name: &str, _config: &str, subject: Value) -> Result<Option<String>> {
        let escaped = match name {
            "json" => subject.json,
            "sql" => escapes::sql(&subject),
            "sql_list" => lists::sql_list(&subject.json)?,
            "lines" => lists::lines(&subject.json)?,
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
            "contains" => Ok(text::contains(&config::strings(config)?, &subject.text)),
            "starts_with" => Ok(text::starts_with(&decode::<String>(config)?, &subject.text)),
            "ends_with" => Ok(text::ends_with(&decode::<String>(config)?, &subject.text)),
            "equals" => equality::equals(&decode_exactly(config)?, &subject),
            "equals_strictly" => equality::equals_strictly(config, &subject),
            "one_of" => {
                equality::one_of(decode_exactly(config)?.as_array().ok_or("this is no list")?, &subject)
            }
            "has" => equality::has(&decode_exactly(config)?, &decode_exactly(&subject.json)?),
            "subset" => Ok(equality::subset(&decode_exactly(config)?, &decode_exactly(&subject.json)?)),
            "length" => shape::length(decode(config)?, &decode(&subject.json)?),
            "type" => Ok(shape::has_type(&config::strings(config)?, &decode(&subject.json)?)),
            "gt" => number::compare(config, &subject.text, "greater than", Ordering::is_gt),
            "gte" => number::compare(config, &subject.text, "of at least", Ordering::is_ge),
            "lt" => number::compare(config, &subject.text, "less than", Ordering::is_lt),
            "lte" => number::compare(config, &subject.text, "of at most", Ordering::is_le),
            "close_to" => number::close_to(&decode(config)?, &subject.text),
            "is_error" => response::is_error(decode(config)?),
            "replies" => response::replies(),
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

    fn inspect(name: &str, config: &str) -> Result<VariableUses> {
        match name {
            "sleep" | "max_duration" => {
                config::duration(&decode::<String>(config)?)?;
            }
            "request" => steps::validate_request(config)?,
            _ => {}
        }
        Ok(VariableUses::default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manifest_skips_the_inspection_of_just_the_words_that_take_any_config() {
        let manifest: serde_json::Value = decode(BasicsPlugin::MANIFEST).unwrap();
        for entry in manifest["provides"].as_array().unwrap() {
            let name = entry["name"].as_str().unwrap();
            assert_eq!(
                entry["skip_inspection"] == true,
                BasicsPlugin::inspect(name, r#"{"method": "tools/call"}"#).is_ok(),
                "{name}"
            );
        }
    }
}
