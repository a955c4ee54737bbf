//! Steps side by side, pages, files, commands, and getting a result out.

#[cfg(unix)]
mod commands;
mod files;
mod in_flight;
mod mistakes;
mod pages;
mod reshaping;
mod side_by_side;
mod snapshot_files;
mod step_facts;
mod warnings;

use crate::project::{Background, Project};

/// A project whose server also lists the tools `meet` and `page`.
fn with_extra_tools() -> Project {
    Project::with_quirks(&["extra-tools"])
}

/// The same over HTTP, where each call has a stream of its own.
fn with_extra_tools_over_http(quirks: &[&str]) -> (Project, Background) {
    let project = Project::new();
    let (server, origin) = project.http_server(&[&["extra-tools"], quirks].concat());
    let url = format!("{origin}/events");
    project.write(".mcp.json", serde_json::json!({ "mcpServers": { "faulty": { "url": url } } }).to_string());
    (project, server)
}

fn on_stdio_and_http(test: impl Fn(&Project)) {
    test(&with_extra_tools());
    let (project, _server) = with_extra_tools_over_http(&[]);
    test(&project);
}
