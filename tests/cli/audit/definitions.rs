//! Each rule for definitions, and `--host`.

use serde_json::{Value as Json, json};

use super::{NO_FINDINGS, audit, findings, notes};

/// A sound tool, with these fields laid over it.
fn tool(name: &str, changes: Json) -> Json {
    let mut tool = json!({ "name": name, "description": "A tool.", "inputSchema": { "type": "object" } });
    for (field, value) in changes.as_object().unwrap() {
        tool[field] = value.clone();
    }
    tool
}

fn with_schema(name: &str, keyword: &str, value: Json) -> Json {
    tool(name, json!({ "inputSchema": { "type": "object", keyword: value } }))
}

fn with_argument(name: &str, schema: Json) -> Json {
    with_schema(name, "properties", json!({ "a": schema }))
}

fn judge(tools: &[Json], flags: &[&str]) -> Vec<String> {
    let project = notes(&[]);
    project.write("catalog.json", json!({ "tools": tools }).to_string());
    findings(&audit(&project, &[flags, &["--call=none", "faulty"]].concat()))
}

#[test]
fn each_faulty_definition_gets_the_finding_of_its_rule_alone() {
    let zones: Vec<String> = (0..400).map(|number| format!("Region/City{number}")).collect();
    let both_hints = json!({ "annotations": { "readOnlyHint": true, "destructiveHint": true } });
    let cases = [
        ("error invalid-schema", with_argument("bad_type", json!({ "type": "str" }))),
        ("error invalid-schema", with_schema("null_required", "required", Json::Null)),
        ("error invalid-schema", tool("no_root", json!({ "inputSchema": {} }))),
        ("error invalid-schema", tool("list_output", json!({ "outputSchema": { "type": "array" } }))),
        ("error unresolved-reference", with_argument("dangling", json!({ "$ref": "#/$defs/Gone" }))),
        ("error invalid-default", with_argument("low", json!({ "minimum": 1, "default": 0 }))),
        ("error array-without-items", with_argument("bare", json!({ "type": "array" }))),
        ("error root-union", with_schema("union", "oneOf", json!([{ "minProperties": 1 }]))),
        ("error tool-name", tool("notes.search", json!({}))),
        ("error property-name", with_schema("brackets", "properties", json!({ "a[b]": {} }))),
        ("error malformed-definition", tool("null_text", json!({ "description": null }))),
        ("error missing-description", tool("empty_text", json!({ "description": "" }))),
        ("error hidden-text", tool("tagged", json!({ "description": "Adds.\u{e0068}\u{e0069}" }))),
        ("warning invalid-default", with_argument("null", json!({ "type": "string", "default": null }))),
        ("warning missing-description", json!({ "name": "silent", "inputSchema": { "type": "object" } })),
        ("warning contradictory-hints", tool("both", both_hints)),
        ("warning large-schema", with_argument("zones", json!({ "enum": zones }))),
        ("warning dropped-keyword", with_argument("constant", json!({ "const": "note" }))),
        ("warning token-cost", tool("wordy", json!({ "description": "word ".repeat(2000) }))),
    ];
    let mut tools = vec![tool("sound", json!({}))];
    let mut expected = Vec::new();
    for (finding, tool) in cases {
        expected.push(format!("{finding} {}", tool["name"].as_str().unwrap()));
        tools.push(tool);
    }
    let mut found = judge(&tools, &[]);
    found.sort();
    expected.sort();
    assert_eq!(found, expected);
}

#[test]
fn a_required_name_must_be_a_property() {
    let mut misspelt = with_argument("get", json!({ "type": "string" }));
    misspelt["inputSchema"]["required"] = json!(["b"]);
    assert_eq!(judge(&[misspelt], &[]), ["error unknown-required get"]);
}

#[test]
fn two_tools_with_one_name_are_one_finding() {
    assert_eq!(judge(&vec![tool("twin", json!({})); 2], &[]), ["error duplicate-name twin"]);
}

#[test]
fn too_many_tools_matter_only_to_a_host_with_a_limit() {
    let tools: Vec<Json> = (0..129).map(|number| tool(&format!("t{number}"), json!({}))).collect();
    assert_eq!(judge(&tools, &[]), ["warning token-cost"]);
    assert_eq!(judge(&tools[1..], &[]), NO_FINDINGS);
    assert_eq!(judge(&tools, &["--host=anthropic"]), NO_FINDINGS);
}

#[test]
fn host_chooses_the_rules_and_their_severity() {
    let tools = [tool("a.b", json!({})), with_argument("bare", json!({ "type": "array" }))];
    assert_eq!(judge(&tools, &["--host=mcp,gemini"]), NO_FINDINGS);
    assert_eq!(judge(&tools, &["--host=mcp", "--host=OpenAI"]), ["error tool-name a.b"]);
    assert_eq!(
        judge(&tools, &["--host=vscode"]),
        ["error array-without-items bare", "warning tool-name a.b"]
    );
}

#[test]
fn a_host_with_no_rules_gets_a_warning_and_an_unknown_one_an_error() {
    let project = notes(&[]);
    audit(&project, &["--host=cursor", "faulty"]).exits(0).says(&["Cursor publishes no limits"]);
    audit(&project, &["--host=emacs", "faulty"]).exits(2).says(&["anthropic"]);
}

#[test]
fn a_tool_that_no_arguments_fit_is_not_called() {
    let range = json!({ "a": { "type": "integer", "minimum": 10, "maximum": 1 } });
    let schema = json!({ "type": "object", "properties": range, "required": ["a"] });
    let tools = [tool("never", json!({ "inputSchema": schema }))];
    let project = notes(&[]);
    project.write("catalog.json", json!({ "tools": tools }).to_string());
    assert_eq!(findings(&audit(&project, &["--call=all", "faulty"])), ["warning no-arguments never"]);
}
