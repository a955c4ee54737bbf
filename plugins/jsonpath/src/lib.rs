//! The selector `jsonpath`, RFC 9535.

mod spelling;

use std::rc::Rc;

use jsonpath_rust::parser::model::{JpQuery, Segment, Selector};
use jsonpath_rust::parser::parse_json_path;
use jsonpath_rust::query::js_path_process;
use kit::{Memo, Plugin, Result, Uses, Value, decode};
use serde_json::Value as Json;

pub struct JsonPath;

kit::export!(JsonPath);

thread_local! {
    static COMPILED: Memo<JpQuery> = Memo::default();
}

impl Plugin for JsonPath {
    const MANIFEST: &str = include_str!("../manifest.json");

    fn select(_name: &str, config: &str, subject: Value) -> Result<Option<String>> {
        let query = compile(config)?;
        let root: Json = decode(&subject.json)?;
        let nodes = js_path_process(&query, &root).map_err(|error| error.to_string())?;
        let nodes: Vec<&Json> = nodes.into_iter().map(|node| node.val).collect();
        let mut found = spelling::as_sent(&nodes, &root, &subject.json)?;
        Ok(if found.is_empty() || is_singular(&query) {
            found.pop()
        } else {
            Some(format!("[{}]", found.join(",")))
        })
    }

    fn inspect(_name: &str, config: &str) -> Result<Uses> {
        compile(config).map(|_| Uses::default())
    }
}

fn is_singular(query: &JpQuery) -> bool {
    query
        .segments
        .iter()
        .all(|segment| matches!(segment, Segment::Selector(Selector::Name(_) | Selector::Index(_))))
}

fn compile(config: &str) -> Result<Rc<JpQuery>> {
    COMPILED.with(|compiled| {
        compiled.get(config, |config| {
            parse_json_path(&decode::<String>(config)?).map_err(|error| {
                // The lines above the last redraw the path, which the report underlines already.
                let error = error.to_string();
                let cause = error.lines().last().unwrap_or_default().trim_start_matches([' ', '=']);
                format!("broken JSONPath: {cause}")
            })
        })
    })
}
