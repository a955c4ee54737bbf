//! `ocarina audit`, and the step keys and checks that come with it.
//!
//! The server is the one in `tests/faulty-server/src/notes.rs`.

mod definitions;
mod flags;
mod generate;
mod injected_faults;
mod project_settings;
mod protocol;
mod reply_checks;
mod reports;
mod reproducers;
mod seeds;
#[cfg(unix)]
mod signals;

use serde_json::{Value as Json, json};

use crate::project::{Project, Run};

const NO_FINDINGS: [&str; 0] = [];

/// A project whose server `faulty` is sound but for these quirks.
fn notes(quirks: &[&str]) -> Project {
    let project = Project::new();
    set_quirks(&project, quirks);
    project
}

fn set_quirks(project: &Project, quirks: &[&str]) {
    let args = [&["notes"], quirks].concat();
    let server = json!({ "command": *crate::project::FAULTY_SERVER, "args": args });
    project.write(".mcp.json", json!({ "mcpServers": { "faulty": server } }).to_string());
}

/// Audits with a fixed seed, and prints JSON.
fn audit(project: &Project, args: &[&str]) -> Run {
    project.run(&[&["audit", "--seed=1", "--output=json"], args].concat())
}

/// Each finding of a JSON report as "SEVERITY RULE TARGET".
fn findings(run: &Run) -> Vec<String> {
    let summary = |finding: &Json| {
        let words = ["severity", "rule", "target"].map(|field| finding[field].as_str().unwrap());
        words.join(" ").trim_end().to_owned()
    };
    run.json()["findings"].as_array().unwrap().iter().map(summary).collect()
}

/// The sorted names of the listed tools that the last command called.
fn called_tools(project: &Project) -> Vec<String> {
    let calls = project.received().into_iter().filter(|message| message["method"] == "tools/call");
    let mut names: Vec<_> = calls.map(|call| call["params"]["name"].as_str().unwrap().to_owned()).collect();
    names.retain(|name| !name.starts_with("ocarina_"));
    names.sort();
    names.dedup();
    names
}
