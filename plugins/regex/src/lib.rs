//! The assertion `matches` and the selector `regex`.

use std::rc::Rc;

use kit::{CompileCache, Plugin, Result, Value, VariableUses, Verdict, decode, excerpt};
use regex::Regex;
use serde_json::{Map, Value as Json};

pub struct RegexPlugin;

kit::export!(RegexPlugin);

thread_local! {
    static COMPILED: CompileCache<Regex> = CompileCache::default();
}

impl Plugin for RegexPlugin {
    const MANIFEST: &str = include_str!("../manifest.json");

    fn select(_name: &str, config: &str, subject: Value) -> Result<Option<String>> {
        let pattern = compile(config)?;
        Ok(capture(&pattern, &subject.text).map(|json| json.to_string()))
    }

    fn check(_name: &str, config: &str, subject: Value) -> Result<Verdict> {
        let pattern = compile(config)?;
        let expected = format!("text matching /{}/", excerpt(pattern.as_str()));
        Ok(Verdict::new(pattern.is_match(&subject.text), expected))
    }

    fn inspect(_name: &str, config: &str) -> Result<VariableUses> {
        compile(config)?;
        Ok(VariableUses::default())
    }
}

/// From the first match: a map of the named groups, or else the first group, or else the whole match.
fn capture(pattern: &Regex, text: &str) -> Option<Json> {
    let groups = pattern.captures(text)?;
    let mut named_groups = Map::new();
    for name in pattern.capture_names().flatten() {
        let group = groups.name(name).map_or(Json::Null, |group| Json::from(group.as_str()));
        named_groups.insert(name.to_owned(), group);
    }
    if !named_groups.is_empty() {
        return Some(Json::Object(named_groups));
    }
    // Group 0 is the whole match.
    let index = if groups.len() > 1 { 1 } else { 0 };
    Some(Json::from(groups.get(index)?.as_str()))
}

fn compile(config: &str) -> Result<Rc<Regex>> {
    COMPILED.with(|cache| cache.get_or_compile(config, parse_config))
}

fn parse_config(config: &str) -> Result<Regex> {
    Regex::new(&decode::<String>(config)?).map_err(|error| {
        // Only the error's last line is kept, which is the cause. The earlier lines repeat the pattern.
        let error = error.to_string();
        let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("broken pattern: {cause}")
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_groups_decide_what_is_selected() {
        let select = |pattern| capture(&Regex::new(pattern).unwrap(), "id=42 id=43");
        assert_eq!(select(r"id=\d+"), Some(json!("id=42")));
        assert_eq!(select(r"id=(\d)(\d)"), Some(json!("4")));
        assert_eq!(select(r"(id)=(?<n>\d+)(?<unit>px)?"), Some(json!({"n": "42", "unit": null})));
        assert_eq!(select(r"(px)?id"), None);
        assert_eq!(select(r"name"), None);
    }

    #[test]
    fn a_broken_pattern_is_reported_in_one_line() {
        assert_eq!(parse_config(r#""a(""#).unwrap_err(), "broken pattern: unclosed group");
    }
}
