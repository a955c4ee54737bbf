//! The rules of docs/architecture.md that can be read from the source.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

use crate::project::CHECKOUT;

/// The top-level modules, lowest layer first.
const LAYERS: [&[&str]; 7] = [
    &["base"],
    &["syntax", "schema", "snapshot", "data"],
    &["mcp", "plugin"],
    &["analysis", "engine"],
    &["project", "contract", "report"],
    &["tools"],
    &["cli", "fuzzing", "lib", "main"],
];

/// The text of each file under `src/`, by its path from there.
fn sources() -> BTreeMap<String, String> {
    let root = Path::new(CHECKOUT).join("src");
    let mut sources = BTreeMap::new();
    for entry in WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
            sources.insert(name, fs::read_to_string(&path).unwrap());
        }
    }
    assert!(sources.contains_key("engine/mod.rs"));
    sources
}

fn layer_of(module: &str) -> usize {
    LAYERS
        .iter()
        .position(|layer| layer.contains(&module))
        .unwrap_or_else(|| panic!("`{module}` is in no layer"))
}

/// The paths in a file's code that lead into a later layer, or that this test could not follow.
fn layer_violations(file: &str, text: &str) -> Vec<String> {
    let own_layer = layer_of(file.split(['/', '.']).next().unwrap());
    // A path can also leave its top-level module through `super`, so at most one is allowed in a row.
    let paths = Regex::new(r"\bcrate::(\w+|\{)|\bsuper::super\b").unwrap();
    let mut violations = Vec::new();
    for line in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
        for path in paths.captures_iter(line) {
            let is_allowed = path
                .get(1)
                .is_some_and(|module| module.as_str() != "{" && layer_of(module.as_str()) <= own_layer);
            if !is_allowed {
                violations.push(format!("{file}: {}", line.trim()));
            }
        }
    }
    // In a top-level module's own file, `super` is the whole crate. Its tests come after its imports.
    let is_top_level = file.trim_end_matches("/mod.rs").split('/').count() == 1;
    if is_top_level && text.split("#[cfg(test)]\nmod tests {").next().unwrap().contains("super::") {
        violations.push(format!("{file}: super::"));
    }
    violations
}

#[test]
fn no_layer_uses_a_later_one() {
    let violations: Vec<String> =
        sources().iter().flat_map(|(file, text)| layer_violations(file, text)).collect();
    assert_eq!(violations, [""; 0]);
}

#[test]
fn a_use_of_a_later_layer_would_be_noticed() {
    for (file, text) in [
        ("mcp/wire.rs", "use crate::engine::Event;"),
        ("mcp/wire.rs", "let console = crate::report::Console::new();"),
        ("mcp/wire.rs", "use crate::{base, engine};"),
        ("mcp/wire.rs", "use super::super::engine;"),
        ("mcp/mod.rs", "use super::engine;"),
    ] {
        assert_eq!(layer_violations(file, text).len(), 1, "{file}: {text}");
    }
}

#[test]
fn only_the_plugin_runtime_uses_wasmtime() {
    let uses_wasmtime = Regex::new(r"\bwasmtime\w*::").unwrap();
    for (file, text) in sources() {
        assert!(file.starts_with("plugin/wasm/") || !uses_wasmtime.is_match(&text), "{file}");
    }
}

#[test]
fn each_type_name_is_used_once() {
    let definition = Regex::new(r"(?m)^(?:pub(?:\([\w :]+\))? )?(?:struct|enum|trait|type) (\w+)").unwrap();
    let mut files_by_name: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (file, text) in sources() {
        for captures in definition.captures_iter(&text) {
            files_by_name.entry(captures[1].to_owned()).or_default().push(file.clone());
        }
    }
    assert_eq!(files_by_name["Program"], ["analysis/program/mod.rs"]);
    files_by_name.retain(|_, files| files.len() > 1);
    assert_eq!(files_by_name, BTreeMap::new());
}

#[test]
fn each_file_opens_with_what_it_is_for() {
    for (file, text) in sources() {
        assert!(file.ends_with("/tests.rs") || text.starts_with("//! "), "{file}");
    }
}
