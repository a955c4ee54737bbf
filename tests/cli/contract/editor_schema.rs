//! `ocarina schema`. The JSON Schema for editors accepts the same rondos as the parser.

use std::path::Path;

use serde_json::Value as Json;

use crate::project::{CHECKOUT, Project};

pub fn schema_accepts(schema: &Json, yaml: &str) -> bool {
    let mut document: serde_yaml::Value = serde_yaml::from_str(yaml).unwrap();
    document.apply_merge().unwrap();
    jsonschema::validator_for(schema).unwrap().is_valid(&serde_json::to_value(document).unwrap())
}

/// Asserts that the parser and the schema both accept each rondo, or both refuse it.
fn assert_both_decide(is_valid: bool, rondos: &[&str]) {
    let project = Project::new();
    let schema = project.run(&["schema"]).exits(0).json();
    let code = if is_valid { 0 } else { 2 };
    for rondo in rondos {
        project.rondo(rondo).run(&["validate", "--offline", "rondo.yaml"]).exits(code);
        assert_eq!(schema_accepts(&schema, &project.read("rondo.yaml")), is_valid, "{rondo}");
    }
}

#[test]
fn both_accept_every_example() {
    let project = Project::new();
    let schema = project.run(&["schema"]).exits(0).json();
    // The plugins' examples need their plugins built, so `tests/plugins/run` checks those.
    let files = walkdir::WalkDir::new(Path::new(CHECKOUT).join("examples"))
        .into_iter()
        .filter_entry(|entry| entry.file_name() != "plugins");
    let rondos: Vec<_> = files
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "yaml"))
        .collect();
    assert!(rondos.len() > 12);
    for path in rondos {
        assert!(schema_accepts(&schema, &std::fs::read_to_string(&path).unwrap()), "{}", path.display());
        if !path.parent().unwrap().ends_with("motifs") {
            project.run(&["validate", "--offline", "--strict", path.to_str().unwrap()]).exits(0);
        }
    }
}

#[test]
fn both_accept_unusual_valid_rondos() {
    assert_both_decide(
        true,
        &[
            "- {tool: 2024, name: 7, grab: .0, tags: 1, expect: {contains: 5, basics.equals: {a: 1}}}",
            "- {value: 1, echo: n, expect: [{gt: '{{n}}', length: '1', type: '{{n}}'}, {not: {close_to: {value: '{{n}}', within: 1}}}]}",
            "- {value: a, grab: [{regex: a, default: b}, json: null], retry: {until: output == 1, retries: '2', delay: 1h30m}}",
            "- {set: {a: 1, b: a + 1}, loop: '[1]', as: x, when: true, timeout: 0}",
            "x-a: &a {tool: t, args: }\nservers: {a: demo, b: {url: 'https://example.com', headers: {A: 1}}}\ntasks: [{<<: *a, server: b}]",
        ],
    );
}

#[test]
fn both_refuse_invalid_rondos() {
    assert_both_decide(
        false,
        &[
            "- {tol: a}",
            "- {name: a}",
            "- {tool: a, resource: b}",
            "- {tool: a, print: b}",
            "- {tool: a, expect: {contain: b}}",
            "- {tool: a, expect: {}}",
            "- {tool: a, expect: []}",
            "- {tool: a, expect: {contains: []}}",
            "- {tool: a, expect: {contains: ''}}",
            "- {tool: a, expect: {message: b}}",
            "- {tool: a, expect: {grab: .b}}",
            "- {tool: a, expect: {exists: true}}",
            "- {tool: a, expect: {gt: many}}",
            "- {tool: a, expect: {type: strng}}",
            "- {tool: a, expect: {close_to: {value: 1}}}",
            "- {tool: a, expect: {not: {equals: 1, contains: b}}}",
            "- {tool: a, grab: {regexp: b}}",
            "- {tool: a, grab: {default: b}}",
            "- {tool: a, grab: {regex: b, path: c}}",
            "- {tool: a, timeout: 5}",
            "- {tool: a, retry: {tries: 1}}",
            "- {tool: a, as: b}",
            "- {tool: a, loop: b}",
            "- {tool: a, args: [b]}",
            "- {tool: a, from: html}",
            "- {tool: a, echo: b c}",
            "- {tool: a, echo: b, register: c}",
            "- {tool: a, ignore_errors: 1}",
            "- {tool: a, answers: [decline: false]}",
            "- {tool: a, rescue: [print: b]}",
            "- {tool: a, result: b}",
            "- {tool: a, snapshot: {mask: [time]}}",
            "- {block: [tool: a], result: []}",
            "- {resource: a, args: {}}",
            "- {list_tools: false}",
            "- {block: []}",
            "- {block: [print: a], expect: {equals: 1}}",
            "server: demo",
            "rondo: []",
            "rondo: [print: a]\nsteps: [print: b]",
            "rondo: [print: a]\nkey: {}",
            "rondo: [print: a]\nserver: {args: [a]}",
            "rondo: [print: a]\nserver: {command: a, url: 'http://b'}",
            "rondo: [tool: a]\nserver: {command: a, protocol: 2020}",
            "rondo: [tool: a]\nserver: {url: 'http://b', cwd: c}",
            "rondo: [print: a]\nparams: [{name: a, type: text}]",
            "rondo: [print: a]\nplugins: [{allow: {}}]",
        ],
    );
}

#[test]
fn both_know_the_same_keys() {
    let project = Project::new();
    let schema = project.run(&["schema"]).exits(0).json();
    for (rondo, pointer) in [
        ("rondo: [print: a]\nqqq: 1", ""),
        ("- {print: a, qqq: 1}", "/definitions/step"),
        ("rondo: [print: a]\nserver: {use: demo, qqq: 1}", "/definitions/server"),
        ("rondo: [print: a]\nplugins: [{name: cel, qqq: 1}]", "/definitions/plugin"),
        (
            "rondo: [print: a]\nplugins: [{name: cel, allow: {qqq: 1}}]",
            "/definitions/plugin/properties/allow",
        ),
    ] {
        let stderr = project.rondo(rondo).run(&["validate", "--offline", "-v", "rondo.yaml"]).exits(2).stderr;
        let mut known: Vec<&str> =
            stderr.split_once("known: ").unwrap().1.lines().next().unwrap().split(", ").collect();
        let mut listed: Vec<&str> = schema.pointer(pointer).unwrap()["properties"]
            .as_object()
            .unwrap()
            .keys()
            .map(String::as_str)
            .collect();
        known.sort_unstable();
        listed.sort_unstable();
        assert_eq!(known, listed);
    }
}

#[test]
fn an_outside_plugins_keys_are_there_for_the_rondo_that_loads_it() {
    let project = Project::new();
    project.rondo(&format!("plugins: ['{CHECKOUT}/tests/fixtures/frozen.wasm']\nrondo: [print: a]"));
    let steps =
        |args: &[&str]| project.run(args).exits(0).json()["definitions"]["step"]["properties"].to_string();
    assert!(steps(&["schema", "rondo.yaml"]).contains("\"frozen."));
    assert!(!steps(&["schema"]).contains("\"frozen."));
}
