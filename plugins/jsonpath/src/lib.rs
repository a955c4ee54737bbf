//! The selector `jsonpath`, as in RFC 9535.

mod source_text;

use std::rc::Rc;

use jsonpath_rust::parser::model::{JpQuery, Segment, Selector};
use jsonpath_rust::parser::parse_json_path;
use jsonpath_rust::query::js_path_process;
use kit::{CompileCache, Plugin, Result, Value, VariableUses, decode};
use serde_json::Value as Json;

pub struct JsonPathPlugin;

kit::export!(JsonPathPlugin);

thread_local! {
    static COMPILED: CompileCache<JpQuery> = CompileCache::default();
}

impl Plugin for JsonPathPlugin {
    const MANIFEST: &str = include_str!("../manifest.json");

    /// A singular query selects its one value. Any other selects a list, even of one value.
    fn select(_name: &str, config: &str, subject: Value) -> Result<Option<String>> {
        let query = compile(config)?;
        let root: Json = decode(&subject.json)?;
        let matches = js_path_process(&query, &root).map_err(|error| error.to_string())?;
        if matches.is_empty() {
            return Ok(None);
        }
        let nodes: Vec<&Json> = matches.into_iter().map(|node| node.val).collect();
        let mut texts = source_text::of_nodes(&nodes, &root, &subject.json)?;
        if is_singular(&query) {
            return Ok(texts.pop());
        }
        Ok(Some(format!("[{}]", texts.join(","))))
    }

    fn inspect(_name: &str, config: &str) -> Result<VariableUses> {
        compile(config)?;
        Ok(VariableUses::default())
    }
}

/// Whether a query has only names and indexes, so that it can match at most one value.
fn is_singular(query: &JpQuery) -> bool {
    query
        .segments
        .iter()
        .all(|segment| matches!(segment, Segment::Selector(Selector::Name(_) | Selector::Index(_))))
}

fn compile(config: &str) -> Result<Rc<JpQuery>> {
    COMPILED.with(|cache| cache.get_or_compile(config, parse_config))
}

fn parse_config(config: &str) -> Result<JpQuery> {
    parse_json_path(&decode::<String>(config)?).map_err(|error| {
        // The lines above the error's last one redraw the path, which the report underlines already.
        let error = error.to_string();
        let cause = error.lines().last().unwrap_or_default().trim_start_matches([' ', '=']);
        format!("broken JSONPath: {cause}")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn select(path: &str) -> Option<String> {
        let json = r#"{"items": [{"id": 1, "price": 1.10}, {"id": 2, "price": 2e3}]}"#;
        let subject = Value { text: json.into(), json: json.into() };
        JsonPathPlugin::select("jsonpath", &Json::from(path).to_string(), subject).unwrap()
    }

    #[test]
    fn only_a_singular_query_selects_a_bare_value() {
        assert_eq!(select("$.items[1].id").unwrap(), "2");
        assert_eq!(select("$.items[?@.id == 2].id").unwrap(), "[2]");
        assert_eq!(select("$.items[?@.id == 3]"), None);
        assert_eq!(select("$.other"), None);
    }

    #[test]
    fn numbers_stay_as_they_were_written() {
        assert_eq!(select("$..price").unwrap(), "[1.10,2e3]");
        assert_eq!(select("$.items[0]").unwrap(), r#"{"id": 1, "price": 1.10}"#);
    }
}
