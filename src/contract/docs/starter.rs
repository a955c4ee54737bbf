//! Writes a first rondo or project for a server, with an example step for each tool.

use serde_json::Value as Json;

use super::example_step::ExampleStep;
use crate::base::value::{Value, fields};
use crate::contract::{Contract, Listing};
use crate::report::preview;
use crate::syntax::write;

const MAX_COMMENT_COLUMNS: usize = 100;

#[derive(Clone, Copy)]
enum StarterKind {
    /// A step for each tool.
    Rondo,
    /// A test for each tool. One with a made-up argument is commented out, so that the first run passes.
    Project,
}

/// `server_settings` is written under the key `server` as it is, so it must hold no secret.
pub fn starter_rondo(contract: &Contract, server_settings: &Value) -> String {
    let steps = list_tools_step(&contract.tools) + &tool_entries(&contract.tools, StarterKind::Rondo);
    let server_name = contract.identity["name"].as_str().unwrap_or("this server");
    let mut rondo = comment(&format!("A first rondo for {server_name}."));
    rondo
        .push_str("# Add `expect:` to a step to check its output, and `echo:` to keep it for later steps.\n");
    rondo.push_str("# `ocarina validate` checks this file against the server, and `ocarina play` runs it.\n");
    rondo.push_str(&write::block(&Value::map([("server", server_settings.clone())])));
    rondo.push_str("rondo:\n");
    rondo.push_str(&write::indented(&steps, "  "));
    rondo
}

/// The text of an `ocarina.yaml`. As for [`starter_rondo`], the settings must hold no secret.
pub fn starter_project(server_settings: &Value) -> String {
    let mut server = server_settings.fields().unwrap_or_else(|| fields([("use", server_settings.clone())]));
    server.insert("shared".to_owned(), true.into());
    let servers = write::expanded_block(&Value::map([("servers", Value::map([("app", server.into())]))]));
    format!(
        "# `ocarina play` runs the tests, and `ocarina play --update` records their snapshots.\n\
         # `ocarina lock` pins what the server offers, and `ocarina lock --check` finds changes to that.\n\
         rondos: [tests]\n{servers}snapshot: {{store: file}}\n"
    )
}

/// A rondo for the project of [`starter_project`], with a test for each tool.
pub fn starter_tests(contract: &Contract) -> String {
    // The lock pins the list, so it needs no snapshot.
    let list_tools = list_tools_step(&contract.tools) + "  snapshot: false\n";
    let tests =
        as_test("lists its tools", &list_tools) + &tool_entries(&contract.tools, StarterKind::Project);
    format!(
        "# Add `expect:` to a step to check its output, and `echo:` to keep it for later steps.\ntests:\n{}",
        write::indented(&tests, "  ")
    )
}

fn as_test(name: &str, steps: &str) -> String {
    let name = write::flow(&write::without_templates(&name.into()));
    format!("- name: {name}\n  steps:\n{}", write::indented(steps, "    "))
}

/// The read-only tools come first.
fn tool_entries(tools: &Listing, kind: StarterKind) -> String {
    let mut text = String::new();
    for (name, tool) in tools.iter().filter(|(_, tool)| is_read_only(tool)) {
        text.push_str(&tool_entry(name, tool, kind));
    }
    if !tools.values().all(is_read_only) {
        text.push_str(
            "\n# The server does not mark the tools below as read-only, so they may change things.\n",
        );
    }
    for (name, tool) in tools.iter().filter(|(_, tool)| !is_read_only(tool)) {
        text.push_str(&tool_entry(name, tool, kind));
    }
    text
}

fn is_read_only(tool: &Json) -> bool {
    tool["annotations"]["readOnlyHint"] == true
}

/// A step that lists the tools, and checks that the first one is there.
fn list_tools_step(tools: &Listing) -> String {
    let mut step = "- name: see what the server offers\n  list_tools: true\n".to_owned();
    if let Some(first_name) = tools.keys().next() {
        let expect = Value::map([("has", write::without_templates(&first_name.as_str().into()))]);
        let checks = Value::map([("grab", "$[*].name".into()), ("expect", expect)]);
        step.push_str(&write::indented(&write::block(&checks), "  "));
    }
    step
}

/// A blank line, comments and a step. The step is commented out unless it is safe to play as it is.
fn tool_entry(name: &str, tool: &Json, kind: StarterKind) -> String {
    let example = ExampleStep::for_tool(name, tool);
    let mut text = "\n".to_owned();
    text.push_str(&comment(tool["description"].as_str().unwrap_or_default()));
    if !example.is_valid {
        text.push_str(&comment(
            "These arguments do not satisfy the tool's schema. Edit them before you run it.",
        ));
    } else if !example.invented_arguments.is_empty() {
        text.push_str(&comment(&format!(
            "Give your own value for: {}",
            example.invented_arguments.join(", ")
        )));
    }
    let (entry, is_ready) = match kind {
        StarterKind::Rondo => (example.to_yaml(), example.is_valid),
        StarterKind::Project => {
            (as_test(name, &example.to_yaml()), example.is_valid && example.invented_arguments.is_empty())
        }
    };
    text.push_str(&write::indented(&entry, if is_read_only(tool) && is_ready { "" } else { "# " }));
    text
}

/// A comment of one line, whatever the server's text holds. Empty text gives no comment.
fn comment(text: &str) -> String {
    // YAML does not allow these characters, even in a comment.
    let line = preview(text, MAX_COMMENT_COLUMNS).replace(['\u{feff}', '\u{fffe}', '\u{ffff}'], "");
    if line.is_empty() { line } else { format!("# {line}\n") }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::contract::listing_of;

    #[test]
    fn read_only_tools_come_first_and_the_others_are_commented_out() {
        let tools = listing_of(json!({
            "erase": { "description": "Erases\nall notes.", "inputSchema": {} },
            "read": {
                "annotations": { "readOnlyHint": true },
                "inputSchema": { "properties": { "id": { "type": "integer" } }, "required": ["id"] },
            },
        }));
        let contract = Contract { identity: json!({ "name": "notes" }), tools, ..Contract::default() };
        let expected = "\
# A first rondo for notes.
# Add `expect:` to a step to check its output, and `echo:` to keep it for later steps.
# `ocarina validate` checks this file against the server, and `ocarina play` runs it.
server: notes
rondo:
  - name: see what the server offers
    list_tools: true
    grab: $[*].name
    expect: {has: erase}

  # Give your own value for: id
  - tool: read
    args: {id: 1}

  # The server does not mark the tools below as read-only, so they may change things.

  # Erases all notes.
  # - tool: erase
";
        assert_eq!(starter_rondo(&contract, &"notes".into()), expected);
    }
}
