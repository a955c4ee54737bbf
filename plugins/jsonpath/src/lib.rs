//! The selector `jsonpath`, as in RFC 9535.

mod source_text;

use std::rc::Rc;

use kit::{CompileCache, Plugin, Result, Value, VariableUses, decode, excerpt};
use serde_json::Value as Json;
use serde_json_path::JsonPath;

pub struct JsonPathPlugin;

kit::export!(JsonPathPlugin);

thread_local! {
    static COMPILED: CompileCache<Query> = CompileCache::default();
}

struct Query {
    path: JsonPath,
    /// Whether it has only names and indexes, so that it can match at most one value.
    is_singular: bool,
}

impl Plugin for JsonPathPlugin {
    const MANIFEST: &str = include_str!("../manifest.json");

    /// A singular query selects its one value. Any other selects a list, even of one value.
    fn select(_name: &str, config: &str, subject: Value) -> Result<Option<String>> {
        let query = compile(config)?;
        let root: Json = decode(&subject.json)?;
        let nodes = query.path.query(&root).all();
        if nodes.is_empty() {
            return Ok(None);
        }
        let mut texts = source_text::of_nodes(&nodes, &root, &subject.json)?;
        if query.is_singular {
            return Ok(texts.pop());
        }
        Ok(Some(format!("[{}]", texts.join(","))))
    }

    fn inspect(_name: &str, config: &str) -> Result<VariableUses> {
        compile(config)?;
        Ok(VariableUses::default())
    }
}

fn compile(config: &str) -> Result<Rc<Query>> {
    COMPILED.with(|cache| cache.get_or_compile(config, parse_config))
}

fn parse_config(config: &str) -> Result<Query> {
    let source: String = decode(config)?;
    let path = JsonPath::parse(&source).map_err(|error| {
        let cause = error.message().trim_start_matches("in long-hand segment, ");
        let cause = if cause == "parser error" { "this cannot stand here" } else { cause };
        let (valid, rest) = source.split_at_checked(error.position()).unwrap_or((&source, ""));
        format!("broken JSONPath at character {}, `{}`: {cause}", valid.chars().count() + 1, excerpt(rest))
    })?;
    // The library does not say whether a query is singular, but it lets a filter compare only those that are.
    let is_singular = JsonPath::parse(&format!("$[?{source}==0]")).is_ok();
    Ok(Query { path, is_singular })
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
    fn a_query_is_singular_however_its_names_and_indexes_are_written() {
        for path in ["$['items'][0][\"id\"]", "$ .items [-2] .id", "$.items[ 0 ][ 'id' ]"] {
            assert_eq!(select(path).unwrap(), "1", "{path}");
        }
        assert_eq!(select("$.items[0:1].id").unwrap(), "[1]");
        assert_eq!(select("$.items[0]['id','none']").unwrap(), "[1]");
    }

    #[test]
    fn filters_nest_and_unions_keep_the_order_of_the_input() {
        assert_eq!(select("$.items[?@[?@ > 100]].id").unwrap(), "[2]");
        assert_eq!(select("$.items[*]['id','price']").unwrap(), "[1,1.10,2,2e3]");
    }

    #[test]
    fn a_function_whose_result_is_not_compared_is_an_error() {
        let error = parse_config(r#""$[?length(@.errors)]""#).err().unwrap();
        assert!(error.starts_with("broken JSONPath at character 4, `length(@.errors)]`"), "{error}");
    }

    #[test]
    fn numbers_stay_as_they_were_written() {
        assert_eq!(select("$..price").unwrap(), "[1.10,2e3]");
        assert_eq!(select("$.items[0]").unwrap(), r#"{"id": 1, "price": 1.10}"#);
    }
}
