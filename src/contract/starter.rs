//! A first rondo for a server.

use super::Contract;
use super::sample::Sample;
use crate::base::value::Value;
use crate::report::preview;
use crate::syntax::write;

const COMMENT_COLUMNS: usize = 100;

/// `server` is what goes under that key, as it is to be written.
pub fn starter_rondo(contract: &Contract, server: &Value) -> String {
    let name = contract.identity["name"].as_str().unwrap_or("this server");
    let mut steps = "- name: see what the server offers\n  list_tools: true\n".to_owned();
    if let Some(first) = contract.tools.keys().next() {
        let checks = Value::map([
            ("grab", "$[*].name".into()),
            ("expect", Value::map([("has", write::without_templates(&first.as_str().into()))])),
        ]);
        steps.push_str(&write::indented(&write::block(&checks), "  "));
    }
    let (read_only, others): (Vec<_>, Vec<_>) =
        contract.tools.iter().partition(|(_, tool)| tool["annotations"]["readOnlyHint"] == true);
    for (index, (name, tool)) in read_only.iter().chain(&others).enumerate() {
        if index == read_only.len() {
            steps.push_str(
                "\n# The server does not mark the tools below as read-only, so they may change things.\n",
            );
        }
        let sample = Sample::of_tool(name, tool);
        steps.push('\n');
        steps.push_str(&comment(tool["description"].as_str().unwrap_or_default()));
        if !sample.is_valid {
            steps.push_str(&comment("Its schema asks more of the arguments than these have."));
        } else if !sample.made_up.is_empty() {
            steps.push_str(&comment(&format!("Give your own value for: {}", sample.made_up.join(", "))));
        }
        let is_live = index < read_only.len() && sample.is_valid;
        steps.push_str(&write::indented(&sample.to_yaml(), if is_live { "" } else { "# " }));
    }
    format!(
        "{}# Add `expect:` to a step to check its output, and `echo:` to keep it for later steps.\n\
         # `ocarina validate` checks this file against the server, and `ocarina play` runs it.\n\
         {}rondo:\n{}",
        comment(&format!("A first rondo for {name}.")),
        write::block(&Value::map([("server", server.clone())])),
        write::indented(&steps, "  "),
    )
}

/// One line, whatever the server's text holds.
fn comment(text: &str) -> String {
    let line = preview(text, COMMENT_COLUMNS).replace(['\u{feff}', '\u{fffe}', '\u{ffff}'], "");
    if line.is_empty() { line } else { format!("# {line}\n") }
}
