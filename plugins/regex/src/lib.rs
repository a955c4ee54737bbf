//! The assertion `matches` and the selector `regex`.

use std::rc::Rc;

use kit::{Memo, Plugin, Result, Uses, Value, Verdict, brief, decode};
use regex::Regex;
use serde_json::Value as Json;

pub struct Patterns;

kit::export!(Patterns);

thread_local! {
    static COMPILED: Memo<Regex> = Memo::default();
}

impl Plugin for Patterns {
    const MANIFEST: &str = include_str!("../manifest.json");

    fn select(_name: &str, config: &str, subject: Value) -> Result<Option<String>> {
        let pattern = compile(config)?;
        let Some(groups) = pattern.captures(&subject.text) else {
            return Ok(None);
        };
        let named: serde_json::Map<String, Json> = pattern
            .capture_names()
            .flatten()
            .map(|name| (name.to_owned(), groups.name(name).map(|group| group.as_str()).into()))
            .collect();
        let picked = if named.is_empty() {
            let first_or_whole = usize::from(groups.len() > 1);
            groups.get(first_or_whole).map(|group| Json::from(group.as_str()))
        } else {
            Some(Json::Object(named))
        };
        Ok(picked.map(|json| json.to_string()))
    }

    fn check(_name: &str, config: &str, subject: Value) -> Result<Verdict> {
        let pattern = compile(config)?;
        Ok(Verdict::new(
            pattern.is_match(&subject.text),
            format!("text matching /{}/", brief(pattern.as_str())),
        ))
    }

    fn inspect(_name: &str, config: &str) -> Result<Uses> {
        compile(config).map(|_| Uses::default())
    }
}

fn compile(config: &str) -> Result<Rc<Regex>> {
    COMPILED.with(|compiled| {
        compiled.get(config, |config| {
            Regex::new(&decode::<String>(config)?).map_err(|error| {
                // The lines above the last redraw the pattern, which the report underlines already.
                let error = error.to_string();
                let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
                format!("broken pattern: {cause}")
            })
        })
    })
}
