//! Parsing turns `1.10` into `1.1`, so nodes that hold a double are cut from the original text.

use std::collections::BTreeMap;

use kit::{Result, decode};
use serde_json::Value as Json;
use serde_json::value::RawValue;

/// The JSON text of each of `nodes`, which point into `root`, which was parsed from `source`.
pub fn as_sent(nodes: &[&Json], root: &Json, source: &str) -> Result<Vec<String>> {
    let mut sources: BTreeMap<*const Json, &str> =
        nodes.iter().filter(|node| holds_double(node)).map(|node| (std::ptr::from_ref(*node), "")).collect();
    if !sources.is_empty() {
        locate(root, source, &mut sources)?;
    }
    let text = |node: &&Json| match sources.get(&std::ptr::from_ref(*node)) {
        Some(source) => (*source).to_owned(),
        None => node.to_string(),
    };
    Ok(nodes.iter().map(text).collect())
}

fn holds_double(node: &Json) -> bool {
    match node {
        Json::Array(elements) => elements.iter().any(holds_double),
        Json::Object(fields) => fields.values().any(holds_double),
        _ => node.is_f64(),
    }
}

fn locate<'a>(node: &Json, source: &'a str, sources: &mut BTreeMap<*const Json, &'a str>) -> Result<()> {
    sources.entry(node).and_modify(|wanted| *wanted = source);
    match node {
        Json::Array(elements) => {
            for (element, raw) in elements.iter().zip(decode::<Vec<&RawValue>>(source)?) {
                locate(element, raw.get(), sources)?;
            }
        }
        Json::Object(_) => {
            for (key, raw) in decode::<BTreeMap<String, &RawValue>>(source)? {
                locate(&node[key], raw.get(), sources)?;
            }
        }
        _ => {}
    }
    Ok(())
}
