//! Projects, tests with their hooks, and the flags that choose and repeat runs.

mod choosing;
mod contracts;
mod edges;
mod flag_defaults;
mod headers;
mod hooks;
mod independent_tests;
mod lookup;
mod mistakes;
mod named_commands;
mod repeating;
mod reuse;
mod settings;
mod shared_servers;
#[cfg(unix)]
mod signals;
mod started_servers;

use crate::project::{Project, Run};

/// A server for each rondo, and one for the project's hooks.
const OWN_SERVER: &str = "servers: {app: {use: faulty}}\n";
const SHARED_SERVER: &str = "servers: {app: {use: faulty, shared: true}}\n";

/// A step that puts this text in [`Project::texts`].
fn say(text: &str) -> String {
    format!("{{tool: text, args: {{text: '{text}'}}}}")
}

/// A rondo with one such step, which names no server.
fn rondo_saying(text: &str) -> String {
    format!("rondo: [{}]\n", say(text))
}

/// A `setup` that says `up`, and a `teardown` that says `down`.
fn hooks() -> String {
    format!("setup: [{}]\nteardown: [{}]\n", say("up"), say("down"))
}

/// A folder with this `ocarina.yaml`.
fn project_with(yaml: &str) -> Project {
    let project = Project::new();
    project.write("ocarina.yaml", yaml);
    project
}

/// A project with a shared server, [`hooks`], and `a.yaml` and `b.yaml`, which say their letters.
fn two_rondos_with_hooks() -> Project {
    let project = project_with(&format!("{SHARED_SERVER}{}", hooks()));
    project.write("a.yaml", rondo_saying("a")).write("b.yaml", rondo_saying("b"));
    project
}

fn run_in(project: &Project, folder: &str, args: &[&str]) -> Run {
    project.command(args).current_dir(project.path(folder)).output().unwrap().into()
}

/// How often the last command started the faulty server.
fn starts(project: &Project) -> usize {
    std::fs::read_to_string(project.path("pids")).unwrap_or_default().lines().count()
}

/// The name of each run in a JSON report, with whether it passed.
fn outcomes(run: &Run) -> Vec<String> {
    let outcome = |run: &serde_json::Value| {
        format!("{}: {}", run["name"].as_str().unwrap(), if run["ok"] == true { "ok" } else { "failed" })
    };
    run.json()["runs"].as_array().unwrap().iter().map(outcome).collect()
}
