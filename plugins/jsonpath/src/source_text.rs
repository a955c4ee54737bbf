//! Turns selected nodes back into JSON text without changing their numbers.
//!
//! Parsing and printing turns `1.10` into `1.1`. So a node that contains a float is not printed, but cut
//! from the source text.

use std::collections::BTreeMap;
use std::ptr;

use kit::{Result, decode};
use serde_json::Value as Json;
use serde_json::value::RawValue;

/// The source text of some nodes of a tree, by each node's address. Two nodes may be equal and yet be
/// written differently, so only the address identifies one.
type SourceByAddress<'a> = BTreeMap<*const Json, &'a str>;

/// The JSON text of each of `nodes`. They are parts of `root`, which was parsed from `source`.
pub fn of_nodes(nodes: &[&Json], root: &Json, source: &str) -> Result<Vec<String>> {
    let mut sources: SourceByAddress =
        nodes.iter().filter(|node| contains_float(node)).map(|node| (ptr::from_ref(*node), "")).collect();
    if !sources.is_empty() {
        fill_in_sources(root, source, &mut sources)?;
    }
    let texts = nodes.iter().map(|node| match sources.get(&ptr::from_ref(*node)) {
        Some(source) => (*source).to_owned(),
        None => node.to_string(),
    });
    Ok(texts.collect())
}

fn contains_float(node: &Json) -> bool {
    match node {
        Json::Array(elements) => elements.iter().any(contains_float),
        Json::Object(fields) => fields.values().any(contains_float),
        _ => node.is_f64(),
    }
}

/// Walks a node and its source text side by side, and stores the text of each node that `sources` lists.
fn fill_in_sources<'a>(node: &Json, source: &'a str, sources: &mut SourceByAddress<'a>) -> Result<()> {
    if let Some(entry) = sources.get_mut(&ptr::from_ref(node)) {
        *entry = source;
    }
    match node {
        Json::Array(elements) => {
            for (element, raw) in elements.iter().zip(decode::<Vec<&RawValue>>(source)?) {
                fill_in_sources(element, raw.get(), sources)?;
            }
        }
        Json::Object(_) => {
            for (key, raw) in decode::<BTreeMap<String, &RawValue>>(source)? {
                fill_in_sources(&node[key], raw.get(), sources)?;
            }
        }
        _ => {}
    }
    Ok(())
}
