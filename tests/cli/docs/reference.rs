//! The examples in the README and the reference pages work.
//!
//! Many of them are fragments or need a real server, so only the others are run.

use super::markdown::{CodeBlock, code_blocks, pages, read};
use crate::project::{CHECKOUT, Project, Run, ocarina, without_times};

/// The rondos on these pages need the files around them. The `guides` module runs them all.
const GUIDES: [&str; 2] = ["docs/tutorial.md", "docs/recipes.md"];

#[test]
fn the_readme_shows_the_quick_start_and_what_it_prints() {
    let readme = read("README.md");
    let path = "examples/demo/quickstart.yaml";
    let example = read(path);
    let (_comment, rondo) = example.split_once('\n').unwrap();
    assert!(readme.contains(rondo));

    let output = play_example(path).exits(0).stdout;
    assert!(without_times(&readme).contains(&without_times(&output)), "{output}");
}

#[test]
fn the_control_flow_example_passes() {
    play_example("examples/demo/control-flow.yaml").exits(0).never_says("skipped");
}

#[test]
fn every_rondo_for_the_demo_server_passes() {
    let rondos: Vec<String> = whole_rondos().into_iter().filter(|rondo| uses_demo(rondo)).collect();
    assert!(rondos.len() >= 6, "only {} were found", rondos.len());
    for rondo in rondos {
        let project = Project::new();
        if rondo.contains("store: file") {
            project.play_with(&rondo, &["--update"]).exits(0);
        }
        project.play(&rondo).exits(0).never_says("warning");
    }
}

#[test]
fn every_rondo_for_a_made_up_server_is_valid() {
    let rondos: Vec<String> = whole_rondos().into_iter().filter(|rondo| !uses_demo(rondo)).collect();
    assert!(!rondos.is_empty());
    for rondo in rondos {
        // The rondo in secrets.md gets this variable from the command line.
        let args = ["validate", "--offline", "rondo.yaml", "-e", "password=a"];
        Project::new().rondo(&rondo).run(&args).exits(0);
    }
}

#[test]
fn the_example_project_is_valid_in_each_profile() {
    let project = Project::new();
    project.write("ocarina.yaml", &code_blocks("docs/projects.md")[0].text);
    project.write("tests/orders.yaml", "rondo: [{tool: list_orders, args: {tenant: '{{tenant}}'}}]");

    project.run(&["validate", "--offline", "--strict"]).exits(0).says(&["tests/orders.yaml"]);
    project.run(&["validate", "--offline", "--strict", "--profile=staging"]).exits(0);
}

#[test]
fn the_snapshot_file_is_shown_as_it_is_written() {
    let blocks = code_blocks("docs/snapshots.md");
    let shown = blocks.iter().find(|block| block.section == "Snapshot files").unwrap();

    let project = Project::new();
    project.rondo(&blocks[0].text).run(&["play", "rondo.yaml", "--update"]).exits(0);
    assert_eq!(project.read("snapshots/rondo.yaml"), shown.text);
}

#[test]
#[cfg(unix)]
fn every_command_that_needs_only_the_demo_server_works() {
    let mut terminal = super::terminal::Terminal::in_empty_folder();
    for entry in walkdir::WalkDir::new(format!("{CHECKOUT}/examples/demo")) {
        let entry = entry.unwrap();
        if entry.file_type().is_file() {
            let path = entry.path().strip_prefix(CHECKOUT).unwrap().to_str().unwrap();
            terminal.project.write(path, read(path));
        }
    }

    let mut commands_run = 0;
    for block in reference_blocks("sh") {
        for command in block.text.lines() {
            // contracts.md writes first.yaml for the demo server, and then uses it.
            let needs_only_demo = command.contains("demo") || command.contains("first.yaml");
            if command.starts_with("ocarina ") && needs_only_demo {
                let output = terminal.run(command);
                assert_eq!(terminal.last_exit_code(), 0, "{}: {command}\n{output}", block.location);
                commands_run += 1;
            }
        }
    }
    assert!(commands_run >= 15, "only {commands_run} were found");
}

#[test]
fn the_manual_names_all_that_the_bundled_plugins_provide() {
    let page = read("docs/plugins.md");
    let listing = Project::new().run(&["plugin", "list", "--output=json"]).json();
    let plugins = listing["plugins"].as_array().unwrap();
    assert!(!plugins.is_empty());
    for plugin in plugins {
        for entry in plugin["provides"].as_array().unwrap() {
            let name = entry["name"].as_str().unwrap();
            assert!(page.contains(&format!("`{name}`")), "docs/plugins.md lacks `{name}`");
        }
    }
}

#[test]
fn the_page_of_audit_rules_is_what_the_command_prints() {
    let printed = Project::new().run(&["audit", "--rules"]).exits(0).stdout;
    assert!(read("docs/audit-rules.md") == printed, "run `cargo run -- audit --rules > docs/audit-rules.md`");
}

fn play_example(path: &str) -> Run {
    ocarina().current_dir(CHECKOUT).args(["play", path]).output().unwrap().into()
}

fn reference_blocks(language: &str) -> Vec<CodeBlock> {
    let reference_pages = pages().into_iter().filter(|page| !GUIDES.contains(&page.as_str()));
    reference_pages.flat_map(|page| code_blocks(&page)).filter(|block| block.language == language).collect()
}

fn whole_rondos() -> Vec<String> {
    let texts = reference_blocks("yaml").into_iter().map(|block| block.text);
    texts.filter(|text| text.contains("\nrondo:\n") || text.contains("\ntests:\n")).collect()
}

fn uses_demo(rondo: &str) -> bool {
    rondo.contains("server: demo\n")
}
